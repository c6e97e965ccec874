//! Loopback servers and clients, captured logs, and values that count themselves.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use context_runtime::try_get;
use context_tower::{ContextLayer, RequestId};
use context_tracing::ContextFields;
use http::request::Parts;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

pub struct User {
    pub name: String,
    _counted: Arc<()>,
}

/// Makes a `User` from the `user` header, and knows how many are alive.
#[derive(Clone, Default)]
pub struct Users(Arc<()>);

impl Users {
    pub fn layer(&self) -> ContextLayer {
        // Weak, so that only users and `self` are counted.
        let counter = Arc::downgrade(&self.0);
        ContextLayer::try_optional(async move |request: &mut Parts| {
            tokio::task::yield_now().await;
            let name = request.headers.get("user").map(|name| name.to_str().unwrap().to_owned());
            let _counted = counter.upgrade().unwrap_or_default();
            Ok::<_, http::StatusCode>(name.map(|name| User { name, _counted }))
        })
    }

    pub fn alive(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

pub fn user_layer() -> ContextLayer {
    Users::default().layer()
}

pub fn current_user() -> String {
    try_get::<User>().map_or("nobody".into(), |user| user.name.clone())
}

/// Reports the user that its destructor sees.
pub struct ReportsDrop(pub tokio::sync::mpsc::UnboundedSender<String>);

impl Drop for ReportsDrop {
    fn drop(&mut self) {
        let _ = self.0.send(current_user());
    }
}

pub fn get_with(path: &str, headers: &[(&str, &str)]) -> Request<Body> {
    let request = Request::get(format!("http://127.0.0.1{path}"));
    let request = headers
        .iter()
        .fold(request, |request, &(name, text)| request.header(name, text.as_bytes()));
    request.body(Body::empty()).unwrap()
}

pub fn get_as(user: &str, path: &str) -> Request<Body> {
    get_with(path, &[("user", user), ("x-request-id", &format!("id-{user}"))])
}

pub async fn text<B: http_body::Body<Error: std::fmt::Debug>>(response: Response<B>) -> String {
    String::from_utf8(response.into_body().collect().await.unwrap().to_bytes().into()).unwrap()
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub async fn serve(app: Router) -> SocketAddr {
    use axum::serve::ListenerExt;

    let (listener, address) = listen().await;
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    address
}

/// Exactly one TCP connection, with no pool and no retries.
pub enum Connection {
    Http1(http1::SendRequest<Body>),
    Http2(http2::SendRequest<Body>),
}

impl Connection {
    pub async fn http1(address: SocketAddr) -> Self {
        let (sender, driver) = http1::handshake(connect(address).await).await.unwrap();
        tokio::spawn(driver);
        Self::Http1(sender)
    }

    pub async fn http2(address: SocketAddr) -> Self {
        let handshake = http2::handshake(TokioExecutor::new(), connect(address).await);
        let (sender, driver) = handshake.await.unwrap();
        tokio::spawn(driver);
        Self::Http2(sender)
    }

    pub async fn both(address: SocketAddr) -> [Self; 2] {
        [Self::http1(address).await, Self::http2(address).await]
    }

    /// Another handle to the same HTTP/2 connection.
    pub fn share(&self) -> Self {
        match self {
            Self::Http1(_) => panic!("HTTP/1.1 has one request at a time"),
            Self::Http2(sender) => Self::Http2(sender.clone()),
        }
    }

    pub async fn send(&mut self, request: Request<Body>) -> hyper::Result<Response<Incoming>> {
        match self {
            Self::Http1(sender) => {
                sender.ready().await?;
                sender.send_request(request).await
            }
            Self::Http2(sender) => sender.send_request(request).await,
        }
    }

    pub async fn fetch(&mut self, request: Request<Body>) -> String {
        text(self.send(request).await.unwrap()).await
    }
}

async fn connect(address: SocketAddr) -> TokioIo<TcpStream> {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    TokioIo::new(stream)
}

/// The limit only turns a hang into a failure.
pub async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..6_000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("gave up waiting until {what}");
}

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Capture;

impl io::Write for Capture {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        LINES.lock().unwrap().push(String::from_utf8(line.into()).unwrap());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts to collect the logs of the whole process.
pub fn capture_logs() {
    static START: Once = Once::new();
    START.call_once(|| {
        let fields = ContextFields::new()
            .field("request_id", RequestId::to_string)
            .field("user", |user: &User| user.name.clone());
        let layer = fields.json().with_writer(|| Capture);
        tracing_subscriber::registry().with(LevelFilter::INFO).with(layer).init();
    });
}

pub fn logs_containing(part: &str) -> Vec<Value> {
    let lines = LINES.lock().unwrap();
    let matching = lines.iter().filter(|line| line.contains(part));
    matching.map(|line| serde_json::from_str(line).unwrap()).collect()
}
