//! The last stage: writes the code for a function, or hands a block's annotations to its members.
//!
//! Beside other macros:
//!
//! | Macro | What happens | Where |
//! |---|---|---|
//! | Any on a block | The methods' `#[context]` parameters are set aside until it has run. | `waiting.rs` |
//! | One that forwards a trait | It is shown the signatures with their proofs, and copies them. | `forwarding.rs` |
//! | `automock` | Our hidden attribute takes a name that mockall copies only to the mock's impl. | `mock.rs` |
//! | One that nests the body in a function | The annotations follow the body. | `nested.rs` |
//! | Any other that writes an impl | The impl does not match. The proof parameter has the span of some advice, which the compiler shows. | `hint.rs` |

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
