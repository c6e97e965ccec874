//! What `context_check::build()`, in the build script, says of the package that is being compiled.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};

/// Whether this package's build script runs the check. The script sets the variable to the
/// package's name, because a compiler that the package's tests start for other code inherits it
/// too.
pub(crate) fn is_checked_by_build() -> bool {
    env::var_os("CONTEXT_CHECKED_BY_BUILD")
        .is_some_and(|name| env::var_os("CARGO_PKG_NAME") == Some(name))
}

/// Whether to warn that the check did not run, because the package did not compile for it. This is
/// true only the first time that it is asked, so that each crate gets one warning.
pub(crate) fn owes_a_warning() -> bool {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);

    env::var_os("CONTEXT_CHECK_DID_NOT_COMPILE").is_some()
        && is_checked_by_build()
        && !HAS_WARNED.swap(true, Ordering::Relaxed)
}
