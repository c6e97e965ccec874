//! The second stage: what a function installs, reads and demands, checked for misuse.

pub(crate) mod default_set;
mod function;
pub(crate) mod init;

pub(crate) use self::function::{Check, Entry, Plan, takes_context};
