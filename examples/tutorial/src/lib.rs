//! Runs the README's program, which is for a package with the build script.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
