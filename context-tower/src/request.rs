//! What the layers of one request share, and how each of them finds it.
//!
//! The first layer that a request meets puts a [`RequestState`] into its context, and the context
//! into its extensions. A later layer compares the two. That tells a context which grew from this
//! request's apart from one that a shared worker, or an in-process caller, happens to run under.

use std::any::Any;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{mem, ptr};

use context_runtime::__private::{LayerContext, RequestClock};
use context_runtime::{Deadline, Ref, Snapshot, try_get};
use http::Extensions;

#[derive(Default)]
pub(crate) struct RequestState {
    progress: Mutex<Progress>,
    /// Made for the request's first [`Deadline`], and stopped when it is answered.
    clock: OnceLock<RequestClock>,
}

#[derive(Default)]
struct Progress {
    /// The context of the innermost layer so far, for the access log. It is empty while the request
    /// has met only one layer. That context holds this state in turn, so it is cleared when the
    /// request is answered, or neither would ever be freed.
    innermost: LayerContext,
    exposed: Option<Snapshot>,
    is_answered: bool,
    /// How many commits are under way or done. While there is one, the request can't time out.
    commits: u32,
    has_timed_out: bool,
}

impl RequestState {
    /// No value is dropped under this lock, since its destructor may expose another.
    #[inline]
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `context` with `value` added. If that is a deadline, it lasts until the request is answered.
    #[inline]
    pub(crate) fn add<T: Send + Sync + 'static>(context: Snapshot, mut value: T) -> LayerContext {
        if let Some(deadline) = (&mut value as &mut dyn Any).downcast_mut::<Deadline>() {
            if let Some(request) = context.get::<Self>() {
                *deadline = request.clock.get_or_init(RequestClock::start).limit(*deadline);
            }
        }
        LayerContext::with(context, value)
    }

    pub(crate) fn expose<T: Send + Sync + 'static>(&self, value: Ref<T>) {
        let mut progress = self.progress();
        if !progress.is_answered {
            let all = progress.exposed.clone().unwrap_or_default().with_shared(value);
            let _earlier = progress.exposed.replace(all);
            drop(progress);
        }
    }

    #[inline(always)]
    fn reach(&self, mut context: LayerContext) {
        let mut progress = self.progress();
        if !progress.is_answered {
            mem::swap(&mut progress.innermost, &mut context);
        }
    }

    /// What the access log should see. That is nothing once the request has been answered.
    pub(crate) fn context_reached(&self) -> LayerContext {
        let progress = self.progress();
        under_exposed(progress.innermost.clone(), progress.exposed.as_ref())
    }

    /// Returns the innermost context, and the exposed values.
    #[inline]
    fn end(&self) -> (LayerContext, Option<Snapshot>) {
        if let Some(clock) = self.clock.get() {
            clock.stop();
        }
        let mut progress = self.progress();
        progress.is_answered = true;
        (mem::take(&mut progress.innermost), progress.exposed.take())
    }

    /// Gives the request up, unless the client must be told how a commit ended.
    #[cfg(feature = "deadline")]
    pub(crate) fn try_to_time_out(&self) -> bool {
        let mut progress = self.progress();
        progress.has_timed_out = progress.commits == 0;
        progress.has_timed_out
    }

    /// Forgets an earlier timeout, so that a request which outer middleware retries can commit.
    #[cfg(feature = "deadline")]
    pub(crate) fn start_attempt(&self) {
        self.progress().has_timed_out = false;
    }
}

#[inline]
fn under_exposed(context: LayerContext, exposed: Option<&Snapshot>) -> LayerContext {
    match exposed {
        Some(exposed) => LayerContext::new(exposed.or(&context.snapshot())),
        None => context,
    }
}

/// Keeps the current request, if there is one, from timing out until this is dropped.
pub(crate) struct Committing {
    request: Option<Ref<RequestState>>,
    /// The client was told, before this began, that the request ran out of time.
    pub(crate) is_too_late: bool,
}

impl Committing {
    pub(crate) fn begin() -> Self {
        let request = try_get::<RequestState>();
        let is_too_late = request.as_ref().is_some_and(|request| {
            let mut progress = request.progress();
            progress.commits += 1;
            progress.has_timed_out
        });
        Self { request, is_too_late }
    }

    /// The request will never time out, because its answer is this commit's outcome.
    pub(crate) fn keep(mut self) {
        self.request = None;
    }
}

impl Drop for Committing {
    fn drop(&mut self) {
        if let Some(request) = &self.request {
            request.progress().commits -= 1;
        }
    }
}

/// The context that a request has so far, in its extensions.
#[derive(Clone)]
struct Carried(LayerContext);

/// Where a layer finds the context to add to.
pub(crate) enum SoFar<'a> {
    /// The current one is this request's. It also has what middleware has added with `scope`.
    Current,
    /// The layer is called from another task, as beneath a `Buffer`.
    Carried(&'a LayerContext),
    /// The request has met no layer.
    Nothing,
}

impl<'a> SoFar<'a> {
    #[inline(always)]
    pub(crate) fn of(request: &'a Extensions) -> Self {
        match request.get() {
            None => Self::Nothing,
            Some(Carried(carried)) if carried.is_current() || has_current_request(carried) => {
                Self::Current
            }
            Some(Carried(carried)) => Self::Carried(carried),
        }
    }
}

#[inline(never)]
fn has_current_request(context: &LayerContext) -> bool {
    let current = try_get::<RequestState>();
    context.get().zip(current.as_deref()).is_some_and(|(own, current)| ptr::eq(own, current))
}

/// Leaves `context` in the request for the layers beneath, and for the access log.
#[inline(always)]
pub(crate) fn hand_on(request: &mut Extensions, context: &mut LayerContext) {
    let Some(Carried(carried)) = request.get_mut() else {
        request.insert(Carried(context.share()));
        return;
    };
    *carried = context.share();
    if let Some(state) = carried.get::<RequestState>() {
        state.reach(context.share());
    }
}

/// The context with which a request's first layer starts.
#[inline]
pub(crate) fn start() -> Snapshot {
    Snapshot::empty().with(RequestState::default())
}

/// Ends the request whose first layer has the context `first`, and returns what the access log
/// should see. That layer must call this even if it is dropped early, because the state and the
/// innermost context keep each other alive until then.
#[inline]
pub(crate) fn end(first: &mut LayerContext) -> LayerContext {
    let (innermost, exposed) = first.get().map(RequestState::end).unwrap_or_default();
    under_exposed(if innermost.is_empty() { first.share() } else { innermost }, exposed.as_ref())
}
