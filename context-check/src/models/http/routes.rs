//! Routers as sets of route tokens, for any framework.

use super::{CALL, POLL, drive};
use crate::domain::{Atom, Base, Record, Route, RouteClass, Tag, Token, Value};
use crate::engine::Frame;
use crate::graph::{FunctionId, Weight};
use crate::models::{Model, argument};

/// The routes of the router that `value` is, or points to.
pub fn routes_in(frame: &mut Frame<'_, '_>, value: Value) -> Value {
    frame.find(value, |token| token.route().is_some())
}

pub fn of_class(routes: Value, wanted: impl Fn(RouteClass) -> bool) -> Value {
    routes.only_tokens(|token| token.route().is_some_and(|route| wanted(route.class)))
}

/// How a route is to be made into a service, once a request gets to it.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub maker: Option<FunctionId>,
    pub class: RouteClass,
    pub awaits_state: bool,
    pub inner_words: u8,
}

fn make(
    frame: &mut Frame<'_, '_>,
    recipe: Recipe,
    beneath: Option<Value>,
    arguments: &[Value],
) -> Value {
    let route = Route {
        maker: recipe.maker,
        arguments: arguments.len() as u32,
        class: recipe.class,
        is_middleware: beneath.is_some(),
        awaits_state: recipe.awaits_state,
        inner_words: recipe.inner_words,
        added_at: frame.origin(),
    };
    let words = [&[beneath.unwrap_or_default()], arguments].concat();
    frame.make(Tag::Route(route), Record::of_words(&words))
}

pub fn handler(frame: &mut Frame<'_, '_>, recipe: Recipe, arguments: &[Value]) -> Value {
    make(frame, recipe, None, arguments)
}

/// A token that only holds `children`, for a framework whose routes are not tokens themselves.
pub fn table(frame: &mut Frame<'_, '_>, children: Value) -> Value {
    let route = Route {
        maker: None,
        arguments: 0,
        class: RouteClass::Matched,
        is_middleware: false,
        awaits_state: false,
        inner_words: 0,
        added_at: frame.origin(),
    };
    frame.make(Tag::Route(route), Record::of_words(&[children]))
}

/// Puts a middleware around the routes of each class that it `covers`.
pub fn wrapped(
    frame: &mut Frame<'_, '_>,
    routes: Value,
    (maker, inner_words): (FunctionId, u8),
    middleware: &[Value],
    covers: impl Fn(RouteClass) -> bool,
) -> Value {
    let mut classes: Vec<RouteClass> =
        routes.tokens().filter_map(|it| Some(it.route()?.class)).collect();
    classes.sort();
    classes.dedup();
    // The middleware runs even if the search has lost sight of the routes.
    classes.extend(routes.is_empty().then_some(RouteClass::Matched));
    let each = classes.into_iter().map(|class| {
        let beneath = of_class(routes, |it| it == class);
        let recipe = Recipe { maker: Some(maker), class, awaits_state: false, inner_words };
        if covers(class) { make(frame, recipe, Some(beneath), middleware) } else { beneath }
    });
    each.collect()
}

/// The same routes, with the class `from` changed to `to`.
pub fn reclassed(routes: Value, from: RouteClass, to: RouteClass) -> Value {
    let each = routes.tokens().filter_map(|token| {
        let route = token.route()?;
        let class = if route.class == from { to } else { route.class };
        Some(Atom::Token(Token { tag: Tag::Route(Route { class, ..route }).into(), ..token }))
    });
    each.collect()
}

/// Gives `state` to each handler that has none yet. It must point to no variable.
pub fn with_state(routes: Value, state: &[Value]) -> Value {
    let each = routes.tokens().filter_map(|token| {
        let mut route = token.route()?;
        let mut words = Vec::from_iter((0..=route.arguments).map(|index| token.inner.word(index)));
        words[0] = with_state(words[0], state);
        if std::mem::take(&mut route.awaits_state) {
            words.extend(state);
            route.arguments += state.len() as u32;
        }
        Some(Atom::Token(Token::new(Tag::Route(route), Record::of_words(&words))))
    });
    each.collect()
}

/// For the function that runs a request's route, and is called on the routes.
pub(super) fn dispatching() -> Model {
    let model = Model::new(|frame, arguments| {
        let routes = routes_in(frame, argument(arguments, 0));
        dispatch(frame, routes)
    });
    model.weighing(Weight::ToAll)
}

/// Sends a request to each route, and returns the responses.
pub fn dispatch(frame: &mut Frame<'_, '_>, routes: Value) -> Record {
    let each = routes.tokens().filter_map(|token| {
        let route = token.route()?;
        let maker = route.maker?;
        Some(frame.in_route(token, route.added_at, |frame| {
            if !frame.graph().matters(maker) {
                return Record::EMPTY;
            }
            let arguments = arguments_of(frame, token, route);
            let service = frame.call_code(maker, &arguments);
            let future = drive(frame, service, CALL);
            drive(frame, future, POLL)
        }))
    });
    let responses = each.reduce(Record::join).unwrap_or_default();
    responses
        .map(|it| it.only(|atom| !matches!(atom, Atom::Token(token) if token.route().is_some())))
}

fn arguments_of(frame: &mut Frame<'_, '_>, token: Token, route: Route) -> Vec<Value> {
    let beneath = std::iter::repeat_n(0, route.inner_words.into());
    let each = beneath.chain(1..=route.arguments).map(|index| {
        let word = token.inner.word(index);
        let is_frozen = word.pointers().any(|pointer| matches!(pointer.base, Base::Frozen(_)));
        if is_frozen { frame.writable(word) } else { word }
    });
    each.collect()
}
