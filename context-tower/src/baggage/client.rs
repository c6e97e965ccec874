//! A reqwest client that sends the context only to the origin that a call names.
//!
//! reqwest follows redirects beneath any middleware, and repeats every header that it does not know
//! to be secret. So the client is told to follow none, and the middleware here follows them instead.

use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::{Extensions, Method, StatusCode};
use reqwest::redirect::Policy;
use reqwest::{Request, Response, Url};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Error, Middleware, Next, Result};

use super::PropagateLayer;

/// As in reqwest.
const MAX_REDIRECTS: usize = 10;

/// What reqwest itself keeps from another origin.
const CREDENTIALS: [HeaderName; 5] = [
    header::AUTHORIZATION,
    header::COOKIE,
    HeaderName::from_static("cookie2"),
    header::PROXY_AUTHORIZATION,
    header::WWW_AUTHENTICATE,
];

const ABOUT_THE_BODY: [HeaderName; 4] = [
    header::CONTENT_TYPE,
    header::CONTENT_LENGTH,
    header::CONTENT_ENCODING,
    header::TRANSFER_ENCODING,
];

impl PropagateLayer {
    /// Builds a reqwest client that sends the context with each call.
    ///
    /// It follows redirects as reqwest does. Once one leaves the origin that the call named, neither
    /// the context nor credentials such as `Authorization` go any further.
    ///
    /// # Errors
    ///
    /// If reqwest can't build the client, or if `builder` has a redirect policy, which this client
    /// could not keep. Use [`max_redirects`](Self::max_redirects).
    ///
    /// ```
    /// struct Tenant(String);
    ///
    /// let client = context_tower::PropagateLayer::new()
    ///     .send("tenant", |tenant: &Tenant| tenant.0.clone())
    ///     .client(reqwest::Client::builder())?;
    /// # Ok::<(), reqwest_middleware::Error>(())
    /// ```
    pub fn client(self, builder: reqwest::ClientBuilder) -> Result<ClientWithMiddleware> {
        self.client_with(builder, |middleware| middleware)
    }

    /// Like [`client`](Self::client), with the middleware that `add` adds. That runs once for each
    /// call, outside the redirects, as it would on any other client.
    ///
    /// # Errors
    ///
    /// As for `client`.
    pub fn client_with(
        self,
        builder: reqwest::ClientBuilder,
        add: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<ClientWithMiddleware> {
        let Settings { has_policy, default_credentials } = Settings::of(&builder)?;
        if has_policy {
            return Err(failure(
                "`PropagateLayer::client` follows redirects itself: \
                 use its `max_redirects` in place of the builder's `redirect`",
            ));
        }
        let client = builder.redirect(Policy::none()).build()?;
        Ok(add(ClientBuilder::new(client))
            .with(Follow { layer: self, default_credentials })
            .build())
    }

    /// How many redirects a call of [`client`](Self::client) may follow before it fails. The default
    /// is 10. With 0, the redirect itself is the response.
    pub fn max_redirects(mut self, limit: usize) -> Self {
        self.max_redirects = Some(limit);
        self
    }
}

/// The settings of a reqwest builder that bear on redirects.
struct Settings {
    has_policy: bool,
    default_credentials: Vec<HeaderName>,
}

impl Settings {
    /// A builder has no getters, and shows its settings only as `Debug` text. reqwest may change that
    /// text, so this first reads a builder that has every setting, and fails if it misses one.
    fn of(builder: &reqwest::ClientBuilder) -> Result<Self> {
        let credentials = CREDENTIALS.map(|name| (name, HeaderValue::from_static("")));
        let with_all = reqwest::Client::builder().redirect(Policy::none());
        let all = Self::read(&with_all.default_headers(HeaderMap::from_iter(credentials)));
        match all.has_policy && all.default_credentials == CREDENTIALS {
            true => Ok(Self::read(builder)),
            false => Err(failure(
                "`PropagateLayer::client` can't read the settings of this version of reqwest: \
                 update `context-tower`",
            )),
        }
    }

    fn read(builder: &reqwest::ClientBuilder) -> Self {
        let text = format!("{builder:?}");
        let is_default = |name: &HeaderName| text.contains(&format!("\"{name}\": "));
        Self {
            has_policy: text.contains("redirect_policy: "),
            default_credentials: CREDENTIALS.into_iter().filter(is_default).collect(),
        }
    }
}

struct Follow {
    layer: PropagateLayer,
    /// reqwest adds these to any request that lacks them, so another origin is sent empty ones.
    default_credentials: Vec<HeaderName>,
}

#[async_trait::async_trait]
impl Middleware for Follow {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response> {
        let limit = self.layer.max_redirects.unwrap_or(MAX_REDIRECTS);
        let (origin, mut has_left) = (request.url().origin(), false);
        for _ in 0..=limit {
            let sent = (limit > 0).then(|| Sent::of(&request));
            has_left |= request.url().origin() != origin;
            match has_left {
                true => self.remove_credentials(request.headers_mut()),
                false => self.layer.inject(request.headers_mut()).map_err(Error::middleware)?,
            }
            let response = next.clone().run(request, extensions).await?;
            match sent.and_then(|sent| sent.redirected_by(&response)) {
                Some(redirected) => request = redirected,
                None => return Ok(response),
            }
        }
        Err(failure("too many redirects"))
    }
}

impl Follow {
    fn remove_credentials(&self, headers: &mut HeaderMap) {
        for name in CREDENTIALS {
            headers.remove(name);
        }
        for name in &self.default_credentials {
            headers.insert(name, HeaderValue::from_static(""));
        }
    }
}

/// A request as its caller made it, without the context.
struct Sent {
    request: Request,
    /// It had a body that streams, which can't be sent twice.
    has_lost_its_body: bool,
}

impl Sent {
    fn of(original: &Request) -> Self {
        if let Some(request) = original.try_clone() {
            return Self { request, has_lost_its_body: false };
        }
        let mut request = Request::new(original.method().clone(), original.url().clone());
        *request.headers_mut() = original.headers().clone();
        *request.timeout_mut() = original.timeout().copied();
        *request.version_mut() = original.version();
        Self { request, has_lost_its_body: true }
    }

    /// The next request, by the rules of RFC 9110, section 15.4.
    fn redirected_by(self, response: &Response) -> Option<Request> {
        let Self { mut request, has_lost_its_body } = self;
        let becomes_get = match response.status() {
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => request.method() == Method::POST,
            StatusCode::SEE_OTHER => request.method() != Method::HEAD,
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => false,
            _ => return None,
        };
        if becomes_get {
            *request.method_mut() = Method::GET;
            *request.body_mut() = None;
            for name in ABOUT_THE_BODY {
                request.headers_mut().remove(name);
            }
        } else if has_lost_its_body {
            return None;
        }
        *request.url_mut() = location(request.url(), response)?;
        Some(request)
    }
}

fn location(base: &Url, response: &Response) -> Option<Url> {
    base.join(std::str::from_utf8(response.headers().get(header::LOCATION)?.as_bytes()).ok()?).ok()
}

fn failure(message: &'static str) -> Error {
    Error::middleware(std::io::Error::other(message))
}
