//! actix-web.
//!
//! An `App` is a tree of boxed factories, which the search follows through their own code: so it
//! builds each scope's and each resource's middleware as actix-web does. Only the two ends have a
//! model. One is the server, which builds the tree on each worker and sends it a request. The other
//! is a handler, where the route gets its name.

use anyhow::Result;

use super::routes::{self, Recipe};
use super::{POLL, POLL_BODY, drive, on_connection};
use crate::domain::{Record, RouteClass, Value};
use crate::engine::{Frame, Loss};
use crate::graph::{FunctionId, Weight};
use crate::ir::names;
use crate::models::{Model, Subject, argument, standard};

/// The crates whose boxes remember the user's line that they were made for.
pub const CRATES: [&str; 3] = ["actix_web", "actix_service", "actix_http"];

/// A router is a `Vec`.
const ROUTER_SIZE: u32 = 24;
const SERVER: &str = "actix_web::server::HttpServer";
const BUILDERS: [&str; 3] =
    ["actix_web::app::App", "actix_web::scope::Scope", "actix_web::resource::Resource"];

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let (id, name) = (function.id, function.name);
    if let Some(model) = matching_paths(function) {
        return Ok(Some(model));
    }
    if name.defining_crate != "actix_web" {
        return Ok(None);
    }
    let is_constructor =
        name.last() == "new" && name.self_type().is_some_and(|ty| BUILDERS.contains(&ty));
    Ok(Some(match name.short {
        "actix_web::handler::handler_service::{closure#0}::{closure#0}" => handling(id),
        // Each makes the cell through which its middleware will later find its routes.
        "actix_web::web::scope" | "actix_web::web::resource" => opening(id),
        _ if is_constructor => opening(id),
        _ if name.self_type() == Some(SERVER) && name.last().starts_with("listen") => {
            serving(function)?
        }
        _ => return Ok(None),
    }))
}

/// Any path may match. Left to its own code, the router would copy its services into the request.
fn matching_paths(function: Subject<'_>) -> Option<Model> {
    let (ty, method) = (function.name.self_type()?, function.name.last());
    match (ty, method) {
        ("actix_router::router::Router", "recognize_fn") => {
            let check = function.nearest(
                |it| it.name.defining_crate == "actix_web" && it.name.short.ends_with('}'),
                |_| true,
            );
            let check = check.map(|it| it.id);
            let model = Model::new(move |frame, arguments| {
                let routes = frame.read(argument(arguments, 0), ROUTER_SIZE).all();
                let routes = frame.flattened(routes).only_tokens(|_| true);
                // It asks each route's guards.
                check
                    .into_iter()
                    .for_each(|check| _ = frame.call(check, &[Value::NONE, Value::NONE, routes]));
                Record::filled(routes)
            });
            Some(model)
        }
        ("actix_web::rmap::ResourceMap" | "actix_router::resource::ResourceDef", _) => {
            Some(Model::inert())
        }
        _ => None,
    }
}

fn opening(function: FunctionId) -> Model {
    Model::new(move |frame, arguments| frame.open(function, arguments)).weighing(Weight::ToCallers)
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

/// The functions that take an `App` from the user's closure to a response.
#[derive(Clone)]
struct Steps {
    make_app: FunctionId,
    into_factory: FunctionId,
    new_service: FunctionId,
    call: FunctionId,
    polls: Vec<FunctionId>,
}

impl Steps {
    fn of(listen: Subject<'_>) -> Result<Self> {
        let full_name = listen.full_name();
        let arguments = full_name.split_once("HttpServer<").map_or("", |(_, rest)| rest);
        let closure = names::split_types(arguments)[0];
        let is_closure = |it: Subject<'_>| {
            let is_call = it.name.short.ends_with('}') || it.name.short.ends_with("::Fn>::call");
            is_call
                && [closure.to_owned(), format!("<{closure} as core::ops::function::Fn<()>>::call")]
                    .contains(&it.full_name())
        };
        let dispatcher = listen.needs(|it| {
            it.is_method("actix_http::h1::dispatcher::InnerDispatcher", "handle_request")
        })?;
        let polls = dispatcher.callees().filter(|it| standard::is_future_poll(it.name));
        Ok(Self {
            make_app: listen.needs(is_closure)?.id,
            into_factory: listen
                .needs(|it| it.is_method("actix_web::app::App", "into_factory"))?
                .id,
            new_service: listen
                .needs(|it| it.is_method("actix_web::app_service::AppInit", "new_service"))?
                .id,
            call: dispatcher
                .needs(|it| it.is_method("actix_web::app_service::AppInitService", "call"))?
                .id,
            polls: polls.map(|it| it.id).collect(),
        })
    }

    fn start_worker(&self, frame: &mut Frame<'_, '_>, server: Value) -> Record {
        frame.start("thread");
        let app = call_on(frame, self.make_app, Record::filled(server));
        let factory = call_on(frame, self.into_factory, app);
        let starting = call_on(frame, self.new_service, factory);
        // The `Poll` and the `Result` around the service fit in its own bytes.
        drive(frame, starting, POLL)
    }

    fn respond(&self, frame: &mut Frame<'_, '_>, service: Record) -> Record {
        let future = call_on(frame, self.call, service);
        let each = self.polls.iter().map(|poll| call_on(frame, *poll, future));
        each.reduce(Record::join).unwrap_or_default()
    }
}

fn call_on(frame: &mut Frame<'_, '_>, function: FunctionId, receiver: Record) -> Record {
    let receiver = frame.boxed(receiver);
    frame.call(function, &[receiver, Value::NONE])
}

fn serving(listen: Subject<'_>) -> Result<Model> {
    let steps = Steps::of(listen)?;
    let targets =
        [&[steps.make_app, steps.into_factory, steps.new_service, steps.call], &steps.polls[..]]
            .concat();
    let model = Model::new(move |frame, arguments| {
        let server = frame.everything(arguments);
        let service = frame.apart(|frame| steps.start_worker(frame, server));
        let response = on_connection(frame, Loss::Server, |frame| steps.respond(frame, service));
        on_connection(frame, Loss::Body, |frame| drive(frame, response, POLL_BODY));
        Record::filled(server)
    });
    Ok(model.weighing(Weight::ToAll).calling(targets))
}
