//! Closures and async blocks, and how a closure holds its capture.

use syn::{ExprAsync, ExprClosure, Pat, Type};

use super::position::{Position, Site};
use super::state::Decider;
use crate::carry::decisions::{BodyId, Carry, FUNCTION, Hold, Node, Source, Step, Wrapper};
use crate::carry::surroundings::Role;
use crate::names::{POINTERS, PRIMITIVES};
use crate::syntax::{any_ident, has_borrow, last_span, may_call, mentions, starts_uppercase};

impl Decider<'_> {
    pub(super) fn async_block(&mut self, node: Node, future: &ExprAsync, at: Position) {
        let is_move = future.capture.is_some();
        let body = self.deferred(node, (is_move, false), |this| {
            this.block(&future.block, Position::default());
        });
        // One that is awaited on the spot can't run anywhere else, and a spawned one is bound.
        if at.site != Site::Called {
            self.push_unless_frozen(node, Step::Wrap(Wrapper::Future));
        }
        if is_move && at.result.is_returned && self.surroundings.read_params.is_some() {
            self.decisions.bodies[body].rereads = self.facts[body].context_params.clone();
        }
    }

    pub(super) fn closure(&mut self, node: Node, closure: &ExprClosure, mut at: Position) {
        let (is_move, is_async) = (closure.capture.is_some(), closure.asyncness.is_some());
        let id = self.deferred(node, (is_move, true), |this| {
            closure.inputs.iter().for_each(|input| this.bind(input));
            this.expr(&closure.body, Position::default());
        });
        let (facts, body) = (&mut self.facts[id], &mut self.decisions.bodies[id]);
        let captures_nothing = facts.captured.is_empty();
        // An operator on a type of the user's is a call.
        let has_own_type =
            types(closure).any(|ty| any_ident(ty, |it| starts_uppercase(&it.to_string())));
        facts.is_inert =
            !(is_async || may_call(&closure.body) || (facts.has_operator && has_own_type));
        facts.is_async = is_async;
        facts.can_become_plain = is_async && captures_nothing && can_become_plain(closure, at.site);
        body.end = Some(last_span(&closure.body));
        (body.host, body.may_outlive) = (at.host, matches!(at.site, Site::Pinned | Site::Thread));

        // A macro may take `|name| body` apart, and only then can `body` await.
        let only_looks_like_one =
            at.site == Site::Shape && !is_move && !is_async && facts.awaits > 0;
        if only_looks_like_one {
            self.facts[self.now.body].awaits += 1;
        }
        let may_be_pointer = captures_nothing && self.is_callback_in_init(id, at);
        let is_plain_job = !is_async && closure.inputs.is_empty();
        at.site = match at.site {
            _ if self.now.is_frozen || only_looks_like_one => return,
            // A context type has a name, so a closure that is bare in it can only be a pointer.
            _ if at.result.is_installed => return,
            _ if captures_nothing && self.stays_pointer(node, id, at) => return,
            Site::Pinned | Site::Variable => return,
            Site::Adapter if self.now.is_printed && !is_async => return,
            Site::Called if !is_async => return,
            // Bound as a whole, so that what it owns is dropped in its context too.
            Site::Thread if is_plain_job && !captures_nothing => {
                return self.push(node, Step::Wrap(Wrapper::Job));
            }
            // With nothing proved it has nothing to miss, and may have to be a pointer.
            _ if may_be_pointer && !is_move && !self.surroundings.has_proof => return,
            // As in `LazyLock::new(|| load())`. The probe hides the expected return type from the
            // closure, which one that makes a `Box<dyn ..>` may need.
            Site::Argument
                if may_be_pointer && is_plain_job && !mentions(&closure.body, POINTERS) =>
            {
                return self.push(node, Step::Wrap(Wrapper::MaybePointer));
            }
            Site::Thread => Site::Escaping,
            Site::Shape if !is_move && !is_async && closure.attrs.is_empty() => Site::Shape,
            _ if at.result.is_returned && self.surroundings.may_return_closure() => Site::Escaping,
            Site::Shape | Site::Spawning | Site::Called => Site::Stored,
            site => site,
        };
        self.carry(id, self.hold(id, at.site), at);
    }

    /// Whether the closure may be kept in the value that is installed.
    fn is_callback_in_init(&self, id: BodyId, at: Position) -> bool {
        let is_outermost = self.decisions.bodies[id].parent == FUNCTION;
        let is_job = at.entrance.pool.is_some() || at.site == Site::Adapter;
        self.surroundings.role == Role::Init && is_outermost && !is_job && !self.facts[id].is_async
    }

    pub(super) fn hold(&self, id: BodyId, site: Site) -> Hold {
        let facts = &self.facts[id];
        // One that borrows a variable can't outlive the function, unless that is a reference.
        let may_escape = facts.captured.values().all(|by_value| *by_value)
            || self.surroundings.may_return_closure();
        match site {
            Site::Shape => Hold::Borrow,
            _ if self.can_be_move(id) => Hold::Move,
            Site::Escaping if may_escape => Hold::Consume,
            // An async closure that consumes anything, even in dead code, is called only once.
            _ if facts.is_async => Hold::Borrow,
            Site::Adapter | Site::Escaping => Hold::Consume,
            Site::Argument if may_escape => Hold::Consume,
            _ => Hold::Borrow,
        }
    }

    pub(super) fn can_be_move(&self, id: BodyId) -> bool {
        self.decisions.bodies[id].is_move || self.facts[id].captured.is_empty()
    }

    pub(super) fn carry(&mut self, id: BodyId, hold: Hold, at: Position) {
        let facts = &self.facts[id];
        // Left alone, a closure that needs no context still coerces to a `fn` pointer.
        let may_be_pointer = !matches!(at.site, Site::Adapter | Site::Escaping);
        if may_be_pointer && facts.is_inert && facts.captured.is_empty() {
            return;
        }
        let source = match at.chain {
            Some(chain) => Source::Chain(chain),
            None if self.is_callback_in_init(id, at) => Source::Init,
            None => Source::Thread,
        };
        let (entrance, becomes_plain) = (at.entrance, facts.can_become_plain);
        let body = &mut self.decisions.bodies[id];
        body.carry = Some(Carry { hold, entrance, source, becomes_plain });
        body.may_outlive = matches!(hold, Hold::Move | Hold::Consume | Hold::Separate);
        let parent = body.parent;
        let parent = &mut self.decisions.bodies[parent];
        parent.lends_capture |= hold == Hold::Borrow;
        parent.lends_to_job |= hold == Hold::Borrow && entrance.pool.is_some();
    }
}

fn types(closure: &ExprClosure) -> impl Iterator<Item = &Type> {
    closure.inputs.iter().filter_map(|input| match input {
        Pat::Type(typed) => Some(&*typed.ty),
        _ => None,
    })
}

/// A plain closure's future can't borrow from its arguments, and it does not learn their types
/// from an `AsyncFn` bound. An adapter has no such bound, and a `let` has none at all.
fn can_become_plain(closure: &ExprClosure, site: Site) -> bool {
    let may_hide_lifetime = |ty: &Type| {
        any_ident(ty, |name| name != "String" && !PRIMITIVES.iter().any(|known| name == known))
    };
    let is_all_typed = types(closure).count() == closure.inputs.len();
    !closure.inputs.iter().any(has_borrow)
        && (site == Site::Adapter
            || ((is_all_typed || site == Site::Variable) && !types(closure).any(may_hide_lifetime)))
}
