//! How an `App`, a `Scope` and a `Resource` find the services beneath them.
//!
//! Each keeps its children in a cell, which its middleware shares. Here they go into a *table*
//! instead, a route token that takes the cell's place and then that of the innermost service.
//! When a request comes out at the bottom, each child in the table is built and called.

use anyhow::Result;

use crate::domain::{Allocation, Atom, Base, Object, Pointer, Record, Token, Value};
use crate::engine::Frame;
use crate::graph::{FunctionId, Weight};
use crate::ir::UNBOUNDED;
use crate::models::http::routes::{self, routes_in};
use crate::models::http::{CALL, POLL, call_boxed, drive, method_of};
use crate::models::{Model, Subject, argument, from};

/// One of the three builders, with its private types.
struct Builder {
    ty: &'static str,
    /// The method that is called once it has all its children.
    closes: &'static str,
    /// The factory and the service that its innermost middleware is given.
    endpoint: &'static str,
    service: &'static str,
}

const BUILDERS: [Builder; 3] = [
    Builder {
        ty: "actix_web::app::App",
        closes: "into_factory",
        endpoint: "actix_web::app_service::AppEntry",
        service: "actix_web::app_service::AppRouting",
    },
    Builder {
        ty: "actix_web::scope::Scope",
        closes: "register",
        endpoint: "actix_web::scope::ScopeEndpoint",
        service: "actix_web::scope::ScopeService",
    },
    Builder {
        ty: "actix_web::resource::Resource",
        closes: "register",
        endpoint: "actix_web::resource::ResourceEndpoint",
        service: "actix_web::resource::ResourceService",
    },
];

const REGISTER: &[&str] = &["register"];
const BUILD: &[&str] = &["new_service"];
const GUARD: &[&str] = &["check"];

pub(super) fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let id = function.id;
    for builder in &BUILDERS {
        let public = builder.ty.rsplit("::").next().unwrap_or_default();
        function.expect(&format!("{public}::new"), |it| it.is_method(builder.endpoint, "new"))?;
        function.expect(&format!("{public}::new"), |it| it.is_method(builder.ty, "new"))?;
        let model = if function.is_method(builder.ty, builder.closes) {
            closing(id)
        } else if function.is_method(builder.ty, "new") {
            // This must be opened even if nothing in it matters, since it makes the cell that the
            // table replaces.
            Model::new(move |frame, arguments| frame.open(id, arguments))
        } else if function.is_method(builder.endpoint, "new_service") {
            passing_table()
        } else if function.is_method(builder.service, "call") {
            Model::new(|frame, arguments| call_children(frame, argument(arguments, 0)))
        } else {
            continue;
        };
        return Ok(Some(model.weighing(Weight::ToAll)));
    }
    Ok(None)
}

/// For the `poll` of the boxed future that an endpoint returns, which is std's function.
pub(super) fn awaiting_endpoint(function: Subject<'_>) -> Option<Model> {
    let is_boxed_future = function.is_method("core::pin::Pin", "poll")
        && function.program.function(function.id).is_generic_over_code;
    let name = is_boxed_future.then(|| function.full_name())?;
    let (_, output) = name.split_once("Output = core::result::Result<")?;
    let is_endpoints = BUILDERS.iter().any(|it| output.starts_with(&format!("{},", it.service)));
    is_endpoints.then(|| passing_table().weighing(Weight::ToAll))
}

fn passing_table() -> Model {
    Model::new(|frame, arguments| Record::filled(routes_in(frame, argument(arguments, 0))))
}

fn having(frame: &Frame<'_, '_>, value: Value, methods: &[&str]) -> Value {
    value.only_tokens(|token| method_of(frame, token, methods).is_some())
}

/// Runs the builder's own code, with a table in place of its children.
fn closing(function: FunctionId) -> Model {
    Model::new(move |frame, arguments| {
        let builder = frame.everything(&arguments[..1]);
        // A default service and a route's guards are behind an `Rc`.
        let all = frame.read(builder, UNBOUNDED).all().flattened();
        let registered = having(frame, all, REGISTER).tokens().map(|child| {
            let config = frame.boxed(Record::EMPTY);
            call_boxed(frame, child, REGISTER, &[Value::NONE, config]);
            frame.flattened(config)
        });
        let all = all.join(Value::from_iter(Vec::from_iter(registered)));
        let children = having(frame, all, BUILD).join(having(frame, all, GUARD));
        let table = routes::table(frame, children);
        let own = frame.pointee(argument(arguments, 0)).map(|it| frame.frozen(it));
        let own = own.map(|it| with_table(frame, it, table));
        let builder = frame.boxed(own);
        frame.open(function, &[&[builder], from(arguments, 1)].concat())
    })
}

/// A part of a builder, with no children and with `table` in place of their cell.
fn with_table(frame: &Frame<'_, '_>, value: Value, table: Value) -> Value {
    let inside = |record: Record| record.map(|it| with_table(frame, it, table));
    let is_child = |token| [REGISTER, BUILD].iter().any(|it| method_of(frame, token, it).is_some());
    let rest = value.only(|atom| !matches!(atom, Atom::Token(token) if is_child(token)));
    rest.map_pointers(|pointer| {
        let base = match pointer.base {
            Base::Shared(object) if is_cell(frame, object) => return table,
            Base::Shared(object) => {
                Base::Shared(Object { initial: inside(object.initial), ..object })
            }
            Base::Frozen(record) => Base::Frozen(inside(record)),
            local => local,
        };
        Pointer { base, ..pointer }.into()
    })
}

fn is_cell(frame: &Frame<'_, '_>, object: Object) -> bool {
    let Allocation::Heap { maker, .. } = *object.allocation else { return false };
    let name = frame.graph().program.full_name(maker);
    name.starts_with("<alloc::rc::Rc<core::cell::RefCell<core::option::Option<actix_web::")
        && name.ends_with("Factory>>>>::new")
}

/// Any path may match. Returns the children's futures, for the middleware to poll.
fn call_children(frame: &mut Frame<'_, '_>, service: Value) -> Record {
    let children = Value::from_iter(routes_in(frame, service).tokens().map(|it| it.inner.word(0)));
    drive(frame, Record::filled(children), GUARD);
    let futures = having(frame, children, BUILD).tokens().map(|factory| {
        let service = frame.apart(|frame| build(frame, factory));
        let future = drive(frame, Record::filled(service), CALL);
        having(frame, frame.flattened(future.all()), POLL)
    });
    Record::filled(Value::from_iter(Vec::from_iter(futures)))
}

/// A worker builds its services when it starts, outside any request.
fn build(frame: &mut Frame<'_, '_>, factory: Token) -> Value {
    frame.start("thread");
    let starting = drive(frame, Record::filled(factory.into()), BUILD);
    let built = drive(frame, starting, POLL);
    // Where a layout is lost, the services that a middleware has boxed come out beside its own.
    let services = having(frame, frame.flattened(built.all()), &["call"]);
    let outermost = services.tokens().map(|it| it.inner.measure().depth).max();
    services.only_tokens(|it| Some(it.inner.measure().depth) == outermost)
}
