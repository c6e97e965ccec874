//! Writes the code for a function, or hands a block's request down to its members.

mod block;
mod docs;
mod dynamic;
mod foreign;
mod function;
mod future;
mod handed;
mod prelude;

pub(crate) use block::block;
pub(crate) use function::function;
pub(crate) use future::return_hint;
