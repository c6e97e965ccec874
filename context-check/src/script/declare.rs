//! What the build script does even where it checks nothing.
//!
//! Inside a check, this file stands in for the whole crate, so it uses only the standard library.

/// Tells `#[with_context]` that this package leaves the checking to the build.
///
/// Cargo also sets the variable for the package's tests, and so for any compiler that those start.
/// It has the package's name so that it means nothing to other packages.
pub fn declare() {
    let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    println!("cargo::rustc-env=CONTEXT_CHECKED_BY_BUILD={package}");
}
