//! Messages that carry their sender's context.

use crate::snapshot::Snapshot;

/// A message together with the context that it was sent from.
///
/// A long-lived worker opens each one to handle it under its sender's context, and under no
/// request's context in between.
///
/// ```
/// use context_runtime::{sync_scope, try_get, Envelope};
///
/// struct Tenant(&'static str);
///
/// let (jobs, queue) = std::sync::mpsc::channel();
/// sync_scope(Tenant("acme"), || jobs.send(Envelope::new("resize")).unwrap());
///
/// let line = queue.recv().unwrap().open(|job| format!("{job} for {}", try_get::<Tenant>().unwrap().0));
/// assert_eq!(line, "resize for acme");
/// ```
#[derive(Clone, Debug)]
#[must_use = "an envelope does nothing until you `open` it"]
pub struct Envelope<M> {
    message: M,
    context: Snapshot,
}

impl<M> Envelope<M> {
    /// Wraps `message` with the current context.
    ///
    /// ```
    /// # use context_runtime::Envelope;
    /// assert_eq!(Envelope::new(2).open(|n| n * 2), 4);
    /// ```
    #[inline]
    pub fn new(message: M) -> Self {
        mark!(wraps_message::<Self>);
        Self { message, context: Snapshot::current() }
    }

    /// Calls `handle` with the message, under the sender's context.
    ///
    /// For async work, return the future and await it. An annotated function's future remembers
    /// the context; give any other one [`in_current_context`](crate::ContextExt::in_current_context).
    ///
    /// ```
    /// use context_runtime::{sync_scope, try_get, ContextExt, Envelope};
    ///
    /// async fn handle(job: u8) -> (u8, char) {
    ///     (job, *try_get::<char>().unwrap())
    /// }
    ///
    /// # #[tokio::main] async fn main() {
    /// let envelope = sync_scope('a', || Envelope::new(1));
    /// assert_eq!(envelope.open(|job| handle(job).in_current_context()).await, (1, 'a'));
    /// # }
    /// ```
    #[inline]
    pub fn open<R>(self, handle: impl FnOnce(M) -> R) -> R {
        mark!(resumes::<Self>);
        let Self { message, context } = self;
        context.run(|| handle(message))
    }
}
