//! `HttpServer`, which builds the user's `App` on each worker and sends it requests.

use anyhow::Result;

use crate::domain::{Record, Value};
use crate::engine::{Frame, Loss};
use crate::graph::{FunctionId, Weight};
use crate::ir::names;
use crate::models::http::{POLL, POLL_BODY, drive, on_connection};
use crate::models::{Model, Subject, standard};

const SERVER: &str = "actix_web::server::HttpServer";

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    function.expect("HttpServer::new", |it| it.is_method(SERVER, "new"))?;
    Ok(match (function.name.self_type().unwrap_or_default(), function.name.last()) {
        (SERVER, method) if method.starts_with("listen") => Some(serving(function)?),
        // The model of `listen` runs the workers, so nothing is left to do here.
        (SERVER, "run") | ("actix_server::server::Server", _) => {
            Some(Model::new(|_, _| Record::EMPTY))
        }
        _ => None,
    })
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
        // This gives a `Poll<Result<Service, ()>>`, which the compiler lays out as the service
        // alone.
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
        // `bind` listens in a loop, once for each address.
        frame.with_own_memory(|frame| {
            let service = frame.apart(|frame| steps.start_worker(frame, server));
            let response =
                on_connection(frame, Loss::Server, |frame| steps.respond(frame, service));
            on_connection(frame, Loss::Body, |frame| drive(frame, response, POLL_BODY));
        });
        Record::filled(server)
    });
    Ok(model.weighing(Weight::ToAll).calling(targets))
}
