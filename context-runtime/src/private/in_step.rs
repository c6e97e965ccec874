//! What keeps a checked trait and its impls in step, whoever writes them.

// mockall decides by an attribute's last name where to copy it. So our hidden attribute also goes
// by two names that mockall knows.
pub use context_macros::{apply as async_trait, apply as instrument};

// An error at an impl's proof parameter says that it originates in this macro.
pub use crate::__advise as add_with_context_to_the_trait_too_or_use_check_runtime;
pub use crate::__advise as advise_impls;
pub use crate::__advise as write_check_equals_compile_on_this_impl;

/// `Sized`, which a checked method needs if its trait supports `dyn`.
pub trait ForwardsChecked: Sized {}
#[allow(clippy::needless_maybe_sized)]
impl<T: ?Sized> ForwardsChecked for T
where
    (): SizedPointee<T>,
    T: IsSized,
{
}

/// A plain `Sized` bound would be tried first, and fail with the compiler's own message.
pub trait IsSized: Sized {}
impl<T> IsSized for T {}

/// Holds the message. For `&dyn Trait` the compiler would drop one that is about `Self`.
#[diagnostic::on_unimplemented(
    message = "`auto_impl` can't forward a checked method to `{T}`",
    label = "this points to a `{T}`",
    note = "take the `dyn` itself, or give the trait and its impls `check = runtime` and run `cargo context check`"
)]
pub trait SizedPointee<T: ?Sized> {}
#[diagnostic::do_not_recommend]
impl<T> SizedPointee<T> for () {}

/// Passes the span of this text to the attribute that comes first. A trait's proof parameter takes
/// that span, so the compiler quotes the text when an impl lacks the parameter.
#[doc(hidden)]
#[macro_export]
macro_rules! __advise {
    ($pound:tt $attribute:tt $($item:tt)*) => {
        $pound $attribute
        #[$crate::__private::apply(hint(
            "Give this impl the trait's `#[with_context]`. If a macro wrote the impl, put the
             attribute above that macro, or add `check = runtime` and run `cargo context check`."
        ))]
        $($item)*
    };
}
