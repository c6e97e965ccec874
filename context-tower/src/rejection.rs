//! The answer of a builder that refuses a request.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};

use crate::ContextBody;

/// The response that a builder gives in place of the inner service.
///
/// A builder may return anything that converts to it: a status, a status and plain text, or a whole
/// response. For tonic, that is `status.into_http::<String>()`.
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
