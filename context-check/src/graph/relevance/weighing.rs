//! Spreads each function's weight to its callers, direct and indirect, until nothing changes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CallType, Graph, Hints, Indirect, Weight, listed};
use crate::graph::FunctionId;
use crate::ir::{TypeKey, names};

/// Through how many of a library's functions a `dyn` value is followed back to where it is made.
/// Each function of a driver leads to one at some depth, and very few of those are returned.
const FARTHEST_MAKER: u8 = 4;

#[derive(Clone, Copy)]
enum News {
    Weighs(Weight),
    /// With how many more callers may hear of it.
    Makes(u8),
    Relays,
}

pub(super) struct Weighing<'w, 'a> {
    graph: &'w mut Graph<'a>,
    indirect: &'w Indirect,
    hints: &'w dyn Hints,
    pending: Vec<(FunctionId, News)>,
    /// The user's functions, by their short names.
    users: FxHashMap<&'a str, Vec<FunctionId>>,
    /// The types of the indirect calls that lead to something that matters, and of those that relay.
    weighed_keys: FxHashSet<TypeKey>,
    relaying_keys: FxHashSet<TypeKey>,
    /// Each common type, with the crates that box something of that type which matters.
    boxed_by: FxHashSet<(TypeKey, &'a str)>,
}

impl<'w, 'a> Weighing<'w, 'a> {
    pub fn run(graph: &'w mut Graph<'a>, indirect: &'w Indirect, hints: &'w dyn Hints) {
        let mut weighing = Self {
            graph,
            indirect,
            hints,
            pending: Vec::new(),
            users: FxHashMap::default(),
            weighed_keys: FxHashSet::default(),
            relaying_keys: FxHashSet::default(),
            boxed_by: FxHashSet::default(),
        };
        weighing.start();
        while let Some((id, news)) = weighing.pending.pop() {
            match news {
                News::Weighs(weight) => weighing.weigh(id, weight),
                News::Makes(reach) => weighing.make(id, reach),
                News::Relays => weighing.relay(id),
            }
        }
    }

    fn start(&mut self) {
        let (graph, hints) = (&*self.graph, self.hints);
        for id in &graph.live {
            if hints.is_users(*id) {
                self.users.entry(graph.program.name(*id).short).or_default().push(*id);
            }
            let shape = hints.shape(*id);
            self.pending.push((*id, News::Weighs(shape.weight)));
            if shape.weight_in_users_code > Weight::None {
                let callers = graph.callers(*id).filter(|caller| hints.is_users(*caller));
                let news = News::Weighs(shape.weight_in_users_code);
                self.pending.extend(callers.map(|caller| (caller, news)));
            }
        }
    }

    fn tell(&mut self, functions: impl IntoIterator<Item = FunctionId>, news: News) {
        self.pending.extend(functions.into_iter().map(|function| (function, news)));
    }

    fn tell_callers(&mut self, id: FunctionId, news: News) {
        self.pending.extend(self.graph.callers(id).map(|caller| (caller, news)));
    }

    fn tell_call_sites(&mut self, key: TypeKey, news: News) {
        self.pending.extend(listed(&self.graph.call_sites, key).map(|site| (site, news)));
    }

    fn weigh(&mut self, id: FunctionId, mut weight: Weight) {
        let (name, is_users) = (self.graph.program.name(id).short, self.hints.is_users(id));
        if weight == Weight::ToAll && is_users && name.ends_with(" as core::ops::drop::Drop>::drop")
        {
            weight = Weight::Reads;
        }
        if self.graph.weights[id.0 as usize] >= weight {
            return;
        }
        self.graph.weights[id.0 as usize] = weight;
        self.tell_callers(id, News::Weighs(weight));
        // Where a closure that reads is made tells whether it has left its scope.
        if weight == Weight::Reads && is_users {
            let makers = names::parent(name).and_then(|it| self.users.get(it)).cloned();
            self.tell(makers.unwrap_or_default(), News::Weighs(Weight::ToCallers));
        }
        let enough = if self.graph.is_destructor(id) { Weight::Reads } else { Weight::ToAll };
        if weight >= enough && self.indirect.takers.contains_key(&id) {
            self.weigh_calls_through_pointers(id);
        }
    }

    fn weigh_calls_through_pointers(&mut self, id: FunctionId) {
        let (program, indirect) = (self.graph.program, self.indirect);
        let (key, call_type) = (program.function(id).type_key, indirect.call_types[&id]);
        let is_destructor = self.graph.is_destructor(id);
        self.tell(listed(&indirect.takers, id), News::Weighs(Weight::ToAll));
        if call_type == CallType::Common && !is_destructor {
            for taker in listed(&indirect.takers, id) {
                self.weigh_calls_in(program.name(taker).defining_crate, key);
            }
        }
        if !self.weighed_keys.insert(key) {
            return;
        }
        self.graph.followed_keys.insert(key);
        let news = match call_type {
            _ if is_destructor => News::Weighs(Weight::Disposes),
            CallType::Specific => News::Weighs(Weight::ToAll),
            CallType::Common | CallType::Polled => News::Relays,
        };
        self.tell_call_sites(key, news);

        // Other code of that type matters too, as proof that a call leads elsewhere.
        let others = listed(&indirect.addressed, key).filter(|_| !is_destructor);
        let takers = others.flat_map(|other| listed(&indirect.takers, other));
        // A precompiled method has no type that we know, but its vtable's others have.
        let vtables = listed(&indirect.takers, id).flat_map(|taker| program.mentions(taker));
        let own = vtables.filter(|it| it.methods().any(|method| method == id));
        let keys = own.filter_map(|it| Some(program.function(it.methods().last()?).type_key));
        let alike = keys.flat_map(|key| listed(&indirect.partly_precompiled, key));
        self.tell(takers.chain(alike), News::Makes(FARTHEST_MAKER));
    }

    /// A library may keep what it has boxed anywhere, so each of its calls of that type matters.
    fn weigh_calls_in(&mut self, library: &'a str, key: TypeKey) {
        if !self.boxed_by.insert((key, library)) {
            return;
        }
        let mut callers = self.graph.indirect_callers(key, self.hints);
        callers.retain(|it| self.graph.program.name(*it).defining_crate == library);
        self.tell(callers, News::Weighs(Weight::ToAll));
    }

    fn make(&mut self, id: FunctionId, reach: u8) {
        if self.hints.is_users(id) {
            self.weigh(id, Weight::ToCallers);
        } else if self.graph.makes[id.0 as usize] < reach {
            self.graph.makes[id.0 as usize] = reach;
            self.tell_callers(id, News::Makes(reach - 1));
        }
    }

    fn relay(&mut self, id: FunctionId) {
        // The user's code may get such a value from anywhere.
        if self.hints.is_users(id) {
            return self.weigh(id, Weight::ToAll);
        }
        if std::mem::replace(&mut self.graph.relays[id.0 as usize], true) {
            return;
        }
        self.tell_callers(id, News::Relays);
        // A worker is started with an empty queue, which the search must know of when that is fed.
        if self.hints.shape(id).spawns {
            self.weigh(id, Weight::ToCallers);
        }
        let indirect = self.indirect;
        let Some(call_type) = indirect.call_types.get(&id) else { return };
        if self.graph.is_destructor(id) {
            return;
        }
        self.tell(listed(&indirect.takers, id), News::Relays);
        if *call_type == CallType::Specific {
            self.tell(listed(&indirect.takers, id), News::Makes(FARTHEST_MAKER));
        }
        let key = self.graph.program.function(id).type_key;
        if self.relaying_keys.insert(key) {
            self.graph.followed_keys.insert(key);
            self.tell_call_sites(key, News::Relays);
        }
    }
}
