//! Calls, and the positions of their arguments.

use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, Token};

use super::callee::{Callee, Spawner};
use super::position::{Position, Site, Usage};
use super::regions;
use super::spawns::is_polled_closure;
use super::state::Decider;
use crate::carry::decisions::{Node, Pool, Step};
use crate::names;
use crate::syntax::{
    callee_names, ends_with, is_closure, is_constructor, is_marked_unbound, plain_expr,
};

type Arguments = Punctuated<Expr, Token![,]>;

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
        let called = Position { usage: Usage::Called(node), ..Position::at(Site::Called) };
        self.expr(&call.func, called);
        self.arguments(node, &callee, &call.args, given, awaits);
        self.now.region = outer;
        if is_pin && at.result.is_returned {
            self.returned_pin(node, call);
        }
        self.push(node, Step::Host);
    }

    /// Opens a region, if what is given to `callee` may outlive the function.
    pub(super) fn enter_call(&mut self, callee: &Callee) {
        let kind =
            if callee.sounds_like_spawn() { regions::Kind::Spawn } else { regions::Kind::Escape };
        if callee.sounds_like_spawn() || callee.is_boxing() {
            self.now.region = self.regions.add(self.now.region, kind);
        }
    }

    /// `awaits` is how many the body had before the whole call.
    pub(super) fn arguments(
        &mut self,
        node: Node,
        callee: &Callee,
        all: &Arguments,
        mut at: Position,
        awaits: usize,
    ) {
        let spawner = callee.spawner(all.len());
        let work = spawner.and_then(|_| self.work_among(callee, all));

        // No offer is made in frozen code, so nothing there could show a mere namesake to be one.
        at.entrance.pool =
            at.entrance.pool.filter(|pool| *pool > Pool::NamedLikeRayon || !self.now.is_frozen);
        let (mut jobs, mut spawns) = (0, false);
        for (index, argument) in all.iter().enumerate() {
            let is_marked = is_marked_unbound(argument);
            let spawner = spawner.filter(|_| !is_marked && work == Some(index));
            let wrapper = spawner.and_then(|spawner| self.wrapper(spawner, callee, argument));
            let site = match (plain_expr(argument), spawner) {
                (Expr::Async(_), _) if wrapper.is_some() => Site::Called,
                (Expr::Closure(_), Some(Spawner::Thread)) => Site::Thread,
                _ => at.site,
            };
            jobs += usize::from(!is_marked && self.is_job(argument));
            spawns |= wrapper.is_some();
            // An earlier one is a value that may come out again, as `fold`'s first does.
            let chain = at.chain.filter(|_| index + 1 == all.len());
            self.expr(argument, Position { site, chain, ..at });
            if let Some(wrapper) = wrapper {
                self.push_unless_frozen(Node::of(argument), Step::Wrap(wrapper));
            }
        }
        // An offer is the thread's, so it can't stand while the function is suspended.
        if (jobs > 0 || spawns) && self.facts[self.now.body].awaits == awaits {
            // A function beside the job could open a scope and steal the job inside it.
            let has_other_work =
                callee.name().starts_with(names::JOIN) && (jobs, all.len()) == (1, 2);
            self.offer(node, at.entrance.pool, has_other_work);
        }
    }
}

/// The compiler checks closures after the other arguments, and they may need that to infer their
/// types. So only a last, lone closure can be turned into a block.
pub(super) fn has_early_closure(arguments: &Arguments) -> bool {
    arguments.iter().rev().skip(1).any(is_closure)
}
