//! Messages that carry their sender's context.

use std::any::TypeId;
use std::future::{Future, IntoFuture};

use super::bound::Bound;
use super::snapshot::{run_under, Snapshot};
use crate::growing::GrowingList;
use crate::scope::Deadline;
use crate::types::{ContextValue, NotAFuture, TypeList};

/// The `Owned` types that have been made so far. A `TypeId` alone does not show that it is one.
static LEFT_OUT: GrowingList<TypeId> = GrowingList::new();

pub(crate) fn leave_out_of_envelopes<T: 'static>() {
    let ty = TypeId::of::<T>();
    let _once_is_enough = LEFT_OUT.push_unless(|known| *known == ty, ty, |it| it);
}

/// A message together with the context that it was sent from, less its [`Deadline`] and its
/// [`Owned`](crate::Owned) values.
///
/// A long-lived worker opens each one to handle it under its sender's context, and under no
/// request's context in between.
///
/// ```
/// use context_runtime::{sync_scope, try_get, Envelope};
///
/// struct Tenant(&'static str);
///
/// async fn handle(job: &str) -> String {
///     format!("{job} for {}", try_get::<Tenant>().unwrap().0)
/// }
///
/// # #[tokio::main] async fn main() {
/// let (jobs, queue) = std::sync::mpsc::channel();
/// sync_scope(Tenant("acme"), || jobs.send(Envelope::new("resize")).unwrap());
///
/// assert_eq!(queue.recv().unwrap().open_async(handle).await, "resize for acme");
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use = "an envelope does nothing until you `open` it"]
pub struct Envelope<M> {
    message: M,
    context: Snapshot,
}

impl<M> Envelope<M> {
    /// Wraps `message` with the current context. A job outlasts its request, so the request's
    /// [`Deadline`] and every [`Owned`](crate::Owned) value, such as its transaction, stay behind.
    ///
    /// ```
    /// # use context_runtime::Envelope;
    /// assert_eq!(Envelope::new(2).open(|n| n * 2), 4);
    /// ```
    #[inline]
    pub fn new(message: M) -> Self {
        mark!(wraps_message::<Self, Deadline>);
        let stays = |ty| ty == TypeId::of::<Deadline>() || LEFT_OUT.iter().any(|it| *it == ty);
        Self { message, context: Snapshot::current().only(|ty| !stays(ty)) }
    }

    /// Takes along only the types in the tuple `Types`, and keeps no others alive.
    ///
    /// ```
    /// # use context_runtime::{try_get, Envelope, Snapshot};
    /// let context = Snapshot::empty().with(1_u8).with('a').with("secret");
    /// let envelope = context.run(|| Envelope::new(()).only::<(u8, char)>());
    /// envelope.open(|()| assert!(try_get::<char>().is_some() && try_get::<&str>().is_none()));
    /// ```
    pub fn only<Types: ContextTypes>(self) -> Self {
        mark!(narrows_message::<Self, Types::List>);
        let context = self.context.only(Types::List::contains);
        Self { context, ..self }
    }

    /// Leaves the `T` behind.
    ///
    /// ```
    /// # use context_runtime::{sync_scope, try_get, Envelope};
    /// let envelope = sync_scope('a', || Envelope::new(()).without::<char>());
    /// envelope.open(|()| assert!(try_get::<char>().is_none()));
    /// ```
    pub fn without<T: Send + Sync + 'static>(self) -> Self {
        mark!(removes_from_message::<Self, T>);
        Self { context: self.context.without::<T>(), ..self }
    }

    /// Calls `handle` with the message, under the sender's context.
    ///
    /// The compiler refuses a `handle` that returns a future, which would run after the envelope
    /// has closed. Use [`open_async`](Self::open_async) for that.
    ///
    /// ```
    /// # use context_runtime::{sync_scope, try_get, Envelope};
    /// let envelope = sync_scope('a', || Envelope::new(1));
    /// assert_eq!(envelope.open(|job| (job, *try_get::<char>().unwrap())), (1, 'a'));
    /// ```
    #[inline]
    pub fn open<R, ForAFutureUseOpenAsync>(self, handle: impl FnOnce(M) -> R) -> R
    where
        R: NotAFuture<ForAFutureUseOpenAsync>, // For a future, use `open_async`.
    {
        mark!(resumes::<Self>);
        let Self { message, context } = self;
        run_under(&context, || handle(message))
    }

    /// Calls `handle` with the message and runs its future, all under the sender's context.
    ///
    /// `handle` is an async function, an async closure, or a closure that returns a future. The
    /// result may be awaited or spawned anywhere.
    ///
    /// ```
    /// # use context_runtime::{scope, sync_scope, try_get, Envelope};
    /// # #[tokio::main] async fn main() {
    /// let envelope = sync_scope('a', || Envelope::new(1));
    /// let job = envelope.open_async(async |job| (job, *try_get::<char>().unwrap()));
    /// assert_eq!(scope('z', job).await, (1, 'a'));
    /// # }
    /// ```
    pub fn open_async<H, F>(self, handle: H) -> impl Future<Output = F::Output>
    where
        H: FnOnce(M) -> F,
        F: IntoFuture,
    {
        self.bind(|message| async move { handle(message).await })
    }

    /// `make` only builds the future, which then runs and drops under the sender's context.
    fn bind<F>(self, make: impl FnOnce(M) -> F) -> Bound<F> {
        mark!(resumes::<Self>);
        Bound::new(self.context, make(self.message))
    }
}

/// A tuple of up to twelve context types, such as `(Tenant, User)` or `(Tenant,)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of context types",
    note = "write one type as `({Self},)`, with the comma"
)]
pub trait ContextTypes: sealed::Listed {}

mod sealed {
    pub trait Listed {
        type List: super::TypeList;
    }
}

macro_rules! context_types {
    () => {
        impl ContextTypes for () {}
        impl sealed::Listed for () {
            type List = ();
        }
    };
    ($first:ident $($rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$first: ContextValue, $($rest: ContextValue),*> ContextTypes for ($first, $($rest),*) {}
        impl<$first: ContextValue, $($rest: ContextValue),*> sealed::Listed for ($first, $($rest),*) {
            type List = ($first, <($($rest,)*) as sealed::Listed>::List);
        }
        context_types!($($rest)*);
    };
}

context_types!(A B C D E F G H I J K L);
