//! A transaction for each request. With the layers in `app`, this is all the glue there is.

use context_runtime::spawn;
use context_tower::OwnLayer;
use sqlx::{Any, AnyPool, Transaction};

use crate::Result;

/// The callbacks hold the context that holds this, so with `init` neither would ever be freed.
pub struct Work {
    pub tx: Transaction<'static, Any>,
    pub after_commit: Vec<Box<dyn FnOnce() + Send>>,
}

/// Both steps are spawned, so that a client which goes away can't cut them in half.
pub fn layer(pool: AnyPool) -> OwnLayer {
    let begin = async move || Result::Ok(Work { tx: pool.begin().await?, after_commit: vec![] });
    OwnLayer::new_axum(
        async move |_| spawn(async move { begin().await }).await?,
        async |work, response| spawn(finish(work, response.status.is_success())).await?,
    )
}

async fn finish(Work { tx, after_commit }: Work, is_success: bool) -> Result<()> {
    if is_success {
        tx.commit().await?
    } else {
        return Ok(tx.rollback().await?);
    };
    after_commit.into_iter().for_each(|callback| callback());
    Ok(())
}
