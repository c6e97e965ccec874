//! tonic's server. It keeps its layers in a `ServiceBuilder` and its services in an axum router.

use anyhow::Result;

use crate::ir::names;
use crate::models::{Model, Subject};

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if function.name.defining_crate != "tonic" {
        return Ok(None);
    }
    let serves = |it: Subject<'_>| it.name.short == "tonic::transport::server::serve_connection";
    // `serve` and its variants are async, so it is their blocks that must lead there.
    let method = names::parent(function.name.short).and_then(|it| it.rsplit_once(">::"));
    if method
        .is_some_and(|(_, it)| it == "serve" || it.starts_with("serve_with") && !it.contains('{'))
    {
        function.needs(serves)?;
    }
    // These only take apart an error or a request's bytes, through every `dyn Error` there is.
    let handles_data = function.name.self_type() == Some("tonic::status::Status")
        || function.is_method("tonic::codec::decode::StreamingInner", "poll_frame");
    if handles_data {
        return Ok(Some(Model::inert()));
    }
    serves(function).then(|| super::serving_with_hyper(function)).transpose()
}
