//! Spans that follow the context into tasks and jobs.

use std::cell::Cell;
use std::iter;

use tracing::span::EnteredSpan;
use tracing::{Dispatch, Span, Subscriber};
use tracing_subscriber::Registry;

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
/// request under [`detached`](context_runtime::detached).
///
/// A job that opens a span and queues its own next run would make each run's span the parent of the
/// next, and none would ever close. So after eight such steps in a row, the work starts with no span.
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
    context_runtime::carry_thread_local(Carried::current, Carried::enter);
}

/// How many times in a row work may hand a span of its own on to further work.
const MOST_HANDOVERS: u8 = 8;

thread_local! {
    /// The id of the span that the running work was given. With it is the number of tasks or jobs
    /// in a row that led here, and that each handed on a span of their own.
    static GIVEN: Cell<(Option<u64>, u8)> = const { Cell::new((None, 0)) };
}

/// The span that goes along with some work. It is a type of our own because the runtime carries
/// each type only once, and a program may already carry `Span` itself.
#[derive(Default)]
enum Carried {
    /// What `detached` enters.
    #[default]
    Nothing,
    Span {
        span: Span,
        handovers: u8,
    },
}

impl Carried {
    fn current() -> Self {
        let (span, (given, before)) = (Span::current(), GIVEN.get());
        match before + u8::from(number_of(&span) != given) {
            handovers @ ..=MOST_HANDOVERS => Self::Span { span, handovers },
            _ => Self::Span { span: Span::none(), handovers: 0 },
        }
    }

    /// The guards are dropped from the left, so this span is exited before the others come back.
    fn enter(&self) -> (Option<(EnteredSpan, SetAside)>, GivenBefore) {
        let (span, handovers, tell) = match self {
            Self::Nothing => (&Span::none(), 0, Tell::RegistryAlone),
            Self::Span { span, handovers } => (span, *handovers, Tell::Layers),
        };
        let switched = (Span::current() != *span).then(|| {
            let others = SetAside::all(tell);
            (span.clone().entered(), others)
        });
        (switched, GivenBefore(GIVEN.replace((number_of(span), handovers))))
    }
}

fn number_of(span: &Span) -> Option<u64> {
    span.id().map(|id| id.into_u64())
}

struct GivenBefore((Option<u64>, u8));

impl Drop for GivenBefore {
    fn drop(&mut self) {
        GIVEN.set(self.0);
    }
}

/// Who hears that a span is exited and entered again.
#[derive(Clone, Copy)]
enum Tell {
    Layers,
    /// The subscriber's layers are not told. One of them may be calling `detached` while it holds
    /// the span's lock, and another would deadlock on that lock.
    RegistryAlone,
}

impl Tell {
    fn registry(self, dispatch: &Dispatch) -> Option<&Registry> {
        match self {
            Self::Layers => None,
            Self::RegistryAlone => dispatch.downcast_ref(),
        }
    }
}

/// The spans that a thread had entered, innermost first. It enters them again when this is dropped.
///
/// A pool runs one request's job in the middle of another's, and entering the job's span on top
/// would not hide the other's. That one would stay current if the job has no span, if a layer
/// filters the job's span out, or if the thread has already entered it further down.
struct SetAside(Vec<Span>, Tell);

/// Ends the search under a subscriber whose current span never changes.
const MOST_SPANS: usize = 4096;

impl SetAside {
    fn all(tell: Tell) -> Self {
        let exit_innermost = || {
            let span = Span::current();
            span.with_subscriber(|(id, dispatch)| match tell.registry(dispatch) {
                Some(registry) => registry.exit(id),
                None => dispatch.exit(id),
            })?;
            Some(span)
        };
        Self(iter::from_fn(exit_innermost).take(MOST_SPANS).collect(), tell)
    }
}

impl Drop for SetAside {
    fn drop(&mut self) {
        for span in self.0.iter().rev() {
            span.with_subscriber(|(id, dispatch)| match self.1.registry(dispatch) {
                Some(registry) => registry.enter(id),
                None => dispatch.enter(id),
            });
        }
    }
}
