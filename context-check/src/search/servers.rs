//! Routers and layers, which are followed as values and run as a request would run them.

use super::context::{Context, Effect, Place, Type, Types};
use super::interned::Interned;
use super::marks::unfollowed;
use super::pass::Pass;
use super::trail::{Cursor, Loss, Switch};
use super::value::{Policy, RouteKind, Token, Value};
use crate::graph::{FunctionId, Marked};
use crate::ir::CLOSURE;
use crate::libraries::{LayerKind, runtime, standard};

const CALL: &[&str] = &["call", CLOSURE];
const POLL: &[&str] = &["poll", CLOSURE];
const POLL_BODY: &[&str] = &["poll_frame"];

fn depth_of(token: &Token) -> Option<u32> {
    if let Token::Layer { depth, .. } = token { Some(*depth) } else { None }
}

/// `inner`, with its layers beneath those of `outer`.
pub fn stacked(outer: Value, inner: Value) -> Value {
    let layers_above =
        outer.tokens().filter_map(|token| depth_of(&token)).max().map_or(0, |deepest| deepest + 1);
    let beneath = inner.tokens().map(|token| match Token::clone(&token) {
        Token::Layer { adds, origin, builder, depth } => {
            Token::Layer { adds, origin, builder, depth: depth + layers_above }.into()
        }
        _ => token,
    });
    outer.and(beneath.collect())
}

impl Pass<'_> {
    pub fn route(
        &mut self,
        cursor: &Cursor,
        boxer: FunctionId,
        inner: Value,
        is_fallback: bool,
    ) -> Value {
        let kind = if is_fallback { RouteKind::Fallback } else { RouteKind::Handler };
        self.make(cursor, Token::Route { boxer, inner, kind })
    }

    pub fn layer_routes(
        &mut self,
        cursor: &Cursor,
        boxer: FunctionId,
        router: Value,
        layer: Value,
        covers_fallback: bool,
    ) -> Value {
        let covered = router.only(|token| matches!(token, Token::Route { kind, .. } if covers_fallback || *kind != RouteKind::Fallback));
        let layered = self.make(
            cursor,
            Token::Route { boxer, inner: layer.and(covered), kind: RouteKind::Layer },
        );
        router.only(|token| matches!(token, Token::Route { .. })).without(covered).and(layered)
    }

    pub fn serve(&mut self, cursor: &Cursor, steps: &[FunctionId], service: Value) -> Value {
        let mut connection = cursor.switched(cursor.context.spawned(), Switch::Lost(Loss::Server));
        let response = steps
            .iter()
            .fold(service, |value, step| self.visit(&mut connection, *step, &[value]).result);
        self.drive(
            cursor.switched(cursor.context.spawned(), Switch::Lost(Loss::Body)),
            response,
            POLL_BODY,
        );
        Value::NONE
    }

    /// Sends a request to each route, and returns the responses.
    pub fn dispatch(&mut self, cursor: &Cursor, router: Value) -> Value {
        let mut responses = Value::NONE;
        for token in router.tokens() {
            let Token::Route { boxer, inner, .. } = *token else { continue };
            self.followed.insert(token);
            let mut request =
                cursor.switched(Context::clone(&cursor.context), Switch::Route(token));
            if self.graph.matters(boxer) {
                let service = self.visit(&mut request, boxer, &[inner]).result;
                let future = self.drive(request, service, CALL);
                responses = responses.and(self.drive(request, future, POLL));
            }
        }
        responses.only(|token| !token.is_routing())
    }

    /// Calls one of `methods` on each service, future or body in `value`.
    fn drive(&mut self, mut cursor: Cursor, value: Value, methods: &[&str]) -> Value {
        let mut results = Value::NONE;
        for token in value.tokens() {
            if let Some(method) = self.method_of(&token, methods) {
                results =
                    results.and(self.call_through(&mut cursor, token, method, &[Value::NONE]));
            }
        }
        results
    }

    fn method_of(&self, token: &Token, methods: &[&str]) -> Option<FunctionId> {
        let (Token::Code { code, .. }, true) = (token, token.is_service()) else { return None };
        code.methods().find(|function| {
            methods.contains(&standard::method(self.graph.program.name(*function)))
        })
    }

    pub fn make_layer(
        &mut self,
        cursor: &mut Cursor,
        function: FunctionId,
        kind: LayerKind,
        ty: Option<Type>,
        arguments: &[Value],
    ) -> Value {
        let here = &cursor.context.get().place.get().types;
        let mut adds = match (kind, ty) {
            (LayerKind::Installs, Some(ty)) => Types::of(ty),
            (LayerKind::MayInstall, Some(ty)) => Types::possibly(ty),
            (LayerKind::Inherits, _) => here.clone(),
            _ => Types::default(),
        };
        let mut builder = self.visit(cursor, function, arguments).result.only(Token::is_service);
        // `trust` adds to the layer that it is called on.
        for token in arguments.first().into_iter().flat_map(|value| value.tokens()) {
            if let Token::Layer { adds: earlier, builder: earlier_builder, .. } = &*token {
                (adds, builder) = (adds.and(earlier), builder.and(*earlier_builder));
            }
        }
        self.make(cursor, Token::Layer { adds, origin: here.clone().into(), builder, depth: 0 })
    }

    /// Runs the builder of the outermost layer in `service`. Returns each context that it may give,
    /// with the rest of the service.
    fn beneath_layer(
        &mut self,
        cursor: Cursor,
        future: Type,
        service: Value,
    ) -> Vec<(Cursor, Value)> {
        let depths = || service.tokens().filter_map(|token| depth_of(&token));
        let Some(top) = depths().min() else { return vec![(unfollowed(cursor), service)] };
        let outermost = service.only(|token| depth_of(token) == Some(top));
        // Layers in a tuple have one depth, and so have those that an `if` chooses between.
        if future.contains(runtime::SERVICE_TYPE) && depths().max() == Some(top) {
            let inside = outermost.tokens().fold(cursor, beneath);
            outermost.tokens().for_each(|layer| self.build(inside, layer));
            return vec![(inside, service)];
        }
        let each = outermost.tokens().map(|layer| {
            self.build(cursor, layer);
            (beneath(cursor, layer), service.without(outermost))
        });
        each.collect()
    }

    fn build(&mut self, cursor: Cursor, layer: Interned<Token>) {
        let Token::Layer { origin, builder, .. } = *layer else { return };
        let request = in_request(cursor, origin, &Types::default());
        let future = self.drive(request, builder, CALL);
        self.drive(request, future, POLL);
    }

    pub fn run_layer(&mut self, cursor: &Cursor, marked: &Marked, service: Value) -> Value {
        let Some(calls_inner) = marked.callee else { return Value::NONE };
        let wrapper = Type::from(marked.types[0].clone());
        let mut futures = Value::NONE;
        for (mut inside, service) in self.beneath_layer(*cursor, wrapper, service) {
            let inner = self.visit(&mut inside, calls_inner, &[service]).result;
            let place = inside.context.place;
            futures = futures.and(self.make(
                &inside,
                Token::Wrapped { wrapper, policy: Policy::Exact(place), place, inner },
            ));
        }
        futures
    }

    /// A boxed body is polled here, since the layer sees to it that it always has this context.
    pub fn wrap_body(&mut self, cursor: &Cursor, wrapper: Type, body: Value) -> Value {
        self.drive(*cursor, body, POLL_BODY);
        let is_boxed = body.tokens().any(|token| self.method_of(&token, POLL_BODY).is_some());
        let (place, inner) = (cursor.context.place, if is_boxed { Value::NONE } else { body });
        self.make(cursor, Token::Wrapped { wrapper, policy: Policy::Exact(place), place, inner })
    }

    pub fn resume_layer(
        &mut self,
        cursor: &mut Cursor,
        poll: FunctionId,
        marked: &Marked,
        mut future: Value,
    ) -> Value {
        let wrapper = Type::from(marked.types[0].clone());
        let is_wrapped = future.tokens().any(|token| token.is_wrapper(wrapper));
        if !is_wrapped && future.tokens().any(|token| depth_of(&token).is_some()) {
            // The service is called where we don't look, as on the task of a `Buffer`.
            future = self.run_layer(cursor, marked, future);
        }
        self.resume(cursor, wrapper, &[future], |pass, inside, arguments| {
            // The head seems to hold the inner body too, which would then be polled outside the layer.
            let response = pass.visit(inside, poll, arguments).result;
            response.only(|token| pass.method_of(token, POLL_BODY).is_none())
        })
    }
}

fn beneath(cursor: Cursor, layer: Interned<Token>) -> Cursor {
    let Token::Layer { adds, origin, .. } = &*layer else { return cursor };
    in_request(cursor, *origin, adds)
}

fn in_request(cursor: Cursor, origin: Interned<Types>, added: &Types) -> Cursor {
    let mut place: Place = cursor.context.place.with(added);
    place.origins.insert(origin);
    cursor.under(cursor.context.opening(place, Effect::Extends))
}
