//! The atomics and allocator behind the counts, which loom replaces to check them.

#[cfg(context_loom)]
pub(super) use loom::{
    alloc::{alloc, dealloc},
    sync::atomic::AtomicU64,
};
#[cfg(not(context_loom))]
pub(super) use std::{
    alloc::{alloc, dealloc},
    sync::atomic::AtomicU64,
};
