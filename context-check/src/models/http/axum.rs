//! axum's `Router` and `MethodRouter`, method by method, and `serve`.

use anyhow::{Context, Result};

use super::routes::{self, Recipe, of_class, reclassed, routes_in};
use crate::domain::RouteClass::{DefaultFallback, Fallback, Matched, NestedFallback, OtherMethods};
use crate::domain::{Record, RouteClass, Value};
use crate::engine::Frame;
use crate::graph::{Name, Weight};
use crate::ir::names;
use crate::models::{Model, Subject, argument, from, standard};

const ROUTER: &str = "axum::routing::Router";
const METHOD_ROUTER: &str = "axum::routing::method_routing::MethodRouter";
const ROUTE: &str = "axum::routing::route::Route";
const ROUTE_FUTURE: &str = "axum::routing::route::RouteFuture";

pub fn model(function: Subject<'_>) -> Result<Option<Model>> {
    let name = function.name;
    // The code around this is followed, with the listener and the signal to shut down.
    if name.short == "axum::serve::handle_connection::{closure#0}" {
        return super::serving_with_hyper(function).map(Some);
    }
    if name.defining_crate != "axum" || name.short.contains("::{") {
        return Ok(None);
    }
    function.expect("Router::new", |it| it.is_method(ROUTER, "new"))?;
    function.expect("MethodRouter::new", |it| it.is_method(METHOD_ROUTER, "new"))?;
    function.expect("Router::call", |it| it.name.self_type() == Some(ROUTE_FUTURE))?;
    let is_in_trait = name.short.contains(" as ");
    Ok(Some(match (name.self_type().unwrap_or_default(), name.last()) {
        (ROUTE_FUTURE, "poll") => routes::dispatching(),
        (ROUTER, "new" | "default") => on_routes(|frame, _, _| built_in(frame, DefaultFallback)),
        (METHOD_ROUTER, "new" | "default") => {
            on_routes(|frame, _, _| built_in(frame, OtherMethods))
        }
        (ROUTER | METHOD_ROUTER | ROUTE, _) if is_in_trait => unchanged(),
        (ROUTER | METHOD_ROUTER, "layer" | "handle_error") => layering(function, |_| true)?,
        (ROUTER | METHOD_ROUTER, "route_layer") => layering(function, |class| class == Matched)?,
        (ROUTER | METHOD_ROUTER, "with_state") => on_routes(|frame, routes, state| {
            routes::with_state(routes, &Vec::from_iter(state.iter().map(|it| frame.frozen(*it))))
        }),
        // Once it is under a path, a `route_layer` covers its answer to other methods too.
        (ROUTER, "route") => on_routes(|frame, routes, arguments| {
            routes.join(reclassed(routes_in(frame, argument(arguments, 2)), OtherMethods, Matched))
        }),
        (ROUTER, "nest") => on_routes(|frame, routes, arguments| {
            let nested =
                of_class(routes_in(frame, argument(arguments, 2)), |it| it != DefaultFallback);
            routes.join(reclassed(nested, Fallback, NestedFallback))
        }),
        (ROUTER, "merge") => merging(function)?,
        (METHOD_ROUTER, "merge") => {
            on_routes(|frame, routes, other| routes.join(routes_in(frame, argument(other, 0))))
        }
        (ROUTER, "reset_fallback") => on_routes(|frame, routes, _| {
            of_class(routes, |class| class == Matched).join(built_in(frame, DefaultFallback))
        }),
        (ROUTER | METHOD_ROUTER, _) => adding(function)?.unwrap_or_else(unchanged),
        ("", _) if name.short.starts_with("axum::routing::method_routing::") => {
            return adding(function);
        }
        _ => return Ok(None),
    }))
}

/// For a method that gets the routes of its receiver and its other arguments, and returns routes.
fn on_routes(change: impl Fn(&mut Frame<'_, '_>, Value, &[Value]) -> Value + 'static) -> Model {
    let model = Model::new(move |frame, arguments| {
        let routes = routes_in(frame, argument(arguments, 0));
        Record::filled(change(frame, routes, from(arguments, 1)))
    });
    model.weighing(Weight::ToAll).alone()
}

fn unchanged() -> Model {
    on_routes(|_, routes, _| routes).weighing(Weight::None)
}

/// The 404 or the 405 that a router answers by itself. Middleware runs for these too.
fn built_in(frame: &mut Frame<'_, '_>, class: RouteClass) -> Value {
    routes::handler(frame, Recipe { maker: None, class, awaits_state: false, inner_words: 0 }, &[])
}

fn builds_routes(name: Name<'_>) -> bool {
    matches!(name.defining_crate, "" | "axum" | "hashbrown")
        || standard::is_standard(name.defining_crate)
}

fn layering(function: Subject<'_>, covers: fn(RouteClass) -> bool) -> Result<Model> {
    let maker = function.needs(|it| it.name.short == "<axum::routing::route::Route>::layer")?;
    // A route is a box, and in axum 0.7 a box behind a lock.
    let maker = (maker.id, if maker.header().contains("%self.1") { 2 } else { 1 });
    let model =
        on_routes(move |frame, routes, layer| routes::wrapped(frame, routes, maker, layer, covers));
    Ok(model.calling([maker.0]))
}

/// Of two routers' fallbacks, one that the user has set wins. If neither has one, the second's does.
fn merging(function: Subject<'_>) -> Result<Model> {
    let into = function.needs(|it| it.name.short.ends_with(" as core::convert::Into>::into"))?.id;
    Ok(on_routes(move |frame, routes, other| {
        let other = frame.call(into, other).all();
        let other = routes_in(frame, other);
        let has_own = !of_class(routes, |class| class == Fallback).is_empty();
        let kept = of_class(routes, |class| class != DefaultFallback || other.is_empty());
        kept.join(of_class(other, |class| class != DefaultFallback || !has_own))
    })
    .calling([into]))
}

/// For a function that is given a handler or a service. `None` if it is not.
fn adding(function: Subject<'_>) -> Result<Option<Model>> {
    let (method, is_on_router) = (function.name.last(), function.name.self_type() == Some(ROUTER));
    let full_name = function.full_name();
    let has_receiver = function.name.self_type().is_some();
    let given = full_name
        .split_once(&format!("::{method}::<"))
        .and_then(|(_, rest)| rest.strip_suffix('>'));
    let given = given.map(names::split_types).unwrap_or_default();
    let (Some(given), false) =
        (given.first(), method.starts_with("into_") || method == "as_service")
    else {
        return Ok(None);
    };
    let class = match method.trim_end_matches("_service") {
        "fallback" if is_on_router => Fallback,
        "fallback" | "any" => OtherMethods,
        _ => Matched,
    };
    let cant_follow = || function.misfit();
    let is_service = method.ends_with("_service");
    let (maker, words) = if is_service {
        let boxes_it =
            |it: Subject<'_>| it.is_method(ROUTE, "new") && it.full_name().contains(given);
        (function.nearest(boxes_it, builds_routes).with_context(cant_follow)?, 0)
    } else {
        let boxes_it =
            |it: Subject<'_>| it.name.short == "<axum::boxed::BoxedIntoRoute>::from_handler";
        let boxer = function.nearest(boxes_it, builds_routes).with_context(cant_follow)?;
        (boxer.needs(|it| it.name.short.ends_with("::from_handler::{closure#0}"))?, boxer.words())
    };
    let recipe = Recipe { maker: Some(maker.id), class, awaits_state: !is_service, inner_words: 0 };
    let first = usize::from(has_receiver) + usize::from(method == "on");

    let model = Model::new(move |frame, arguments| {
        let given = from(arguments, first);
        // A service may be wrapped before it is boxed, so its layout is of no use.
        let given = match is_service {
            true => vec![frame.everything(given); 2],
            false => [&[Value::NONE], given.get(..words).unwrap_or(given)].concat(),
        };
        let earlier = match has_receiver {
            true => routes_in(frame, argument(arguments, 0)),
            false => built_in(frame, OtherMethods),
        };
        let is_replaced = |it| class != Matched && (it == class || it == DefaultFallback);
        Record::filled(
            of_class(earlier, |it| !is_replaced(it)).join(routes::handler(frame, recipe, &given)),
        )
    });
    Ok(Some(model.weighing(Weight::ToAll).calling([maker.id]).alone()))
}
