//! hyper's connections. Their own code is large, and only ever calls the service and its body.

use anyhow::Result;

use super::{POLL_BODY, drive, on_connection};
use crate::domain::{Record, Value};
use crate::engine::{Frame, Loss};
use crate::graph::Weight;
use crate::models::{Model, Subject, argument, standard};

const CLIENTS: &[&str] =
    &["hyper::client::", "hyper::proto::", "hyper_util::client::", "reqwest::", "rustls::"];

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    if function.name.defining_crate == "h2" {
        return Ok(Some(Model::inert()));
    }
    let is_server =
        function.name.self_type().is_some_and(|it| it.starts_with("hyper::server::conn::"));
    if is_server && function.name.last() == "serve_connection" {
        return Ok(Some(Model::new(|frame, arguments| {
            Record::filled(frame.everything(arguments))
        })));
    }
    // A client has a great deal of state. The little of the user's code in it is found by its type.
    let (id, path) = (function.id, function.name.short.trim_start_matches('<'));
    if CLIENTS.iter().any(|module| path.starts_with(module)) {
        return Ok(Some(Model::new(move |frame, _| {
            frame.call_code(id, &[]);
            Record::EMPTY
        })));
    }
    let Some(ty) =
        function.name.self_type().and_then(|it| it.strip_prefix("hyper::server::conn::"))
    else {
        return Ok(None);
    };
    if function.name.last() != "poll" || !ty.ends_with("Connection") {
        return Ok(None);
    }
    let call = function
        .needs(|it| it.name.short.ends_with(" as hyper::service::http::HttpService>::call"))?
        .id;
    let runs_request = |it: Subject<'_>| {
        it.is_method("hyper::proto::h1::dispatch::Server", "poll_msg")
            || it.is_method("hyper::proto::h2::server::H2Stream", "poll2")
    };
    // With HTTP/2, the user's executor is given each request as a task.
    let spawns = ty.starts_with("http2");
    let polls =
        function.needs(runs_request)?.callees().filter(|it| standard::is_future_poll(it.name));
    let polls = Vec::from_iter(polls.map(|it| it.id));
    let body = function.nearest(
        |it| {
            it.name.short.ends_with(" as http_body::Body>::poll_frame")
                && it.name.defining_crate != "hyper"
        },
        |name| name.defining_crate == "hyper",
    );
    let body = body.map(|it| it.id);
    let targets = [&[call], &polls[..], body.as_slice()].concat();

    let model = Model::new(move |frame, arguments| {
        let service = Record::filled(frame.flattened(argument(arguments, 0)));
        let call_on = |frame: &mut Frame<'_, '_>, function, receiver| {
            let receiver = frame.boxed(receiver);
            frame.call(function, &[receiver, Value::NONE])
        };
        let future = call_on(frame, call, service);
        let respond = |frame: &mut Frame<'_, '_>| {
            for poll in &polls {
                let response = call_on(frame, *poll, future);
                let response = Record::filled(frame.flattened(response.all()));
                match body {
                    Some(body) => call_on(frame, body, response),
                    None => drive(frame, response, POLL_BODY),
                };
            }
        };
        if spawns {
            on_connection(frame, Loss::Server, respond)
        } else {
            respond(frame)
        }
        Record::EMPTY
    });
    Ok(Some(model.weighing(Weight::ToAll).calling(targets)))
}
