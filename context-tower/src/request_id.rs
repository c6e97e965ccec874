//! The id of a request.

use std::error::Error;
use std::fmt;
use std::str::FromStr;

use bytes::Bytes;
use context_runtime::__private::LayerContext;
use http::header::{Entry, HeaderMap, HeaderName, HeaderValue};
use uuid::Uuid;

use crate::ContextLayer;
use crate::layer::Step;

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_BYTES: usize = 128;
const VISIBLE: &str = "an id is visible ASCII";

/// The id of a request: 1 to 128 visible ASCII characters. [`ContextLayer::request_id`] installs it.
///
/// A client can choose its own, so an id is neither unique nor proof of anything.
///
/// ```
/// use context_tower::RequestId;
///
/// assert_eq!("job-7".parse::<RequestId>().unwrap().to_string(), "job-7");
/// assert!("two words".parse::<RequestId>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(HeaderValue);

impl RequestId {
    /// A new id, which is a random UUID.
    ///
    /// ```
    /// # use context_tower::RequestId;
    /// assert_ne!(RequestId::generate(), RequestId::generate());
    /// ```
    #[must_use]
    pub fn generate() -> Self {
        let mut text = [0; uuid::fmt::Hyphenated::LENGTH];
        random_uuid().hyphenated().encode_lower(&mut text);
        Self::from_bytes(Bytes::from_owner(text))
    }

    /// The id as text.
    ///
    /// ```
    /// # use context_tower::RequestId;
    /// assert_eq!("job-7".parse::<RequestId>().unwrap().as_str(), "job-7");
    /// ```
    #[must_use]
    pub fn as_str(&self) -> &str {
        self.0.to_str().expect(VISIBLE)
    }

    /// Also rewrites the header, so that code which reads or forwards it never meets a refused id.
    #[inline]
    pub(crate) fn assign(request: &mut HeaderMap) -> Self {
        match request.entry(REQUEST_ID) {
            Entry::Vacant(header) => Self(header.insert(Self::generate().0).clone()),
            Entry::Occupied(mut header) => {
                // A copy, since the header shares the connection's whole read buffer.
                let sent = header.get().to_str().ok().and_then(|id| id.parse().ok());
                let id: Self = sent.unwrap_or_else(Self::generate);
                header.insert(id.to_header());
                id
            }
        }
    }

    pub(crate) fn echo(context: &LayerContext, response: &mut HeaderMap) {
        if let Some(id) = context.get::<Self>() {
            response.insert(REQUEST_ID, id.to_header());
        }
    }

    /// The request's header, the response's and the id itself all share these bytes.
    fn from_bytes(text: Bytes) -> Self {
        Self(HeaderValue::from_maybe_shared(text).expect(VISIBLE))
    }

    pub(crate) fn to_header(&self) -> HeaderValue {
        self.0.clone()
    }
}

/// `Uuid::new_v4` makes a system call for each id, which takes longer than all the rest of this
/// layer. So each thread asks the system for the randomness of many ids at once.
#[cfg(not(target_family = "wasm"))]
#[inline]
fn random_uuid() -> Uuid {
    use std::cell::RefCell;

    const BATCH: usize = 64;
    thread_local! {
        /// With how many of them are still unused.
        static RANDOM: RefCell<([[u8; 16]; BATCH], usize)> = const { RefCell::new(([[0; 16]; BATCH], 0)) };
    }
    RANDOM.with_borrow_mut(|(random, unused)| {
        if *unused == 0 {
            getrandom::fill(random.as_flattened_mut()).expect("the system has randomness");
            *unused = BATCH;
        }
        *unused -= 1;
        uuid::Builder::from_random_bytes(random[*unused]).into_uuid()
    })
}

#[cfg(target_family = "wasm")]
fn random_uuid() -> Uuid {
    Uuid::new_v4()
}

impl ContextLayer {
    /// Installs a [`RequestId`], and echoes it in the response's `X-Request-Id`.
    ///
    /// The id is the request's first `X-Request-Id`. If that is absent, empty, over 128 bytes or
    /// not visible ASCII, a generated one replaces it.
    ///
    /// ```
    /// # use axum::{Router, body::Body, routing::get};
    /// # use context_tower::ContextLayer;
    /// # use tower::ServiceExt;
    /// # #[tokio::main] async fn main() {
    /// let app = Router::new().route("/", get(())).layer(ContextLayer::request_id());
    /// let request = http::Request::get("/").header("X-Request-ID", "r-1").body(Body::empty());
    /// assert_eq!(app.oneshot(request.unwrap()).await.unwrap().headers()["x-request-id"], "r-1");
    /// # }
    /// ```
    pub fn request_id() -> Self {
        mark!(makes_layer::<RequestId>);
        Self::from_step(std::any::type_name::<RequestId>(), Step::RequestId)
    }
}

impl FromStr for RequestId {
    type Err = InvalidRequestId;

    fn from_str(id: &str) -> Result<Self, InvalidRequestId> {
        let valid = (1..=MAX_BYTES).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_graphic());
        if valid {
            Ok(Self::from_bytes(Bytes::copy_from_slice(id.as_bytes())))
        } else {
            Err(InvalidRequestId)
        }
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// The error for text that is not a [`RequestId`].
///
/// ```
/// use context_tower::{InvalidRequestId, RequestId};
///
/// let error: InvalidRequestId = "".parse::<RequestId>().unwrap_err();
/// assert_eq!(error.to_string(), "a request id is 1 to 128 visible ASCII characters");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidRequestId;

impl fmt::Display for InvalidRequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a request id is 1 to {MAX_BYTES} visible ASCII characters")
    }
}

impl Error for InvalidRequestId {}
