//! What `context_check::build()`, in the build script, says of the package that is being compiled.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};

/// The variable has a package's name, since a compiler that the package's tests start inherits it.
pub(crate) fn is_checked_by_build() -> bool {
    env::var_os("CONTEXT_CHECKED_BY_BUILD")
        .is_some_and(|name| env::var_os("CARGO_PKG_NAME") == Some(name))
}

/// Whether the check's own copy of the package did not compile. It holds once in each crate.
pub(crate) fn owes_a_warning() -> bool {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);

    env::var_os("CONTEXT_CHECK_DID_NOT_COMPILE").is_some()
        && is_checked_by_build()
        && !HAS_WARNED.swap(true, Ordering::Relaxed)
}
