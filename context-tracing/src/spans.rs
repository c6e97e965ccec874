//! Spans that follow the context into tasks and jobs.

use tracing::Span;

/// Has every task and job that inherits the context run in the span that was current where it was
/// spawned or put in an [`Envelope`](context_runtime::Envelope). With `tracing-opentelemetry`, it
/// thereby keeps its OpenTelemetry parent.
///
/// Call it at start-up. It holds for the whole process, and a second call does nothing.
///
/// A span stays open until the last work that has it is dropped, so start work that outlives its
/// request under [`detached`](context_runtime::detached). Work from outside any span stays in
/// whichever span is current where it runs.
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
    // The runtime carries each type once, and a program may carry a `Span` of its own choosing.
    struct Current(Span);

    context_runtime::carry_thread_local(|| Current(Span::current()), |span| span.0.clone().entered());
}
