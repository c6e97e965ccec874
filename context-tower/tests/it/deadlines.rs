//! Reading a timeout, keeping to it and sending on what is left. The clock is paused where it counts.

use std::future::pending;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use context_runtime::{Deadline, Snapshot, sync_scope, try_get};
use context_tower::{ContextLayer, Ctx, DeadlineLayer, PropagateLayer};
use http::{HeaderMap, HeaderName, HeaderValue};
use tower::ServiceExt;

use crate::support::*;

const CAP: Duration = Duration::from_secs(7_200);
const HEADER: HeaderName = HeaderName::from_static("x-timeout-ms");

fn app(cap: Duration) -> Router {
    let left = async |deadline: Ctx<Deadline>| format!("{:?}", deadline.remaining());
    Router::new()
        .route("/", get(left))
        .layer(DeadlineLayer::new(cap).header(HEADER).trust_grpc_timeout())
}

async fn granted(app: Router, headers: &[(&str, &str)]) -> String {
    text(app.oneshot(get_with("/", headers)).await.unwrap()).await
}

#[tokio::test(start_paused = true)]
async fn every_unit_is_read_and_the_shortest_counts() {
    for (sent, expected) in [
        ("1H", "3600s"),
        ("2M", "120s"),
        ("3S", "3s"),
        ("99999999u", "99.999999s"),
        ("5m", "5ms"),
        ("6n", "6ns"),
        (" 7 S ", "7s"),
        ("1.5S", "1.5s"),
    ] {
        assert_eq!(granted(app(CAP), &[("grpc-timeout", sent)]).await, expected);
    }
    let several = [("grpc-timeout", "9S"), ("X-Timeout-MS", "250"), ("x-timeout-ms", "900")];
    assert_eq!(granted(app(CAP), &several).await, "250ms");
}

#[tokio::test(start_paused = true)]
async fn a_missing_malformed_or_huge_timeout_is_the_cap() {
    assert_eq!(granted(app(CAP), &[]).await, "7200s");
    let (long, huge) = ("9".repeat(5_000), "9".repeat(60));
    for number in ["", "soon", "-1", "NaN", "inf", "1e400", "99999999", "1,2", "٣", &long, &huge] {
        let headers = [("grpc-timeout", &*format!("{number}H")), ("x-timeout-ms", number)];
        assert_eq!(granted(app(CAP), &headers).await, "7200s", "{number}");
    }
    assert_eq!(granted(app(CAP), &[("grpc-timeout", "5")]).await, "7200s");
    assert_eq!(granted(app(Duration::MAX), &[("grpc-timeout", "99999999H")]).await, "946080000s");
}

#[tokio::test(start_paused = true)]
async fn an_inner_layer_only_shortens() {
    let second = Duration::from_secs(1);
    assert_eq!(granted(app(CAP).layer(DeadlineLayer::new(second)), &[]).await, "1s");
    assert_eq!(granted(app(second).layer(DeadlineLayer::new(CAP)), &[]).await, "1s");
    let outer = ContextLayer::new(move |_| Deadline::after(second));
    assert_eq!(granted(app(CAP).layer(outer), &[]).await, "1s");
}

#[tokio::test]
async fn a_late_handler_is_dropped_under_its_context_and_the_connection_lives_on() {
    let (dropped, mut drops) = tokio::sync::mpsc::unbounded_channel();
    let hang = move || {
        let dropped = dropped.clone();
        async move {
            let _reports = ReportsDrop(dropped);
            pending::<()>().await
        }
    };
    let app = Router::new().route("/hang", get(hang)).route("/", get("fine"));
    let app = app
        .layer(DeadlineLayer::new(CAP).header(HEADER))
        .layer(user_layer())
        .layer(ContextLayer::request_id());
    for mut connection in Connection::both(serve(app).await).await {
        let request = get_with("/hang", &[("user", "ada"), ("x-timeout-ms", "200")]);
        let response = connection.send(request).await.unwrap();
        assert!(response.status() == 504 && response.headers().contains_key("x-request-id"));
        assert_eq!(drops.try_recv().unwrap(), "ada");
        assert_eq!(connection.fetch(get_as("bo", "/")).await, "fine");
    }
}

#[tokio::test]
async fn a_request_with_no_time_left_never_reaches_its_handler() {
    let response = app(CAP).oneshot(get_with("/", &[("x-timeout-ms", "0")])).await.unwrap();
    assert_eq!(response.status(), 504);
}

fn sent(left: Duration, mut headers: HeaderMap) -> [String; 2] {
    let layer = PropagateLayer::new().deadline_header(HEADER);
    sync_scope(Deadline::after(left), || layer.inject(&mut headers)).unwrap();
    ["grpc-timeout", "x-timeout-ms"].map(|name| headers[name].to_str().unwrap().into())
}

#[tokio::test(start_paused = true)]
async fn what_is_left_is_sent_in_eight_digits_and_never_as_zero() {
    assert_eq!(sent(Duration::ZERO, HeaderMap::new()), ["1n", "1"]);
    assert_eq!(sent(Duration::from_micros(2_500), HeaderMap::new()), ["2500000n", "2"]);
    assert_eq!(sent(Duration::from_secs(100), HeaderMap::new()), ["100000m", "100000"]);
    assert_eq!(sent(Duration::MAX, HeaderMap::new()), ["15768000M", "946080000000"]);

    let own = [(HeaderName::from_static("grpc-timeout"), "1S"), (HEADER, "9000")];
    let own = own.into_iter().map(|(name, text)| (name, HeaderValue::from_static(text))).collect();
    assert_eq!(sent(Duration::from_secs(2), own), ["1S", "2000"]);
}

#[tokio::test(start_paused = true)]
async fn only_a_grpc_call_may_shorten_it_by_default() {
    let left = async |deadline: Ctx<Deadline>| format!("{:?}", deadline.remaining());
    let app = Router::new().route("/", get(left)).layer(DeadlineLayer::new(CAP));
    for (content_type, expected) in
        [("application/json", "7200s"), ("Application/gRPC+proto", "3s")]
    {
        let headers = [("content-type", content_type), ("grpc-timeout", "3S")];
        assert_eq!(granted(app.clone(), &headers).await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn it_ends_with_the_answer_and_leaves_a_tasks_own_deadline_whole() {
    let second = Duration::from_secs(1);
    let (keep, mut kept) = tokio::sync::mpsc::unbounded_channel();
    let routes = Router::new().route(
        "/",
        get(async move || {
            let with_own = Snapshot::current().with(Deadline::after(CAP));
            assert_eq!(with_own.get::<Deadline>().unwrap().remaining(), second);
            keep.send([Snapshot::current(), with_own]).unwrap();
        }),
    );
    for app in [
        routes.clone().layer(DeadlineLayer::new(second)),
        routes.layer(ContextLayer::new(move |_| Deadline::after(second))),
    ] {
        assert_eq!(granted(app, &[]).await, "");
        tokio::time::sleep(second * 2).await;
        let [inherited, with_own] = kept.recv().await.unwrap();
        assert_eq!(with_own.get::<Deadline>().unwrap().remaining(), CAP - second * 2);

        let mut headers = HeaderMap::new();
        inherited.run(|| {
            assert!(!try_get::<Deadline>().unwrap().has_passed());
            PropagateLayer::new().inject(&mut headers).unwrap();
        });
        assert!(headers.is_empty(), "{headers:?}");
    }
}
