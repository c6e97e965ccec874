//! Compiles and runs the code in `docs/jobs.md`.

#[cfg(doctest)]
#[doc = include_str!("../../docs/jobs.md")]
struct Manual;
