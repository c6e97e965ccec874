//! Whose context code sees, a file for each part of the rule.
#![forbid(unsafe_code)]
// Whether a closure is `Copy` depends on how it is used, so `&work` is not always needless.
#![allow(clippy::needless_borrows_for_generic_args)]

mod bound;
mod letting_go;
mod pools;
mod returned;
mod stored;
mod support;
mod tasks;
mod wording;
mod wrappers;
