//! A response body that keeps its request's context.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use context_runtime::__private::run_under;
use context_runtime::Snapshot;
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;

pin_project! {
    /// A response body that is polled and dropped under its request's context. It has the size
    /// hint of the body inside.
    ///
    /// ```
    /// use context_tower::{ContextBody, ContextLayer};
    /// use http_body::Body;
    /// use tower::{Layer, ServiceExt};
    ///
    /// # #[tokio::main] async fn main() {
    /// let app = axum::Router::new().route("/", axum::routing::get("hello"));
    /// let response = ContextLayer::inherit().layer(app).oneshot(http::Request::new(String::new()));
    /// let body: ContextBody<_> = response.await.unwrap().into_body();
    /// assert_eq!(body.size_hint().exact(), Some(5));
    /// # }
    /// ```
    pub struct ContextBody<B> {
        #[pin]
        inner: Option<B>,
        // What is left to send when there is no inner body.
        rejection: Bytes,
        context: Snapshot,
    }

    impl<B> PinnedDrop for ContextBody<B> {
        fn drop(this: Pin<&mut Self>) {
            mark!(resumes::<ContextBody<B>>);
            let mut this = this.project();
            run_under(this.context, || this.inner.set(None));
        }
    }
}

impl<B> ContextBody<B> {
    pub(crate) fn new(inner: B, context: Snapshot) -> Self {
        mark!(wraps_body::<Self>);
        Self { inner: Some(inner), rejection: Bytes::new(), context }
    }

    pub(crate) fn rejected(rejection: Bytes) -> Self {
        Self { inner: None, rejection, context: Snapshot::empty() }
    }
}

/// An empty body, for outer layers that answer by themselves.
impl<B> Default for ContextBody<B> {
    fn default() -> Self {
        Self::rejected(Bytes::new())
    }
}

impl<B: Body<Data: From<Bytes>>> Body for ContextBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        mark!(resumes::<Self>);
        let this = self.project();
        match this.inner.as_pin_mut() {
            Some(inner) => run_under(this.context, || inner.poll_frame(cx)),
            None if this.rejection.is_empty() => Poll::Ready(None),
            None => Poll::Ready(Some(Ok(Frame::data(std::mem::take(this.rejection).into())))),
        }
    }

    fn is_end_stream(&self) -> bool {
        mark!(resumes::<Self>);
        match &self.inner {
            Some(inner) => run_under(&self.context, || inner.is_end_stream()),
            None => self.rejection.is_empty(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        mark!(resumes::<Self>);
        match &self.inner {
            Some(inner) => run_under(&self.context, || inner.size_hint()),
            None => SizeHint::with_exact(self.rejection.len() as u64),
        }
    }
}

impl<B> fmt::Debug for ContextBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextBody").field("context", &self.context).finish_non_exhaustive()
    }
}
