//! Which outer variables a closure uses.
//!
//! A closure that uses none can be made `move`. Doing that to any other would change what it
//! does, so every doubt counts as a use.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, ExprClosure, Pat, Stmt};

use super::{Surroundings, chains, pools};
use crate::syntax::{
    any_token, as_variable, callee_names, format_arguments, last_name, pattern_names, plain_expr,
    starts_uppercase,
};

/// Macros that use only the variables written in their arguments, and declare none.
pub(super) const TRANSPARENT_MACROS: &[&str] = &[
    "anyhow",
    "assert",
    "assert_eq",
    "assert_ne",
    "bail",
    "cfg",
    "concat",
    "context",
    "dbg",
    "debug",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "ensure",
    "env",
    "eprint",
    "eprintln",
    "error",
    "format",
    "format_args",
    "info",
    "join",
    "json",
    "line",
    "matches",
    "panic",
    "pin",
    "print",
    "println",
    "ready",
    "select",
    "stringify",
    "todo",
    "trace",
    "try_join",
    "unimplemented",
    "unreachable",
    "vec",
    "warn",
    "write",
    "writeln",
];

fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Every name that may be a variable somewhere in a function.
#[derive(Default)]
pub(super) struct Variables {
    parameters: BTreeSet<String>,
    locals: BTreeSet<String>,
    /// Parameters that are references, which a closure can't consume.
    references: BTreeSet<String>,
    /// Parallel iterators.
    parallel: BTreeSet<String>,
}

/// How a closure uses the variables around it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Captures {
    Nothing,
    /// It may take each of them by value.
    MayConsume,
    Borrows,
}

impl Variables {
    pub(super) fn of_function(
        surroundings: &Surroundings,
        body: Option<&[Stmt]>,
        tokens: &TokenStream,
    ) -> Self {
        let mut variables = Self::default();
        for input in &surroundings.sig.inputs {
            let (names, is_reference) = match input {
                syn::FnArg::Receiver(receiver) => (
                    vec!["self".to_owned(), "__self".to_owned()],
                    matches!(receiver.kind, syn::ReceiverKind::Reference(..)),
                ),
                syn::FnArg::Typed(param) => (
                    pattern_names(&param.pat).iter().map(name_of).collect(),
                    matches!(*param.ty, syn::Type::Reference(_)),
                ),
            };
            variables.add_parameters(names, is_reference);
        }
        for param in &surroundings.plan.params {
            variables.add_parameters(param.names().iter().map(name_of).collect(), true);
        }
        match body {
            Some(statements) => {
                statements.iter().for_each(|statement| variables.visit_stmt(statement))
            }
            None => variables.add_lowercase_words(tokens.clone()),
        }
        variables
    }

    fn add_parameters(&mut self, names: Vec<String>, is_reference: bool) {
        self.references.extend(names.iter().filter(|_| is_reference).cloned());
        self.parameters.extend(names);
    }

    fn add_lowercase_words(&mut self, tokens: TokenStream) {
        any_token(tokens, &mut |token| {
            if let TokenTree::Ident(ident) = token {
                self.locals.extend(Some(name_of(ident)).filter(|name| !starts_uppercase(name)));
            }
            false
        });
    }

    /// The names that a macro with its own syntax may bind, as `select!` does.
    fn add_bindings_in(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let is_called = match tokens.get(index + 1) {
                Some(TokenTree::Group(next)) => {
                    next.delimiter() == proc_macro2::Delimiter::Parenthesis
                }
                Some(TokenTree::Punct(next)) => {
                    next.as_char() == '!'
                        || (next.as_char() == ':' && next.spacing() == proc_macro2::Spacing::Joint)
                }
                _ => false,
            };
            match token {
                TokenTree::Group(group) => self.add_bindings_in(group.stream()),
                TokenTree::Ident(_) if !is_called => self.add_lowercase_words(token.clone().into()),
                _ => {}
            }
        }
    }

    fn contains(&self, name: &str) -> bool {
        self.parameters.contains(name) || self.locals.contains(name)
    }

    pub(super) fn is_rebound(&self, name: &Ident) -> bool {
        self.locals.contains(&name_of(name))
    }

    pub(super) fn is_parallel(&self, name: &Ident) -> bool {
        self.parallel.contains(&name_of(name))
    }

    pub(super) fn is_reference(&self, name: &Ident) -> bool {
        self.references.contains(&name_of(name))
    }

    pub(super) fn captured_by(&self, closure: &ExprClosure) -> Captures {
        let mut uses = Uses {
            variables: self,
            own: Vec::new(),
            used: BTreeSet::new(),
            consumed: BTreeSet::new(),
            by_value: true,
        };
        uses.visit_expr_closure(closure);
        if uses.used.is_empty() {
            Captures::Nothing
        } else if uses.used == uses.consumed && uses.used.is_disjoint(&self.references) {
            Captures::MayConsume
        } else {
            Captures::Borrows
        }
    }
}

impl Visit<'_> for Variables {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        // A lone `None` parses as a binding too.
        self.locals.extend(Some(name_of(&binding.ident)).filter(|name| name != "None"));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let value = local.init.as_ref().map(|init| &*init.expr);
        let is_collected =
            |value: &Expr| callee_names(value).last().is_some_and(|name| chains::is_consumer(name));
        if value.is_some_and(|value| pools::is_parallel(value, self) && !is_collected(value)) {
            self.parallel.extend(pattern_names(&local.pat).iter().map(name_of));
        }
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_bindings_in(call.tokens.clone());
    }

    fn visit_item(&mut self, item: &syn::Item) {
        // A local macro can use the variables that were in scope where it was defined.
        if let syn::Item::Macro(syn::ItemMacro { ident: Some(name), .. }) = item {
            self.locals.insert(format!("{name}!"));
        }
    }
}

struct Uses<'a> {
    variables: &'a Variables,
    /// The closure's own bindings that are in scope.
    own: Vec<String>,
    used: BTreeSet<String>,
    consumed: BTreeSet<String>,
    /// Whether the expression being visited may be moved from.
    by_value: bool,
}

impl Uses<'_> {
    fn record(&mut self, name: String, by_value: bool) {
        if !self.own.contains(&name) {
            self.consumed.extend(by_value.then(|| name.clone()));
            self.used.insert(name);
        }
    }

    fn bind(&mut self, pattern: &Pat) {
        self.own.extend(pattern_names(pattern).iter().map(name_of));
    }

    fn in_scope(&mut self, visit: impl FnOnce(&mut Self)) {
        let before = self.own.len();
        visit(self);
        self.own.truncate(before);
    }

    fn record_tokens(&mut self, tokens: TokenStream) {
        let mut follows_dot = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.record_tokens(group.stream()),
                TokenTree::Ident(ident)
                    if !follows_dot && self.variables.contains(&name_of(ident)) =>
                {
                    self.record(name_of(ident), true)
                }
                TokenTree::Literal(text) => {
                    let text = text.to_string();
                    let names =
                        format_arguments(&text).filter(|word| self.variables.contains(word));
                    names
                        .collect::<Vec<_>>()
                        .into_iter()
                        .for_each(|word| self.record(word.to_owned(), false));
                }
                _ => {}
            }
            // The second dot of `..name` does not make a field of it.
            follows_dot =
                matches!(&token, TokenTree::Punct(dot) if dot.as_char() == '.' && !follows_dot);
        }
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let by_value = self.by_value;
        match expr {
            Expr::Path(_) => {
                let name = as_variable(expr).map(name_of);
                let name =
                    name.filter(|name| self.variables.contains(name) || !starts_uppercase(name));
                name.into_iter().for_each(|name| self.record(name, by_value));
            }
            Expr::Verbatim(tokens) => self.record_tokens(tokens.clone()),
            Expr::Field(field) => self.visit_expr(&field.base),
            Expr::Paren(paren) => self.visit_expr(&paren.expr),
            // From a `macro_rules!` caller, whose names are not the ones that the macro binds.
            Expr::Group(group) => {
                let own = std::mem::take(&mut self.own);
                self.visit_expr(&group.expr);
                self.own = own;
            }
            _ => {
                self.by_value = !matches!(
                    expr,
                    Expr::Reference(_)
                        | Expr::Binary(_)
                        | Expr::Unary(_)
                        | Expr::Index(_)
                        | Expr::Cast(_)
                );
                visit::visit_expr(self, expr);
                self.by_value = by_value;
            }
        }
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        let is_function = as_variable(plain_expr(&call.func))
            .is_some_and(|name| !self.variables.contains(&name_of(name)));
        if !is_function {
            self.visit_expr(&call.func);
        }
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        if !TRANSPARENT_MACROS.contains(&name.as_str())
            || self.variables.contains(&format!("{name}!"))
        {
            self.record(format!("{name}!"), true);
        }
        self.record_tokens(call.tokens.clone());
    }

    fn visit_expr_closure(&mut self, closure: &ExprClosure) {
        self.in_scope(|this| {
            closure.inputs.iter().for_each(|input| this.bind(input));
            this.visit_expr(&closure.body);
        });
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.in_scope(|this| visit::visit_block(this, block));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        // One that `cfg` may remove shadows nothing for certain.
        if local.attrs.is_empty() {
            self.bind(&local.pat);
        }
    }

    fn visit_expr_let(&mut self, condition: &syn::ExprLet) {
        self.visit_expr(&condition.expr);
        self.bind(&condition.pat);
    }

    fn visit_expr_if(&mut self, branch: &syn::ExprIf) {
        self.in_scope(|this| {
            this.visit_expr(&branch.cond);
            this.visit_block(&branch.then_branch);
        });
        branch.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
    }

    fn visit_expr_while(&mut self, each: &syn::ExprWhile) {
        self.in_scope(|this| visit::visit_expr_while(this, each));
    }

    fn visit_expr_for_loop(&mut self, each: &syn::ExprForLoop) {
        self.visit_expr(&each.expr);
        self.in_scope(|this| {
            this.bind(&each.pat);
            this.visit_block(&each.body);
        });
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.in_scope(|this| {
            this.bind(&arm.pat);
            visit::visit_arm(this, arm);
        });
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
