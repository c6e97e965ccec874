//! actix-web.
//!
//! An `App` is a tree of boxed factories, and the search builds each one's middleware through its own
//! code, as actix-web does. What lies between those has a model: the [`server`], the [`routing`] from
//! each level to the next, and a handler, where the route gets its name.

mod routing;
mod server;
mod transform;

use anyhow::Result;

use super::routes::{self, Recipe};
use crate::domain::RouteClass;
use crate::graph::{FunctionId, Weight};
use crate::models::{Model, Subject};

/// The crates whose boxes remember the user's line that they were made for.
pub const CRATES: [&str; 3] = ["actix_web", "actix_service", "actix_http"];

const HANDLING: &str = "actix_web::handler::handler_service::{closure#0}::{closure#0}";

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if !function.name.defining_crate.starts_with("actix_") {
        return Ok(routing::awaiting_endpoint(function));
    }
    if let Some("actix_web::rmap::ResourceMap" | "actix_router::resource::ResourceDef") =
        function.name.self_type()
    {
        return Ok(Some(Model::inert()));
    }
    if function.name.short == HANDLING {
        return Ok(Some(handling(function.id)));
    }
    if function.name.defining_crate == "actix_web" {
        function.expect("Route::to", |it| it.name.short == HANDLING)?;
        if let Some(model) = routing::model(function)? {
            return Ok(Some(model));
        }
    }
    transform::model(function)?.map_or_else(|| server::model(function), |model| Ok(Some(model)))
}

/// The async block that runs a handler's extractors, the handler, and its responder.
fn handling(function: FunctionId) -> Model {
    Model::new(move |frame, arguments| {
        let recipe =
            Recipe { maker: None, class: RouteClass::Matched, awaits_state: false, inner_words: 0 };
        let (route, added_at) = (routes::handler(frame, recipe, &[]), frame.origin());
        let each = route
            .tokens()
            .map(|route| frame.in_route(route, added_at, |frame| frame.open(function, arguments)));
        each.last().unwrap_or_default()
    })
    .weighing(Weight::ToAll)
}
