//! What the layers of one request share, and how each of them finds it.
//!
//! The first layer that a request meets puts a [`RequestState`] into its context, and the context
//! into its extensions. A later layer compares the two. That tells a context which grew from this
//! request's apart from one that a shared worker, or an in-process caller, happens to run under.

use std::any::Any;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{mem, ptr};

use context_runtime::__private::RequestClock;
use context_runtime::{Deadline, Ref, Snapshot, try_get};
use http::{Extensions, HeaderName};

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

#[derive(Default)]
pub(crate) struct RequestState {
    progress: Mutex<Progress>,
    /// Made for the request's first [`Deadline`], and stopped when it is answered.
    clock: OnceLock<RequestClock>,
}

#[derive(Default)]
struct Progress {
    /// The context of the innermost layer so far. It holds this state, so it goes with the answer.
    innermost: Option<Snapshot>,
    exposed: Option<Snapshot>,
    /// How many commits are under way or done. While there is one, the request can't time out.
    commits: u32,
    has_timed_out: bool,
}

impl RequestState {
    /// No value is dropped under this lock, since its destructor may expose another.
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `context` with `value` added. If that is a deadline, it lasts until the request is answered.
    pub(crate) fn add<T: Send + Sync + 'static>(context: &Snapshot, mut value: T) -> Snapshot {
        if let Some(deadline) = (&mut value as &mut dyn Any).downcast_mut::<Deadline>() {
            if let Some(request) = context.get::<Self>() {
                *deadline = request.clock.get_or_init(RequestClock::start).limit(*deadline);
            }
        }
        context.with(value)
    }

    pub(crate) fn expose<T: Send + Sync + 'static>(&self, value: Ref<T>) {
        let mut progress = self.progress();
        if progress.innermost.is_some() {
            let all = progress.exposed.clone().unwrap_or_default().with_shared(value);
            let _earlier = progress.exposed.replace(all);
            drop(progress);
        }
    }

    /// What the access log should see, unless the request has been answered.
    pub(crate) fn context_reached(&self) -> Option<Snapshot> {
        let progress = self.progress();
        Some(under_exposed(progress.innermost.clone()?, progress.exposed.as_ref()))
    }

    /// Gives the request up, unless the client must be told how a commit ended.
    #[cfg(feature = "deadline")]
    pub(crate) fn try_to_time_out(&self) -> bool {
        let mut progress = self.progress();
        progress.has_timed_out = progress.commits == 0;
        progress.has_timed_out
    }

    /// A retry gets a new chance beneath a `DeadlineLayer` that has given up once.
    #[cfg(feature = "deadline")]
    pub(crate) fn start_attempt(&self) {
        self.progress().has_timed_out = false;
    }
}

fn under_exposed(context: Snapshot, exposed: Option<&Snapshot>) -> Snapshot {
    match exposed {
        Some(exposed) => exposed.or(&context),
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
struct Carried {
    context: Snapshot,
    request: Ref<RequestState>,
}

/// Where a layer finds the context to add to.
pub(crate) enum SoFar {
    /// The current one is this request's. It also has what middleware has added with `scope`.
    Current,
    /// The layer is called from another task, as beneath a `Buffer`.
    Carried(Snapshot),
    /// The request has met no layer.
    Nothing,
}

impl SoFar {
    pub(crate) fn of(request: &Extensions) -> Self {
        let Some(carried) = request.get::<Carried>() else { return Self::Nothing };
        match try_get::<RequestState>() {
            Some(current) if ptr::eq(&*current, &*carried.request) => Self::Current,
            _ => Self::Carried(carried.context.clone()),
        }
    }
}

/// Leaves `context` in the request for the layers beneath, and for the access log.
pub(crate) fn hand_on(request: &mut Extensions, context: &Snapshot) {
    let reach = |state: &RequestState| {
        let _outer =
            state.progress().innermost.as_mut().map(|it| mem::replace(it, context.clone()));
    };
    if let Some(carried) = request.get_mut::<Carried>() {
        carried.context = context.clone();
        reach(&carried.request);
    } else if let Some(state) = context.get::<RequestState>() {
        reach(&state);
        request.insert(Carried { context: context.clone(), request: state });
    }
}

/// Held by a request's first layer. The request ends when this is dropped, if not before.
pub(crate) struct Unanswered(Ref<RequestState>);

impl Unanswered {
    /// Starts a request, and returns its first context too.
    pub(crate) fn start() -> (Self, Snapshot) {
        let progress = Progress { innermost: Some(Snapshot::empty()), ..Progress::default() };
        let state = RequestState { progress: Mutex::new(progress), clock: OnceLock::new() };
        let context = Snapshot::empty().with(state);
        (Self(context.get().expect("it has just been added")), context)
    }

    /// Ends the request, and returns what the access log should see.
    pub(crate) fn answer(&self) -> Option<Snapshot> {
        if let Some(clock) = self.0.clock.get() {
            clock.stop();
        }
        let (innermost, exposed) = {
            let mut progress = self.0.progress();
            (progress.innermost.take(), progress.exposed.take())
        };
        Some(under_exposed(innermost?, exposed.as_ref()))
    }
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        self.answer();
    }
}
