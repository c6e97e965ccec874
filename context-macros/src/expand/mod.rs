//! The last stage: writes the code for a function, or hands a block's annotations to its members.

mod block;
pub(crate) mod default_set;
mod docs;
mod dynamic;
pub(crate) mod fallback;
mod function;
mod future;
pub(crate) mod hint;
mod prelude;
mod rereading;
mod returned;
pub(crate) mod waiting;

pub(crate) use block::block;
pub(crate) use function::function;
