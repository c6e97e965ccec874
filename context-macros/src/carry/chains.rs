//! Closures that run in place, as in `items.iter().map(..).sum()` and `items.sort_by(..)`.
//!
//! A guard in those would stop vectorisation. Names only nominate a chain: the receiver's type
//! decides, so a parallel iterator or a stream with the same method names still gets a capture.

use proc_macro2::{Ident, Span, TokenStream};
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall};

use super::calls::is_closure;
use super::closures::Site;
use super::{Carrier, pools};
use crate::syntax::{first_span, generate, plain_expr};

const ADAPTERS: &[&str] = &[
    "chain",
    "cloned",
    "copied",
    "enumerate",
    "filter",
    "filter_map",
    "flat_map",
    "flatten",
    "fuse",
    "inspect",
    "map",
    "map_while",
    "peekable",
    "rev",
    "scan",
    "skip",
    "skip_while",
    "step_by",
    "take",
    "take_while",
    "zip",
];

const CONSUMERS: &[&str] = &[
    "all",
    "any",
    "collect",
    "count",
    "find",
    "find_map",
    "fold",
    "for_each",
    "is_sorted_by",
    "is_sorted_by_key",
    "last",
    "max",
    "max_by",
    "max_by_key",
    "min",
    "min_by",
    "min_by_key",
    "next",
    "nth",
    "partition",
    "position",
    "product",
    "reduce",
    "rfind",
    "rfold",
    "rposition",
    "sum",
    "try_fold",
    "try_for_each",
    "unzip",
];

const SEQUENCE_METHODS: &[&str] = &[
    "binary_search_by",
    "binary_search_by_key",
    "dedup_by",
    "dedup_by_key",
    "fill_with",
    "partition_point",
    "resize_with",
    "retain",
    "retain_mut",
    "select_nth_unstable_by",
    "select_nth_unstable_by_key",
    "sort_by",
    "sort_by_cached_key",
    "sort_by_key",
    "sort_unstable_by",
    "sort_unstable_by_key",
];

pub(super) fn is_iterator_method(name: &str) -> bool {
    ADAPTERS.contains(&name) || CONSUMERS.contains(&name)
}

pub(super) fn is_consumer(name: &str) -> bool {
    CONSUMERS.contains(&name)
}

fn is_one_of(call: &ExprMethodCall, names: &[&str]) -> bool {
    names.contains(&call.method.to_string().as_str())
}

/// How many calls to take from the end of `last`, to reach the first that has a closure.
fn length(last: &ExprMethodCall, through_adapters: bool) -> Option<usize> {
    let earlier = match &*last.receiver {
        Expr::MethodCall(call) if through_adapters && is_one_of(call, ADAPTERS) => {
            length(call, true)
        }
        _ => None,
    };
    earlier.map(|length| length + 1).or_else(|| last.args.iter().any(is_closure).then_some(1))
}

/// A place that can be named a second time, in code that never runs.
fn is_simple_place(expr: &Expr) -> bool {
    match plain_expr(expr) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_simple_place(&field.base),
        Expr::Unary(unary) => {
            matches!(unary.op, syn::UnOp::Deref(_)) && is_simple_place(&unary.expr)
        }
        _ => false,
    }
}

fn is_value(expr: &Expr) -> bool {
    matches!(plain_expr(expr), Expr::Call(_) | Expr::MethodCall(_) | Expr::Range(_))
}

fn source_of(mut call: &ExprMethodCall, length: usize) -> &Expr {
    for _ in 1..length {
        if let Expr::MethodCall(earlier) = &*call.receiver {
            call = earlier;
        }
    }
    &call.receiver
}

impl Carrier<'_> {
    /// The subject of a `for` loop, which consumes it.
    pub(super) fn visit_iterated(&mut self, expr: &mut Expr) {
        if !self.visit_chain(expr, true) {
            self.visit_expr_mut(expr);
        }
    }

    /// Handles `expr` if it ends a chain that may run in place.
    pub(super) fn visit_chain(&mut self, expr: &mut Expr, is_iterated: bool) -> bool {
        let Expr::MethodCall(last) = expr else { return false };
        let is_iterator = is_one_of(last, if is_iterated { ADAPTERS } else { CONSUMERS });
        if !is_iterator && (is_iterated || !is_one_of(last, SEQUENCE_METHODS)) {
            return false;
        }
        let Some(length) = length(last, is_iterator) else { return false };
        let source = source_of(last, length);
        if !(is_simple_place(source) || is_value(source))
            || pools::is_parallel(source, &self.variables)
            || has_async_closure(last, length)
        {
            return false;
        }

        self.changes += 1;
        let private = self.private;
        let name = quote::format_ident!("chain_{}", self.changes, span = Span::mixed_site());
        let question =
            Ident::new(if is_iterator { "iterator" } else { "sequence" }, Span::mixed_site());
        let mut statements = generate!(let #name = #private::Chain::unknown(););
        self.bind_links(last, length, &name, &question, &mut statements);
        self.run_before(statements, expr);
        true
    }

    fn bind_links(
        &mut self,
        call: &mut ExprMethodCall,
        length: usize,
        chain: &Ident,
        question: &Ident,
        statements: &mut TokenStream,
    ) {
        let private = self.private;
        match &mut *call.receiver {
            Expr::MethodCall(earlier) if length > 1 => {
                self.bind_links(earlier, length - 1, chain, question, statements)
            }
            source if is_simple_place(source) => {
                statements.extend(
                    generate!(if false { #chain.runs(#private::probe(&#source).#question()); }),
                );
            }
            source => {
                let span = first_span(source);
                self.visit_expr_mut(source);
                let value = plain_expr(source);
                let probed = generate! {
                match #value { __source => { #chain.runs(#private::probe(&__source).#question()); __source } }
                };
                // The chain's span starts here, and coverage counts only spans of the user's.
                *source = Expr::Verbatim(quote::quote_spanned!(span=> (#probed)));
            }
        }
        statements.extend(self.bind_arguments(
            &mut call.args,
            &Site::Adapter.into(),
            &generate!(#chain.capture()),
        ));
    }
}

/// Its future runs later, wherever the closure is called.
fn has_async_closure(call: &ExprMethodCall, length: usize) -> bool {
    let is_async = |argument: &Expr| matches!(plain_expr(argument), Expr::Closure(closure) if closure.asyncness.is_some());
    call.args.iter().any(is_async)
        || matches!(&*call.receiver, Expr::MethodCall(earlier) if length > 1 && has_async_closure(earlier, length - 1))
}
