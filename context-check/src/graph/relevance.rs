//! Which functions can run, and which of those matter.
//!
//! A function matters if it can lead to a read, or makes something that decides a read's context.
//! The search opens only those, which are a few in a hundred.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::link::{FunctionId, Pointee, Program};
use super::meaning::{Marked, Meaning};
use crate::ir::{DROP, DROP_OF_CLOSURE, TypeKey, names};
use crate::libraries::{Mark, Name, Role, runtime, standard};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Weight {
    None,
    /// It may drop a `dyn` value, and the destructor of some such value reads.
    Disposes,
    /// It makes a capture. Most annotated functions do, and the result is used by their callers,
    /// so this is not reason enough to follow every indirect call that may lead here.
    ToCallers,
    ToAll,
    /// It leads by direct calls to a read, or to one of the user's destructors that matters. A
    /// destructor is followed through a `dyn` only then,
    /// since they all have one type, and nearly every function may call one.
    Reads,
}

#[derive(Debug)]
pub struct Graph<'a> {
    pub program: &'a Program<'a>,
    pub meanings: FxHashMap<FunctionId, Meaning>,
    /// Each function that reads, with the type.
    pub reads: Vec<(FunctionId, String)>,
    pub value_destructors: Vec<FunctionId>,
    /// The functions that take a capture for a closure, by their full names.
    capturers: FxHashMap<String, FunctionId>,
    defaults: FxHashSet<String>,
    weights: Vec<Weight>,
    /// The types of the indirect calls that may lead to a function that matters.
    followed_keys: FxHashSet<TypeKey>,
}

/// The edges between the functions that can run, from callee to caller.
#[derive(Default)]
struct Edges {
    callers: FxHashMap<FunctionId, Vec<FunctionId>>,
    call_sites: FxHashMap<TypeKey, Vec<FunctionId>>,
    /// The functions whose address is taken, by type, and those that take each.
    addressed: FxHashMap<TypeKey, Vec<FunctionId>>,
    takers: FxHashMap<FunctionId, Vec<FunctionId>>,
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
        is_users: impl Fn(Name) -> bool,
    ) -> Result<Self> {
        let mut graph = Self {
            program,
            meanings: FxHashMap::default(),
            reads: Vec::new(),
            value_destructors: Vec::new(),
            capturers: FxHashMap::default(),
            defaults: FxHashSet::default(),
            weights: vec![Weight::None; program.function_count()],
            followed_keys: FxHashSet::default(),
        };
        let edges = graph.explore(roots)?;
        graph.index(&edges);
        graph.weigh(&edges, is_users);
        Ok(graph)
    }

    pub fn matters(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] > Weight::Disposes
    }

    pub fn count_of_those_that_matter(&self) -> usize {
        self.weights.iter().filter(|weight| **weight > Weight::Disposes).count()
    }

    /// Whether it would matter if it were given a value whose destructor does.
    pub fn disposes(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] == Weight::Disposes
    }

    pub fn follows_calls(&self, key: TypeKey) -> bool {
        self.followed_keys.contains(&key)
    }

    /// Whether a pointer to this function is worth following. All destructors have one type.
    pub fn follows(&self, id: FunctionId) -> bool {
        if self.is_destructor(id) {
            return self.weights[id.0 as usize] == Weight::Reads;
        }
        self.follows_calls(self.program.function(id).type_key)
    }

    fn is_destructor(&self, id: FunctionId) -> bool {
        [DROP, DROP_OF_CLOSURE].contains(&self.program.name(id).short)
    }

    pub fn installs(&self, id: FunctionId, ty: &str) -> bool {
        let mut meanings = self.program.calls(id).filter_map(|callee| self.meanings.get(&callee));
        meanings.any(|it| matches!(it, Meaning::Marked(Marked { mark: Mark::Installs, types, .. }) if types[0] == ty))
    }

    pub fn sets_default(&self, ty: &str) -> bool {
        self.defaults.contains(ty)
    }

    /// The functions that take captures and that `closure` is written in, innermost first. A macro
    /// may have pasted its body into the function itself.
    pub fn capturers_around(&self, closure: FunctionId) -> Vec<FunctionId> {
        let name = self.program.full_name(closure);
        let around = std::iter::successors(Some(name.as_str()), |name| names::parent(name));
        around.filter_map(|name| self.capturers.get(name).copied()).collect()
    }

    /// Whether code that we can't see calls `pointee` as soon as `taker` has made it.
    pub fn is_called_at_once(&self, taker: FunctionId, pointee: &Pointee) -> bool {
        let is_standard = standard::is_standard(self.program.name(taker).defining_crate);
        let mut methods = pointee.methods().map(|id| self.program.name(id)).peekable();
        match pointee {
            Pointee::Function(_) => is_standard,
            Pointee::Vtable(_) => {
                methods.peek().is_some()
                    && methods.all(|name| {
                        standard::is_formatting(name)
                            || (is_standard && standard::is_closure_call(name))
                    })
                    && (is_standard || !self.is_boxed_by(taker, pointee))
            }
        }
    }

    /// Whether `taker` puts a value of the vtable's type on the heap, to be used at any later time.
    fn is_boxed_by(&self, taker: FunctionId, vtable: &Pointee) -> bool {
        let program = self.program;
        program.calls(taker).filter(|callee| standard::is_boxing(program.name(*callee))).any(
            |boxer| {
                let method = vtable
                    .methods()
                    .next()
                    .map(|method| program.full_name(method))
                    .unwrap_or_default();
                let ty = method.strip_prefix('<').and_then(|rest| rest.rsplit_once(" as "));
                ty.is_some_and(|(ty, _)| {
                    program.full_name(boxer).ends_with(&format!("<{ty}>>::new"))
                })
            },
        )
    }

    /// A function behind a pointer can run once some call that can run has its type.
    fn explore(&mut self, roots: &[FunctionId]) -> Result<Edges> {
        let program = self.program;
        let (mut edges, mut is_live) = (Edges::default(), vec![false; program.function_count()]);
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            // An async block's destructor covers every state, and so the locals that its body has
            // dropped already.
            if std::mem::replace(&mut is_live[id.0 as usize], true)
                || program.name(id).short == DROP_OF_CLOSURE
            {
                continue;
            }
            let meaning = Meaning::of(program, id)?;
            let callees = match &meaning {
                // Not the task's vtable, or each `block_on` would seem to run every task.
                Some(Meaning::Known(Role::Spawns { .. }, targets)) => targets.clone(),
                Some(Meaning::Known(Role::Wakes, _)) => Vec::new(),
                Some(Meaning::Known(_, targets)) => {
                    [self.explore_body(id, &mut edges, &mut pending), targets.clone()].concat()
                }
                _ => self.explore_body(id, &mut edges, &mut pending),
            };
            self.meanings.extend(meaning.map(|meaning| (id, meaning)));
            for callee in callees {
                edges.callers.entry(callee).or_default().push(id);
                pending.push(callee);
            }
        }
        Ok(edges)
    }

    /// Notes the indirect calls and the addresses that are taken, and returns the callees.
    fn explore_body(
        &self,
        id: FunctionId,
        edges: &mut Edges,
        pending: &mut Vec<FunctionId>,
    ) -> Vec<FunctionId> {
        let mut callees: Vec<FunctionId> = self.program.calls(id).collect();
        for key in &self.program.function(id).indirect_calls {
            let sites = edges.call_sites.entry(*key).or_default();
            if sites.is_empty() {
                pending.extend(listed(&edges.addressed, *key));
            }
            sites.push(id);
        }
        for pointee in self.program.mentions(id) {
            if self.is_called_at_once(id, &pointee) {
                callees.extend(pointee.methods());
                continue;
            }
            // Or each scope's end would seem to drop every kind of value.
            if let Pointee::Function(function) = pointee
                && self.program.has_mark(function, Mark::FreesValue)
            {
                pending.push(function);
                continue;
            }
            for (_, function) in pointee.functions() {
                let (key, takers) = (
                    self.program.function(function).type_key,
                    edges.takers.entry(function).or_default(),
                );
                if takers.is_empty() {
                    edges.addressed.entry(key).or_default().push(function);
                    pending.extend(edges.call_sites.contains_key(&key).then_some(function));
                }
                takers.push(id);
            }
        }
        callees
    }

    fn index(&mut self, edges: &Edges) {
        for (id, meaning) in &self.meanings {
            let Meaning::Marked(Marked { mark, types, .. }) = meaning else { continue };
            let callers = listed(&edges.callers, *id);
            match mark {
                Mark::Reads => self.reads.extend(callers.map(|caller| (caller, types[0].clone()))),
                Mark::Captures => self
                    .capturers
                    .extend(callers.map(|caller| (self.program.full_name(caller), caller))),
                Mark::FreesValue => self.value_destructors.push(*id),
                Mark::SetsDefault => self.defaults.extend(types.clone()),
                _ => {}
            }
        }
    }

    fn weigh(&mut self, edges: &Edges, is_users: impl Fn(Name) -> bool) {
        let program = self.program;
        let mut pending = Vec::new();
        for (id, meaning) in &self.meanings {
            pending.push((*id, weight_of(meaning)));
            if let Meaning::Marked(Marked { mark: Mark::Snapshot(_), .. }) = meaning {
                let callers = listed(&edges.callers, *id)
                    .filter(|caller| !runtime::is_ours(program.name(*caller).defining_crate));
                pending.extend(callers.map(|caller| (caller, Weight::ToAll)));
            }
        }
        while let Some((id, mut weight)) = pending.pop() {
            if weight == Weight::ToAll
                && standard::is_drop(program.name(id))
                && is_users(program.name(id))
            {
                weight = Weight::Reads;
            }
            if self.weights[id.0 as usize] >= weight {
                continue;
            }
            self.weights[id.0 as usize] = weight;
            pending.extend(listed(&edges.callers, id).map(|caller| (caller, weight)));
            let is_destructor = self.is_destructor(id);
            let enough = if is_destructor { Weight::Reads } else { Weight::ToAll };
            if weight < enough || !edges.takers.contains_key(&id) {
                continue;
            }
            pending.extend(listed(&edges.takers, id).map(|taker| (taker, Weight::ToAll)));
            let key = program.function(id).type_key;
            if self.followed_keys.insert(key) {
                let weight = if is_destructor { Weight::Disposes } else { Weight::ToAll };
                pending.extend(listed(&edges.call_sites, key).map(|site| (site, weight)));
                // Other code of that type matters too, as proof that a call leads elsewhere.
                let others = listed(&edges.addressed, key).filter(|_| !is_destructor);
                pending.extend(
                    others
                        .flat_map(|other| listed(&edges.takers, other))
                        .map(|taker| (taker, Weight::ToCallers)),
                );
            }
        }
    }
}

fn weight_of(meaning: &Meaning) -> Weight {
    match meaning {
        Meaning::Marked(marked) => match marked.mark {
            Mark::Reads => Weight::Reads,
            Mark::SetsDefault
            | Mark::WrapsMessage
            | Mark::NarrowsMessage
            | Mark::RemovesFromMessage
            | Mark::AddsToCodec
            | Mark::MayAddToCodec
            | Mark::DecodesSnapshot
            | Mark::MakesLayer(_) => Weight::ToAll,
            Mark::Probes
            | Mark::Captures
            | Mark::HandsOver
            | Mark::Wraps
            | Mark::WrapsAdding
            | Mark::WrapsWithCapture
            | Mark::WrapsReturned
            | Mark::WrapsExactly
            | Mark::WrapsPinned
            | Mark::WrapsBody
            | Mark::WrapsWithSnapshot => Weight::ToCallers,
            _ => Weight::None,
        },
        Meaning::Known(Role::Dispatches | Role::Serves(_) | Role::LayersRoutes { .. }, _) => {
            Weight::ToAll
        }
        Meaning::Known(Role::MayAddRoute { .. }, targets) if !targets.is_empty() => Weight::ToAll,
        Meaning::Known(Role::StacksLayers, _) => Weight::ToCallers,
        Meaning::Known(..) => Weight::None,
    }
}
