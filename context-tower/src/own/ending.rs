//! How a request's owned value ends: when it is committed, and how a commit is seen through.

use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum_core::response::{IntoResponse, Response};
use context_runtime::__private::{
    AfterCommit, Committer, LayerContext, Settled, Supervisor, current_values, run_under,
};
use context_runtime::{Deadline, Gone, Snapshot, spawn};
use http::header::ACCEPT_ENCODING;
use http::{Extensions, StatusCode, request, response};

use crate::Rejection;
use crate::grpc::{self, Grpc};
use crate::request::Committing;

/// How long an answer waits for the after-commit steps. They go on if it leaves without them.
const WAIT_FOR_STEPS: Duration = Duration::from_secs(5);

pub(super) type Concluding =
    Pin<Box<dyn Future<Output = Result<response::Parts, Rejection>> + Send>>;

/// A request's value and its last step, with their types erased. Dropping it drops the value.
pub(super) struct Ending {
    pub(super) supervisor: Supervisor,
    conclude: Box<dyn FnOnce(response::Parts) -> Concluding + Send>,
}

/// Carries an `Ending` in the request's extensions, from the layer that makes the value to the
/// `OwnService` right beneath it. It is in an `Arc` only because an extension must be `Clone`.
#[derive(Clone)]
struct Passed(Arc<Mutex<Option<Ending>>>);

impl Ending {
    /// Returns `outer` with the value's handle, and leaves the ending in `request`.
    pub(super) fn install<T, C, F>(
        request: &mut request::Parts,
        outer: Snapshot,
        (committer, supervisor): (Committer<T>, Supervisor),
        conclude: C,
    ) -> LayerContext
    where
        T: Send + 'static,
        C: FnOnce(Result<Settled<T>, Gone>, response::Parts, Option<Grpc>) -> F + Send + 'static,
        F: Future<Output = Result<response::Parts, Rejection>> + Send,
    {
        let context = outer.with(committer.handle());
        let grpc = Grpc::of(&request.headers);
        if grpc.as_ref().is_some_and(Grpc::is_web) {
            // The call's status will be in the body, and could not be read if that were compressed.
            request.headers.remove(ACCEPT_ENCODING);
        }
        let conclude = move |head| -> Concluding {
            let settling = committer.settle();
            Box::pin(async move { conclude(settling.await, head, grpc).await })
        };
        // `cargo context check` can't follow a value through a request's extensions. So it finds the
        // last step here, in a branch that is never taken.
        #[cfg(context_check)]
        if std::hint::black_box(false) {
            let mut cx = std::task::Context::from_waker(std::task::Waker::noop());
            let mut concluding = conclude(http::Response::new(()).into_parts().0);
            let handle =
                context.get::<context_runtime::Owned<T>>().expect("it has just been added");
            let handle = context_runtime::Owned::clone(&handle);
            _ = context_runtime::sync_scope(handle, || concluding.as_mut().poll(&mut cx));
            return LayerContext::new(context);
        }
        let ending = Self { supervisor, conclude: Box::new(conclude) };
        request.extensions.insert(Passed(Arc::new(Mutex::new(Some(ending)))));
        LayerContext::new(context)
    }

    pub(super) fn take_from(request: &mut Extensions) -> Option<Self> {
        request.remove::<Passed>()?.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(super) fn conclude(self, head: response::Parts) -> Concluding {
        (self.conclude)(head)
    }
}

/// Only the response decides, because a client chooses what its request looks like.
pub(super) fn has_failed(head: &response::Parts) -> bool {
    head.status.as_u16() >= 400 || grpc::has_failed(&head.headers)
}

/// Logs the cause, and tells the client only that the request failed.
pub(super) fn could_not_commit(cause: &Gone) -> Response {
    tracing::error!("{cause}");
    (StatusCode::INTERNAL_SERVER_ERROR, "the request could not be committed").into_response()
}

/// Like [`to_the_end`], and sees to it that the client is told the outcome and not a timeout.
pub(super) async fn commit_for_request<R: Send + 'static>(
    commit: impl Future<Output = Result<R, Rejection>> + Send + 'static,
    steps: Vec<AfterCommit>,
    grpc: Option<Grpc>,
) -> Result<R, Rejection> {
    let committing = Committing::begin();
    if committing.is_too_late {
        return Err(Rejection::too_late(grpc));
    }
    let committed = to_the_end(commit, steps).await?;
    committing.keep();
    Ok(committed)
}

/// Runs `commit`, and then the steps if it succeeds, on a task that goes on if the caller is dropped.
pub(super) async fn to_the_end<R: Send + 'static, E: Send + 'static>(
    commit: impl Future<Output = Result<R, E>> + Send + 'static,
    steps: Vec<AfterCommit>,
) -> Result<R, E> {
    let whole = async move {
        let committed = commit.await?;
        if !steps.is_empty() {
            let running = spawn(run_in_order(steps));
            let _may_go_on = tokio::time::timeout(WAIT_FOR_STEPS, running).await;
        }
        Ok(committed)
    };
    let task = run_under(&current_values().without::<Deadline>(), || spawn(whole));
    task.await.unwrap_or_else(|error| {
        resume_unwind(error.try_into_panic().unwrap_or_else(|shutdown| Box::new(shutdown)))
    })
}

async fn run_in_order(steps: Vec<AfterCommit>) {
    for step in steps {
        // On a task of its own, a step that panics stops neither the others nor the answer.
        if let Err(error) = tokio::spawn(step).await {
            tracing::error!(%error, "an after-commit step did not finish");
        }
    }
}
