//! Makes the futures and closures in a body remember where they were made.

mod calls;
mod chains;
mod closures;
mod macros;
mod pinned;
mod pools;
mod results;
mod reuse;
mod spawns;
mod variables;

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Signature, Stmt};

use self::closures::Site;
pub(crate) use self::macros::strip_unbound;
pub(crate) use self::pinned::pin_closure;
pub(crate) use self::pools::gives_to_pool;
use self::variables::Variables;
use crate::plan::Plan;
use crate::syntax::{any_token, generate, generate_at, pattern_names, plain_expr_mut};

/// Statements that bind, within a block, the `#[context]` parameters for which the test holds.
type ReadParams<'a> = &'a dyn Fn(&Block, &dyn Fn(&Ident) -> bool) -> TokenStream;

/// The function that a body belongs to.
pub(crate) struct Surroundings<'a> {
    sig: &'a Signature,
    plan: &'a Plan,
    /// Whether the body's value is of the signature's return type.
    pub(crate) returns_directly: bool,
    /// Lets a returned async block use `#[context]` parameters, which end with the call.
    pub(crate) returned_future_prelude: Option<ReadParams<'a>>,
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(sig: &'a Signature, plan: &'a Plan) -> Self {
        Self { sig, plan, returns_directly: true, returned_future_prelude: None }
    }
}

pub(crate) struct Carried {
    /// Declares the capture that borrowing closures share, if there are any.
    pub(crate) capture: TokenStream,
    pub(crate) statements: TokenStream,
    pub(crate) rereads_params: bool,
}

pub(crate) fn body(tokens: TokenStream, surroundings: &Surroundings) -> Carried {
    let mut carried =
        Carried { capture: TokenStream::new(), statements: tokens.clone(), rereads_params: false };
    if !may_need_carrying(tokens.clone()) && !results::returns_future(surroundings) {
        return carried;
    }
    let parsed = Block::parse_within.parse2(tokens.clone());
    let mut carrier = Carrier {
        surroundings,
        private: &surroundings.plan.private,
        variables: Variables::of_function(surroundings, parsed.as_deref().ok(), &tokens),
        lends_capture: false,
        depth: 0,
        changes: 0,
        jobs: surroundings
            .plan
            .handed
            .iter()
            .filter(|it| it.is_job())
            .map(|it| it.name.to_string())
            .collect(),
        in_unknown_macro: false,
    };
    let statements = match parsed {
        Ok(mut statements) => {
            carried.rereads_params = carrier.reread_params(&mut statements);
            carrier.visit_function_body(&mut statements);
            quote!(#(#statements)*)
        }
        Err(_) => carrier.scan(tokens),
    };
    if carrier.changes > 0 {
        carried.statements = statements;
        carried.capture = carrier.shared_capture();
    }
    carried
}

/// Most bodies have nothing to carry, and are not even parsed.
fn may_need_carrying(tokens: TokenStream) -> bool {
    any_token(tokens, &mut |token| match token {
        TokenTree::Punct(punct) => punct.as_char() == '|',
        TokenTree::Ident(ident) => {
            let name = ident.to_string();
            name.starts_with("spawn")
                || matches!(name.as_str(), "async" | "stream" | "try_stream" | "unbound")
        }
        _ => false,
    })
}

struct Carrier<'a> {
    surroundings: &'a Surroundings<'a>,
    private: &'a TokenStream,
    variables: Variables,
    /// Whether a closure borrows the innermost body's capture.
    lends_capture: bool,
    /// How many closures and async blocks enclose the current expression.
    depth: usize,
    changes: usize,
    /// The variables that hold a closure which is given to a pool.
    jobs: BTreeSet<String>,
    /// Such a macro may open a scope around its argument, after the body's capture was taken.
    in_unknown_macro: bool,
}

impl Carrier<'_> {
    fn replace(&mut self, expr: &mut Expr, tokens: TokenStream) {
        self.changes += 1;
        *expr = Expr::Verbatim(tokens);
    }

    /// With a span of the user's, because the borrow checker names only such variables: "closure
    /// may outlive the current function, but it borrows ...".
    fn shared_capture_name(&self, span: Span) -> Ident {
        Ident::new("__the_context", self.surroundings.sig.ident.span().located_at(span))
    }

    fn shared_capture(&self) -> TokenStream {
        if !self.lends_capture {
            return TokenStream::new();
        }
        let (private, name) =
            (self.private, self.shared_capture_name(self.surroundings.sig.ident.span()));
        generate!(let #name = #private::Capture::now();)
    }

    /// Visits code that runs later, and returns the statement that must open it.
    fn visit_deferred(&mut self, visit: impl FnOnce(&mut Self)) -> TokenStream {
        let outer = std::mem::take(&mut self.lends_capture);
        self.depth += 1;
        visit(self);
        self.depth -= 1;
        let capture = self.shared_capture();
        self.lends_capture = outer;
        capture
    }

    fn visit_async_block(&mut self, block: &mut Block) {
        let capture = self.visit_deferred(|this| this.visit_block_mut(block));
        prepend(block, capture);
    }

    fn visit_statements(&mut self, statements: &mut [Stmt]) {
        for index in 0..statements.len() {
            if let [statement, rest @ ..] = &mut statements[index..] {
                match statement {
                    Stmt::Local(local) => {
                        let capture = self.visit_let(local, rest);
                        if !capture.is_empty() {
                            *statement = Stmt::Item(syn::Item::Verbatim(quote!(#capture #local)));
                        }
                    }
                    Stmt::Macro(_) => self.visit_macro_statement(statement),
                    Stmt::Expr(expr, _) => self.visit_expr_mut(expr),
                    Stmt::Item(_) => {}
                }
            }
        }
    }

    /// Removes `#[unbound]`, and says whether it was there.
    fn take_unbound(&mut self, attributes: &mut Vec<Attribute>) -> bool {
        let before = attributes.len();
        attributes.retain(|attribute| !attribute.path().is_ident("unbound"));
        self.changes += before - attributes.len();
        attributes.len() < before
    }

    /// Freezes `expr` if it is marked `#[unbound]`.
    fn leave_if_unbound(&mut self, expr: &mut Expr) -> bool {
        let attributes = match plain_expr_mut(expr) {
            Expr::Async(syn::ExprAsync { attrs, .. })
            | Expr::Await(syn::ExprAwait { attrs, .. })
            | Expr::Array(syn::ExprArray { attrs, .. })
            | Expr::Block(syn::ExprBlock { attrs, .. })
            | Expr::Call(syn::ExprCall { attrs, .. })
            | Expr::ForLoop(syn::ExprForLoop { attrs, .. })
            | Expr::If(syn::ExprIf { attrs, .. })
            | Expr::Loop(syn::ExprLoop { attrs, .. })
            | Expr::Match(syn::ExprMatch { attrs, .. })
            | Expr::Reference(syn::ExprReference { attrs, .. })
            | Expr::Struct(syn::ExprStruct { attrs, .. })
            | Expr::Try(syn::ExprTry { attrs, .. })
            | Expr::Tuple(syn::ExprTuple { attrs, .. })
            | Expr::Unsafe(syn::ExprUnsafe { attrs, .. })
            | Expr::While(syn::ExprWhile { attrs, .. })
            | Expr::Closure(syn::ExprClosure { attrs, .. })
            | Expr::Macro(syn::ExprMacro { attrs, .. })
            | Expr::MethodCall(syn::ExprMethodCall { attrs, .. })
            | Expr::Path(syn::ExprPath { attrs, .. }) => attrs,
            _ => return false,
        };
        let is_unbound = self.take_unbound(attributes);
        if is_unbound {
            self.replace(expr, strip_unbound(expr.to_token_stream()));
        }
        is_unbound
    }
}

/// Puts `prelude` before a block's statements, in a block that drops their temporaries first.
fn prepend(block: &mut Block, prelude: TokenStream) {
    if !prelude.is_empty() {
        let statements = &block.stmts;
        let user =
            crate::syntax::braces(block.brace_token.span.join(), generate!(; #(#statements)*));
        block.stmts = vec![Stmt::Expr(Expr::Verbatim(generate!(; { #prelude #user })), None)];
    }
}

impl VisitMut for Carrier<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.leave_if_unbound(expr) {
            return;
        }
        let private = self.private;
        match expr {
            Expr::Closure(_) => self.bind_closure_in_block(expr, Site::Stored),
            Expr::Async(future) => {
                self.visit_async_block(&mut future.block);
                let (span, attrs) = (future.async_token.span, take_outer(&mut future.attrs));
                let carried = generate_at!(span=> #(#attrs)* #private::Carried::new(#future));
                self.replace(expr, carried);
            }
            // Awaited on the spot, so it can't run anywhere else.
            Expr::Await(awaited) => match plain_expr_mut(&mut awaited.base) {
                Expr::Async(future) if future.attrs.is_empty() => {
                    self.visit_async_block(&mut future.block)
                }
                base => self.visit_expr_mut(base),
            },
            Expr::Call(_) | Expr::MethodCall(_) => self.visit_call(expr),
            Expr::ForLoop(each) => {
                self.visit_iterated(&mut each.expr);
                self.visit_block_mut(&mut each.body);
            }
            Expr::Cast(cast) => {
                self.visit_typed_value(&mut cast.expr, &cast.ty);
                self.visit_expr_mut(&mut cast.expr);
            }
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) if self.depth == 0 => {
                self.visit_early_return(value);
            }
            Expr::Macro(_) => self.visit_macro_expr(expr),
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.visit_statements(&mut block.stmts);
    }

    // These are evaluated at compile time, or not at all.
    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

/// An expression's outer attributes must stay on the outside of whatever wraps it.
fn take_outer(attributes: &mut Vec<Attribute>) -> Vec<Attribute> {
    let (outer, inner) = std::mem::take(attributes)
        .into_iter()
        .partition(|attribute| matches!(attribute.style, syn::AttrStyle::Outer));
    *attributes = inner;
    outer
}
