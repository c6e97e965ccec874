//! actix-web does not use tower, so a middleware of its own opens the scope.

use std::convert::Infallible;
use std::error::Error;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::{Next, from_fn};
use actix_web::{App, HttpResponse, HttpServer, rt, web};
use context_runtime::{ContextExt, entry_context, in_current_context, with_context};
use context_tower::RequestId;
use futures_util::{StreamExt, stream};

#[entry_context(init: RequestId = id_of(&request))]
async fn with_request_id(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    next.call(request).await
}

fn id_of(request: &ServiceRequest) -> RequestId {
    let sent = request.headers().get("x-request-id");
    sent.and_then(|id| id.to_str().ok()?.parse().ok()).unwrap_or_else(RequestId::generate)
}

#[with_context(RequestId, check = runtime)]
async fn tasks() -> actix_web::Result<String> {
    let local = rt::spawn(async move { label("task") });
    let blocking = web::block(in_current_context!(|| label("thread"))).await?;
    Ok(local.await.map_err(actix_web::error::ErrorInternalServerError)? + &blocking)
}

#[with_context(RequestId, check = runtime)]
async fn chunks() -> HttpResponse {
    let chunks = stream::iter(["one", "two"]).map(move |chunk| web::Bytes::from(label(chunk)));
    // The body is polled after the middleware has returned, so it takes the context along.
    HttpResponse::Ok().streaming(chunks.map(Ok::<_, Infallible>).in_current_context())
}

#[with_context]
fn label(place: &str, #[context] id: &RequestId) -> String {
    format!("[{place} of {id}]")
}

async fn run() -> Result<Vec<String>, Box<dyn Error>> {
    let server = HttpServer::new(|| {
        App::new()
            .wrap(from_fn(with_request_id))
            .route("/tasks", web::get().to(tasks))
            .route("/chunks", web::get().to(chunks))
    });
    let server = server.workers(1).disable_signals().bind("127.0.0.1:0")?;
    let address = server.addrs()[0];
    let server = server.run();
    let handle = server.handle();
    rt::spawn(server);

    let client = reqwest::Client::builder().no_proxy().build()?;
    let fetch = async |id, path| {
        let request = client.get(format!("http://{address}{path}")).header("x-request-id", id);
        request.send().await?.text().await
    };
    let answers = tokio::try_join!(fetch("r-1", "/tasks"), fetch("r-2", "/chunks"))?;
    handle.stop(false).await;
    Ok(vec![answers.0, answers.1])
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", rt::System::new().block_on(run())?.join("\n"));
    Ok(())
}

#[test]
fn tasks_threads_and_bodies_see_their_own_request() {
    let expected = ["[task of r-1][thread of r-1]", "[one of r-2][two of r-2]"];
    assert_eq!(rt::System::new().block_on(run()).unwrap(), expected);
}
