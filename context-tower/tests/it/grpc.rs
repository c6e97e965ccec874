//! What tonic's client makes of the layers' own answers.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::routing::get;
use base64::prelude::{BASE64_STANDARD, Engine};
use context_tower::{ContextLayer, DeadlineLayer, OwnLayer, Rejection};
use futures_util::{StreamExt, stream};
use http::request::Parts;
use http::{Request, Response, StatusCode};
use http_body_util::BodyExt;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Server};
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tonic_web::GrpcWebLayer;
use tower::util::MapResponseLayer;

use crate::database::{Database, Tx, insert};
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
    let layer = ContextLayer::try_new(async |_| Err::<(), _>((StatusCode::UNAUTHORIZED, "who?")));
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

/// Asks for the health of `service` from a server whose every call writes `row` first.
macro_rules! check {
    ($transactions:expr, $row:expr, $service:expr, $most_bytes:expr) => {{
        let (listener, address) = listen().await;
        let write = ContextLayer::try_new(async move |_| insert($row).await.or(Err(())));
        let health =
            tonic_health::server::health_reporter().1.max_encoding_message_size($most_bytes);
        let server = Server::builder().layer($transactions).layer(write).add_service(health);
        tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));
        let channel = Channel::from_shared(format!("http://{address}")).unwrap().connect().await;
        let request = HealthCheckRequest { service: $service.into() };
        HealthClient::new(channel.unwrap()).check(request).await.map(drop).map_err(|it| it.code())
    }};
}

/// The row, the service, the largest answer, and what the client gets. An answer that is too large
/// fails in the trailers, after a head that looks like a success.
const CALLS: [(&str, &str, usize, Result<(), Code>); 3] = [
    ("found", "", 100, Ok(())),
    ("not found", "nope", 100, Err(Code::NotFound)),
    ("too large", "", 0, Err(Code::OutOfRange)),
];

#[tokio::test]
async fn a_transaction_is_committed_only_if_the_client_sees_the_call_succeed() {
    let database = Database::default();
    for (row, service, most_bytes, expected) in CALLS {
        assert_eq!(check!(database.transactions(), row, service, most_bytes), expected);
    }
    assert_eq!(check!(database.transactions(), "refused", "", 100), Err(Code::Unknown));
    assert_eq!(database.rows(), ["found"]);
}

#[tokio::test]
async fn a_last_step_that_tests_for_success_agrees_with_the_client() {
    let committed = Arc::new(Mutex::new(Vec::new()));
    let table = committed.clone();
    let layer = OwnLayer::new(
        async |_| Ok::<_, StatusCode>(Tx { rows: Vec::new() }),
        async move |tx, response| {
            if response.status.is_success() {
                table.lock().unwrap().extend(tx.rows);
            }
            Ok::<_, StatusCode>(())
        },
    );
    for (row, service, most_bytes, expected) in CALLS {
        assert_eq!(check!(layer.clone(), row, service, most_bytes), expected);
    }
    assert_eq!(*committed.lock().unwrap(), ["found"]);
}

/// Makes each call through gRPC-Web, with `Transactions` outside the layer that translates it.
/// Returns what the client reads: the head's status if there is one, and the decoded body.
async fn check_on_the_web(
    database: &Database,
    (row, service, most_bytes): (&'static str, &str, usize),
    accept: &str,
) -> String {
    let (listener, address) = listen().await;
    let write = ContextLayer::try_new(async move |_| insert(row).await.or(Err(())));
    // A frame may be cut anywhere, so this passes the body on one byte at a time.
    let in_pieces = MapResponseLayer::new(|response: Response<tonic::body::Body>| {
        response.map(|body| {
            let bytes = body.into_data_stream().flat_map(|data| stream::iter(data.unwrap()));
            Body::from_stream(bytes.map(|byte| Ok::<_, Status>(vec![byte])))
        })
    });
    let health = tonic_health::server::health_reporter().1.max_encoding_message_size(most_bytes);
    let server = Server::builder().accept_http1(true).layer(database.transactions()).layer(write);
    let server = server.layer(in_pieces).layer(GrpcWebLayer::new()).add_service(health);
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(listener)));

    let length = service.len() as u8;
    let message = [&[0, 0, 0, 0, length + 2, 0x0a, length], service.as_bytes()].concat();
    let request = Request::post("/grpc.health.v1.Health/Check")
        .header("content-type", "application/grpc-web")
        .header("accept", accept);
    let mut connection = Connection::http1(address).await;
    let response = connection.send(request.body(message.into()).unwrap()).await.unwrap();
    if let Some(status) = response.headers().get("grpc-status") {
        return format!("grpc-status:{}\r\n", status.to_str().unwrap());
    }
    let mut body = response.into_body().collect().await.unwrap().to_bytes().to_vec();
    if accept.ends_with("text") {
        body = body.chunks(4).flat_map(|group| BASE64_STANDARD.decode(group).unwrap()).collect();
    }
    String::from_utf8_lossy(&body).into()
}

#[tokio::test]
async fn a_grpc_web_call_is_committed_only_if_the_status_in_its_body_is_ok() {
    for accept in ["application/grpc-web", "application/grpc-web-text"] {
        let database = Database::default();
        let refused = ("refused", "", 100, Err(Code::Unknown));
        for (row, service, most_bytes, expected) in CALLS.into_iter().chain([refused]) {
            let read = check_on_the_web(&database, (row, service, most_bytes), accept).await;
            let status = format!("grpc-status:{}\r\n", expected.err().unwrap_or(Code::Ok) as u8);
            assert!(read.contains(&status) && read.matches("grpc-status").count() == 1, "{read:?}");
            assert_eq!(database.rows(), ["found"]);
            if expected.is_ok() {
                assert_eq!(read, format!("\0\0\0\0\x02\x08\x01\u{fffd}\0\0\0\x0f{status}"));
            }
        }
    }
}

#[tokio::test]
async fn a_grpc_web_body_with_no_readable_status_commits_nothing() {
    let database = Database::default();
    for (content_type, body) in [
        ("application/grpc-web", &b"\0\0\0\0\x01a"[..]),
        ("application/grpc-web", b"\x80\0\0\0\x20grpc-status:0\r\n"),
        ("application/grpc-web", b"\x80\0\0\0\x03\xff\xff\xff"),
        ("application/grpc-web-text", b"not base64"),
    ] {
        let handler = async move || {
            insert("row").await.unwrap();
            ([("content-type", content_type)], body)
        };
        let app = Router::new().route("/", get(handler)).layer(database.transactions());
        let response = Connection::http1(serve(app).await).await.send(get_with("/", &[])).await;
        response.unwrap().into_body().collect().await.unwrap();
        assert!(database.rows().is_empty(), "{body:?}");
    }
}

#[tokio::test]
async fn no_layer_beneath_is_asked_to_compress_a_grpc_web_body() {
    let may_compress =
        async |headers: http::HeaderMap| headers.contains_key("accept-encoding").to_string();
    let app = Router::new().route("/", get(may_compress)).layer(Database::default().transactions());
    let mut connection = Connection::http1(serve(app).await).await;
    for (content_type, expected) in [("application/grpc-web", "false"), ("text/plain", "true")] {
        let request = get_with("/", &[("content-type", content_type), ("accept-encoding", "gzip")]);
        assert_eq!(connection.fetch(request).await, expected);
    }
}
