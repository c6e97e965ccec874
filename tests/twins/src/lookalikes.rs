//! The callees of `callers` again, as methods with the names of libraries' methods.

use crate::callers::{call_mut_with, call_once_with, call_with};

macro_rules! lookalike {
    ($owner:ident, $bound:ident, $caller:ident, $($name:ident)*) => {
        /// Holds the closure's argument.
        #[derive(Debug)]
        pub struct $owner<A>(pub A);

        impl<A> $owner<A> {
            $(pub fn $name(self, work: impl $bound(A) -> u32) -> u32 {
                $caller(self.0, work)
            })*
        }
    };
}

with_library_names!(lookalike! { Call, Fn, call_with, });
with_library_names!(lookalike! { CallMut, FnMut, call_mut_with, });
with_library_names!(lookalike! { CallOnce, FnOnce, call_once_with, });
