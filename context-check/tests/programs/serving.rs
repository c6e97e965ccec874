//! A server on a socket and a client for it. Each test has a type of its own, since all routes of a
//! program that lack one type are one finding.

use std::net::SocketAddr;

use axum::Router;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use context_check_programs::read;
use context_tower::ContextLayer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

pub trait Value: Default + Send + Sync + 'static {}
impl<T: Default + Send + Sync + 'static> Value for T {}

pub fn layer<T: Value>() -> ContextLayer {
    ContextLayer::new(|_| T::default())
}

pub async fn page<T: Value>() -> String {
    read::<T>().to_string()
}

pub async fn log<T: Value>(request: Request, next: Next) -> Response {
    read::<T>();
    next.run(request).await
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

pub async fn serve(app: Router, paths: &[&str]) {
    let (listener, address) = listen().await;
    tokio::spawn(axum::serve(listener, app).into_future());
    ask(address, paths).await;
}

pub async fn ask(address: SocketAddr, paths: &[&str]) {
    for path in paths {
        let mut client = TcpStream::connect(address).await.unwrap();
        client
            .write_all(format!("GET {path} HTTP/1.1\r\nconnection: close\r\n\r\n").as_bytes())
            .await
            .unwrap();
        let mut answer = String::new();
        client.read_to_string(&mut answer).await.ok();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap_or_default();
        assert!(head.starts_with("HTTP/1.1 200") && body.contains('1'), "no answer for {path}");
    }
}

macro_rules! types {
    ($($name:ident),*) => { $(#[derive(Default)] struct $name;)* };
}
pub(crate) use types;
