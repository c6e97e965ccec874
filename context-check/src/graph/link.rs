//! Gives each function of a program one number, whichever crates have a copy of it.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Location, Module, Reference, Symbol, names};

/// A function, as a library's model recognises it.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    /// Without generic arguments.
    pub short: &'a str,
    pub defining_crate: &'a str,
}

impl<'a> Name<'a> {
    /// The type that it is a method of, with no `&` before it.
    pub fn self_type(self) -> Option<&'a str> {
        let rest = self.short.strip_prefix('<')?.trim_start_matches('&').trim_start_matches("mut ");
        rest.split([' ', '>']).next()
    }

    /// The last part of its path.
    pub fn last(self) -> &'a str {
        self.short.rsplit("::").next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct FunctionId(pub u32);

/// A vtable starts with the destructor, the size and the alignment.
const FIRST_METHOD: u32 = 24;

/// What a pointer to code points to.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Pointee {
    Function(FunctionId),
    Vtable(Vec<(u32, FunctionId)>),
}

impl Pointee {
    /// Each function, with its offset if this is a vtable.
    pub fn functions(&self) -> impl Iterator<Item = (Option<u32>, FunctionId)> {
        let (one, many) = match self {
            Self::Function(function) => (Some((None, *function)), &[][..]),
            Self::Vtable(slots) => (None, &slots[..]),
        };
        one.into_iter().chain(many.iter().map(|(slot, function)| (Some(*slot), *function)))
    }

    pub fn destructor(&self) -> Option<FunctionId> {
        self.functions().find(|(slot, _)| *slot == Some(0)).map(|(_, function)| function)
    }

    /// Whether this is a vtable whose method at `slot` is precompiled, and so is not listed.
    pub fn is_precompiled_at(&self, slot: u32) -> bool {
        let mut slots = self.functions().filter_map(|(slot, _)| slot);
        slot >= FIRST_METHOD && slots.find(|other| *other >= slot).is_some_and(|next| next > slot)
    }

    pub fn has_precompiled_method(&self) -> bool {
        let last = self.functions().filter_map(|(slot, _)| slot).max().unwrap_or(0);
        (FIRST_METHOD..last).step_by(8).any(|slot| self.is_precompiled_at(slot))
    }

    /// Each function but the destructor.
    pub fn methods(&self) -> impl Iterator<Item = FunctionId> {
        self.functions().filter(|(slot, _)| *slot != Some(0)).map(|(_, function)| function)
    }
}

/// Some crates' functions, numbered from `first`.
#[derive(Debug, Default)]
pub struct Libraries<'a> {
    first: u32,
    functions: Vec<(&'a Module, &'a Function)>,
    ids: FxHashMap<Symbol, FunctionId>,
    statics: FxHashMap<Symbol, &'a [Reference]>,
}

impl<'a> Libraries<'a> {
    pub fn link(modules: &'a [Module]) -> Self {
        let mut linked = Self::default();
        linked.ids.reserve(modules.iter().map(|module| module.summary.functions.len()).sum());
        modules.iter().for_each(|module| linked.add(module));
        linked
    }

    fn add(&mut self, module: &'a Module) {
        for function in &module.summary.functions {
            self.ids.entry(function.symbol).or_insert_with(|| {
                self.functions.push((module, function));
                FunctionId(self.first + self.functions.len() as u32 - 1)
            });
        }
        let statics = module.summary.constants.iter().filter(|constant| constant.is_static);
        self.statics.extend(statics.map(|constant| (constant.symbol, &constant.references[..])));
    }
}

/// An executable or a test, with the libraries that all of them share.
#[derive(Debug)]
pub struct Program<'a> {
    libraries: &'a Libraries<'a>,
    own: Libraries<'a>,
    is_test: bool,
}

impl<'a> Program<'a> {
    pub fn link(libraries: &'a Libraries<'a>, modules: &'a [Module]) -> Self {
        let mut own = Libraries { first: libraries.functions.len() as u32, ..Libraries::default() };
        modules.iter().for_each(|module| own.add(module));
        Self { libraries, own, is_test: modules.iter().any(|module| module.summary.is_test) }
    }

    pub fn is_test(&self) -> bool {
        self.is_test
    }

    pub fn function_count(&self) -> usize {
        self.libraries.functions.len() + self.own.functions.len()
    }

    pub fn find(&self, symbol: Symbol) -> Option<FunctionId> {
        self.own.ids.get(&symbol).or_else(|| self.libraries.ids.get(&symbol)).copied()
    }

    fn entry(&self, id: FunctionId) -> (&'a Module, &'a Function) {
        match id.0.checked_sub(self.own.first) {
            Some(index) => self.own.functions[index as usize],
            None => self.libraries.functions[id.0 as usize],
        }
    }

    pub fn module(&self, id: FunctionId) -> &'a Module {
        self.entry(id).0
    }

    pub fn function(&self, id: FunctionId) -> &'a Function {
        self.entry(id).1
    }

    pub fn name(&self, id: FunctionId) -> Name<'a> {
        let (module, function) = self.entry(id);
        let text = |index: u32| module.summary.texts[index as usize].as_str();
        Name { short: text(function.short_name), defining_crate: text(function.defining_crate) }
    }

    /// With generic arguments. It is read from the disk.
    pub fn full_name(&self, id: FunctionId) -> String {
        names::demangled(&self.module(id).read(self.function(id).name.clone())).into_owned()
    }

    /// The line that the function starts on.
    pub fn location(&self, id: FunctionId) -> Option<Location> {
        self.module(id).location_of(self.function(id))
    }

    /// `main`, or else each test.
    pub fn roots(&self) -> Option<Vec<FunctionId>> {
        let taken = |id| {
            self.mentions(id)
                .into_iter()
                .flat_map(|it| it.functions().collect::<Vec<_>>())
                .map(|(_, id)| id)
        };
        let start = *self.own.ids.get(&Symbol::of("main"))?;
        // With `#![no_main]`, the user has written the function that the compiler would.
        if !self.calls(start).any(|callee| self.name(callee).short == "std::rt::lang_start") {
            return Some(vec![start]);
        }
        let main = taken(start).next()?;
        Some(if self.is_test { taken(main).collect() } else { vec![main] })
    }

    pub fn calls(&self, id: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.function(id).calls.iter().filter_map(|symbol| self.find(*symbol))
    }

    pub fn is_static(&self, symbol: Symbol) -> bool {
        self.own.statics.contains_key(&symbol) || self.libraries.statics.contains_key(&symbol)
    }

    /// Whether it has generic arguments. Only then can a library's function know the user's types.
    pub fn is_generic(&self, id: FunctionId) -> bool {
        let (full, name) = (&self.function(id).name, self.name(id));
        // A blanket impl has its argument as its `Self`.
        let is_for_other_type = name.defining_crate.is_empty()
            || name.self_type().is_some_and(|ty| !ty.starts_with(name.defining_crate));
        is_for_other_type || full.end - full.start != name.short.len() as u64
    }

    /// The code that `id` takes the address of.
    pub fn mentions(&self, id: FunctionId) -> Vec<Pointee> {
        self.function(id).mentions.iter().flat_map(|symbol| self.pointees(id, *symbol)).collect()
    }

    /// The code that a name in the body of `within` leads to.
    pub fn pointees(&self, within: FunctionId, symbol: Symbol) -> Vec<Pointee> {
        let direct = [Reference::Function(symbol)];
        let mut pending: Vec<&Reference> =
            self.module(within).constant(symbol).unwrap_or(&direct).iter().collect();
        let (mut pointees, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(reference) = pending.pop() {
            match reference {
                Reference::Vtable(slots) => {
                    let slots = slots
                        .iter()
                        .filter_map(|(slot, symbol)| Some((*slot, self.find(*symbol)?)));
                    pointees.push(Pointee::Vtable(slots.collect()));
                }
                Reference::Function(symbol) => match self.find(*symbol) {
                    Some(function) => pointees.push(Pointee::Function(function)),
                    None if seen.insert(*symbol) => {
                        let value = self
                            .own
                            .statics
                            .get(symbol)
                            .or_else(|| self.libraries.statics.get(symbol));
                        pending.extend(value.copied().unwrap_or_default());
                    }
                    None => {}
                },
            }
        }
        pointees
    }

    /// The nearest function that `from` leads to and `target` picks, through those that `passes`.
    pub fn nearest(
        &self,
        from: FunctionId,
        target: impl Fn(FunctionId) -> bool,
        passes: impl Fn(Name) -> bool,
    ) -> Option<FunctionId> {
        let (mut queue, mut seen) = (VecDeque::from([from]), FxHashSet::from_iter([from]));
        while let Some(id) = queue.pop_front() {
            let mentions = self.mentions(id);
            let mentioned =
                mentions.iter().flat_map(Pointee::functions).map(|(_, function)| function);
            for next in self.calls(id).chain(mentioned).filter(|next| seen.insert(*next)) {
                if target(next) {
                    return Some(next);
                }
                queue.extend(passes(self.name(next)).then_some(next));
            }
        }
        None
    }
}
