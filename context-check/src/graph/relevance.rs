//! Which functions can run, and which of those matter.
//!
//! A function matters if it can lead to a read, or makes something that decides a read's context.
//! That is worked out from the summaries alone, with each indirect call leading to every function
//! of its type. The search opens a library's other functions only to follow a value through them.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::link::{FunctionId, Pointee, Program};
use crate::ir::{DROP, DROP_OF_CLOSURE, TypeKey, names};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Weight {
    #[default]
    None,
    /// It may drop a `dyn` value, and the destructor of some such value reads.
    Disposes,
    /// It makes something that its callers use. That is not reason enough to follow every indirect
    /// call that may lead here.
    ToCallers,
    ToAll,
    /// It leads by direct calls to a read, or to one of the user's destructors that matters. A
    /// destructor is followed through a `dyn` only then, since they all have one type, and nearly
    /// every function may call one.
    Reads,
}

/// What a library's model says about one function.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub weight: Weight,
    /// The weight that it gives each of the user's functions that calls it.
    pub weight_in_users_code: Weight,
    /// The functions that the model calls.
    pub targets: Vec<FunctionId>,
    /// Whether the calls in its own body don't count.
    pub hides_body: bool,
    /// Whether a pointer to it is kept from the indirect calls of its type.
    pub is_called_apart: bool,
}

/// What the graph needs to be told about libraries.
pub trait Hints {
    /// # Errors
    ///
    /// If the function has a model that does not fit this version of its library.
    fn shape(&self, function: FunctionId) -> Result<Shape>;

    /// Whether code that we can't see calls `pointee` as soon as `taker` has made it.
    fn is_called_at_once(&self, taker: FunctionId, pointee: &Pointee) -> bool;

    fn is_users(&self, function: FunctionId) -> bool;
}

#[derive(Debug)]
pub struct Graph<'a> {
    pub program: &'a Program<'a>,
    /// The functions that can run.
    pub live: Vec<FunctionId>,
    callers: FxHashMap<FunctionId, Vec<FunctionId>>,
    weights: Vec<Weight>,
    /// The types of the indirect calls that may lead to a function that matters.
    followed_keys: FxHashSet<TypeKey>,
}

/// The indirect calls between the functions that can run.
#[derive(Default)]
struct Indirect {
    call_sites: FxHashMap<TypeKey, Vec<FunctionId>>,
    /// The functions whose address is taken, by type, and those that take each.
    addressed: FxHashMap<TypeKey, Vec<FunctionId>>,
    takers: FxHashMap<FunctionId, Vec<FunctionId>>,
    /// Those that make a `dyn` value with a precompiled method, by the type of its last method.
    partly_precompiled: FxHashMap<TypeKey, Vec<FunctionId>>,
}

fn listed<'a, K: Eq + std::hash::Hash>(
    map: &'a FxHashMap<K, Vec<FunctionId>>,
    key: K,
) -> impl Iterator<Item = FunctionId> + 'a {
    map.get(&key).into_iter().flatten().copied()
}

impl<'a> Graph<'a> {
    pub fn build(
        program: &'a Program<'a>,
        roots: &[FunctionId],
        hints: &dyn Hints,
    ) -> Result<Self> {
        let mut graph = Self {
            program,
            live: Vec::new(),
            callers: FxHashMap::default(),
            weights: vec![Weight::None; program.function_count()],
            followed_keys: FxHashSet::default(),
        };
        let indirect = graph.explore(roots, hints)?;
        graph.weigh(&indirect, hints)?;
        Ok(graph)
    }

    pub fn matters(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] > Weight::Disposes
    }

    /// Whether it would matter if it were given a value whose destructor does.
    pub fn disposes(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] == Weight::Disposes
    }

    /// Whether it leads to a required read by direct calls alone.
    pub fn surely_reads(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] == Weight::Reads
    }

    pub fn callers(&self, id: FunctionId) -> impl Iterator<Item = FunctionId> {
        listed(&self.callers, id)
    }

    pub fn follows_calls(&self, key: TypeKey) -> bool {
        self.followed_keys.contains(&key)
    }

    /// Whether a pointer to this function is worth following. All destructors have one type.
    pub fn follows(&self, id: FunctionId) -> bool {
        if self.is_destructor(id) {
            return self.surely_reads(id);
        }
        self.follows_calls(self.program.function(id).type_key)
    }

    pub fn is_destructor(&self, id: FunctionId) -> bool {
        [DROP, DROP_OF_CLOSURE].contains(&self.program.name(id).short)
    }

    /// A function behind a pointer can run once some call that can run has its type.
    fn explore(&mut self, roots: &[FunctionId], hints: &dyn Hints) -> Result<Indirect> {
        let program = self.program;
        let mut indirect = Indirect::default();
        let mut is_live = vec![false; program.function_count()];
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            // An async block's destructor covers every state, and so the locals that its body has
            // dropped already.
            if std::mem::replace(&mut is_live[id.0 as usize], true)
                || program.name(id).short == DROP_OF_CLOSURE
            {
                continue;
            }
            self.live.push(id);
            let Shape { targets: mut callees, hides_body, .. } = hints.shape(id)?;
            if !hides_body {
                callees.extend(self.explore_body(id, hints, &mut indirect, &mut pending)?);
            }
            for callee in callees {
                self.callers.entry(callee).or_default().push(id);
                pending.push(callee);
            }
        }
        Ok(indirect)
    }

    /// Notes the indirect calls and the addresses that are taken, and returns the callees.
    fn explore_body(
        &self,
        id: FunctionId,
        hints: &dyn Hints,
        indirect: &mut Indirect,
        pending: &mut Vec<FunctionId>,
    ) -> Result<Vec<FunctionId>> {
        let mut callees: Vec<FunctionId> = self.program.calls(id).collect();
        for key in &self.program.function(id).indirect_calls {
            let sites = indirect.call_sites.entry(*key).or_default();
            if sites.is_empty() {
                pending.extend(listed(&indirect.addressed, *key));
            }
            sites.push(id);
        }
        for pointee in self.program.mentions(id) {
            if hints.is_called_at_once(id, &pointee) {
                callees.extend(pointee.methods());
                continue;
            }
            if let Pointee::Function(function) = pointee
                && hints.shape(function)?.is_called_apart
            {
                pending.push(function);
                continue;
            }
            if let (true, Some(last)) = (pointee.has_precompiled_method(), pointee.methods().last())
            {
                let key = self.program.function(last).type_key;
                indirect.partly_precompiled.entry(key).or_default().push(id);
            }
            for (_, function) in pointee.functions() {
                let key = self.program.function(function).type_key;
                let takers = indirect.takers.entry(function).or_default();
                if takers.is_empty() {
                    indirect.addressed.entry(key).or_default().push(function);
                    pending.extend(indirect.call_sites.contains_key(&key).then_some(function));
                }
                takers.push(id);
            }
        }
        Ok(callees)
    }

    fn weigh(&mut self, indirect: &Indirect, hints: &dyn Hints) -> Result<()> {
        let program = self.program;
        let mut pending = Vec::new();
        let mut users: FxHashMap<&str, Vec<FunctionId>> = FxHashMap::default();
        for id in &self.live {
            if hints.is_users(*id) {
                users.entry(program.name(*id).short).or_default().push(*id);
            }
            let shape = hints.shape(*id)?;
            pending.push((*id, shape.weight));
            if shape.weight_in_users_code > Weight::None {
                let callers = self.callers(*id).filter(|caller| hints.is_users(*caller));
                pending.extend(callers.map(|caller| (caller, shape.weight_in_users_code)));
            }
        }
        while let Some((id, mut weight)) = pending.pop() {
            let is_drop = || program.name(id).short.ends_with(" as core::ops::drop::Drop>::drop");
            if weight == Weight::ToAll && is_drop() && hints.is_users(id) {
                weight = Weight::Reads;
            }
            if self.weights[id.0 as usize] >= weight {
                continue;
            }
            self.weights[id.0 as usize] = weight;
            pending.extend(self.callers(id).map(|caller| (caller, weight)));
            // Where a closure that reads is made tells whether it has left its scope.
            if weight == Weight::Reads && hints.is_users(id) {
                let makers = names::parent(program.name(id).short).and_then(|it| users.get(it));
                pending.extend(makers.into_iter().flatten().map(|it| (*it, Weight::ToCallers)));
            }
            let is_destructor = self.is_destructor(id);
            let enough = if is_destructor { Weight::Reads } else { Weight::ToAll };
            if weight < enough || !indirect.takers.contains_key(&id) {
                continue;
            }
            pending.extend(listed(&indirect.takers, id).map(|taker| (taker, Weight::ToAll)));
            let key = program.function(id).type_key;
            if self.followed_keys.insert(key) {
                let weight = if is_destructor { Weight::Disposes } else { Weight::ToAll };
                pending.extend(listed(&indirect.call_sites, key).map(|site| (site, weight)));
                // Other code of that type matters too, as proof that a call leads elsewhere.
                let others = listed(&indirect.addressed, key).filter(|_| !is_destructor);
                let takers = others.flat_map(|other| listed(&indirect.takers, other));
                // A precompiled method has no type that we know, but its vtable's others have.
                let vtables =
                    listed(&indirect.takers, id).flat_map(|taker| program.mentions(taker));
                let own = vtables.filter(|it| it.methods().any(|method| method == id));
                let keys =
                    own.filter_map(|it| Some(program.function(it.methods().last()?).type_key));
                let alike = keys.flat_map(|key| listed(&indirect.partly_precompiled, key));
                pending.extend(takers.chain(alike).map(|taker| (taker, Weight::ToCallers)));
            }
        }
        Ok(())
    }
}
