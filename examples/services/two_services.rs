//! Two services over HTTP. The shop learns the tenant from an API key, and the warehouse learns
//! it, and the request id, from the shop.

use std::error::Error;
use std::net::SocketAddr;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::routing::get;
use context_runtime::{entry_context, with_context};
use context_tower::{AcceptLayer, ContextLayer, Ctx, PropagateLayer, RequestId};
use reqwest_middleware::ClientWithMiddleware;
use tokio::net::TcpListener;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

struct Tenant(String);

fn warehouse() -> Router {
    Router::new()
        .route("/stock", get(stock))
        .layer(AcceptLayer::new().trust("tenant", |name| Some(Tenant(name.into()))))
        .layer(ContextLayer::request_id())
}

async fn stock(id: Ctx<RequestId>, tenant: Option<Ctx<Tenant>>) -> Result<String, StatusCode> {
    let Ctx(tenant) = tenant.ok_or(StatusCode::BAD_REQUEST)?;
    Ok(format!("stock of {} for request {}", tenant.0, *id))
}

#[derive(Clone)]
struct WarehouseClient {
    http: ClientWithMiddleware,
    address: SocketAddr,
}

impl WarehouseClient {
    fn new(address: SocketAddr) -> Fallible<Self> {
        let propagate = PropagateLayer::new().send("tenant", |tenant: &Tenant| tenant.0.clone());
        Ok(Self { http: propagate.client(loopback_client())?, address })
    }

    /// Declares the tenant, so that a call that would send none does not compile.
    #[with_context(Tenant)]
    async fn stock(&self) -> Fallible<String> {
        let response = self.http.get(format!("http://{}/stock", self.address)).send().await?;
        Ok(response.error_for_status()?.text().await?)
    }
}

/// It faces the public, so it has no `AcceptLayer`.
fn shop(warehouse: WarehouseClient) -> Router {
    Router::new()
        .route("/", get(catalogue).with_state(warehouse))
        .layer(ContextLayer::try_new(tenant_of_key))
        .layer(ContextLayer::request_id())
}

async fn tenant_of_key(request: &mut Parts) -> Result<Tenant, StatusCode> {
    match request.headers.get("x-api-key").map(|key| key.as_bytes()) {
        Some(b"key-1") => Ok(Tenant("Acme, Inc.".into())),
        Some(b"key-2") => Ok(Tenant("Globex".into())),
        _ => Err(StatusCode::UNAUTHORIZED),
    }
}

#[entry_context(init = tenant)]
async fn catalogue(
    tenant: Ctx<Tenant>,
    State(warehouse): State<WarehouseClient>,
) -> Result<String, StatusCode> {
    warehouse.stock().await.or(Err(StatusCode::BAD_GATEWAY))
}

async fn serve(app: Router) -> Fallible<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok(address)
}

fn loopback_client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy()
}

async fn run() -> Fallible<Vec<String>> {
    let warehouse = WarehouseClient::new(serve(warehouse()).await?)?;
    let shop = serve(shop(warehouse)).await?;

    let (client, mut answers) = (loopback_client().build()?, Vec::new());
    for (id, key) in [("r-1", "key-1"), ("r-2", "key-2")] {
        let request = client
            .get(format!("http://{shop}/"))
            .header("x-request-id", id)
            .header("x-api-key", key)
            .header("baggage", "tenant=forged");
        answers.push(request.send().await?.text().await?);
    }
    Ok(answers)
}

#[tokio::main]
async fn main() -> Fallible<()> {
    println!("{}", run().await?.join("\n"));
    Ok(())
}

#[tokio::test]
async fn the_warehouse_sees_the_shops_tenant_and_request_id() {
    let expected = ["stock of Acme, Inc. for request r-1", "stock of Globex for request r-2"];
    assert_eq!(run().await.unwrap(), expected);
}
