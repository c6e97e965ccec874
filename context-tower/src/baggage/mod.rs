//! Context that crosses to another process in the W3C `baggage` header.

mod accept;
#[cfg(feature = "reqwest")]
mod client;
mod codec;
mod header;
mod propagate;
mod trace;

use std::fmt;
use std::sync::Arc;

use context_runtime::Snapshot;

pub use accept::AcceptLayer;
pub use codec::{BaggageCodec, BaggageError};
pub use propagate::{PropagateFuture, PropagateLayer, PropagateService};

/// What a request brought for the services after this one.
struct InTransit {
    /// The members that this service does not trust, as they came, joined by commas.
    members: String,
    trace: Option<trace::TraceHeaders>,
}

/// Gives a current value as text.
type Read = dyn Fn() -> Option<String> + Send + Sync;
/// Adds the value that some text stands for to a context.
type Install = dyn Fn(&str, &Snapshot) -> Option<Snapshot> + Send + Sync;

/// The keys that a layer knows, each with the function that converts its value.
struct Keys<F: ?Sized>(Vec<(&'static str, Arc<F>)>);

impl<F: ?Sized> Keys<F> {
    #[track_caller]
    fn add(&mut self, key: &'static str, convert: Arc<F>) {
        assert!(
            header::is_token(key) && !key.contains('%'),
            "{key:?} can't be a baggage key: use letters, digits, `-`, `_` and `.`"
        );
        assert!(
            !self.0.iter().any(|(known, _)| known.eq_ignore_ascii_case(key)),
            "the baggage key {key:?} is given twice"
        );
        self.0.push((key, convert));
    }

    fn claims(&self, member: &header::Member<'_>) -> bool {
        self.0.iter().any(|(key, _)| member.could_pass_for(key))
    }
}

impl<F: ?Sized> Clone for Keys<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> Default for Keys<F> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<F: ?Sized> fmt::Debug for Keys<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(key, _)| key)).finish()
    }
}
