//! Signing in, and the access log outside it.

use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use context_tower::{Rejection, response_context};

pub struct User {
    pub id: u64,
    pub name: String,
}

pub async fn authenticate(request: &mut Parts) -> Result<User, Rejection> {
    if request.headers.get(AUTHORIZATION).is_some_and(|token| token == "Bearer demo") {
        return Ok(User { id: 1, name: "demo".into() });
    }
    let mut challenge = Response::new("");
    *challenge.status_mut() = StatusCode::UNAUTHORIZED;
    challenge.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    Err(challenge.into())
}

pub async fn access_log(request: Request, next: Next) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let response = next.run(request).await;
    let status = response.status().as_u16();
    // The user was added by a layer further in.
    response_context(&response).run(|| tracing::info!(%method, path, status, "request finished"));
    response
}
