//! Implicit request context, checked at compile time.
//!
//! A handler installs a value with [`#[entry_context]`](entry_context), and any function below it
//! reads the value with [`#[with_context]`](with_context). No call site changes, spawned tasks
//! inherit the value, and a call from where it is missing does not compile.
//!
//! ```
//! use context_runtime::{entry_context, with_context};
//!
//! struct Request { id: u64 }
//!
//! #[entry_context(init = Request { id })]
//! async fn handler(id: u64) -> String {
//!     tokio::spawn(load(7)).await.unwrap()
//! }
//!
//! #[with_context]
//! async fn load(user: u64, #[context] request: &Request) -> String {
//!     format!("request {} loads user {user}", request.id)
//! }
//!
//! # #[tokio::main] async fn main() {
//! assert_eq!(handler(1).await, "request 1 loads user 7");
//! # }
//! ```
//!
//! A context value is any `Send + Sync + 'static` type, and is found by its type. It is shared and
//! immutable: shadow it in an inner scope, or put a `OnceLock` or `Mutex` inside it.
//!
//! # What code sees
//!
//! A call sees its caller's context. A future or closure that annotated code makes remembers where it
//! was made, and runs under that context on any task or thread, unless a scope wins over it:
//!
//! 1. An entry wins over the futures and closures that it is handed, wherever it runs them.
//! 2. Any scope also wins over those made beside it, while it runs them itself. Never over another
//!    task or a pool's job.
//! 3. Closures written in `main`, or beside a `ContextLayer`, see each request's values over their
//!    own.
//! 4. A type that the compiler proved stays there, unless you choose a context with `run`, `bind` or
//!    `detached`.
//!
//! An entry is handed a parameter whose type shows a future or a closure. For work inside a struct,
//! there is [`Handover`]. To keep every scope from winning, there are
//! [`in_current_context!`] for a closure and [`ContextExt::in_current_context`] for a future.
//!
//! # Features
//!
//! All are on by default. Without them the library works on any executor.
//!
//! - `tokio`: `spawn` and `spawn_blocking`, and knowing another task from a scope's own work.
//! - `rayon`: knowing when a thread may be running a job that it stole.
//! - `futures`: streams and sinks can be bound, and `stream!` carries its context.
//!
//! # Targets
//!
//! It needs `std` and 64-bit atomics. On wasm a panic does not unwind, so the context stays
//! installed for later calls: discard the instance.
#![warn(missing_docs)]

#[cfg(not(target_has_atomic = "64"))]
compile_error!("context-runtime needs 64-bit atomics for its counts, and this target has none");

/// Tells `cargo context check` what the function that it stands in does. See `marks.rs`.
macro_rules! mark {
    ($($mark:tt)*) => {
        #[cfg(context_check)]
        crate::marks::$($mark)*();
    };
}

mod bound;
#[doc(hidden)]
mod boxed;
#[doc(hidden)]
mod carried;
#[doc(hidden)]
mod chain;
#[doc(hidden)]
mod context;
mod deadline;
mod defaults;
#[doc(hidden)]
mod entry;
mod envelope;
mod executor;
#[doc(hidden)]
mod expected;
#[doc(hidden)]
mod exposed;
mod growing;
mod handover;
#[doc(hidden)]
mod hint;
#[doc(hidden)]
mod in_step;
#[doc(hidden)]
mod init;
#[doc(hidden)]
mod job;
mod locals;
#[cfg(context_check)]
#[doc(hidden)]
pub mod marks;
mod own_context;
mod owned;
#[doc(hidden)]
mod parameters;
mod place;
#[doc(hidden)]
mod probe;
#[doc(hidden)]
mod proof;
mod raw;
mod read;
#[doc(hidden)]
mod request;
#[doc(hidden)]
mod returned;
mod scope;
#[doc(hidden)]
mod scoped;
#[doc(hidden)]
mod separate;
mod snapshot;
mod spawn;
#[doc(hidden)]
mod startup;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use bound::{Bound, ContextExt};
#[doc = include_str!("entry_context.md")]
pub use context_macros::entry_context;
#[doc = include_str!("with_context.md")]
pub use context_macros::with_context;
pub use deadline::Deadline;
pub use defaults::set_default;
pub use envelope::{ContextTypes, Envelope};
pub use handover::{Handed, Handover};
pub use locals::carry_thread_local;
pub use owned::{scope_owned, sync_scope_owned, Gone, Owned, OwnedGuard, OwnedScope};
pub use raw::Ref;
pub use read::try_get;
pub use scope::{detached, scope, sync_scope, Scope};
pub use snapshot::Snapshot;
#[cfg(feature = "tokio")]
pub use spawn::{spawn, spawn_blocking};

/// Names the crate's default set of context types. Write it once, at the crate root.
///
/// A bare `#[with_context]` then means this set, so functions in the middle never name a type.
///
/// ```
/// use context_runtime::{context, default_context, entry_context, with_context};
///
/// struct Request(u64);
/// struct User(&'static str);
///
/// default_context!(Request, User);
///
/// #[with_context]
/// fn describe() -> String {
///     format!("{} by {}", context!(Request).0, context!(User).0)
/// }
///
/// #[entry_context(init = Request(1), init = User("ada"))]
/// fn main() {
///     assert_eq!(describe(), "1 by ada");
/// }
/// ```
#[macro_export]
macro_rules! default_context {
    ($($types:tt)*) => {
        $crate::__private::declare_default_context! { $crate; $($types)* }
    };
}

/// Pins a closure of any arity to the context in which it is written.
///
/// No scope changes what the closure sees: not one that wraps it, an entry that is handed it, or a
/// job that a pool runs it in. It works in functions with and without attributes.
///
/// ```
/// use context_runtime::{in_current_context, sync_scope, try_get};
///
/// struct Tenant(&'static str);
///
/// let table = sync_scope(Tenant("acme"), || {
///     in_current_context!(move |name: &str, shard: u8| {
///         format!("{}.{name}_{shard}", try_get::<Tenant>().unwrap().0)
///     })
/// });
/// assert_eq!(sync_scope(Tenant("globex"), || table("orders", 1)), "acme.orders_1");
/// ```
///
/// The closure owns its context, so it is not `Copy`. Without `move` it is an `FnOnce`, unless it
/// is written where an `Fn` or `FnMut` is expected, as in a function's argument.
#[macro_export]
macro_rules! in_current_context {
    ($($closure:tt)*) => {
        $crate::__private::pin_closure! { $crate; $($closure)* }
    };
}
