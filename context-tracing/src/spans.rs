//! Spans that follow the context into tasks and jobs.

use std::iter;

use tracing::Span;
use tracing::span::EnteredSpan;

/// Has every task and job that inherits the context run in the span that was current where it was
/// spawned or put in an [`Envelope`](context_runtime::Envelope). With `tracing-opentelemetry`, it
/// thereby keeps its OpenTelemetry parent.
///
/// Call it at start-up. It holds for the whole process, and a second call does nothing.
///
/// The work runs in that span alone, or in none if there was none. Any others that its thread has
/// entered, such as a worker's, are exited for the length of each poll or call.
///
/// A span stays open until the last work that has it is dropped, so start work that outlives its
/// request under [`detached`](context_runtime::detached). That exits spans too, so inside a
/// subscriber, which may hold their locks, use `Snapshot::empty().run(..)` instead.
///
/// ```
/// use context_runtime::Envelope;
/// use tracing::{Span, info_span};
///
/// tracing_subscriber::fmt().init();
/// context_tracing::carry_spans();
///
/// let request = info_span!("request");
/// let job = request.in_scope(|| Envelope::new("resize"));
/// let worker = std::thread::spawn(move || job.open(|_| Span::current()));
/// assert_eq!(worker.join().unwrap(), request);
/// ```
pub fn carry_spans() {
    context_runtime::carry_thread_local(|| Carried(Span::current()), Carried::enter);
}

/// The runtime carries each type once, and a program may carry a `Span` of its own choosing.
struct Carried(Span);

impl Default for Carried {
    fn default() -> Self {
        Self(Span::none())
    }
}

impl Carried {
    /// The guards are dropped from the left, so this span is exited before the others come back.
    fn enter(&self) -> Option<(EnteredSpan, SetAside)> {
        if Span::current() == self.0 {
            return None;
        }
        let others = SetAside::all();
        Some((self.0.clone().entered(), others))
    }
}

/// The spans that a thread had entered, innermost first. It enters them again when this is dropped.
///
/// A pool runs one request's job in the middle of another's, and entering the job's span on top
/// would not hide the other's. That one would stay current if the job has no span, if a layer
/// filters the job's span out, or if the thread has already entered it further down.
struct SetAside(Vec<Span>);

/// Ends the search under a subscriber whose current span never changes.
const MOST_SPANS: usize = 4096;

impl SetAside {
    fn all() -> Self {
        let exit_innermost = || {
            let span = Span::current();
            span.with_subscriber(|(id, subscriber)| subscriber.exit(id))?;
            Some(span)
        };
        Self(iter::from_fn(exit_innermost).take(MOST_SPANS).collect())
    }
}

impl Drop for SetAside {
    fn drop(&mut self) {
        for span in self.0.iter().rev() {
            span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
        }
    }
}
