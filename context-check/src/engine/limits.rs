//! What makes the search end, and end soon, whatever the program.
//!
//! Each limit either widens, so that the answer covers more than can happen, or is reported.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::transfer::Input;
use crate::domain::{
    Allocation, Base, Context, Interned, Kind, Object, Scope, Tag, Types, Value, atoms_handled,
};
use crate::graph::{FunctionId, Graph};

/// How often a function may be under way at once before its input is widened.
const DEEPEST_RECURSION: usize = 3;
/// The same, where each level has values from other lines, as in a walk down a tree of routes.
const DEEPEST_TREE: usize = 24;
/// How many contexts a function is visited under, before what differs counts as unknown. Each scope
/// that is opened on only some paths doubles the contexts beneath it.
const MOST_CONTEXTS: usize = 128;
/// How many inputs a function of the user's is visited with, before the rest are joined.
const MOST_INPUTS: usize = 256;
/// How many variants of its tokens a word may hold, before they are unnested.
const MOST_VARIANTS: usize = 24;
/// How many visits may be run, and how many more for each function that can run.
const MOST_RUNS: (usize, usize) = (200_000, 4);
/// How many may be run one after the other in library code that leads to no read.
const LONGEST_DETOUR: usize = 200;
const ATOMS_IN_A_RUN: u64 = 1000;

#[derive(Debug)]
pub(super) struct Limits {
    runs_left: usize,
    atoms_counted: u64,
    /// What `runs_left` was when the search last turned into such code.
    pub left_at_detour: usize,
    contexts: FxHashMap<FunctionId, FxHashSet<Context>>,
    /// The inputs that each of the user's functions has had, and all that any later ones held.
    inputs: FxHashMap<FunctionId, (FxHashSet<Input>, Value)>,
    exceeded: Option<FunctionId>,
}

impl Limits {
    pub fn for_program(graph: &Graph<'_>) -> Self {
        Self::of_runs(MOST_RUNS.0 + MOST_RUNS.1 * graph.live.len())
    }

    pub fn of_runs(runs_left: usize) -> Self {
        Self {
            runs_left,
            left_at_detour: runs_left,
            atoms_counted: atoms_handled(),
            contexts: FxHashMap::default(),
            inputs: FxHashMap::default(),
            exceeded: None,
        }
    }

    /// Work on large values counts as more runs, since it takes longer.
    pub fn count_run(&mut self, function: FunctionId) {
        let extra = (atoms_handled() - self.atoms_counted) / ATOMS_IN_A_RUN;
        self.atoms_counted += extra * ATOMS_IN_A_RUN;
        self.runs_left = self.runs_left.saturating_sub(1 + extra as usize);
        if self.is_spent() {
            self.give_up(function);
        }
    }

    /// From here on each function gets one more visit, with nothing known.
    pub fn is_spent(&self) -> bool {
        self.runs_left == 0
    }

    pub fn give_up(&mut self, function: FunctionId) {
        self.exceeded.get_or_insert(function);
    }

    pub fn exceeded(&self) -> Option<FunctionId> {
        self.exceeded
    }

    /// The context to visit under: this one, or one that claims no more.
    pub fn admit(&mut self, function: FunctionId, context: Context) -> Context {
        let most = if self.is_spent() { 1 } else { MOST_CONTEXTS };
        let seen = self.contexts.entry(function).or_default();
        if seen.len() < most || seen.contains(&context) {
            seen.insert(context);
            return context;
        }
        let is_everywhere = |ty: &_| seen.iter().all(|other| other.scope.surely_has(*ty));
        let types = Types::of(context.scope.types.certain.iter().copied().filter(is_everywhere));
        let scope = Scope { types, kind: Kind::Unknown }.into();
        let widened = Context { scope, defaults: context.defaults, ..Context::default() };
        seen.insert(widened);
        widened
    }
}

impl Engine<'_> {
    /// Whether a library has gone on for so long without a step towards a read that it must be busy
    /// with its own affairs. What it calls from then on is taken as opaque, unless it leads to one.
    pub(super) fn is_bogged_down(&mut self, function: FunctionId) -> bool {
        let leads_on = |it| self.graph.matters_to_all(it) || self.models.is_users(it);
        if leads_on(function)
            || self.stack.last().is_none_or(|it| leads_on(self.visits[*it].function))
        {
            self.limits.left_at_detour = self.limits.runs_left;
        }
        self.limits.left_at_detour - self.limits.runs_left > LONGEST_DETOUR
    }

    /// The input to use in place of one that a recursion keeps building on.
    ///
    /// A recursion that unwraps its argument ends by itself, as when a request passes through many
    /// layers of one type. Any other gets all that it has been given so far, with no layout.
    pub(super) fn widened(&mut self, function: FunctionId, input: &Input) -> Option<Input> {
        if self.limits.is_spent() {
            return Some(Input::default());
        }
        let everywhere =
            |all: Value| Input { arguments: vec![all; input.arguments.len()], pieces: Vec::new() };
        if self.models.is_users(function) {
            let (inputs, all) = self.limits.inputs.entry(function).or_default();
            if inputs.len() < MOST_INPUTS {
                inputs.insert(input.clone());
            } else if !inputs.contains(input) {
                *all = all.join(input.flattened().unnested());
                return Some(everywhere(*all));
            }
        }
        if input.values().any(|value| variants_in(value) > MOST_VARIANTS) {
            return Some(everywhere(input.flattened().unnested()));
        }
        let visits = self.stack.iter().rev().map(|visit| &self.visits[*visit]);
        let inputs = visits.filter(|visit| visit.function == function).map(|visit| visit.input);
        let mut earlier = Vec::from_iter(inputs);
        if (DEEPEST_RECURSION..DEEPEST_TREE).contains(&earlier.len()) {
            let sources = sources_of(input);
            earlier.retain(|other| sources_of(other) == sources);
        }
        let mut earlier = earlier.into_iter();
        let last = earlier.next()?;
        earlier.nth(DEEPEST_RECURSION - 2)?;
        if *last == *input || input.measure().depth < last.measure().depth {
            return None;
        }
        Some(everywhere(input.flattened().join(last.flattened()).unnested()))
    }
}

/// Where the tokens and the shared objects in an input were made.
fn sources_of(input: &Input) -> (BTreeSet<Interned<Tag>>, BTreeSet<Interned<Allocation>>) {
    let all = input.flattened();
    let allocations = all.pointers().filter_map(|pointer| match pointer.base {
        Base::Shared(object) => Some(object.allocation),
        _ => None,
    });
    (all.tokens().map(|token| token.tag).collect(), allocations.collect())
}

/// How many of its tokens and objects differ from another only in what they hold. Equal tags sort together.
fn variants_in(value: Value) -> usize {
    let tokens = || value.tokens().filter(|token| token.route().is_none());
    let objects = || {
        value
            .pointers()
            .filter_map(|it| if let Base::Shared(object) = it.base { Some(object) } else { None })
    };
    let is_variant =
        |(one, next): &(Object, Object)| one.allocation == next.allocation && one != next;
    tokens().zip(tokens().skip(1)).filter(|(one, next)| one.tag == next.tag).count()
        + objects().zip(objects().skip(1)).filter(is_variant).count()
}
