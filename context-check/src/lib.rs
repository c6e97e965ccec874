//! Finds the reads of `context-runtime`'s values that a program can reach without their context.
//!
//! Add this crate to `[build-dependencies]` and call [`build()`] from `build.rs`. Then `cargo build`
//! fails wherever a context is missing. The same check is the command `cargo context check`, which
//! the default feature `cli` builds. A build script has no use for that feature.
#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the command shows some results"))]

// `build` has cargo write each crate's IR, `ir` reads it, `analysis` searches it, and `report` says
// what was found. `script` and `cli` are the two ways to start that.
mod analysis;
mod build;
mod canary;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod domain;
mod engine;
mod files;
mod findings;
mod graph;
mod ir;
mod models;
mod report;
mod script;
mod workspace;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_command;
pub use script::build;
