//! Makes the tasks, threads and rayon jobs that a body starts inherit its context.
//!
//! A body stays tokens unless it has the name of a spawn or of one of rayon's calls. Only the
//! arguments of those calls change:
//!
//! | Argument | Becomes |
//! |---|---|
//! | An async block | The block in a wrapper |
//! | A closure | The same closure, which owns a context and enters it as its first statement |
//! | Anything else | A *probe*, which wraps it if its type is a future or a function |
//!
//! A macro sees no types. A probe is a method that the runtime has for some types and, through
//! `Deref`, for all the rest.

mod binding;
mod closure;
mod names;
mod pieces;
mod rayon;
mod spawn;
mod walk;

pub(crate) use self::binding::bind_closure;
pub(crate) use self::spawn::Surroundings;
pub(crate) use self::walk::inherit;
