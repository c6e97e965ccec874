//! The answer of a builder that refuses a request.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};

use crate::ContextBody;
use crate::grpc::Grpc;

/// The response that a builder gives in place of the inner service.
///
/// A builder may return anything that converts to it: a status, a status and plain text, or a whole
/// response. For tonic, that is `status.into_http::<String>()`.
///
/// A gRPC client can't read text in a body. It gets the text as its status message, with the code
/// that gRPC gives to the HTTP status, such as `UNAUTHENTICATED` for 401.
///
/// ```
/// use context_tower::Rejection;
/// use http::{Response, StatusCode};
///
/// let bare = Rejection::from(StatusCode::FORBIDDEN);
/// let explained = Rejection::from((StatusCode::BAD_REQUEST, "no tenant"));
/// let challenge = Response::builder().status(401).header("www-authenticate", "Bearer").body("");
/// let challenge = Rejection::from(challenge.unwrap());
/// ```
#[derive(Debug)]
#[must_use = "a rejection does nothing until a builder returns it"]
// Boxed, so that a builder's `Result` stays small.
pub struct Rejection(Box<Response<Bytes>>);

impl Rejection {
    pub(crate) fn into_response<B>(self) -> Response<ContextBody<B>> {
        self.0.map(ContextBody::rejected)
    }
}

impl<B: Into<Bytes>> From<Response<B>> for Rejection {
    fn from(response: Response<B>) -> Self {
        Self(Box::new(response.map(Into::into)))
    }
}

impl From<StatusCode> for Rejection {
    fn from(status: StatusCode) -> Self {
        let mut rejection = Self(Box::default());
        *rejection.0.status_mut() = status;
        rejection
    }
}

impl<T: Into<String>> From<(StatusCode, T)> for Rejection {
    fn from((status, text): (StatusCode, T)) -> Self {
        let mut rejection = Self::from(status);
        let plain_text = HeaderValue::from_static("text/plain; charset=utf-8");
        rejection.0.headers_mut().insert(CONTENT_TYPE, plain_text);
        *rejection.0.body_mut() = text.into().into();
        rejection
    }
}

/// A way to turn a builder's error into an answer.
pub(crate) trait Refuse<R> {
    fn refuse(error: R) -> Refusal;
}

/// For errors that convert to a [`Rejection`].
pub(crate) struct Plain;

impl<R: Into<Rejection>> Refuse<R> for Plain {
    fn refuse(error: R) -> Refusal {
        Refusal::Ready(error.into())
    }
}

pub(crate) enum Refusal {
    Ready(Rejection),
    /// Its body has yet to be read.
    #[cfg(feature = "axum")]
    Reading(std::pin::Pin<Box<dyn Future<Output = Rejection> + Send>>),
}

impl Refusal {
    pub(crate) async fn into_rejection(self, grpc: Option<Grpc>) -> Rejection {
        #[allow(clippy::infallible_destructuring_match, reason = "a feature adds an arm")]
        let mut rejection = match self {
            Self::Ready(rejection) => rejection,
            #[cfg(feature = "axum")]
            Self::Reading(reading) => reading.await,
        };
        if let Some(grpc) = grpc {
            grpc.translate(&mut rejection.0);
        }
        rejection
    }
}
