//! Ends a gRPC call's value when the call's status is known, which is after its messages.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{Extensions, HeaderMap, Response, StatusCode, response};
use http_body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;

use super::ending::{Concluding, Ending};
use super::web::WebBody;
use crate::Rejection;
use crate::grpc::{self, Grpc};

pin_project! {
    /// The response body of an [`OwnService`](crate::OwnService). For a gRPC call it holds the
    /// trailers back until the commit has ended, and changes their status if that fails.
    pub struct OwnBody<B> {
        #[pin]
        inner: Option<B>,
        // `None` if the value ended before the response began. The mutex only keeps the body `Sync`.
        call: Option<Box<Mutex<Call>>>,
    }
}

struct Call {
    stage: Stage,
    /// For gRPC-Web, whose trailers are part of the data.
    web: Option<WebBody>,
}

enum Stage {
    Streaming(Ending, Extensions),
    Concluding(Concluding),
    Done,
}

impl<B> OwnBody<B> {
    pub(super) fn after_the_end(inner: B) -> Self {
        Self { inner: Some(inner), call: None }
    }

    pub(super) fn ending_with_trailers(
        inner: B,
        ending: Ending,
        head: &mut response::Parts,
    ) -> Self {
        let web = Grpc::of(&head.headers).filter(Grpc::is_web).map(|grpc| {
            // The trailers may change, and the body's length with them.
            head.headers.remove(CONTENT_LENGTH);
            WebBody::new(grpc.is_web_text())
        });
        let stage = Stage::Streaming(ending, head.extensions.clone());
        Self { inner: Some(inner), call: Some(Box::new(Mutex::new(Call { stage, web }))) }
    }
}

/// A head that says what the trailers say. A call that ends with no status has failed.
fn head_of(trailers: Option<HeaderMap>, extensions: Extensions) -> response::Parts {
    let no_status = (StatusCode::INTERNAL_SERVER_ERROR, "the call ended with no status");
    let mut head = Response::new(()).into_parts().0;
    let trailers = trailers.filter(grpc::has_status);
    head.headers = trailers.unwrap_or_else(|| Rejection::from(no_status).into_trailers());
    head.extensions = extensions;
    head
}

impl<B: Body<Data: From<Bytes>>> Body for OwnBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        let this = self.project();
        let mut inner = this.inner;
        let mut poll_inner = |cx: &mut Context<'_>| match inner.as_mut().as_pin_mut() {
            Some(inner) => inner.poll_frame(cx),
            None => Poll::Ready(None),
        };
        let Some(call) = this.call else { return poll_inner(cx) };
        let Call { stage, web } = call.get_mut().unwrap_or_else(PoisonError::into_inner);
        let poll_call = |cx: &mut Context<'_>| match web {
            Some(web) => web.poll_frame(cx, poll_inner),
            None => poll_inner(cx),
        };

        // The stage is moved to the stack, so that an error or a panic rolls the value back at
        // once.
        let mut concluding = match mem::replace(stage, Stage::Done) {
            Stage::Done => return Poll::Ready(None),
            Stage::Concluding(concluding) => concluding,
            Stage::Streaming(mut ending, extensions) => {
                let trailers = match ending.supervisor.poll(cx, poll_call)? {
                    Poll::Ready(None) => None,
                    Poll::Ready(Some(frame)) if frame.is_trailers() => frame.into_trailers().ok(),
                    message_or_pending => {
                        *stage = Stage::Streaming(ending, extensions);
                        return Poll::Ready(ready!(message_or_pending).map(Ok));
                    }
                };
                // The stream is dropped first, since a guard that it still held would fail the
                // commit.
                let _destructors_may_lock = ending.supervisor.enter();
                inner.set(None);
                ending.conclude(head_of(trailers, extensions))
            }
        };
        let Poll::Ready(concluded) = concluding.as_mut().poll(cx) else {
            *stage = Stage::Concluding(concluding);
            return Poll::Pending;
        };
        let trailers = concluded.map_or_else(Rejection::into_trailers, |head| head.headers);
        Poll::Ready(Some(Ok(match web {
            Some(web) => web.end_with(&trailers),
            None => Frame::trailers(trailers),
        })))
    }

    fn is_end_stream(&self) -> bool {
        self.call.is_none() && self.inner.as_ref().is_none_or(B::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        let inner = self.inner.as_ref().filter(|_| self.call.is_none());
        inner.map(B::size_hint).unwrap_or_default()
    }
}

impl<B> fmt::Debug for OwnBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnBody").finish_non_exhaustive()
    }
}
