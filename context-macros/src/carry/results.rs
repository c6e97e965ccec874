//! Values whose type is written down: what a function returns, and what a `let` or `as` names.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Expr, ReturnType, Stmt, Token, Type, TypeParamBound};

use super::closures::{Site, is_inert};
use super::macros::STREAMS;
use super::variables::Captures;
use super::{Carrier, Surroundings, prepend};
use crate::syntax::type_list;
use crate::syntax::{
    any_ident, callee_names, compact, ends_with, first_span, generate, generate_at, last_name,
    may_be_generic, mentions, plain_expr, plain_expr_mut, plain_type, starts_uppercase,
};

/// How a plain function returns a future or stream, if it does.
#[derive(PartialEq)]
enum Returned {
    Opaque,
    Boxed,
}

fn returned_future(surroundings: &Surroundings) -> Option<Returned> {
    const WRAPPER_KEEPS: &[&str] = &["Future", "Stream", "Send", "Sync", "Unpin"];
    let ReturnType::Type(_, ty) = &surroundings.sig.output else { return None };
    if surroundings.sig.asyncness.is_some() || !surroundings.returns_directly {
        return None;
    }
    if let Type::ImplTrait(opaque) = plain_type(ty) {
        let traits = opaque.bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => Some(last_name(&bound.path)),
            _ => None,
        });
        let traits: Vec<String> = traits.collect();
        let is_async = traits.iter().any(|name| name == "Future" || name == "Stream");
        return (is_async && traits.iter().all(|name| WRAPPER_KEEPS.contains(&name.as_str())))
            .then_some(Returned::Opaque);
    }
    let is_dyn =
        mentions(ty, &["dyn"]) && mentions(ty, &["Future", "Stream"]) && mentions(ty, &["Pin"]);
    let is_alias = mentions(ty, &["BoxFuture", "BoxStream", "LocalBoxFuture", "LocalBoxStream"]);
    (is_dyn || is_alias || compact(ty) == "Self::Future").then_some(Returned::Boxed)
}

pub(super) fn returns_future(surroundings: &Surroundings) -> bool {
    returned_future(surroundings).is_some()
}

fn tail(statements: &mut [Stmt]) -> Option<&mut Expr> {
    match statements.last_mut()? {
        Stmt::Expr(expr, None) => Some(expr),
        _ => None,
    }
}

fn is_boxing_method(call: &syn::ExprMethodCall) -> bool {
    call.method == "boxed" || call.method == "boxed_local"
}

fn is_unbound(expr: &Expr) -> bool {
    compact(expr).starts_with("#[unbound]")
}

/// Calls `visit` on each expression that becomes the value of `expr`, or a part of that value.
fn for_each_result(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    if is_unbound(expr) {
        return;
    }
    let is_constructor = matches!(expr, Expr::Call(_))
        && callee_names(expr).last().is_some_and(|name| starts_uppercase(name));
    let parts: Vec<&mut Expr> = match expr {
        Expr::Array(array) => array.elems.iter_mut().collect(),
        Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Expr::Call(call) if is_constructor => call.args.iter_mut().collect(),
        Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. }) => vec![expr],
        Expr::Block(block) => tail(&mut block.block.stmts).into_iter().collect(),
        Expr::Match(choice) => choice.arms.iter_mut().map(|arm| &mut *arm.body).collect(),
        Expr::If(choice) => {
            let otherwise = choice.else_branch.as_mut().map(|(_, otherwise)| &mut **otherwise);
            tail(&mut choice.then_branch.stmts).into_iter().chain(otherwise).collect()
        }
        Expr::Macro(list) if list.mac.path.is_ident("vec") => {
            if let Ok(mut elements) =
                list.mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
            {
                elements.iter_mut().for_each(|element| for_each_result(element, visit));
                list.mac.tokens = elements.into_token_stream();
            }
            return;
        }
        _ => return visit(expr),
    };
    parts.into_iter().for_each(|part| for_each_result(part, visit));
}

fn pointer_in(ty: &Type) -> Option<&syn::TypeFnPtr> {
    struct First<'a>(Option<&'a syn::TypeFnPtr>);
    impl<'a> Visit<'a> for First<'a> {
        fn visit_type_fn_ptr(&mut self, pointer: &'a syn::TypeFnPtr) {
            self.0.get_or_insert(pointer);
        }
    }

    let mut first = First(None);
    first.visit_type(ty);
    first.0.filter(|_| !mentions(ty, &["dyn", "impl"]))
}

impl Carrier<'_> {
    pub(super) fn visit_function_body(&mut self, statements: &mut [Stmt]) {
        let mut wraps_whole = false;
        if let Some(value) = tail(statements) {
            wraps_whole = self.needs_wrapper(value);
            self.visit_returned(value);
        }
        self.visit_statements(statements);
        if let Some(value) = tail(statements).filter(|_| wraps_whole) {
            self.carry_value(value);
        }
    }

    /// The value of a `return` from the function itself.
    pub(super) fn visit_early_return(&mut self, value: &mut Expr) {
        let wraps_whole = self.needs_wrapper(value);
        self.visit_returned(value);
        self.visit_expr_mut(value);
        if wraps_whole {
            self.carry_value(value);
        }
    }

    /// Every way out of a function that returns `impl Future` must give the same, carried, type.
    fn needs_wrapper(&self, value: &Expr) -> bool {
        const DIVERGING: &[&str] = &["panic", "todo", "unimplemented", "unreachable"];
        let is_exempt = match plain_expr(value) {
            Expr::Async(_) => self.returning_entry().is_none(),
            Expr::Return(_) => true,
            Expr::Macro(call) => {
                [DIVERGING, STREAMS].concat().contains(&last_name(&call.mac.path).as_str())
            }
            _ => false,
        };
        !is_exempt
            && !is_unbound(value)
            && returned_future(self.surroundings) == Some(Returned::Opaque)
    }

    /// For a plain entry that returns a future: the policy by which that takes on a wrapper's
    /// context, as an async entry's does.
    fn returning_entry(&self) -> Option<TokenStream> {
        let (private, Surroundings { plan, sig, .. }) = (self.private, self.surroundings);
        let is_stream = any_ident(&sig.output, |name| name.to_string().ends_with("Stream"));
        let entry = plan.entry.as_ref().filter(|_| !is_stream)?;
        let types: Vec<&Type> = entry.inits.iter().map(|init| &init.ty).collect();
        let (installed, isolation) = (type_list(&types, generate!(())), entry.isolation(private));
        Some(generate!(#private::Returning::new::<#installed>(#isolation)))
    }

    fn carry_value(&mut self, value: &mut Expr) {
        let private = self.private;
        let span = first_span(value);
        let carry = match self.returning_entry() {
            Some(policy) => generate_at!(span=> #policy.wrap),
            None => generate_at!(span=> #private::Carried::new),
        };
        // A value that only ever returns must not make the wrapper a warning.
        let carried = if mentions(value, &["return"]) {
            generate_at!(span=> match (#value) { #[allow(unreachable_code)] __future => #carry(__future) })
        } else {
            generate_at!(span=> #carry(#value))
        };
        self.replace(value, carried);
    }

    pub(super) fn visit_returned(&mut self, value: &mut Expr) {
        let ReturnType::Type(_, ty) = &self.surroundings.sig.output else { return };
        if !self.surroundings.returns_directly {
            return;
        }
        self.visit_typed_value(value, ty);
        let is_boxed = returned_future(self.surroundings) == Some(Returned::Boxed);
        for_each_result(value, &mut |result| {
            let is_pin = is_boxed && ends_with(&callee_names(result), &["Box", "pin"]);
            match result {
                Expr::Call(pin) if is_pin => {
                    let is_entry = self.returning_entry().is_some();
                    let needs_wrapper = |future: &&mut Expr| match future {
                        Expr::Async(block) => is_entry && block.attrs.is_empty(),
                        other => !matches!(other, Expr::Macro(_)),
                    };
                    for future in pin.args.iter_mut().filter(needs_wrapper) {
                        self.visit_expr_mut(future);
                        self.carry_value(future);
                    }
                }
                Expr::MethodCall(call) if is_boxed && is_boxing_method(call) => {
                    self.carry_boxed_by_method(&mut call.receiver);
                }
                Expr::Closure(closure)
                    if closure.attrs.is_empty() && mentions(ty, &["impl", "dyn"]) =>
                {
                    self.bind_closure_in_block(result, Site::Escaping);
                }
                _ => {}
            }
        });
    }

    /// The method may be another than `FutureExt`'s, so the type must confirm that this is a future.
    fn carry_boxed_by_method(&mut self, future: &mut Expr) {
        let Some(policy) = self.returning_entry().filter(|_| !is_unbound(future)) else { return };
        let (private, span) = (self.private, first_span(future));
        self.visit_expr_mut(future);
        let value = plain_expr(future);
        let probed = generate_at!(span=> match (#value) { __future => #private::receive(&__future).returned(#policy, __future) });
        self.replace(future, generate_at!(span=> (#probed)));
    }

    /// A `fn` pointer can't capture. Making it a constant takes it out of the function's grants,
    /// so that a call which needs context is refused there, and not left to miss.
    pub(super) fn visit_typed_value(&mut self, value: &mut Expr, ty: &Type) {
        let Some(pointer) = pointer_in(ty) else { return };
        let can_be_constant =
            !any_ident(pointer, |name| may_be_generic(name, self.surroundings.sig));
        for_each_result(value, &mut |result| {
            let Expr::Closure(closure) = result else { return };
            let is_plain = closure.attrs.is_empty()
                && self.variables.captured_by(closure) == Captures::Nothing;
            if is_plain && can_be_constant && !is_inert(closure) {
                self.visit_closure_body(closure);
                let constant = generate_at!(first_span(closure)=> { const POINTER: #pointer = #closure; POINTER });
                self.replace(result, constant);
            }
        });
    }

    /// Has a returned `async move` block read the `#[context]` parameters for itself.
    pub(super) fn reread_params(&mut self, statements: &mut [Stmt]) -> bool {
        let (Some(read), Some(mut value)) =
            (self.surroundings.returned_future_prelude, tail(statements))
        else {
            return false;
        };
        let future = loop {
            let callee = callee_names(value);
            value = match plain_expr_mut(value) {
                Expr::Async(future) if future.capture.is_some() => break future,
                Expr::Call(pin) if ends_with(&callee, &["Box", "pin"]) && pin.args.len() == 1 => {
                    &mut pin.args[0]
                }
                Expr::MethodCall(call) if is_boxing_method(call) => &mut call.receiver,
                _ => return false,
            };
        };
        let reads: TokenStream = read(&future.block, &|name| !self.variables.is_rebound(name));
        if reads.is_empty() {
            return false;
        }
        // Parsed again, so that what is in the block is still visited.
        prepend(&mut future.block, reads);
        if let Ok(block) = syn::parse2(future.block.to_token_stream()) {
            future.block = block;
        }
        true
    }
}
