//! What tonic's client makes of the layers' own answers.

use std::future::pending;
use std::time::Duration;

use context_tower::{ContextLayer, DeadlineLayer, Rejection};
use http::StatusCode;
use http::request::Parts;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Server};
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::support::*;

async fn start(layer: ContextLayer) -> std::net::SocketAddr {
    let (listener, address) = listen().await;
    let mut server =
        Server::builder().layer(DeadlineLayer::new(Duration::from_secs(60))).layer(layer);
    let server = server.add_service(tonic_health::server::health_reporter().1);
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
    address
}

async fn failure(layer: ContextLayer) -> Status {
    let channel = Channel::from_shared(format!("http://{}", start(layer).await)).unwrap();
    let mut client = HealthClient::new(channel.connect().await.unwrap());
    client.check(HealthCheckRequest::default()).await.unwrap_err()
}

fn rejecting(rejection: impl Fn() -> Rejection + Clone + Send + Sync + 'static) -> ContextLayer {
    ContextLayer::try_new(move |_: &mut Parts| std::future::ready(Err::<(), _>(rejection())))
}

#[tokio::test]
async fn text_becomes_the_message_and_leaves_the_code_as_the_bare_status_has_it() {
    for status in [400, 401, 403, 404, 409, 429, 500, 503].map(|n| StatusCode::from_u16(n).unwrap())
    {
        let bare = failure(rejecting(move || status.into())).await;
        let explained = failure(rejecting(move || (status, " 100% नहीं\r\nx: y ").into())).await;
        assert_eq!((explained.code(), explained.message()), (bare.code(), " 100% नहीं\r\nx: y "));
    }
}

#[tokio::test]
async fn a_long_message_is_cut_at_a_character() {
    let status = failure(rejecting(|| (StatusCode::FORBIDDEN, "ก".repeat(100_000)).into())).await;
    assert_eq!((status.code(), status.message()), (Code::PermissionDenied, &*"ก".repeat(341)));
}

#[tokio::test]
async fn an_axum_rejection_is_translated_too() {
    let layer =
        ContextLayer::try_new_axum(async |_| Err::<(), _>((StatusCode::UNAUTHORIZED, "who?")));
    let status = failure(layer).await;
    assert_eq!((status.code(), status.message()), (Code::Unauthenticated, "who?"));
}

/// Not tonic's client, which would give up by itself at the same moment.
#[tokio::test]
async fn a_deadline_is_exceeded_before_tonic_cancels() {
    let address =
        start(ContextLayer::try_new(async |_| pending::<Result<(), StatusCode>>().await)).await;
    let mut connection = Connection::http2(address).await;
    for _ in 0..20 {
        let headers = [("content-type", "application/grpc"), ("grpc-timeout", "3m")];
        let response =
            connection.send(get_with("/grpc.health.v1.Health/Check", &headers)).await.unwrap();
        assert_eq!(response.status(), 200);
        assert_eq!(
            Status::from_header_map(response.headers()).unwrap().code(),
            Code::DeadlineExceeded
        );
    }
}
