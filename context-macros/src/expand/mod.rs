//! The last stage: writes the code for a function, or hands a block's annotations to its members.

mod block;
pub(crate) mod default_set;
mod docs;
mod dynamic;
pub(crate) mod fallback;
mod foreign;
mod forwarding;
mod function;
mod future;
mod handed;
pub(crate) mod hint;
pub(crate) mod mock;
pub(crate) mod nested;
mod prelude;
mod proof;
pub(crate) mod waiting;

pub(crate) use block::block;
pub(crate) use function::function;
