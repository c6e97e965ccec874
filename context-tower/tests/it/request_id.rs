//! `RequestId`.

use std::collections::HashSet;
use std::io::{Read, Write};

use axum::Router;
use axum::routing::get;
use context_tower::{ContextLayer, Ctx, RequestId};
use http::{HeaderMap, HeaderValue};
use tower::ServiceExt;

use crate::support::*;

fn app() -> Router {
    let handler = async |id: Ctx<RequestId>, headers: HeaderMap| {
        assert!(headers.get_all("x-request-id").iter().eq([id.as_str()]));
        id.to_string()
    };
    Router::new().route("/", get(handler)).layer(ContextLayer::request_id())
}

/// The id that the handler saw, which must also be the one echoed.
async fn id_for(sent: &[&[u8]]) -> String {
    let mut request = get_with("/", &[]);
    for id in sent {
        request.headers_mut().append("x-request-id", HeaderValue::from_bytes(id).unwrap());
    }
    let response = app().oneshot(request).await.unwrap();
    let echoed = response.headers()["x-request-id"].clone();
    let seen = text(response).await;
    assert_eq!(echoed, seen);
    seen
}

#[tokio::test]
async fn a_valid_id_is_kept() {
    for id in ["a", "AbC-123", "!\"{}\\~", &"x".repeat(128)] {
        assert_eq!(id_for(&[id.as_bytes()]).await, id);
    }
    assert_eq!(id_for(&[b"first", b"second"]).await, "first");
}

#[tokio::test]
async fn an_absent_or_invalid_id_is_replaced_by_a_new_one() {
    let mut generated = HashSet::from([id_for(&[]).await]);
    for id in [&b""[..], &[b'x'; 129], b"a b", b"a\tb", "é".as_bytes(), b"\xff"] {
        let replacement = id_for(&[id]).await;
        assert!(uuid::Uuid::parse_str(&replacement).is_ok(), "{id:?} gave {replacement}");
        assert!(generated.insert(replacement));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_header_is_read_in_any_letter_case() {
    let address = serve(app()).await;
    for name in ["X-Request-Id", "x-request-id", "X-REQUEST-ID", "x-ReQuEsT-iD"] {
        // By hand, because a client library would change the case.
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        write!(stream, "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n{name}: Ab1\r\n\r\n")
            .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.contains("x-request-id: Ab1\r\n") && response.ends_with("Ab1"));
    }
}

#[test]
fn generated_ids_are_version_4_and_do_not_repeat() {
    let generate = |_| context_tower::RequestId::generate().to_string();
    let ids = std::collections::HashSet::<String>::from_iter((0..1_000).map(generate));
    assert_eq!(ids.len(), 1_000);
    assert!(ids.iter().all(|id| id.len() == 36 && id.as_bytes()[14] == b'4'));
}
