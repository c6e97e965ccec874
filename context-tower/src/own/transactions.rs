//! A transaction for each request or job, from two functions: how to begin and how to commit.

use std::any::type_name;
use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum_core::response::{IntoResponse, Response};
use context_runtime::__private::{
    Beginning, Committer, Settled, Supervisor, current_values, run_under,
};
use context_runtime::{Gone, Owned, scope, spawn};
use http::response;
use tokio::runtime::Handle;
use tower_layer::Layer;

use super::ending::{Ending, commit_for_request, could_not_commit, has_failed, to_the_end};
use super::service::OwnService;
use crate::grpc::Grpc;
use crate::request::Committing;
use crate::{BoxError, ContextLayer, ContextService, Rejection};

/// Gives each request a transaction as an [`Owned<T>`]. It is a layer, and [`run`](Self::run) does
/// the same for a job.
///
/// The transaction begins when it is first locked. It is committed before the response is sent,
/// unless the status is 400 or above or a gRPC call has failed. Otherwise the `T` is dropped, which
/// must roll it back.
///
/// Once the commit has begun, it and the [after-commit steps](Owned::after_commit) run to their end,
/// even if the client leaves or the deadline passes. The request fails with 500, and nothing is
/// committed, if a guard is still out, or if a task that used the transaction has not finished. Only
/// a task that inherited the context, or is bound to it, may use the transaction.
///
/// ```
/// use std::convert::Infallible;
/// use std::sync::Mutex;
///
/// use axum::{Router, body::Body, routing::post};
/// use context_runtime::Owned;
/// use context_tower::{Ctx, Transactions};
/// use tower::ServiceExt;
///
/// static TABLE: Mutex<Vec<&str>> = Mutex::new(Vec::new());
/// struct Tx { rows: Vec<&'static str> }
///
/// async fn handler(tx: Ctx<Owned<Tx>>) {
///     tx.lock().await.unwrap().rows.push("anvil");
/// }
///
/// # #[tokio::main] async fn main() {
/// let transactions = Transactions::new(
///     async || Ok::<_, Infallible>(Tx { rows: Vec::new() }),
///     async |tx: Tx| Ok::<_, Infallible>(TABLE.lock().unwrap().extend(tx.rows)),
/// );
/// let app = Router::new().route("/", post(handler)).layer(transactions);
///
/// app.oneshot(http::Request::post("/").body(Body::empty()).unwrap()).await.unwrap();
/// assert_eq!(*TABLE.lock().unwrap(), ["anvil"]);
/// # }
/// ```
#[must_use = "transactions do nothing until they wrap a service or `run` a job"]
pub struct Transactions<T> {
    begin: Arc<dyn Fn() -> Beginning<T> + Send + Sync>,
    commit: Arc<dyn Fn(T) -> Beginning<()> + Send + Sync>,
    reject: Arc<dyn Fn(Gone) -> Response + Send + Sync>,
    ties: Vec<fn(&Owned<T>)>,
    lock_wait: Duration,
}

impl<T: Send + 'static> Transactions<T> {
    /// `begin` and `commit` are async functions or closures, which are cloned for each use.
    ///
    /// Each runs on a task of its own, so neither is ever cancelled half-way. `begin` sees the
    /// values of the layers outside this one, so it can choose the tenant's database. Its error
    /// comes out of the `lock` that needed it.
    pub fn new<B, BF, BE, C, CF, CE>(begin: B, commit: C) -> Self
    where
        B: FnOnce() -> BF + Clone + Send + Sync + 'static,
        BF: Future<Output = Result<T, BE>> + Send + 'static,
        BE: Into<BoxError>,
        C: FnOnce(T) -> CF + Clone + Send + Sync + 'static,
        CF: Future<Output = Result<(), CE>> + Send + 'static,
        CE: Into<BoxError>,
    {
        mark!(makes_layer::<Owned<T>>);
        Self {
            begin: Arc::new(move || {
                let begin = begin.clone();
                Box::pin(async move { begin().await.map_err(Into::into) })
            }),
            commit: Arc::new(move |value| {
                let commit = commit.clone();
                Box::pin(async move { commit(value).await.map_err(Into::into) })
            }),
            reject: Arc::new(|cause| could_not_commit(&cause)),
            ties: Vec::new(),
            lock_wait: Committer::<T>::LOCK_WAIT,
        }
    }

    /// [Ties](Owned::tie_to) each transaction to the `U` that the layers outside this one installed.
    /// Code that switches to another `U`, such as another tenant, then can't lock it.
    pub fn tied_to<U: Send + Sync + 'static>(mut self) -> Self {
        self.ties.push(Owned::tie_to::<U>);
        self
    }

    /// How long a [`lock`](Owned::lock) waits while one guard stays out. The default is 10 seconds.
    /// Raise it if one query may take longer while another waits for its turn.
    pub fn lock_wait(self, lock_wait: Duration) -> Self {
        Self { lock_wait, ..self }
    }

    /// Answers with what `reject` returns when a request succeeded and can't be committed. By
    /// default the cause is logged and the answer is 500. The error's `source` is that of `commit`.
    pub fn on_failure<F, R>(self, reject: F) -> Self
    where
        F: Fn(Gone) -> R + Send + Sync + 'static,
        R: IntoResponse,
    {
        Self { reject: Arc::new(move |cause| reject(cause).into_response()), ..self }
    }

    /// Runs `job` with a transaction of its own, and commits that if the job returns `Ok`.
    ///
    /// # Errors
    ///
    /// The job's own, or the reason why it could not be committed.
    ///
    /// ```
    /// # use std::convert::Infallible;
    /// use context_runtime::{Gone, Owned, with_context};
    ///
    /// #[with_context(check = runtime)]
    /// async fn import(row: u8, #[context] tx: &Owned<Vec<u8>>) -> Result<(), Gone> {
    ///     Ok(tx.lock().await?.push(row))
    /// }
    ///
    /// # #[tokio::main] async fn main() {
    /// let transactions = context_tower::Transactions::new(
    ///     async || Ok::<_, Infallible>(Vec::<u8>::new()),
    ///     async |rows| Ok::<_, Infallible>(assert_eq!(rows, [7])),
    /// );
    /// transactions.run(import(7)).await.unwrap();
    /// # }
    /// ```
    pub fn run<F, R, E>(&self, job: F) -> impl Future<Output = Result<R, E>> + use<T, F, R, E>
    where
        F: Future<Output = Result<R, E>>,
        E: From<Gone>,
    {
        let this = self.clone();
        async move {
            let (committer, mut supervisor) = this.open();
            let supervised = async {
                let mut job = pin!(job);
                poll_fn(|cx| supervisor.poll(cx, |cx| job.as_mut().poll(cx))).await
            };
            let output = scope(committer.handle(), supervised).await?;
            let Settled { value, steps } = committer.settle().await?;
            let _in_time = Committing::begin();
            to_the_end(this.commit(value), steps).await?;
            Ok(output)
        }
    }

    /// A transaction that will begin under the current context.
    fn open(&self) -> (Committer<T>, Supervisor) {
        let (beginning, context, runtime) = ((self.begin)(), current_values(), Handle::current());
        let start = move || {
            // The first lock may be a `blocking_lock` on a thread of its own.
            let _in_runtime = runtime.enter();
            run_under(&context, || spawn(beginning))
        };
        // A driver that is cancelled as it begins may leave its connection inside a transaction.
        let on_first_use = Box::pin(async move { start().await? });
        let (committer, supervisor) = Committer::on_first_use(on_first_use, self.lock_wait);
        self.ties.iter().for_each(|tie| tie(&committer.handle()));
        (committer, supervisor)
    }

    fn commit(&self, value: Option<T>) -> impl Future<Output = Result<(), Gone>> + Send + use<T> {
        let committing = value.map(&*self.commit);
        async move {
            let Some(committing) = committing else { return Ok(()) };
            committing.await.map_err(Committer::<T>::commit_failed)
        }
    }

    async fn conclude(
        self: Arc<Self>,
        settled: Result<Settled<T>, Gone>,
        head: response::Parts,
        grpc: Option<Grpc>,
    ) -> Result<response::Parts, Rejection> {
        let Settled { value, steps } = match settled {
            _ if has_failed(&head) => return Ok(head),
            Ok(Settled { value: None, steps }) if steps.is_empty() => return Ok(head),
            Ok(settled) => settled,
            Err(cause) => return Err(Rejection::read((self.reject)(cause), grpc).await),
        };
        let for_errors = grpc.clone();
        let commit = async move {
            let Err(cause) = self.commit(value).await else { return Ok(head) };
            Err(Rejection::read((self.reject)(cause), for_errors).await)
        };
        commit_for_request(commit, steps, grpc).await
    }
}

impl<T: Send + 'static, S> Layer<S> for Transactions<T> {
    type Service = ContextService<OwnService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        let this = Arc::new(self.clone());
        let layer = ContextLayer::from_fn(type_name::<Owned<T>>(), move |request, outer| {
            let this = this.clone();
            Ending::install(request, outer, this.open(), move |settled, head, grpc| {
                this.conclude(settled, head, grpc)
            })
        });
        layer.layer(OwnService { inner })
    }
}

impl<T> Clone for Transactions<T> {
    fn clone(&self) -> Self {
        Self {
            begin: self.begin.clone(),
            commit: self.commit.clone(),
            reject: self.reject.clone(),
            ties: self.ties.clone(),
            lock_wait: self.lock_wait,
        }
    }
}

impl<T> fmt::Debug for Transactions<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transactions").field("of", &type_name::<T>()).finish_non_exhaustive()
    }
}
