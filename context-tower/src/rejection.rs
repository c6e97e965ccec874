//! The answer of a builder that refuses a request.

use axum_core::response::{IntoResponse, Response as AnyResponse};
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use http_body_util::{BodyExt, Limited};

use crate::ContextBody;
use crate::grpc::{self, Grpc};

const MAX_BYTES: usize = 2 << 20;

/// A response for a builder to give in place of the inner service's, without depending on axum.
///
/// A builder may fail with anything that is axum's `IntoResponse`, such as a status, a status and
/// text, or a whole response. This is one such type, for a builder that has several ways to fail.
/// For tonic, make it from `status.into_http::<String>()`.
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
    /// Reads the body, which can't be sent as the inner service's own type of body.
    pub(crate) async fn read(response: AnyResponse, grpc: Option<Grpc>) -> Self {
        let (head, body) = response.into_parts();
        let mut rejection = match Limited::new(body, MAX_BYTES).collect().await {
            Ok(body) => Self::from(Response::from_parts(head, body.to_bytes())),
            Err(error) => {
                tracing::error!(%error, "can't read the body of a rejection, of at most 2 MiB");
                StatusCode::INTERNAL_SERVER_ERROR.into()
            }
        };
        if let Some(grpc) = grpc {
            grpc.translate(&mut rejection.0);
        }
        rejection
    }

    /// The answer to a request whose deadline has passed.
    pub(crate) fn too_late(grpc: Option<Grpc>) -> Self {
        let mut rejection = Self::from(StatusCode::GATEWAY_TIMEOUT);
        if let Some(grpc) = grpc {
            *rejection.0.body_mut() = "the deadline has passed".into();
            grpc.fail(&mut rejection.0, grpc::Code::DeadlineExceeded);
        }
        rejection
    }

    pub(crate) fn into_answer<B>(self) -> Response<ContextBody<B>> {
        self.0.map(ContextBody::rejected)
    }

    /// For a gRPC call whose response has begun.
    pub(crate) fn into_trailers(self) -> HeaderMap {
        grpc::trailers_of(*self.0)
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

impl IntoResponse for Rejection {
    fn into_response(self) -> AnyResponse {
        self.0.map(Into::into)
    }
}
