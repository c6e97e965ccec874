//! Collections and channels, which keep their items behind raw pointers.
//!
//! One that is not listed is still followed, less exactly: what it writes out of sight is taken to
//! stay in its receiver, and code that comes out of nowhere is found by its type.

use anyhow::Result;

use super::{Model, Subject};
use crate::domain::{Allocation, Base, Object, Pointer, Record};
use crate::engine::Container;
use crate::graph::Name;

/// The size of each collection. It keeps one field of a struct apart from the next.
const SIZES: &[(&str, u32)] = &[
    ("alloc::vec::Vec", 24),
    ("alloc::string::String", 24),
    ("alloc::collections::vec_deque::VecDeque", 32),
    ("alloc::collections::btree::map::BTreeMap", 24),
    ("alloc::collections::btree::set::BTreeSet", 24),
    ("alloc::collections::binary_heap::BinaryHeap", 24),
    ("std::collections::hash::map::HashMap", 48),
    ("std::collections::hash::set::HashSet", 48),
    ("http::extensions::Extensions", 8),
];

const COLLECTIONS: &[&str] = &[
    "alloc::vec::",
    "alloc::raw_vec::",
    "alloc::string::",
    "alloc::collections::",
    "std::collections::",
    "hashbrown::",
    "indexmap::",
    "smallvec::",
    "slab::",
    "dashmap::",
    "http::extensions::",
    "http::header::",
    "futures_util::stream::futures_unordered::",
];

const CHANNELS: &[&str] = &[
    "std::sync::mpsc::",
    "std::sync::mpmc::",
    "tokio::sync::mpsc::",
    "tokio::sync::oneshot::",
    "tokio::sync::broadcast::",
    "tokio::sync::watch::",
    "futures_channel::",
    "async_channel::",
    "crossbeam_channel::",
    "flume::",
];

fn is_in(modules: &[&str], path: &str) -> bool {
    modules.iter().any(|module| path.starts_with(module))
}

pub(super) fn is_channel(path: &str) -> bool {
    is_in(CHANNELS, path)
}

pub(super) fn of(name: Name<'_>) -> Option<Container> {
    let ty = name.self_type()?;
    let has_receiver = !name.last().starts_with("from") && !name.short.ends_with('}');
    if is_in(CHANNELS, ty) {
        let is_end = ty.ends_with("Sender") || ty.ends_with("Receiver");
        // Some have a tag before their pointer.
        let size = if ty.starts_with("tokio") { 8 } else { 16 };
        return Some(Container { size: (is_end && has_receiver).then_some(size), is_handle: true });
    }
    // These copy a slice or a string into a new allocation.
    let is_pointer = ["alloc::sync::Arc", "alloc::rc::Rc"].contains(&ty);
    if is_pointer && ["from", "from_iter"].contains(&name.last()) {
        return Some(Container { size: None, is_handle: false });
    }
    let size = SIZES.iter().find(|(known, _)| *known == ty && has_receiver).map(|(_, size)| *size);
    // A closure in a method has only what it has captured, and writes through raw pointers.
    (is_in(COLLECTIONS, ty) && !name.short.ends_with('}'))
        .then_some(Container { size, is_handle: false })
}

/// Both ends of a new channel point to one shared object.
pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let (maker, name) = (function.id, function.name);
    let makers = ["channel", "sync_channel", "unbounded_channel", "bounded", "unbounded"];
    Ok((makers.contains(&name.last()) && is_in(CHANNELS, name.short)).then(|| {
        Model::new(move |frame, arguments| {
            let allocation =
                Allocation::Heap { site: frame.origin(), maker, header: 0, is_private: false };
            let object = Object::new(allocation, Record::filled(frame.everything(arguments)));
            Record::filled(Pointer::to(Base::Shared(object)).blurred().into())
        })
    }))
}
