//! Programs in which one request's value reaches another, and their correct twins. They are labelled
//! as those in `main.rs` are. Running them shows that the ones with an error leak, and that
//! following the error's advice ends the leak.

mod leaks_caches;
mod leaks_once;
mod leaks_owned;
mod leaks_workers;
mod tenants;
