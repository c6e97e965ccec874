//! Servers. A router is followed as a value, from each route through its middleware to where it is
//! served. There each route is run as a request would run it, through the middleware's own code.

pub mod actix;
pub mod axum;
pub mod hyper;
pub mod layers;
pub mod routes;
pub mod tonic;
pub mod tower;

use anyhow::Result;

use super::{Model, Subject, standard};
use crate::domain::{Atom, Context, Record, Tag, Token, Value};
use crate::engine::{Action, Frame, Loss};
use crate::graph::{FunctionId, Weight};
use crate::ir::CLOSURE;

const CALL: &[&str] = &["call", CLOSURE];
const POLL: &[&str] = &["poll", CLOSURE];
const POLL_BODY: &[&str] = &["poll_frame", "poll_next"];

/// Crates whose `dyn` values are followed only from where they are made. All services have one
/// type and all bodies another, so to match them by type would mix up all routes.
pub fn boxes_services(name: &str) -> bool {
    matches!(name, "axum" | "axum_core" | "context_tower" | "http_body_util" | "tonic" | "tower")
        || actix::CRATES.contains(&name)
}

/// Whether the crate serves requests, and has no model here. Its routes can't be told apart.
pub fn is_unknown_server(name: &str) -> bool {
    let servers = [
        "warp",
        "poem",
        "rocket",
        "salvo_core",
        "ntex",
        "tide",
        "viz",
        "trillium",
        "gotham",
        "dropshot",
        "axum_server",
    ];
    servers.contains(&name)
}

/// Which of `methods` a token has, if it is a box that a framework has made.
fn method_of(frame: &Frame<'_, '_>, token: Token, methods: &[&str]) -> Option<FunctionId> {
    let Tag::Code { code, maker, .. } = *token.tag else { return None };
    let program = frame.graph().program;
    let is_wanted = |function: &_| methods.contains(&standard::method(program.name(*function)));
    code.methods().find(is_wanted).filter(|_| boxes_services(&maker))
}

/// Calls that method. The first argument is a place for the receiver.
fn call_boxed(
    frame: &mut Frame<'_, '_>,
    token: Token,
    methods: &[&str],
    arguments: &[Value],
) -> Option<Record> {
    let method = method_of(frame, token, methods)?;
    frame.note(Action::Use { token, is_followed: true });
    Some(frame.call_method(token, method, arguments))
}

/// Calls one of `methods` on each boxed service, future or body in `value`.
fn drive(frame: &mut Frame<'_, '_>, value: Record, methods: &[&str]) -> Record {
    let boxes = frame.flattened(value.all()).tokens();
    let each = boxes.filter_map(|token| call_boxed(frame, token, methods, &[Value::NONE; 3]));
    each.reduce(Record::join).unwrap_or_default()
}

/// `Body::new` boxes its argument, unless that is a box already. If both branches were taken, each
/// middleware would double the number of bodies.
pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let bodies = ["axum_core::body::Body", "tonic::body::Body"];
    let Some(body) = bodies.into_iter().find(|body| function.is_method(body, "new")) else {
        return Ok(None);
    };
    let (id, name) = (function.id, function.full_name());
    let is_boxed = name.ends_with(&format!("::<{body}>"))
        || name.contains("::new::<http_body_util::combinators::box_body::UnsyncBoxBody<");
    Ok(Some(Model::new(move |frame, arguments| {
        let given = frame.everything(arguments);
        if is_boxed {
            return Record::filled(given);
        }
        let result = frame.call_code(id, arguments);
        let boxes = frame
            .flattened(result.all())
            .only(|atom| is_body(frame, atom) && !given.contains(atom));
        Record::filled(if boxes.is_empty() { given } else { boxes })
    })))
}

/// A service is called with an empty request. What a request holds is found by its type, and to
/// follow it would make each layer's input differ with all that the layers above have touched.
pub fn service(function: Subject<'_>) -> Result<Option<Model>> {
    let (id, name) = (function.id, function.name.short);
    let is_call = name.ends_with(" as tower_service::Service>::call")
        || name.ends_with(" as actix_service::Service>::call");
    let is_for_http = || {
        let name = function.full_name();
        let request = name.rsplit_once("_service::Service<").map_or("", |(_, request)| request);
        ["http::request::Request<", "actix_web::service::ServiceRequest"]
            .iter()
            .any(|it| request.starts_with(it))
    };
    Ok((is_call && is_for_http()).then(|| {
        Model::new(move |frame, arguments| {
            frame.call_code(id, &arguments[..arguments.len().min(1)])
        })
    }))
}

fn is_body(frame: &Frame<'_, '_>, atom: Atom) -> bool {
    let Atom::Token(token) = atom else { return false };
    let polls_frames = |it| standard::method(frame.graph().program.name(it)) == POLL_BODY[0];
    token.code().is_some_and(|code| code.methods().any(polls_frames))
}

/// Runs `work` as a connection's task.
fn on_connection<R>(
    frame: &mut Frame<'_, '_>,
    loss: Loss,
    work: impl FnOnce(&mut Frame<'_, '_>) -> R,
) -> R {
    frame.apart(|frame| {
        frame.lose(loss);
        frame.update(|context| Context { carried: None, ..context });
        work(frame)
    })
}

/// For a function that has hyper serve a connection with the tower service in its arguments.
fn serving_with_hyper(function: Subject<'_>) -> Result<Model> {
    let future = "hyper_util::service::glue::TowerToHyperServiceFuture";
    let poll = function.needs(|it| it.is_method(future, "poll"))?.id;
    let model = Model::new(move |frame, arguments| {
        let service = Record::filled(frame.everything(arguments));
        let request = frame.boxed(service);
        let response =
            on_connection(frame, Loss::Server, |frame| frame.call(poll, &[request, Value::NONE]));
        on_connection(frame, Loss::Body, |frame| drive(frame, response, POLL_BODY));
        Record::EMPTY
    });
    Ok(model.weighing(Weight::ToAll).calling([poll]))
}
