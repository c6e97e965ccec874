//! A response body that keeps its request's context.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use context_runtime::__private::LayerContext;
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
        content: Content<B>,
        context: LayerContext,
    }

    impl<B> PinnedDrop for ContextBody<B> {
        #[inline]
        fn drop(this: Pin<&mut Self>) {
            mark!(resumes::<ContextBody<B>>);
            let mut this = this.project();
            this.context.run(|| this.content.set(Content::Rejection { rest: None }));
        }
    }
}

pin_project! {
    #[project = ContentProjection]
    enum Content<B> {
        Inner { #[pin] body: B },
        // Boxed, since every layer moves the response, and most responses are not rejections.
        Rejection { rest: Option<Box<Bytes>> },
    }
}

impl<B> ContextBody<B> {
    #[inline]
    pub(crate) fn new(body: B, context: LayerContext) -> Self {
        mark!(wraps_body::<Self>);
        Self { content: Content::Inner { body }, context }
    }

    pub(crate) fn rejected(text: Bytes) -> Self {
        let rest = (!text.is_empty()).then(|| Box::new(text));
        Self { content: Content::Rejection { rest }, context: LayerContext::default() }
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
        match this.content.project() {
            ContentProjection::Inner { body } => this.context.run(|| body.poll_frame(cx)),
            ContentProjection::Rejection { rest } => {
                Poll::Ready(rest.take().map(|text| Ok(Frame::data((*text).into()))))
            }
        }
    }

    // A server asks for these two hints many times for each response, so they run as they are.
    fn is_end_stream(&self) -> bool {
        match &self.content {
            Content::Inner { body } => body.is_end_stream(),
            Content::Rejection { rest } => rest.is_none(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            Content::Inner { body } => body.size_hint(),
            Content::Rejection { rest } => {
                SizeHint::with_exact(rest.as_ref().map_or(0, |text| text.len() as u64))
            }
        }
    }
}

impl<B> fmt::Debug for ContextBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextBody").field("context", &self.context).finish_non_exhaustive()
    }
}
