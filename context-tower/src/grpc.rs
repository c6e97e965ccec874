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
    #[cfg(feature = "deadline")]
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

/// A gRPC request's content type.
#[derive(Clone, Debug)]
pub(crate) struct Grpc(HeaderValue);

impl Grpc {
    pub(crate) fn of(request: &HeaderMap) -> Option<Self> {
        let content_type = request.get(CONTENT_TYPE)?;
        let start = content_type.as_bytes().get(..PREFIX.len())?;
        start.eq_ignore_ascii_case(PREFIX).then(|| Self(content_type.clone()))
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
