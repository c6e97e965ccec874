//! What the search knows at one point of a program: values, memory and contexts.
//!
//! | Domain | Order | Join | Widening |
//! |---|---|---|---|
//! | [`Value`], one word | Inclusion of its [`Atom`]s | Union | [`Value::flattened`], [`Token::new`] |
//! | [`Record`], a struct | Inclusion at each byte | Union at each byte | [`Record::filled`], [`Pointer::frozen`] |
//! | [`Memory`], one call's variables | The same for each variable | The same | Those of its records |
//! | [`Context`] | Fewer certain types is larger | [`Context::join`] | [`Kind::Unknown`] |
//!
//! A widening forgets where in a value something is, and never that it is there. The one exception
//! to these orders is [`Atom::Answer`], which states a fact, so a join keeps it only if both sides
//! have it.

mod context;
mod interned;
mod label;
mod memory;
mod pointer;
mod record;
mod token;
mod value;

pub use context::{Context, Kind, Presence, Scope, Type, Types};
pub use interned::Interned;
pub use label::Label;
pub use memory::Memory;
pub use pointer::{Allocation, Base, Object, Pointer};
pub use record::{Record, WORD};
pub use token::{Policy, Route, RouteClass, Site, Tag, Token};
pub use value::{Atom, Holds, Measure, Value, atoms_handled};
