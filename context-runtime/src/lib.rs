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
//! Code sees the innermost scope that is running it. Tasks, threads and rayon jobs that annotated
//! code starts inherit the context. Any other work crosses to another task, thread or request only
//! if you bind it. Use [`ContextExt::in_current_context`] for a future, and [`in_current_context!`]
//! for a closure.
//!
//! # Features
//!
//! All are on by default. Without them the library works on any executor.
//!
//! - `tokio`: `spawn` and `spawn_blocking`, and telling one task from another.
//! - `rayon`: recognising rayon's `ThreadPool` and scopes.
//! - `futures`: binding streams and sinks.
//!
//! Incompatible versions of this crate have separate contexts, so an entry from one does not satisfy a
//! read from the other.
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

// Each module imports only from those before it: `marks` and `growing`, `store`, `types`, `scope`,
// `read`, `carry`, `owned`, `private`.
mod carry;
mod growing;
#[cfg(context_check)]
#[doc(hidden)]
pub mod marks;
mod owned;
mod read;
mod scope;
mod store;
#[doc(hidden)]
mod types;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use carry::{
    carry_thread_local, detached, Bound, ContextExt, ContextTypes, Envelope, Snapshot,
};
#[cfg(feature = "tokio")]
pub use carry::{spawn, spawn_blocking};
#[doc = include_str!("entry_context.md")]
pub use context_macros::entry_context;
#[doc = include_str!("with_context.md")]
pub use context_macros::with_context;
pub use owned::{scope_owned, sync_scope_owned, Gone, Owned, OwnedGuard, OwnedScope};
pub use read::try_get;
pub use scope::{scope, set_default, sync_scope, Deadline, Scope};
pub use store::Ref;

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

/// Binds a closure of any arity to the context in which it is written.
///
/// The closure runs under that context whoever calls it, and so does a future that it returns, as
/// in `on_upgrade(in_current_context!(|socket| session(socket)))`. It needs no attribute.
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
        $crate::__private::bind_closure! { $crate; $($closure)* }
    };
}
