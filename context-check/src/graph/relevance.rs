//! Which functions can run, and which of those matter.
//!
//! A function matters if it can lead to a read, or makes something that decides a read's context.
//! The search opens only those, which are a few in a hundred.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::link::{FunctionId, Pointee, Program};
use super::meaning::{Marked, Meaning};
use crate::ir::{DROP, DROP_OF_CLOSURE, TypeKey, names};
use crate::libraries::{Mark, Role, runtime, standard};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Weight {
    None,
    /// It makes a capture. Most annotated functions do, and the result is used by their callers,
    /// so this is not reason enough to follow every indirect call that may lead here.
    ToCallers,
    ToAll,
}

#[derive(Debug)]
pub struct Graph<'a> {
    pub program: &'a Program<'a>,
    pub meanings: FxHashMap<FunctionId, Meaning>,
    /// Each function that reads, with the type.
    pub reads: Vec<(FunctionId, String)>,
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
    pub fn build(program: &'a Program<'a>, roots: &[FunctionId]) -> Result<Self> {
        let mut graph = Self {
            program,
            meanings: FxHashMap::default(),
            reads: Vec::new(),
            capturers: FxHashMap::default(),
            defaults: FxHashSet::default(),
            weights: vec![Weight::None; program.function_count()],
            followed_keys: FxHashSet::default(),
        };
        let edges = graph.explore(roots)?;
        graph.index(&edges);
        graph.weigh(&edges);
        Ok(graph)
    }

    pub fn matters(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] > Weight::None
    }

    pub fn follows_calls(&self, key: TypeKey) -> bool {
        self.followed_keys.contains(&key)
    }

    /// Whether a pointer to this function is worth following. All destructors have one type.
    pub fn follows(&self, id: FunctionId) -> bool {
        self.follows_calls(self.program.function(id).type_key)
            && (self.matters(id) || !self.is_destructor(id))
    }

    fn is_destructor(&self, id: FunctionId) -> bool {
        [DROP, DROP_OF_CLOSURE].contains(&self.program.name(id).short)
    }

    pub fn sets_default(&self, ty: &str) -> bool {
        self.defaults.contains(ty)
    }

    /// The functions that `closure` is written in and that take captures, innermost first.
    pub fn capturers_around(&self, closure: FunctionId) -> Vec<FunctionId> {
        let name = self.program.full_name(closure);
        let around = std::iter::successors(names::parent(&name), |name| names::parent(name));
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
            }
        }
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
                Mark::SetsDefault => self.defaults.extend(types.clone()),
                _ => {}
            }
        }
    }

    fn weigh(&mut self, edges: &Edges) {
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
        while let Some((id, weight)) = pending.pop() {
            if self.weights[id.0 as usize] >= weight {
                continue;
            }
            self.weights[id.0 as usize] = weight;
            let mut affected = Vec::from_iter(listed(&edges.callers, id));
            if weight == Weight::ToAll && edges.takers.contains_key(&id) {
                let key = program.function(id).type_key;
                affected.extend(listed(&edges.takers, id));
                if self.followed_keys.insert(key) {
                    affected.extend(listed(&edges.call_sites, key));
                    // Other code of that type matters too, as proof that a call leads elsewhere.
                    let others =
                        listed(&edges.addressed, key).filter(|other| !self.is_destructor(*other));
                    affected.extend(others.flat_map(|other| listed(&edges.takers, other)));
                }
            }
            pending.extend(affected.into_iter().map(|function| (function, weight)));
        }
    }
}

fn weight_of(meaning: &Meaning) -> Weight {
    match meaning {
        Meaning::Marked(marked) => match marked.mark {
            Mark::Reads | Mark::SetsDefault | Mark::WrapsMessage | Mark::MakesLayer(_) => {
                Weight::ToAll
            }
            Mark::Probes
            | Mark::Captures
            | Mark::HandsOver
            | Mark::Wraps
            | Mark::WrapsAdding
            | Mark::WrapsWithCapture
            | Mark::WrapsReturned
            | Mark::WrapsExactly
            | Mark::WrapsPinned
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
