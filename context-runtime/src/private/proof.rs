//! The compile-time check. `docs/architecture.md` explains why it works.
//!
//! A list of types is nested pairs, `(A, (B, ()))`, and so is its proof.

use std::any::type_name;
use std::marker::PhantomData;

use super::parameter::Parameter;
use crate::read::{missing, try_get};
use crate::store::Ref;
use crate::types::ContextValue;

#[derive(Debug)]
pub struct Caller<'c>(PhantomData<&'c ()>);
#[derive(Debug)]
pub struct Absent;
#[derive(Debug)]
pub struct Granted<W>(PhantomData<W>);
pub type Present = Granted<()>;

/// The grant. It holds for both `Absent` and `Present`, so anyone may call a function that states
/// it. Inside that function the solver prefers the where-clause and infers `Present`. The clause
/// must be higher-ranked: a clause with no parameters loses to the impls.
pub trait Has<T: ContextValue, P> {}
impl<T: ContextValue> Has<T, Absent> for Caller<'_> {}

// Today's solver rejects this impl while `W` is unknown, which leaves `Absent` and so the message
// on `InScope`. The next solver calls it ambiguous: still an error, with a plainer message.
impl<T: ContextValue, W> Has<T, Granted<W>> for Caller<'_>
where
    W: for<'b> Echo<'b>,
    (for<'b> fn(&'b (), <W as Echo<'b>>::Out),): Same<(for<'b> fn(&'b (), &'b ()),)>,
{
}
pub trait Echo<'b> {
    type Out;
}
impl<'b> Echo<'b> for () {
    type Out = &'b ();
}
pub trait Same<T> {}
impl<T> Same<T> for T {}

/// Keeps clippy from saying that a type parameter is bounded in two places.
pub type Itself<T> = T;

/// The demand for one type.
#[diagnostic::on_unimplemented(
    message = "missing context `{Self}`",
    label = "this needs `{Self}`",
    note = "add `#[with_context({Self})]` or `#[entry_context(init = ...)]` to the calling function",
    note = "if the callee is a handler, as in `get(handler)`, or a macro wrote the call, change the callee instead: make it an entry, or give it `check = runtime` and run `cargo context check`",
    note = "to need no attribute on callers, run `cargo context init` for the callee's package"
)]
pub trait InScope<P> {}
#[cfg(not(context_unchecked))]
#[diagnostic::do_not_recommend]
impl<T: ContextValue, P: IsPresent> InScope<P> for T where Caller<'static>: Has<T, P> {}
#[cfg(context_unchecked)]
impl<T> InScope<Present> for T {}

#[cfg(not(context_unchecked))]
pub trait IsPresent {}
#[cfg(not(context_unchecked))]
impl IsPresent for Present {}

#[inline]
pub fn prove<T: InScope<P>, P>() {}

/// `context!`. `closure` is the type name of a closure, which starts with the path of its function.
#[inline]
#[track_caller]
pub fn read<T: ContextValue + InScope<P>, P>(closure: &'static str) -> Ref<T> {
    read_unproven(closure)
}

/// `context!`, in a package that the build checks.
#[inline]
#[track_caller]
pub fn read_unproven<T: ContextValue>(closure: &'static str) -> Ref<T> {
    mark!(reads::<T>);
    match try_get() {
        Some(value) => value,
        None => missing(type_name::<T>(), closure),
    }
}

/// A list of proofs. Folding them into one type means that turbofish takes just one more `_`.
pub trait Proofs: 'static {
    type First: 'static;
    type Rest: Proofs;
}
impl Proofs for () {
    type First = ();
    type Rest = ();
}
impl<P: 'static, Q: Proofs> Proofs for (P, Q) {
    type First = P;
    type Rest = Q;
}

/// Gives the proofs one place for each type. Errors show this name when an impl's list is shorter.
pub trait ListTheSameTypesAsTheTrait<Proofs> {}
impl ListTheSameTypesAsTheTrait<()> for () {}
impl<Q> ListTheSameTypesAsTheTrait<Q> for DefaultSet {}
impl<T, Rest: ListTheSameTypesAsTheTrait<Q>, P, Q> ListTheSameTypesAsTheTrait<(P, Q)>
    for (T, Rest)
{
}

/// Ends a list whose remaining proofs are for the default set.
#[derive(Debug)]
pub struct DefaultSet;

/// The demand for the default set, whose types a function does not name.
pub trait Needs<Proofs> {}
impl Needs<()> for () {}
impl<T: InScope<P>, Rest: Needs<Q>, P, Q> Needs<(P, Q)> for (T, Rest) {}

/// Holds for every real proof, but for a type parameter only where it is stated. So an impl's
/// method can state it only for types that the trait's method does. Errors show this name.
pub trait AddToTheTraitsContextList<T> {}
impl<T, P, Q> AddToTheTraitsContextList<T> for (P, Q) {}

/// `check = runtime` for the default set.
pub trait Required {
    /// Panics unless every type can be read.
    #[track_caller]
    fn require(function: &'static str);
}

impl Required for () {
    #[inline]
    fn require(_: &'static str) {}
}

impl<T: ContextValue, Rest: Required> Required for (T, Rest) {
    #[inline]
    fn require(function: &'static str) {
        Parameter::new().required::<T>(function);
        Rest::require(function);
    }
}

/// Checks the type that was read from the shape of an `init` expression.
#[diagnostic::on_unimplemented(
    message = "this `init` is a `{Self}`, but it reads like a `{Guess}`",
    label = "the attribute can't tell this type",
    note = "state it: `init: {Self} = ...`"
)]
pub trait IsGuessedType<Guess> {
    fn confirm(self) -> Guess;
}
#[diagnostic::do_not_recommend]
impl<T> IsGuessedType<T> for T {
    #[inline]
    fn confirm(self) -> T {
        self
    }
}

#[derive(Debug)]
pub struct NoSingleDefault;

#[diagnostic::on_unimplemented(
    message = "can't tell the type of this `init`",
    label = "and the crate has no single default context to fall back on",
    note = "state it: `init: Type = ...`"
)]
pub trait SingleDefault {
    const CHECK: () = ();
}
impl SingleDefault for () {}
