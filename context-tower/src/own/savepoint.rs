//! A step that may fail without failing its transaction.

use std::panic::Location;

use context_runtime::__private::Section;
use context_runtime::{Gone, Owned, OwnedGuard, context, scope};

/// Runs `step` in a savepoint of the current `Owned<T>`. If the step fails, its writes and its
/// after-commit steps are undone, and the transaction can go on.
///
/// `execute` runs one statement on the transaction: `SAVEPOINT`, `ROLLBACK TO SAVEPOINT` or
/// `RELEASE SAVEPOINT`, with a name. Savepoints nest. Other code that locks the transaction waits
/// until the step has ended, so its writes are never undone by mistake.
///
/// If this future is dropped half-way, or a statement fails, the transaction is poisoned. So put a
/// timeout inside the step, and not around the savepoint.
///
/// # Errors
///
/// The step's own, a statement's, or the reason why the transaction can't be locked.
///
/// ```
/// use context_runtime::{Gone, Owned, OwnedGuard, context, entry_context};
///
/// struct Tx { statements: Vec<String> }
///
/// #[tokio::main]
/// #[entry_context(own = Tx { statements: Vec::new() })]
/// async fn main() -> Result<(), Gone> {
///     let execute = async |mut tx: OwnedGuard<Tx>, sql| Ok::<_, Gone>(tx.statements.push(sql));
///     context_tower::savepoint(execute, async { Ok::<_, Gone>(()) }).await?;
///
///     let tx = context!(Owned<Tx>).take().await?;
///     assert_eq!(tx.statements, ["SAVEPOINT step_1", "RELEASE SAVEPOINT step_1"]);
///     Ok(())
/// }
/// ```
#[track_caller]
pub fn savepoint<T, X, XF, XR, XE, F, R, E>(
    execute: X,
    step: F,
) -> impl Future<Output = Result<R, E>>
where
    T: Send + 'static,
    X: FnOnce(OwnedGuard<T>, String) -> XF + Clone,
    XF: Future<Output = Result<XR, XE>>,
    F: Future<Output = Result<R, E>>,
    E: From<Gone> + From<XE>,
{
    let site = Location::caller();
    async move {
        let section = Section::start(&current::<T>(), site).await?;
        let (handle, name) = (section.handle(), format!("step_{}", section.depth()));
        let run = move |verb| {
            let (execute, sql) = (execute.clone(), format!("{verb} {name}"));
            async move {
                let guard = current::<T>().lock().await?;
                execute(guard, sql).await?;
                Ok::<_, E>(())
            }
        };
        let inside = async move {
            run("SAVEPOINT").await?;
            let outcome = step.await;
            if outcome.is_err() {
                run("ROLLBACK TO SAVEPOINT").await?;
            }
            run("RELEASE SAVEPOINT").await?;
            section.end(outcome.is_ok());
            outcome
        };
        scope(handle, inside).await
    }
}

#[context_runtime::with_context(Owned<T>, check = runtime)]
fn current<T: Send + 'static>() -> context_runtime::Ref<Owned<T>> {
    context!(Owned<T>)
}
