//! A step that may fail without failing the request. Any other step just joins the transaction.

use context_runtime::{Owned, with_context};
use sqlx::Executor;

use crate::Result;
use crate::work::Work;

/// If `step` fails, its writes and callbacks are undone. Nothing else may write meanwhile.
#[with_context(check = runtime)]
pub async fn savepoint<T>(
    step: impl Future<Output = Result<T>>,
    #[context] work: &Owned<Work>,
) -> Result<T> {
    let mut before = work.lock().await?;
    before.tx.execute("SAVEPOINT step").await?;
    let callbacks = before.after_commit.len();
    drop(before);

    let outcome = step.await;
    let mut after = work.lock().await?;
    if outcome.is_err() {
        after.after_commit.truncate(callbacks);
        after.tx.execute("ROLLBACK TO step").await?;
    }
    after.tx.execute("RELEASE step").await?;
    outcome
}
