//! Owned values and deadlines, and the layers that install them or run extractors.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::{StatusCode, request::Parts};
use axum::{Router, routing::get};
use context_check_programs::{Tenant, read};
use context_runtime::{Deadline, Owned, entry_context, scope_owned, sync_scope_owned};
use context_tower::{ContextLayer, DeadlineLayer, OwnLayer};

use crate::serving::{Value, layer, page, serve, types};

#[tokio::test]
async fn an_owner_installs_the_handle() {
    #[entry_context(own = Tenant)]
    async fn entry() -> u8 {
        read::<Owned<Tenant>>()
    }
    let scoped = scope_owned(Tenant, async { read::<Owned<Tenant>>() });
    assert_eq!(entry().await + scoped.await + sync_scope_owned(Tenant, read::<Owned<Tenant>>), 3);
}

#[test]
#[should_panic = "missing context"]
fn nothing_owns_the_value() {
    read::<Owned<Tenant>>(); // error: Owned<Tenant>
}

#[test]
#[should_panic = "missing context"]
fn an_owner_does_not_install_the_value() {
    sync_scope_owned(Tenant, read::<Tenant>); // error: Tenant
}

fn owning<T: Value, AtStart: Value, AtEnd: Send + Sync + 'static>() -> OwnLayer {
    OwnLayer::new(
        async |_| Ok::<_, StatusCode>((read::<AtStart>(), T::default()).1),
        async |_, _| (read::<AtEnd>() == 1).then_some(()).ok_or(StatusCode::CONFLICT),
    )
}

#[tokio::test]
async fn the_new_values_reach_the_handler_and_both_steps_see_the_layers_outside() {
    types!(A, B);
    let handler = async || (read::<Owned<B>>() * read::<Deadline>()).to_string();
    let app = Router::new().route("/", get(handler)).layer(owning::<B, A, A>());
    serve(app.layer(layer::<A>()).layer(DeadlineLayer::new(Duration::MAX)), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn the_first_step_needs_a_layer_beneath_it() {
    types!(A, B, C);
    let app = Router::new().route("/", get(())).layer(layer::<A>());
    let app = app.layer(owning::<B, A, C>()); // error: A
    serve(app.layer(layer::<C>()), &["/"]).await;
}

#[tokio::test]
#[should_panic = "no answer"]
async fn the_last_step_needs_a_layer_beneath_it() {
    types!(A, B, C);
    let app = Router::new().route("/", get(())).layer(layer::<A>());
    let app = app.layer(owning::<B, C, A>()); // error: A
    serve(app.layer(layer::<C>()), &["/"]).await;
}

#[derive(Default)]
struct Extracted<Needed>(Needed);

impl<Needed: Value> FromRequestParts<()> for Extracted<Needed> {
    type Rejection = StatusCode;

    async fn from_request_parts(_: &mut Parts, (): &()) -> Result<Self, StatusCode> {
        read::<Needed>();
        Ok(Self::default())
    }
}

#[tokio::test]
#[should_panic = "no answer"]
async fn an_extractor_needs_a_layer_beneath_it() {
    types!(A);
    let app = Router::new().route("/", get(page::<Extracted<A>>)).layer(layer::<A>());
    let app = app.layer(ContextLayer::extract::<Extracted<A>, _>(())); // error: A
    serve(app, &["/"]).await;
}

#[tokio::test]
async fn the_last_step_has_the_handle() {
    types!(A, B);
    let app = Router::new().route("/", get(page::<A>)).layer(owning::<B, A, Owned<B>>());
    serve(app.layer(layer::<A>()), &["/"]).await;
}
