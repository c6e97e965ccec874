//! Work that a scope wins over wherever it runs.

use std::fmt;
use std::future::Future;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::context::Winner;
use crate::executor::may_steal_jobs;
use crate::job::Offer;
use crate::own_context;
use crate::place::Place;
use crate::raw::{covering, Capture, Covers, Effect, Frame, Link, Reach};
use crate::startup::is_called_on_purpose;

/// Whether handed work can be run again, as its type says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    /// It is a future or an `FnOnce`.
    Never,
    /// Only while the entry's caller lasts, so a request that calls it may have stolen it as a job.
    Lent,
    /// At any later time.
    Stored,
}

/// Lets an entry win over work that it was handed inside a struct, on any task or thread.
///
/// An entry does this by itself for a parameter that is a future or a closure. It can't see into
/// other types, and wins over the work in those only while it runs it in place. Take a `Handover`
/// in the entry's body, or in any other scope, and run the work through that.
///
/// ```
/// use context_runtime::{context, entry_context, Handover};
///
/// struct Tenant(&'static str);
/// struct Job(Box<dyn FnOnce() -> &'static str + Send>);
///
/// #[entry_context(init = Tenant(name))]
/// fn run_as(name: &'static str, job: Job) -> &'static str {
///     let handover = Handover::current();
///     std::thread::spawn(move || handover.run(job.0)).join().unwrap()
/// }
///
/// #[entry_context(init = Tenant("acme"))]
/// fn request() -> &'static str {
///     run_as("globex", Job(Box::new(|| context!(Tenant).0)))
/// }
///
/// assert_eq!(request(), "globex");
/// ```
#[derive(Clone)]
#[must_use = "a handover does nothing until you `run` or `bind` with it"]
pub struct Handover {
    context: Capture,
    /// Values that an `isolate` entry hides, of the entries that the work went through before it.
    beneath: Option<Capture>,
    reach: Reach,
    offer: Offer,
    /// Whether the entry gives the work itself to a pool.
    is_job: bool,
}

impl Handover {
    /// The current context, and what the current scope wins over here: the futures and closures
    /// that were made in it, beside it, or beside the scopes around it, up to eight in all.
    ///
    /// ```
    /// # use context_runtime::{sync_scope, try_get, Handover};
    /// let handover = sync_scope('a', Handover::current);
    /// assert_eq!(handover.run(|| *try_get::<char>().unwrap()), 'a');
    /// ```
    pub fn current() -> Self {
        mark!(hands_over);
        Self {
            context: Capture::now(),
            beneath: None,
            reach: Reach::current(),
            offer: Offer::for_handed_work(),
            is_job: false,
        }
    }

    /// Calls `work` under the handover's context.
    ///
    /// ```
    /// # use context_runtime::{sync_scope, try_get, Handover};
    /// let handover = sync_scope('a', Handover::current);
    /// let worker = std::thread::spawn(move || handover.run(|| *try_get::<char>().unwrap()));
    /// assert_eq!(worker.join().unwrap(), 'a');
    /// ```
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        self.run_unless(|_| false, self.offer, work)
    }

    /// Wraps a future so that it runs and drops under the handover's context.
    ///
    /// ```
    /// # use context_runtime::{sync_scope, try_get, Handover};
    /// # #[tokio::main] async fn main() {
    /// let handover = sync_scope('a', Handover::current);
    /// let task = tokio::spawn(handover.bind(async { *try_get::<char>().unwrap() }));
    /// assert_eq!(task.await.unwrap(), 'a');
    /// # }
    /// ```
    pub fn bind<F: Future>(&self, future: F) -> Handed<F> {
        Handed::new(self.clone(), future)
    }

    /// Calls a closure that an entry was handed. One that can be called again may be a handler or
    /// a hook, and when another request calls it, it is not the entry that runs it.
    pub(crate) fn call<R>(&self, reuse: Reuse, work: impl FnOnce() -> R) -> R {
        mark!(runs_handed);
        if self.is_job && may_steal_jobs() {
            let _in_job = self.context.enter_spawned();
            return self.run(work);
        }
        if reuse == Reuse::Never || !self.is_among_strangers() {
            return self.run(work);
        }
        let is_on_purpose = is_called_on_purpose();
        if Frame::current().descends_from(&self.context.frame) {
            self.run_unless(|_| is_on_purpose, self.offer, work)
        } else if is_on_purpose || reuse == Reuse::Stored {
            work()
        } else {
            self.run(work)
        }
    }

    /// Whether the current context is some request's, and is not this one or one that covers it.
    fn is_among_strangers(&self) -> bool {
        let current = Place::current();
        !(current == self.context.place || current == Place::ROOT || current.is_main())
            && covering(self.context.place).is_none()
    }

    /// The work runs like a closure that was written where the handover was taken, so a scope
    /// inside that one wins in its turn.
    fn run_unless<R>(
        &self,
        defers: impl FnOnce(Place) -> bool,
        offer: Offer,
        work: impl FnOnce() -> R,
    ) -> R {
        mark!(runs_handed);
        let (winner, effect) = match self.context.is_current() {
            true => (Winner::Current, None),
            false => (self.context.winner_unless(defers), covering(self.context.place)),
        };
        let _restored = self.context.switch_for(winner);
        let beneath = self.beneath.as_ref().filter(|_| effect != Some(Effect::Replaces));
        let _merged = beneath.map(|capture| capture.switch_for(capture.beneath_current()));
        let _offered = (offer != Offer::None).then(|| offer.make());
        let reach = self.reach.through(effect.unwrap_or(Effect::Extends));
        Link::around(Place::current(), Covers::Handed(reach), work)
    }

    pub(crate) fn for_a_pool(self) -> Self {
        Self { is_job: true, ..self }
    }

    /// Makes a handover that was taken at an entry's call the entry's own, once the `init`s have run.
    pub(crate) fn move_into_entry(&mut self, effect: Effect) {
        mark!(hands_over);
        self.context = Capture::now();
        self.reach = self.reach.through(effect);
    }

    /// One handover that has the effect of `outer` around this one.
    pub(crate) fn within(&self, outer: &Self, reuse: Reuse) -> Self {
        let Some((_, effect)) = outer.reach.iter().find(|(place, _)| *place == self.context.place)
        else {
            // Work for one run stays with the request that handed it over first.
            return if reuse == Reuse::Never { self.clone() } else { outer.clone() };
        };
        let beneath = match effect {
            Effect::Extends => self.beneath.clone(),
            Effect::Isolates => {
                let earlier = self.beneath.iter().flat_map(|capture| capture.frame.values());
                let frame = Frame::gather(self.context.frame.values().chain(earlier));
                Some(Capture { frame, place: self.context.place })
            }
            Effect::Replaces => None,
        };
        Self { beneath, reach: self.reach.through(effect), offer: self.offer, ..outer.clone() }
    }

    /// Runs one poll of a handed future, or its drop.
    pub(crate) fn poll<R>(&self, is_first: bool, work: impl FnOnce() -> R) -> R {
        // A task decides at its first poll, and a later offer could only reach another job.
        self.run_unless(|_| false, if is_first { self.offer } else { Offer::None }, work)
    }

    /// From now on it holds no values. A scope in the work still covers what is within reach.
    fn let_go(&mut self) {
        self.context = Capture { frame: Frame::EMPTY, place: Place::fresh() };
    }
}

impl fmt::Debug for Handover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handover").finish_non_exhaustive()
    }
}

pin_project! {
    /// The future that [`Handover::bind`] returns.
    ///
    /// ```
    /// use context_runtime::{Handed, Handover};
    ///
    /// let future: Handed<std::future::Ready<u8>> = Handover::current().bind(std::future::ready(1));
    /// # #[tokio::main] async fn run(future: Handed<std::future::Ready<u8>>) { assert_eq!(future.await, 1) }
    /// # run(future);
    /// ```
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Handed<F> {
        #[pin]
        future: Option<F>,
        handover: Handover,
        is_first_poll: bool,
    }

    impl<F> PinnedDrop for Handed<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            this.handover.poll(*this.is_first_poll, || this.future.set(None));
        }
    }
}

impl<F> Handed<F> {
    pub(crate) fn new(handover: Handover, future: F) -> Self {
        Self { future: Some(future), handover, is_first_poll: true }
    }

    pub(crate) fn handover(self: Pin<&mut Self>) -> &mut Handover {
        self.project().handover
    }
}

impl<F: Future> Handed<F> {
    /// `Outer` is the type that a wrapper around this one knows it by.
    pub(crate) fn poll_as<Outer>(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let future = this.future.as_pin_mut().expect("it is there until the wrapper is dropped");
        if !mem::take(this.is_first_poll) {
            return this.handover.poll(false, || future.poll(cx));
        }
        let (poll, own) = own_context::ask::<F, _>(|| this.handover.poll(true, || future.poll(cx)));
        if let Some(own) = own {
            this.handover.let_go();
            own_context::declare::<Outer>(own);
        }
        poll
    }
}

impl<F: Future> Future for Handed<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        self.poll_as::<Self>(cx)
    }
}

impl<F: Clone> Clone for Handed<F> {
    fn clone(&self) -> Self {
        let (future, handover) = (self.future.clone(), self.handover.clone());
        Self { future, handover, is_first_poll: self.is_first_poll }
    }
}

impl<F> fmt::Debug for Handed<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handed").finish_non_exhaustive()
    }
}
