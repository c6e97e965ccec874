//! Chains of method calls, and the stretches of them that may run their closures in place.

use syn::{Expr, ExprMethodCall};

use super::callee::Callee;
use super::calls::has_early_closure;
use super::position::{Position, Site, Usage};
use super::state::Decider;
use super::variables::Kind;
use crate::carry::decisions::{FUNCTION, Node, Step};
use crate::names;
use crate::syntax::{as_variable, is_closure, is_simple_place, plain_expr};

/// One call in `source.first().second()`.
struct Link<'a> {
    node: Node,
    call: &'a ExprMethodCall,
    callee: Callee,
    /// The position of its arguments.
    at: Position,
}

impl Decider<'_> {
    /// Goes along the chain in a loop, and not down its receivers, so that a long one is cheap.
    pub(super) fn method_chain(&mut self, expr: &Expr, at: Position, is_iterated: bool) {
        let (source, mut links) = self.links(expr);
        let (host, outer, awaits) =
            (Node::of(expr), self.now.region, self.facts[self.now.body].awaits);
        let sources = self.find_runs_in_place(&mut links, is_iterated, host);
        let mut regions = Vec::new();
        for link in links.iter().rev() {
            self.enter_call(&link.callee);
            regions.push(self.now.region);
        }

        let (first, last) = (&links[0], &links[links.len() - 1]);
        let is_boxed = last.callee.is_one_of(names::BOXING_METHODS) && at.result.is_returned;
        let is_clone = first.callee.name() == "clone" && first.call.args.is_empty();
        let usage = if is_clone { Usage::Cloned(first.node) } else { Usage::Unknown };
        let mut received = Position::with(usage);
        received.result.is_returned = is_boxed && matches!(source, Expr::Async(_));
        self.expr(source, received);
        for (link, region) in links.iter().zip(regions.into_iter().rev()) {
            let host =
                (link.at.chain.is_some() || has_early_closure(&link.call.args)).then_some(host);
            self.now.region = region;
            let at = Position { host, ..link.at };
            self.arguments(link.node, &link.callee, &link.call.args, at, awaits);
        }
        self.now.region = outer;
        sources.into_iter().for_each(|(source, step)| self.push(source, step));
        self.push(host, Step::Host);
        if is_boxed {
            self.returned_boxed(host, &last.call.receiver);
        }
    }

    fn links<'e>(&self, mut source: &'e Expr) -> (&'e Expr, Vec<Link<'e>>) {
        let mut calls = Vec::new();
        while let Expr::MethodCall(call) = source {
            calls.push((Node::of(source), call));
            source = &call.receiver;
        }
        let mut is_parallel = self.is_parallel_iterator(source);
        let link = |(node, call): (Node, &'e ExprMethodCall)| {
            let callee = Callee { path: vec![call.method.to_string()], is_parallel };
            is_parallel |= callee.starts_parallel_work();
            let at = Position { entrance: callee.entrance(), ..Position::at(callee.site()) };
            Link { node, call, callee, at }
        };
        (source, calls.into_iter().rev().map(link).collect())
    }

    pub(super) fn is_parallel_iterator(&self, expr: &Expr) -> bool {
        if let Some(name) = as_variable(expr) {
            return self.variables.kind_of(name) == Some(Kind::ParallelIterator);
        }
        let expr = plain_expr(expr);
        matches!(expr, Expr::MethodCall(_))
            && self.links(expr).1.pop().is_some_and(|Link { callee, .. }| {
                (callee.is_parallel || callee.starts_parallel_work())
                    && !callee.is_one_of(names::CONSUMERS)
            })
    }

    /// Marks the links from each first closure to the call that runs it, as in `map(..).sum()` and
    /// `sort_by(..)`, since a guard in those would stop vectorisation. Returns a step for each
    /// source, whose type must confirm it.
    fn find_runs_in_place(
        &mut self,
        links: &mut [Link],
        is_iterated: bool,
        host: Node,
    ) -> Vec<(Node, Step)> {
        let (mut sources, mut start) = (Vec::new(), 0);
        for end in 0..links.len() {
            let Link { callee, .. } = &links[end];
            let is_adapter = callee.is_one_of(names::ADAPTERS);
            let is_iterator = callee.is_one_of(names::CONSUMERS)
                || (is_adapter && is_iterated && end + 1 == links.len());
            let is_sequence = callee.is_one_of(names::SEQUENCE_METHODS);
            let run = &mut links[if is_iterator { start } else { end }..=end];
            start = if is_adapter { start } else { end + 1 };
            if !is_iterator && !is_sequence {
                continue;
            }
            run.iter_mut().for_each(|link| link.at.is_used_up = link.callee.is_parallel);
            let Some(first) = run.iter().position(|it| it.call.args.iter().any(is_closure)) else {
                continue;
            };
            let (source, is_parallel) = (&*run[first].call.receiver, run[first].callee.is_parallel);
            // An async closure's future runs later, wherever the closure is called.
            let is_async =
                |it: &Expr| matches!(plain_expr(it), Expr::Closure(it) if it.asyncness.is_some());
            let is_deferred = run.iter().any(|link| link.call.args.iter().any(is_async));
            let may_change = !self.now.is_frozen && !self.now.is_printed;
            if may_change && self.can_be_probed(source) && !is_parallel && !is_deferred {
                self.chains += 1;
                let chain = self.chains;
                sources.push((Node::of(source), Step::Source { chain, is_iterator, host }));
                for link in &mut run[first..] {
                    link.at = Position { chain: Some(chain), ..Position::at(Site::Adapter) };
                }
            }
        }
        sources
    }

    /// A value can be passed through a probe. A simple place can be named again in dead code, unless
    /// that would make a closure or async block capture it in another way.
    fn can_be_probed(&self, source: &Expr) -> bool {
        let is_owned = self.now.body == FUNCTION || self.decisions.bodies[self.now.body].is_move;
        (is_owned && is_simple_place(source))
            || matches!(plain_expr(source), Expr::Call(_) | Expr::MethodCall(_) | Expr::Range(_))
    }
}
