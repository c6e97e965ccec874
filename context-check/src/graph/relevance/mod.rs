//! Which functions can run, and which of those matter.
//!
//! A function matters if it can lead to a read, or makes something that decides a read's context.
//! That is worked out from the summaries alone, with each indirect call leading to every function
//! of its type. The search opens a library's other functions only to follow a value through them.
//!
//! Some types say too little for that. One boxed future of the user's that returns a database's
//! error would make the whole driver matter. So a library's function that only calls such a type
//! *relays*: the search opens it when it is given a value that matters, and not otherwise.

mod weighing;

use rustc_hash::{FxHashMap, FxHashSet};

use self::weighing::Weighing;
use super::link::{FunctionId, Pointee, Program};
use crate::ir::{DROP, DROP_OF_CLOSURE, TypeKey};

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
    /// Whether it starts a task or a thread, which may be sent its work later.
    pub spawns: bool,
}

/// How much the type of an indirect call says about which code is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallType {
    /// A trait or a signature that is made for one purpose.
    Specific,
    /// A closure or an error. A library means those that it is given, or has boxed itself.
    Common,
    /// A future or a stream. It has one owner, so a library means only those that it is given.
    Polled,
}

/// What the graph needs to be told about libraries.
pub trait Hints {
    fn shape(&self, function: FunctionId) -> Shape;

    /// Whether code that we can't see calls `pointee` as soon as `taker` has made it.
    fn is_called_at_once(&self, taker: FunctionId, pointee: &Pointee) -> bool;

    fn is_users(&self, function: FunctionId) -> bool;

    /// Whether it acts for the library that calls it, as std's `Box<dyn Fn()>` does.
    fn acts_for_caller(&self, function: FunctionId) -> bool;

    /// How `function`, which is one of those in `pointee`, is called.
    fn call_type(&self, pointee: &Pointee, function: FunctionId) -> CallType;
}

#[derive(Debug)]
pub struct Graph<'a> {
    pub program: &'a Program<'a>,
    /// The functions that can run.
    pub live: Vec<FunctionId>,
    callers: FxHashMap<FunctionId, Vec<FunctionId>>,
    call_sites: FxHashMap<TypeKey, Vec<FunctionId>>,
    dependencies: FxHashMap<&'a str, FxHashSet<&'a str>>,
    weights: Vec<Weight>,
    relays: Vec<bool>,
    makes: Vec<u8>,
    /// The types of the indirect calls that may lead to a function that matters.
    followed_keys: FxHashSet<TypeKey>,
}

/// The indirect calls between the functions that can run.
#[derive(Default)]
struct Indirect {
    /// The functions whose address is taken, by type, and those that take each.
    addressed: FxHashMap<TypeKey, Vec<FunctionId>>,
    takers: FxHashMap<FunctionId, Vec<FunctionId>>,
    call_types: FxHashMap<FunctionId, CallType>,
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
    pub fn build(program: &'a Program<'a>, roots: &[FunctionId], hints: &dyn Hints) -> Self {
        let mut graph = Self {
            program,
            live: Vec::new(),
            callers: FxHashMap::default(),
            call_sites: FxHashMap::default(),
            dependencies: FxHashMap::default(),
            weights: vec![Weight::None; program.function_count()],
            makes: vec![0; program.function_count()],
            relays: vec![false; program.function_count()],
            followed_keys: FxHashSet::default(),
        };
        let indirect = graph.explore(roots, hints);
        Weighing::run(&mut graph, &indirect, hints);
        graph
    }

    pub fn matters(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] > Weight::Disposes
    }

    /// Whether it would matter if it were given a value whose destructor does.
    pub fn disposes(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] == Weight::Disposes
    }

    /// Whether it would matter if it were given a closure, a future or an error that does.
    pub fn relays(&self, id: FunctionId) -> bool {
        self.relays[id.0 as usize]
    }

    /// Whether it may return a `dyn` value of a type that is followed.
    pub fn makes(&self, id: FunctionId) -> bool {
        self.makes[id.0 as usize] > 0
    }

    /// Whether it matters to any code that calls it, and not only for what it returns.
    pub fn matters_to_all(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] >= Weight::ToAll
    }

    /// Whether it leads to a required read by direct calls alone.
    pub fn surely_reads(&self, id: FunctionId) -> bool {
        self.weights[id.0 as usize] == Weight::Reads
    }

    pub fn callers(&self, id: FunctionId) -> impl Iterator<Item = FunctionId> {
        listed(&self.callers, id)
    }

    /// The functions that make an indirect call of this type, or have std make it for them.
    pub fn indirect_callers(&self, key: TypeKey, hints: &dyn Hints) -> Vec<FunctionId> {
        let mut pending = Vec::from_iter(listed(&self.call_sites, key));
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            match seen.insert(id) {
                true if hints.acts_for_caller(id) && !hints.is_users(id) => {
                    pending.extend(self.callers(id))
                }
                true => found.push(id),
                false => {}
            }
        }
        found
    }

    /// These crates, and all that they depend on, as far as their calls show.
    pub fn crates_used_by(&self, crates: &'a [String]) -> FxHashSet<&'a str> {
        let mut pending =
            Vec::from_iter(crates.iter().map(String::as_str).chain(["alloc", "core", "std"]));
        let mut used = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if used.insert(name) {
                pending.extend(self.dependencies.get(name).into_iter().flatten());
            }
        }
        used
    }

    /// Only a trait's method or a closure can be called without being named. std calls the
    /// functions that it is given as values, and depends on no crate.
    fn note_dependency(&mut self, caller: FunctionId, callee: FunctionId) {
        let (from, to) = (self.program.name(caller).defining_crate, self.program.name(callee));
        if from != to.defining_crate
            && !matches!(from, "" | "alloc" | "core" | "std")
            && !matches!(to.defining_crate, "" | "alloc" | "core" | "std")
            && !to.short.ends_with('}')
            && !to.short.contains(" as ")
        {
            self.dependencies.entry(from).or_default().insert(to.defining_crate);
        }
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
    fn explore(&mut self, roots: &[FunctionId], hints: &dyn Hints) -> Indirect {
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
            let Shape { targets: mut callees, hides_body, .. } = hints.shape(id);
            if !hides_body {
                callees.extend(self.explore_body(id, hints, &mut indirect, &mut pending));
            }
            for callee in callees {
                self.callers.entry(callee).or_default().push(id);
                pending.push(callee);
            }
        }
        indirect
    }

    /// Notes the indirect calls and the addresses that are taken, and returns the callees.
    fn explore_body(
        &mut self,
        id: FunctionId,
        hints: &dyn Hints,
        indirect: &mut Indirect,
        pending: &mut Vec<FunctionId>,
    ) -> Vec<FunctionId> {
        let mut callees: Vec<FunctionId> = self.program.calls(id).collect();
        callees.iter().for_each(|callee| self.note_dependency(id, *callee));
        for key in &self.program.function(id).indirect_calls {
            let sites = self.call_sites.entry(*key).or_default();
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
                && hints.shape(function).is_called_apart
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
                    indirect.call_types.insert(function, hints.call_type(&pointee, function));
                    indirect.addressed.entry(key).or_default().push(function);
                    pending.extend(self.call_sites.contains_key(&key).then_some(function));
                }
                takers.push(id);
            }
        }
        callees
    }
}
