//! Requests a second from axum on loopback: one thread serves and another asks.

use std::net::SocketAddr;
use std::time::Instant;

use axum::Router;
use axum::extract::Path;
use axum::routing::get;
use context_runtime::{entry_context, with_context};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};

use crate::drive::Request;
use crate::measure::median;

const CONNECTIONS: u64 = 32;
const REQUESTS_EACH: u64 = 200;
const ROUNDS: usize = 101;

mod parameter {
    use super::*;

    pub async fn handler(Path(id): Path<u64>) -> String {
        service(&Request { id }).await
    }

    async fn service(request: &Request) -> String {
        load(request).await
    }

    async fn load(request: &Request) -> String {
        tokio::task::yield_now().await;
        format!("request {};", request.id)
    }
}

mod ours {
    use super::*;

    #[entry_context(init = Request { id })]
    pub async fn handler(Path(id): Path<u64>) -> String {
        service().await
    }

    #[with_context(Request)]
    async fn service() -> String {
        load().await
    }

    #[with_context]
    async fn load(#[context] request: &Request) -> String {
        tokio::task::yield_now().await;
        format!("request {};", request.id)
    }
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// The server ends with the process.
fn serve() -> SocketAddr {
    let runtime = runtime();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let app = Router::new()
        .route("/a/{id}", get(parameter::handler))
        .route("/b/{id}", get(ours::handler));
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, app).into_future()));
    address
}

async fn ask(address: SocketAddr, route: char, id: u64) {
    let mut connection = TcpStream::connect(address).await.unwrap();
    let request = format!("GET /{route}/{id} HTTP/1.1\r\nhost: localhost\r\n\r\n");
    let (expected, mut response) = (format!("request {id};"), Vec::new());
    for _ in 0..REQUESTS_EACH {
        connection.write_all(request.as_bytes()).await.unwrap();
        response.clear();
        while !response.ends_with(b";") || !response.windows(4).any(|bytes| bytes == b"\r\n\r\n") {
            assert_ne!(connection.read_buf(&mut response).await.unwrap(), 0);
        }
        assert!(response.ends_with(expected.as_bytes()));
    }
}

pub fn report() {
    let (address, client) = (serve(), runtime());
    let rate = |route| {
        let start = Instant::now();
        let connections: Vec<_> =
            (0..CONNECTIONS).map(|id| client.spawn(ask(address, route, id))).collect();
        connections.into_iter().for_each(|connection| client.block_on(connection).unwrap());
        (CONNECTIONS * REQUESTS_EACH) as f64 / start.elapsed().as_secs_f64()
    };
    let in_turn = |round: usize| {
        if round % 2 == 0 {
            (rate('a'), rate('b'))
        } else {
            let ours = rate('b');
            (rate('a'), ours)
        }
    };
    let (plain, ours): (Vec<f64>, Vec<f64>) = (0..ROUNDS).map(in_turn).unzip();
    let ratio = median(plain.iter().zip(&ours).map(|(plain, ours)| ours / plain).collect());
    println!(
        "| parameter | ours | Median ratio |\n|---|---|---|\n| {:.0} | {:.0} | {ratio:.3} |",
        median(plain),
        median(ours)
    );
}
