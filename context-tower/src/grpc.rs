//! Answers in the form that a gRPC client reads: a 200 with the status in its headers.

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const STATUS: HeaderName = HeaderName::from_static("grpc-status");
const MESSAGE: HeaderName = HeaderName::from_static("grpc-message");
const PREFIX: &[u8] = b"application/grpc";

/// A space at either end of a header would be lost.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b' ');
/// Escaped, that is still well within the 8 KiB of headers that clients accept.
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) enum Code {
    Unknown = 2,
    DeadlineExceeded = 4,
    PermissionDenied = 7,
    Unimplemented = 12,
    Internal = 13,
    Unavailable = 14,
    Unauthenticated = 16,
}

impl Code {
    /// What a client makes of a bare status, so that adding text to one does not change its code.
    fn of(status: StatusCode) -> Self {
        match status.as_u16() {
            400 => Self::Internal,
            401 => Self::Unauthenticated,
            403 => Self::PermissionDenied,
            404 => Self::Unimplemented,
            429 | 502..=504 => Self::Unavailable,
            _ => Self::Unknown,
        }
    }
}

/// The content type of a gRPC request or response.
#[derive(Clone, Debug)]
pub(crate) struct Grpc(HeaderValue);

impl Grpc {
    pub(crate) fn of(headers: &HeaderMap) -> Option<Self> {
        let content_type = headers.get(CONTENT_TYPE)?;
        let start = content_type.as_bytes().get(..PREFIX.len())?;
        start.eq_ignore_ascii_case(PREFIX).then(|| Self(content_type.clone()))
    }

    /// gRPC-Web has its trailers in the body, since browsers can't read HTTP's own.
    pub(crate) fn is_web(&self) -> bool {
        self.continues_with(b"-web")
    }

    /// The form of gRPC-Web whose body is base64.
    pub(crate) fn is_web_text(&self) -> bool {
        self.continues_with(b"-web-text")
    }

    fn continues_with(&self, text: &[u8]) -> bool {
        let rest = self.0.as_bytes()[PREFIX.len()..].get(..text.len());
        rest.is_some_and(|rest| rest.eq_ignore_ascii_case(text))
    }

    /// Moves the text of an HTTP error into a status.
    pub(crate) fn translate(self, response: &mut Response<Bytes>) {
        let status = response.status();
        if !status.is_success()
            && !response.body().is_empty()
            && !response.headers().contains_key(STATUS)
        {
            self.fail(response, Code::of(status));
        }
    }

    /// The body becomes the message.
    pub(crate) fn fail(self, response: &mut Response<Bytes>, code: Code) {
        let body = std::mem::take(response.body_mut());
        let start = &body[..body.len().min(MAX_MESSAGE_BYTES)];
        let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let message = HeaderValue::try_from(utf8_percent_encode(text, ESCAPED).to_string());

        *response.status_mut() = StatusCode::OK;
        let headers = response.headers_mut();
        headers.remove(CONTENT_LENGTH);
        headers.insert(CONTENT_TYPE, self.0);
        headers.insert(STATUS, HeaderValue::from(code as u16));
        headers.insert(MESSAGE, message.expect("all else is escaped"));
    }
}

/// Whether these headers or trailers of a response say that a call failed.
pub(crate) fn has_failed(response: &HeaderMap) -> bool {
    response.get_all(STATUS).iter().any(|status| status.as_bytes().trim_ascii() != b"0")
}

pub(crate) fn has_status(response: &HeaderMap) -> bool {
    response.contains_key(STATUS)
}

/// Whether a response with these headers is a gRPC call's, whose status will come after its messages.
pub(crate) fn status_is_in_trailers(response: &HeaderMap) -> bool {
    Grpc::of(response).is_some() && !has_status(response)
}

/// Trailers that fail a call as `response` would have.
pub(crate) fn trailers_of(mut response: Response<Bytes>) -> HeaderMap {
    if !has_failed(response.headers()) {
        let code = Code::of(response.status());
        Grpc(HeaderValue::from_static("application/grpc")).fail(&mut response, code);
    }
    let mut trailers = response.into_parts().0.headers;
    trailers.remove(CONTENT_TYPE);
    trailers.remove(CONTENT_LENGTH);
    trailers
}
