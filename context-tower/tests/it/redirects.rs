//! The reqwest client, which follows redirects and keeps our headers within the first origin.

use std::net::SocketAddr;

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::routing::any;
use context_runtime::scope;
use context_tower::PropagateLayer;
use http::header::{AUTHORIZATION, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use reqwest_middleware::{ClientWithMiddleware, RequestBuilder};

use crate::support::*;

/// `/` says what it was sent, and `/{status}?{location}` redirects.
async fn server() -> SocketAddr {
    let echo = async |method: Method, headers: HeaderMap, body: String| {
        let names = ["baggage", "x-request-id", "authorization", "x-own"];
        let values = names.iter().filter_map(|name| headers.get(*name)?.to_str().ok());
        let values = values.filter(|value| !value.is_empty()).collect::<Vec<_>>();
        format!("{method} {body} {}", values.join(" "))
    };
    let redirect = async |Path(status): Path<u16>, RawQuery(to): RawQuery| {
        (StatusCode::from_u16(status).unwrap(), [(LOCATION, to.unwrap_or(format!("/{status}")))])
    };
    serve(Router::new().route("/", any(echo)).route("/{status}", any(redirect))).await
}

fn sending() -> PropagateLayer {
    PropagateLayer::new().send("user", u8::to_string)
}

fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy()
}

fn post(client: &ClientWithMiddleware, url: String) -> RequestBuilder {
    client.post(url).header("x-own", "own").body("body")
}

async fn send(request: RequestBuilder) -> reqwest_middleware::Result<reqwest::Response> {
    let id = "r-1".parse::<context_tower::RequestId>().unwrap();
    scope(id, scope(7_u8, request.send())).await
}

#[tokio::test]
async fn context_and_credentials_stop_at_the_origin_and_the_call_goes_on() {
    let (own, other) = (server().await, server().await);
    let secret = HeaderMap::from_iter([(AUTHORIZATION, HeaderValue::from_static("secret"))]);
    let by_default = sending().client(builder().default_headers(secret.clone())).unwrap();
    let plain = sending().client(builder()).unwrap();
    for (path, expected) in [
        ("307?/".into(), "POST body user=7 r-1 secret own"),
        ("303?/".into(), "GET  user=7 r-1 secret own"),
        (format!("308?http://{other}/"), "POST body own"),
        (format!("302?http://{other}/"), "GET  own"),
        (format!("307?http://{other}/307?http://{own}/"), "POST body own"),
    ] {
        let url = format!("http://{own}/{path}");
        for request in [post(&by_default, url.clone()), post(&plain, url).headers(secret.clone())] {
            assert_eq!(send(request).await.unwrap().text().await.unwrap(), expected, "{path}");
        }
    }
}

#[tokio::test]
async fn redirects_are_limited_and_a_policy_is_not_dropped_in_silence() {
    let endless = format!("http://{}/302", server().await);
    let error = send(post(&sending().client(builder()).unwrap(), endless.clone())).await;
    assert_eq!(error.unwrap_err().to_string(), "too many redirects");

    let follows_none = sending().max_redirects(0).client(builder()).unwrap();
    assert_eq!(send(post(&follows_none, endless)).await.unwrap().status(), 302);

    let with_policy = sending().client(builder().redirect(reqwest::redirect::Policy::none()));
    assert!(with_policy.unwrap_err().to_string().contains("max_redirects"));
}

#[tokio::test]
async fn a_call_without_its_value_fails() {
    let request =
        post(&sending().client(builder()).unwrap(), format!("http://{}/", server().await));
    assert!(request.send().await.unwrap_err().to_string().contains("missing context `u8`"));
}
