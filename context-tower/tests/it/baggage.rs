//! What one service takes from its headers, and what it writes for the next.

use std::convert::Infallible;

use axum::Router;
use axum::routing::get;
use context_runtime::{Snapshot, scope, sync_scope};
use context_tower::{AcceptLayer, ContextLayer, Ctx, PropagateLayer, response_context};
use http::{HeaderMap, HeaderValue, Request};
use tower::{Layer, ServiceExt, service_fn};

use crate::support::*;

const TRACEPARENT: &str = "00-11112222333344445555666677778888-1111222233334444-01";

struct Tenant(String);

fn trusting() -> AcceptLayer {
    AcceptLayer::new().trust("tenant", |name| (name != "banned").then(|| Tenant(name.into())))
}

fn sending() -> PropagateLayer {
    PropagateLayer::new().send_optional("tenant", |tenant: &Tenant| tenant.0.clone())
}

fn header_map(headers: &[(&'static str, &str)]) -> HeaderMap {
    let value = |text: &str| HeaderValue::from_bytes(text.as_bytes()).unwrap();
    headers.iter().map(|(name, text)| (name.parse().unwrap(), value(text))).collect()
}

async fn receive(layer: AcceptLayer, headers: HeaderMap) -> Snapshot {
    let mut request = get_with("/", &[]);
    *request.headers_mut() = headers;
    let response = Router::new().route("/", get(())).layer(layer).oneshot(request).await.unwrap();
    assert_eq!(response.status(), 200);
    response_context(&response)
}

async fn tenant_from(headers: HeaderMap) -> Option<String> {
    receive(trusting(), headers).await.get::<Tenant>().map(|tenant| tenant.0.clone())
}

async fn tenant_in(baggage: &str) -> Option<String> {
    tenant_from(header_map(&[("baggage", baggage)])).await
}

fn injected(mut headers: HeaderMap) -> HeaderMap {
    sending().inject(&mut headers).unwrap();
    headers
}

async fn relay(layer: AcceptLayer, incoming: &[(&'static str, &str)]) -> HeaderMap {
    receive(layer, header_map(incoming)).await.run(|| injected(HeaderMap::new()))
}

#[tokio::test]
async fn any_text_survives_the_trip_as_one_member() {
    let every_ascii: String = (0..=127_u8).map(char::from).collect();
    for name in ["", " padded ", "a=b==", "%41", "x,role=admin", "a\r\nb: c", "日本", &every_ascii]
    {
        let headers = sync_scope(Tenant(name.into()), || injected(HeaderMap::new()));
        assert!(!headers["baggage"].to_str().unwrap().contains([',', ';', ' ', '"', '\\']));
        assert_eq!(tenant_from(headers).await.unwrap(), name);
    }
}

#[tokio::test]
async fn the_whole_grammar_is_read() {
    for (baggage, tenant) in [
        ("a=1 ,\ttenant = acme ; p ; q = 1, b=2", "acme"),
        ("tenant=YQ==", "YQ=="),
        ("tenant=a+b%20c", "a+b c"),
        ("tenant=%FF", "\u{fffd}"),
        ("tenant=acme,tenant=acm%65", "acme"),
    ] {
        assert_eq!(tenant_in(baggage).await.unwrap(), tenant);
    }
    let two_lines = header_map(&[("baggage", "a=1"), ("baggage", "tenant=acme")]);
    assert_eq!(tenant_from(two_lines).await.unwrap(), "acme");
}

#[tokio::test]
async fn only_an_exact_unambiguous_and_accepted_key_is_installed() {
    for baggage in ["Tenant=a", "%74enant=a", "x=1;tenant=a", "tenant=a,tenant=b", "tenant=banned"]
    {
        assert_eq!(tenant_in(baggage).await, None, "{baggage}");
    }
    let untrusting = receive(AcceptLayer::new(), header_map(&[("baggage", "tenant=a")])).await;
    assert!(untrusting.get::<Tenant>().is_none());
}

#[tokio::test]
async fn a_malformed_member_is_dropped_and_the_rest_is_kept() {
    for bad in ["", "tenant", "=a", "tenant=a b", "tenant=\"a\"", "tenant=é", "k y=1", "k=1;"] {
        assert_eq!(tenant_in(bad).await, None, "{bad}");
        let out = relay(trusting(), &[("baggage", &format!("a=1,{bad},tenant=acme"))]).await;
        assert_eq!(out["baggage"], "tenant=acme,a=1", "{bad}");
    }
}

#[tokio::test]
async fn an_oversized_header_is_ignored_whole() {
    let of_bytes = |bytes: usize| format!("tenant=acme,a={}", "x".repeat(bytes - 14));
    let of_members = |members: usize| format!("tenant=acme{}", ",a=1".repeat(members - 1));
    for fitting in [of_bytes(8192), of_members(180)] {
        assert_eq!(relay(trusting(), &[("baggage", &fitting)]).await["baggage"], fitting);
    }
    for oversized in [of_bytes(8193), of_members(181)] {
        assert!(relay(trusting(), &[("baggage", &oversized)]).await.is_empty());
    }
    let half = of_bytes(4096);
    assert!(relay(trusting(), &[("baggage", &half), ("baggage", &half)]).await.is_empty());
}

#[tokio::test]
async fn what_does_not_fit_is_left_out_and_our_values_come_first() {
    let filler = format!("big={},small=1", "x".repeat(8180));
    let context = receive(trusting(), header_map(&[("baggage", &filler)])).await;
    let out = context.with(Tenant("acme".into())).run(|| injected(HeaderMap::new()));
    assert_eq!(out["baggage"], "tenant=acme,small=1");
}

#[tokio::test]
async fn a_call_that_cannot_carry_a_value_is_not_sent() {
    let layer = PropagateLayer::new().send("tenant", |tenant: &Tenant| tenant.0.clone());
    let client = layer.layer(service_fn(async |_: Request<()>| Ok::<_, Infallible>(())));
    let too_large = scope(Tenant("x".repeat(8192)), client.clone().oneshot(Request::new(())));
    assert!(too_large.await.unwrap_err().to_string().contains("over 8192 bytes"));

    let buffered = tower::buffer::Buffer::new(client, 1).oneshot(Request::new(()));
    let error = scope(Tenant("acme".into()), buffered).await.unwrap_err();
    assert!(error.to_string().contains("missing context `it::baggage::Tenant`"), "{error}");
}

#[tokio::test]
async fn other_members_and_trace_context_pass_through_untouched() {
    let others = "z=%7e%2c;p = 1;q,a = b==,z=again";
    let trace = [("traceparent", TRACEPARENT), ("tracestate", "v=1"), ("tracestate", "w=2")];
    let out = relay(trusting(), &[&[("baggage", others)], &trace[..]].concat()).await;
    assert_eq!(out, header_map(&[&[("baggage", others)], &trace[..]].concat()));
}

#[tokio::test]
async fn a_malformed_traceparent_is_not_passed_on() {
    let no_trace = format!("00-{}-1111222233334444-01", "0".repeat(32));
    let (extended, version_ff) = (format!("{TRACEPARENT}-x"), format!("ff{}", &TRACEPARENT[2..]));
    for bad in ["", "nonsense", &TRACEPARENT[1..], &no_trace, &extended, &version_ff] {
        let out = relay(trusting(), &[("traceparent", bad), ("tracestate", "v=1")]).await;
        assert!(out.is_empty(), "{bad}");
    }
    assert!(relay(trusting(), &[("traceparent", TRACEPARENT); 2]).await.is_empty());
    let later_version = format!("01{}", &extended[2..]);
    let out = relay(trusting(), &[("traceparent", &later_version)]).await;
    assert_eq!(out["traceparent"], later_version);
}

#[tokio::test]
async fn a_requests_own_headers_win_over_what_passes_through() {
    let incoming = [("baggage", "a=old,b=2"), ("traceparent", TRACEPARENT), ("tracestate", "v=1")];
    let context = receive(trusting(), header_map(&incoming)).await;
    let out = context.run(|| injected(header_map(&[("baggage", "a=new"), ("traceparent", "own")])));
    assert_eq!(out, header_map(&[("baggage", "a=new,b=2"), ("traceparent", "own")]));
}

#[tokio::test]
async fn a_caller_cannot_pass_its_own_value_for_a_key_that_we_send() {
    let forged = [("baggage", "tenant=evil,TENANT=evil,%74enant=evil,%20tenant=evil,a=1")];
    assert_eq!(relay(AcceptLayer::new(), &forged).await["baggage"], "a=1");
    // A proxy copies the incoming headers.
    assert_eq!(injected(header_map(&forged))["baggage"], "a=1");
}

#[tokio::test]
async fn a_trusted_key_goes_no_further_unless_it_is_sent() {
    let context = receive(trusting(), header_map(&[("baggage", "tenant=acme,a=1")])).await;
    let mut headers = HeaderMap::new();
    context.run(|| PropagateLayer::new().inject(&mut headers)).unwrap();
    assert_eq!(headers["baggage"], "a=1");
}

#[tokio::test]
async fn the_tower_client_reads_the_context_of_each_call() {
    let client = sending().layer(service_fn(async |sent: Request<()>| Ok::<_, Infallible>(sent)));
    for name in ["acme", "globex"] {
        let sent = scope(Tenant(name.into()), client.clone().oneshot(Request::new(()))).await;
        assert_eq!(sent.unwrap().headers()["baggage"], format!("tenant={name}"));
    }
    assert!(client.oneshot(Request::new(())).await.unwrap().headers().is_empty());
}

#[tokio::test]
async fn a_pooled_reqwest_client_sends_each_requests_values_and_keeps_none() {
    let describe = async |tenant: Ctx<Tenant>, headers: HeaderMap| {
        format!("{} {:?}", tenant.0.0, headers["x-request-id"])
    };
    let back = serve(Router::new().route("/", get(describe)).layer(trusting())).await;

    let propagate = PropagateLayer::new().send("tenant", |user: &User| user.name.clone());
    let client = propagate.client(reqwest::Client::builder().no_proxy()).unwrap();
    let forward = async move || {
        client.get(format!("http://{back}/")).send().await.unwrap().text().await.unwrap()
    };
    let users = Users::default();
    let front = Router::new().route("/", get(forward));
    let front = serve(front.layer((ContextLayer::request_id(), users.layer()))).await;

    let mut connection = Connection::http1(front).await;
    assert_eq!(connection.fetch(get_as("ada", "/")).await, "ada \"id-ada\"");
    assert_eq!(connection.fetch(get_as("bob", "/")).await, "bob \"id-bob\"");
    eventually("the pool holds no context", || users.alive() == 0).await;
}

#[test]
#[should_panic(expected = "can't be a baggage key")]
fn a_key_that_is_no_token_is_refused() {
    let _ = PropagateLayer::new().send("a,b", u8::to_string);
}

#[test]
#[should_panic(expected = "given twice")]
fn a_repeated_key_is_refused() {
    let _ = trusting().trust("tenant", |_| Some(()));
}

/// What a handler beneath `layers` would send if it forwarded its headers, with and without ours.
async fn forwarded(layers: &[AcceptLayer], baggage: &[&str]) -> (Snapshot, String) {
    let show = async |headers: HeaderMap| {
        let mut ours = headers.clone();
        PropagateLayer::new().inject(&mut ours).unwrap();
        format!("{:?} {:?}", headers.get("baggage"), ours.get("baggage"))
    };
    let app = layers
        .iter()
        .fold(Router::new().route("/", get(show)), |app, layer| app.layer(layer.clone()));
    let headers = Vec::from_iter(baggage.iter().map(|line| ("baggage", *line)));
    let response = app.oneshot(get_with("/", &headers)).await.unwrap();
    (response_context(&response), text(response).await)
}

#[tokio::test]
async fn a_trusted_key_ends_here_however_it_is_written_or_forwarded() {
    let only_x = r#"Some("x=1") Some("x=1")"#;
    for sent in ["tenant=acme", "TENANT=acme", "%74enant=acme", "tenant=a b", "tenant=banned"] {
        assert_eq!(forwarded(&[trusting()], &["x=1", sent]).await.1, only_x, "{sent}");
    }
    let oversized = format!("tenant=acme,x={}", "1".repeat(9_000));
    assert_eq!(forwarded(&[trusting()], &[&oversized]).await.1, "None None");
}

#[tokio::test]
async fn stacked_layers_each_get_their_keys_and_pass_on_none() {
    let users = AcceptLayer::new().trust("user", |id| id.parse::<u64>().ok());
    let lengths = AcceptLayer::new().trust("tenant", |name| Some(name.len()));
    let mut layers = [trusting(), AcceptLayer::new(), users, lengths];
    for _ in 0..layers.len() {
        let (context, sent) = forwarded(&layers, &["tenant=acme,user=7,x=1"]).await;
        assert_eq!(sent, r#"Some("x=1") Some("x=1")"#);
        assert_eq!(context.get::<Tenant>().unwrap().0, "acme");
        assert_eq!((*context.get::<u64>().unwrap(), *context.get::<usize>().unwrap()), (7, 4));
        layers.rotate_left(1);
    }
}

#[tokio::test]
async fn a_raw_backslash_is_read_and_passed_on_escaped() {
    let (context, sent) = forwarded(&[trusting()], &[r"tenant=a\b,x=c\d"]).await;
    assert_eq!(context.get::<Tenant>().unwrap().0, r"a\b");
    assert_eq!(sent, r#"Some("x=c%5Cd") Some("x=c%5Cd")"#);
}

#[tokio::test]
async fn a_long_tracestate_loses_its_last_long_entries() {
    let mut entries = Vec::from_iter((0..31).map(|n| format!("k{n:022}={}", "v".repeat(256))));
    entries.push("short=1".into());
    let (first, second) = (entries[..9].join(" , "), entries[9..].join(","));
    let headers = [("traceparent", TRACEPARENT), ("tracestate", &first), ("tracestate", &second)];
    let context = receive(AcceptLayer::new(), header_map(&headers)).await;
    entries.drain(29..31);
    assert_eq!(context.run(|| injected(HeaderMap::new()))["tracestate"], entries.join(","));
}
