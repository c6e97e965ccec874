//! Compiles and runs the code in `docs/services.md` and `docs/logging.md`.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/services.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/logging.md")]
struct Logging;
