//! reqwest follows redirects beneath its middleware, so the manual's policy has to stop them.

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use context_runtime::scope;
use context_tower::PropagateLayer;
use http::HeaderMap;
use reqwest::redirect::Policy;
use reqwest_middleware::ClientBuilder;

use crate::support::*;

async fn baggage(headers: HeaderMap) -> String {
    headers["baggage"].to_str().unwrap().into()
}

#[tokio::test]
async fn the_manuals_policy_keeps_values_within_the_origin() {
    let other = serve(Router::new().route("/", get(baggage))).await;
    let own = Router::new()
        .route("/", get(baggage))
        .route("/within", get(Redirect::temporary("/")))
        .route("/away", get(Redirect::temporary(&format!("http://{other}/"))));
    let own = serve(own).await;
    let fetch = async |policy, path| {
        let client = reqwest::Client::builder().no_proxy().redirect(policy).build().unwrap();
        let propagate = PropagateLayer::new().send("user", u8::to_string);
        let request =
            ClientBuilder::new(client).with(propagate).build().get(format!("http://{own}{path}"));
        scope(7_u8, request.send()).await.unwrap().text().await.unwrap()
    };
    let same_origin = || {
        Policy::custom(|next| match next.previous().first().map(|url| url.origin()) {
            Some(origin) if origin == next.url().origin() => Policy::default().redirect(next),
            _ => next.stop(),
        })
    };
    assert_eq!(fetch(Policy::default(), "/away").await, "user=7");
    assert_eq!(fetch(same_origin(), "/away").await, "");
    assert_eq!(fetch(same_origin(), "/within").await, "user=7");
}
