//! What the compiler is asked about the types that go into a scope, and those that come out.

use std::any::TypeId;
use std::future::Future;

use crate::store::Ref;

#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a context value",
    label = "not `Send + Sync`",
    note = "a context value is shared between threads: use `Arc` for `Rc`, and `Mutex` or `OnceLock` for `Cell` and `RefCell`"
)]
pub trait ContextValue: Send + Sync + Sized + 'static {}
#[diagnostic::do_not_recommend]
impl<T: Send + Sync + 'static> ContextValue for T {}

/// A list of types as nested pairs, `(A, (B, ()))`.
pub trait TypeList {
    fn contains(type_id: TypeId) -> bool;
}

impl TypeList for () {
    fn contains(_: TypeId) -> bool {
        false
    }
}

impl<T: ContextValue, Rest: TypeList> TypeList for (T, Rest) {
    fn contains(type_id: TypeId) -> bool {
        type_id == TypeId::of::<T>() || Rest::contains(type_id)
    }
}

// Rust has no negative bounds. Each of the two traits below has one impl for every type, and a
// second for the types that it refuses, so the compiler can't infer `Advice` for those. Its error
// names that parameter, lists the impls and quotes the bound's line, so all three carry the advice.

/// The result of a sync scope. A future would run after the scope has ended.
pub trait NotAFuture<Advice> {}
#[derive(Debug)]
pub struct ThisIsAFutureSoUseTheAsyncForm;
impl<T> NotAFuture<()> for T {}
impl<T: Future> NotAFuture<ThisIsAFutureSoUseTheAsyncForm> for T {}

/// A value to install. A `Ref<T>` would go in under its own type, and leave the outer `T` in sight.
pub trait NotARef<Advice> {}
#[derive(Debug)]
pub struct ThisIsARefSoUseSnapshotWithShared;
impl<T> NotARef<()> for T {}
impl<T> NotARef<ThisIsARefSoUseSnapshotWithShared> for Ref<T> {}

/// Catches the `Ref` that reaches a scope through a generic function, where [`NotARef`] holds.
#[inline]
#[track_caller]
pub(crate) fn assert_not_a_ref<T>() {
    let (name, of_ref) = (std::any::type_name::<T>(), std::any::type_name::<Ref<()>>());
    assert!(
        !name.starts_with(&of_ref[..of_ref.len() - "()>".len()]),
        "`{name}` would not replace the value that it points to: install it with `Snapshot::with_shared`"
    );
}
