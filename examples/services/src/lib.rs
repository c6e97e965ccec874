//! Compiles and runs the code in `docs/services.md`.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/services.md")]
struct Manual;
