//! Whose context code sees, a file for each part of the rule.
#![forbid(unsafe_code)]
// Whether a closure is `Copy` depends on how it is used, so `&work` is not always needless.
#![allow(clippy::needless_borrows_for_generic_args)]

mod handed;
mod handed_forms;
mod hooks;
mod letting_go;
mod macro_scopes;
mod not_handed;
mod pools;
mod proved_types;
mod remedies;
mod returned;
mod startup;
mod support;
mod tasks;
mod ways_out;
mod wording;
