//! The arguments of calls: closures, chains that may run in place, and what is spawned.

use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, ExprMethodCall, Token};

use super::callee::{Callee, Spawner};
use super::position::{Position, Site, Usage};
use super::regions;
use super::state::Decider;
use super::variables::Kind;
use crate::carry::decisions::{Node, Pool, Step, Wrapper};
use crate::names;
use crate::syntax::{
    as_variable, attributes, callee_names, ends_with, is_constructor, is_simple_place, is_unbound,
    plain_expr,
};

type Arguments = Punctuated<Expr, Token![,]>;

/// One call in `source.first().second()`.
struct Link<'a> {
    node: Node,
    call: &'a ExprMethodCall,
    callee: Callee,
    /// The position of its arguments.
    at: Position,
}

impl Decider<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &ExprCall, at: Position) {
        let mut callee = Callee { path: callee_names(expr), is_parallel: false };
        if let Some(old_name) = self.renames.get(callee.name()).filter(|_| callee.path.len() == 1) {
            callee.path = vec![old_name.clone()];
        }
        let (node, is_pin) = (Node::of(expr), ends_with(&callee.path, names::BOX_PIN));
        let mut given = Position { site: callee.site(), entrance: callee.entrance(), ..at.part() };
        if !is_pin && !is_constructor(expr) {
            given.result = Position::default().result;
        }
        if at.site == Site::Variable && callee.is_boxing() {
            // With no type to expect, a boxed closure's kind is inferred as for a bare one.
            given.site = Site::Stored;
        } else if at.entrance.is_spawned && is_polled_closure(expr) {
            (given.site, given.entrance.pool) = (Site::Escaping, Some(Pool::NamedLikeSpawn));
        }
        given.host = has_early_closure(&call.args).then_some(node);

        let (outer, awaits) = (self.now.region, self.facts[self.now.body].awaits);
        self.enter_call(&callee);
        self.expr(
            &call.func,
            Position { usage: Usage::Called(node), ..Position::at(Site::Called) },
        );
        self.arguments(node, &callee, &call.args, given, awaits);
        self.now.region = outer;
        if is_pin && at.result.is_returned {
            self.returned_pin(node, call);
        }
        given.host.into_iter().for_each(|host| self.push(host, Step::Host));
    }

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
            self.arguments(
                link.node,
                &link.callee,
                &link.call.args,
                Position { host, ..link.at },
                awaits,
            );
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
            if can_be_probed(source) && !is_parallel && !is_deferred && !self.now.is_frozen {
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

    fn enter_call(&mut self, callee: &Callee) {
        let kind =
            if callee.sounds_like_spawn() { regions::Kind::Spawn } else { regions::Kind::Escape };
        if callee.sounds_like_spawn() || callee.is_boxing() {
            self.now.region = self.regions.add(self.now.region, kind);
        }
    }

    /// `awaits` is how many the body had before the whole call.
    fn arguments(
        &mut self,
        node: Node,
        callee: &Callee,
        all: &Arguments,
        mut at: Position,
        awaits: usize,
    ) {
        let spawner = callee.spawner(all.len());
        let is_setting = |it: &Expr| matches!(plain_expr(it), Expr::Lit(_) | Expr::Reference(_));
        let takes_owner_first = callee.name() == names::SPAWN_SCOPED || callee.is_in(names::TOKIO);
        let skipped = usize::from(takes_owner_first && all.len() > 1);
        let main = all.iter().enumerate().skip(skipped).find(|(_, it)| !is_setting(it));

        // No offer is made in frozen code, so nothing there could show a mere namesake to be one.
        at.entrance.pool =
            at.entrance.pool.filter(|pool| *pool > Pool::NamedLikeRayon || !self.now.is_frozen);
        let (mut jobs, mut spawns) = (0, false);
        for (index, argument) in all.iter().enumerate() {
            let is_main = main.is_some_and(|(main, _)| main == index);
            let is_marked =
                [argument, plain_expr(argument)].into_iter().flat_map(attributes).any(is_unbound);
            let spawner = spawner.filter(|_| !is_marked && !is_setting(argument));
            let wrapper = spawner.and_then(|spawner| self.wrapper(spawner, argument, is_main));
            let site = match (plain_expr(argument), spawner) {
                (Expr::Async(_), _) if wrapper.is_some() => Site::Called,
                (Expr::Closure(_), Some(Spawner::Thread)) => Site::Thread,
                _ => at.site,
            };
            jobs += usize::from(!is_marked && self.is_job(argument));
            spawns |= wrapper.is_some();
            self.expr(argument, Position { site, ..at });
            wrapper
                .into_iter()
                .for_each(|it| self.push_unless_frozen(Node::of(argument), Step::Wrap(it)));
        }

        // An offer is the thread's, so it can't stand while the function is suspended.
        let pool = at
            .entrance
            .pool
            .filter(|_| (jobs > 0 || spawns) && self.facts[self.now.body].awaits == awaits);
        if let Some(pool @ (Pool::NamedLikeRayon | Pool::NamedLikeSpawn)) = pool {
            // A function beside the job could open a scope and steal the job inside it.
            let has_other_work =
                callee.name().starts_with(names::JOIN) && jobs == 1 && all.len() == 2;
            let to_any_scope = pool == Pool::NamedLikeRayon && !has_other_work;
            self.push_unless_frozen(node, Step::Offer { to_any_scope });
        }
    }

    fn is_job(&self, argument: &Expr) -> bool {
        let referent = if let Expr::Reference(borrow) = argument { &borrow.expr } else { argument };
        let kind = as_variable(referent).and_then(|name| self.variables.kind_of(name));
        is_closure(referent) || matches!(kind, Some(Kind::Closure { .. } | Kind::JobParam))
    }

    /// A function's name, or a closure that captures nothing. A job like that has nothing to drop
    /// in its context, so its wrapper need not be an `FnOnce`.
    fn owns_nothing(&self, job: &Expr) -> bool {
        match as_variable(job).and_then(|name| self.variables.kind_of(name)) {
            Some(Kind::Closure { id, .. }) => self.facts[id].captured.is_empty(),
            kind => kind.is_none() && matches!(job, Expr::Path(_)),
        }
    }

    /// How to bind a spawner's argument as a whole, so that work with no attribute inherits too.
    fn wrapper(
        &self,
        spawner: Spawner,
        argument: &Expr,
        is_main_argument: bool,
    ) -> Option<Wrapper> {
        match (plain_expr(argument), spawner) {
            (Expr::Closure(_), _) => None,
            _ if ends_with(&callee_names(argument), &[names::DETACHED]) => None,
            (Expr::Async(_), _) => is_main_argument.then_some(Wrapper::Task),
            (_, Spawner::Task) => Some(Wrapper::MaybeTask),
            (other, Spawner::Thread) if !self.owns_nothing(other) => Some(Wrapper::MaybeJob),
            (other, _) if self.is_job(other) || is_polled_closure(other) => None,
            _ => Some(Wrapper::MaybeWork { is_main_argument }),
        }
    }
}

fn is_closure(expr: &Expr) -> bool {
    matches!(plain_expr(expr), Expr::Closure(_))
}

/// The closure is all that `poll_fn` runs, and a wrapper's destructor would lengthen its borrows.
fn is_polled_closure(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if call.args.iter().all(is_closure))
        && ends_with(&callee_names(expr), &[names::POLL_FN])
}

/// The compiler checks closures after the other arguments, and they may need that to infer their
/// types. So only a last, lone closure can be turned into a block.
fn has_early_closure(arguments: &Arguments) -> bool {
    arguments.iter().rev().skip(1).any(is_closure)
}

/// A value can be passed through a probe, and a simple place can be named again in dead code.
fn can_be_probed(source: &Expr) -> bool {
    is_simple_place(source)
        || matches!(plain_expr(source), Expr::Call(_) | Expr::MethodCall(_) | Expr::Range(_))
}
