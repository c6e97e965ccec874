//! What we know of each library. Everything else is followed through its code.

pub mod axum;
mod pools;
pub mod runtime;
pub mod standard;
mod tokio;
mod tonic;
mod tower;

pub use runtime::{LayerKind, Mark, SnapshotChange};

/// A function, as a library's file recognises it.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    /// Without generic arguments.
    pub short: &'a str,
    pub defining_crate: &'a str,
}

/// Picks out a function that another one leads to, through calls or vtables.
pub type Target = fn(Name) -> bool;

/// What a call does, where following its code would not tell.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// It runs nothing that matters, and its result holds what its arguments held.
    PassesOn,
    /// The same, for its first argument alone.
    KeepsSelf,
    /// It wakes a task, which does not run it here.
    Wakes,
    /// Its body runs with no context.
    StartsThread,
    /// The target runs with no context, and is given the arguments.
    Spawns { target: Target, what: &'static str },
    /// A server, whose connections call the targets in turn with no context.
    Serves(&'static [Target]),
    /// Adds a route for the handler or service that it is given, if it is given one.
    MayAddRoute { is_fallback: bool, has_self: bool },
    /// Puts a layer around the routes so far.
    LayersRoutes { covers_fallback: bool },
    /// Runs a request's route.
    Dispatches,
    /// Puts the layers in its first argument around the layer or service in its second.
    StacksLayers,
    /// A method of `Option` that keeps the answer of a `try_get`, or turns it round.
    KeepsAnswer { negates: bool },
    /// A method of `Option` that calls its closure only for `Some`.
    CallsOnSome,
}

pub fn role(name: Name) -> Option<Role> {
    [standard::role, runtime::role, tokio::role, pools::role, axum::role, tower::role, tonic::role]
        .iter()
        .find_map(|role| role(name))
}

/// Crates whose `dyn` values are followed only from where they are made. All services have one
/// type and all bodies another, so to match them by type would mix up all routes.
pub fn boxes_services(name: &str) -> bool {
    matches!(name, "axum" | "axum_core" | "context_tower" | "http_body_util" | "tonic" | "tower")
}

/// The versions whose inner workings these files describe.
pub const KNOWN_VERSIONS: &[(&str, &str)] = &[tokio::VERSIONS, axum::VERSIONS, tonic::VERSIONS];
