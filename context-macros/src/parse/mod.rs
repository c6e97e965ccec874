//! The first stage: what was written, in the attributes and on the item.

pub(crate) mod annotations;
pub(crate) mod arguments;
pub(crate) mod item;
pub(crate) mod parameters;
pub(crate) mod types;
