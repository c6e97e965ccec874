//! Other crates' attribute macros, with one file for each kind and the names that it goes by.
//!
//! A wrong match of a name here, or a missed one, is a compile error.

pub(crate) mod async_trait;
pub(crate) mod builders;
pub(crate) mod caches;
pub(crate) mod forwarding;
pub(crate) mod mockall;
pub(crate) mod order;
pub(crate) mod runtimes;
pub(crate) mod sqlx;
