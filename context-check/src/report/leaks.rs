//! What a leak says.

use crate::findings::{Doubt, Leak};

/// The label for the line where something becomes shared, and the fix.
pub(super) fn explain(
    leak: Leak,
    doubt: Option<Doubt>,
    types: &str,
    short: &[String],
) -> (String, String) {
    let (label, fix) = match leak {
        Leak::Once => (
            format!("this is computed once, from the first request's {types}, and later requests get it too"),
            format!("keep the cell in the request, as a value that its entry installs,\nor keep one for each {types}, in a map with that in the key"),
        ),
        Leak::Cache => (
            format!("this entry is computed from {types} and its key is not, so other requests get it too"),
            format!("put {types} in the key, or keep the cache in the request"),
        ),
        Leak::Worker => (
            format!("other requests can send work through this, to a task that keeps the first one's {types}"),
            "send each job in an `Envelope`, and do its work inside `open` or `open_async`\nisolate the worker too: make it an `#[entry_context(isolate)]`, or start it inside `detached`".to_owned(),
        ),
        Leak::Batch => (
            format!("requests share this loader, and each batch is loaded with its first caller's {types}"),
            for_loader(types),
        ),
        Leak::Unawaited => (
            format!("nobody waits for this task, so {types} may be gone before it runs"),
            FOR_OWNED.to_owned(),
        ),
    };
    let reason = match doubt {
        None => return (label, fix),
        Some(Doubt::SameValue) => {
            format!("{types} is cloned on its way here; if all requests get the same one")
        }
        Some(Doubt::OtherKey) => {
            format!("the key has another of the request's values; if that implies {types}")
        }
        Some(Doubt::FilledElsewhere) => {
            "a request that finds this entry skips its own work; if it can only ask for its own entries".to_owned()
        }
        Some(Doubt::OwnWorker) => {
            "if the task is meant to act for the request that started it".to_owned()
        }
    };
    (
        label,
        format!("{fix}\n{reason}, say so: `// context-check: allow({}): reason`", short.join(", ")),
    )
}

pub(super) fn for_loader(types: &str) -> String {
    format!(
        "make a `DataLoader` for each request, with `context_runtime::spawn` as its spawner,\n\
         or put {types} in the loader's key, and take it from there and not from the context"
    )
}

pub(super) const FOR_OWNED: &str = "an `Owned` value ends with its request, so do this work in the request, or await the handle of `context_runtime::spawn`\n\
     work that goes on afterwards needs a value of its own, from `Transactions::run`, or from `own = ...` if nothing is to be committed";
