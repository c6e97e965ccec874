//! tonic's server. It keeps its layers in a `ServiceBuilder` and its services in an axum router.

use anyhow::Result;

use crate::models::{Model, Subject};

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    // These only take apart an error or a request's bytes, through every `dyn Error` there is.
    let handles_data = function.name.defining_crate == "tonic"
        && (function.name.self_type() == Some("tonic::status::Status")
            || function.is_method("tonic::codec::decode::StreamingInner", "poll_frame"));
    if handles_data {
        return Ok(Some(Model::inert()));
    }
    let serves = function.name.short == "tonic::transport::server::serve_connection";
    serves.then(|| super::serving_with_hyper(function)).transpose()
}
