//! What a library's function means for leaks, by its name.

use crate::engine::Fill;
use crate::graph::Name;
use crate::models::{containers, runtime, standard};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Makes,
    Clones,
    /// Its first argument is a context value, and its next the work to run under that.
    Installs,
    /// Its arguments are the storage and the key.
    LooksUp,
    /// Its arguments are the storage, the key if it has one, and the value or what computes that.
    Fills {
        how: Fill,
        has_key: bool,
    },
    /// Gives the contents of a lock, with whether they can be written to.
    Unlocks {
        writes: bool,
    },
    /// Calls a closure with a thread-local.
    Lends,
    Compares,
    Logs,
    Receives,
    Signals {
        is_reply: bool,
    },
    Listens,
    /// With whether its receiver keeps the task's handle.
    Spawns {
        is_set: bool,
    },
    /// It may do anything with its arguments.
    Acts,
    /// It only computes its result, or changes its receiver.
    Computes,
}

/// The crates whose types are all maps or caches.
const CACHES: &[&str] = &["cached", "dashmap", "lru", "mini_moka", "moka", "quick_cache"];

const MAPS: &[&str] = &[
    "std::collections::hash::map::",
    "alloc::collections::btree::map::",
    "hashbrown::map::",
    "indexmap::map::",
];

const SIGNALS: &[&str] =
    &["Barrier", "CancellationToken", "Condvar", "Notify", "Semaphore", "TaskTracker", "WaitGroup"];

pub fn role_of(name: Name<'_>) -> Role {
    let path = name.self_type().unwrap_or(name.short);
    let (ty, method) = (path.rsplit("::").next().unwrap_or_default(), name.last());
    let krate = path.split("::").next().unwrap_or_default();
    if krate == "log" || krate.starts_with("tracing") || krate.starts_with("metrics") {
        // These wrap or run the user's work, and give its result.
        let is_around_work = ["Instrumented", "WithDispatch"].contains(&ty) || method == "in_scope";
        return if is_around_work { Role::Computes } else { Role::Logs };
    }
    if name.short.ends_with('}') || method == "drop" || method.starts_with("drop_") {
        return Role::Computes;
    }
    let role = match method {
        "clone" => Some(Role::Clones),
        _ if krate == runtime::CRATE && method.contains("scope") && name.self_type().is_none() => {
            Some(Role::Installs)
        }
        "eq" | "ne" => Some(Role::Compares),
        "spawn" | "spawn_blocking" | "spawn_local" if !["Scope", "TaskTracker"].contains(&ty) => {
            Some(Role::Spawns { is_set: ty == "JoinSet" })
        }
        _ if containers::is_channel(path) || path.starts_with("tokio_stream::wrappers::") => {
            of_channel(path, method)
        }
        _ if SIGNALS.contains(&ty) => Some(of_signal(method)),
        "new" | "default" | "build" | "collect" | "from" | "from_iter" | "const_new" => {
            Some(Role::Makes)
        }
        _ if method.starts_with("with_") && ty != "LocalKey" => Some(Role::Makes),
        _ if CACHES.contains(&krate) || MAPS.iter().any(|it| path.starts_with(it)) => {
            of_map(ty, method)
        }
        _ => of_cell(path, ty, method),
    };
    role.unwrap_or_else(|| if only_computes(name, path) { Role::Computes } else { Role::Acts })
}

fn only_computes(name: Name<'_>, path: &str) -> bool {
    let reaches_outside =
        ["std::fs", "std::net", "std::process", "std::thread", "core::sync::atomic"];
    let is_library =
        |krate: &str| krate.is_empty() || standard::is_standard(krate) || runtime::is_ours(krate);
    is_library(name.defining_crate)
        && !reaches_outside.iter().any(|it| path.starts_with(it))
        && !path.contains("::owned::")
}

fn of_channel(path: &str, method: &str) -> Option<Role> {
    let is_reply = path.contains("oneshot");
    // Each subscriber gets every message, and handles it for itself.
    let is_queue = !is_reply && !path.contains("broadcast") && !path.contains("watch");
    match method {
        _ if path.ends_with("Sender") => Some(Role::Signals { is_reply }),
        _ if is_queue
            && (method.contains("recv")
                || method.contains("next")
                || method.contains("for_each")) =>
        {
            Some(Role::Receives)
        }
        _ => Some(Role::Listens),
    }
}

fn of_signal(method: &str) -> Role {
    let signals =
        method.starts_with("notify") || ["add_permits", "cancel", "wait"].contains(&method);
    if signals { Role::Signals { is_reply: false } } else { Role::Listens }
}

fn of_map(ty: &str, method: &str) -> Option<Role> {
    let method = method
        .trim_start_matches("cache_")
        .trim_start_matches("try_")
        .trim_start_matches("optionally_");
    let fills = |how, has_key| Some(Role::Fills { how, has_key });
    if ty.contains("Entry") {
        let is_filling =
            method.starts_with("or_") || (ty.starts_with("Vacant") && method.starts_with("insert"));
        return if is_filling { fills(Fill::Entry, false) } else { Some(Role::Computes) };
    }
    match method {
        _ if method.starts_with("get_or_")
            || method.starts_with("get_with_by")
            || method == "get_with" =>
        {
            fills(Fill::Once, true)
        }
        "insert" | "put" | "set" => fills(Fill::Insert, true),
        "contains_key" | "contains" | "index" => Some(Role::LooksUp),
        _ if ["get", "peek", "entry"].iter().any(|it| method.starts_with(it)) => {
            Some(Role::LooksUp)
        }
        _ => None,
    }
}

fn of_cell(path: &str, ty: &str, method: &str) -> Option<Role> {
    let once = Some(Role::Fills { how: Fill::Once, has_key: false });
    let is_guard = ty.ends_with("Guard") || path.starts_with("core::cell::Ref");
    match (ty, method) {
        ("OnceLock" | "OnceCell", "set" | "get_or_init" | "get_or_try_init") => once,
        ("LazyLock" | "LazyCell" | "Lazy", "deref" | "force" | "get") => once,
        (_, "get_or_init") if path.contains("thread_local") => once,
        ("Option", "get_or_insert" | "get_or_insert_with") => once,
        ("Option", "insert" | "replace") => Some(Role::Fills { how: Fill::Assign, has_key: false }),
        ("DataLoader", "load_one" | "load_many") => {
            Some(Role::Fills { how: Fill::Batch, has_key: false })
        }
        ("LocalKey", "with" | "try_with" | "with_borrow" | "with_borrow_mut")
            if path.starts_with("std::") =>
        {
            Some(Role::Lends)
        }
        (_, "deref" | "deref_mut") if is_guard && !path.starts_with(runtime::CRATE) => {
            Some(Role::Unlocks { writes: method == "deref_mut" })
        }
        _ => None,
    }
}
