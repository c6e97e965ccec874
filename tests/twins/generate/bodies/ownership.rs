//! Tracks moves, borrows and captures, so that every body compiles without an attribute.
//!
//! It may refuse what the compiler accepts, but never the reverse. It also refuses two ways to copy
//! a closure that `docs/errors.md` lists as errors under an attribute: one that a macro's
//! definition names, and one that is borrowed at the time.

use std::collections::BTreeMap;

use super::patterns::Argument;

/// How a variable is used. For a closure, these are also `Fn`, `FnMut` and `FnOnce`.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Use {
    Read,
    Write,
    Take,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Noisy,
    Closure(Signature),
    Future,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Signature {
    pub argument: Option<Argument>,
    pub is_async: bool,
    /// What a call does to the closure.
    pub call: Use,
}

pub type Id = usize;

#[derive(Clone)]
pub struct Type {
    pub kind: Kind,
    pub is_copy: bool,
    pub is_clone: bool,
    /// `Send + 'static`.
    pub is_portable: bool,
    /// A destructor keeps the loans alive to the end of the block.
    has_destructor: bool,
    loans: Vec<(Id, Use)>,
}

impl Type {
    /// A value that holds nothing of the function's.
    pub fn of(kind: Kind) -> Type {
        Type {
            kind,
            is_copy: matches!(kind, Kind::Number | Kind::Closure(_)),
            is_clone: kind != Kind::Future,
            is_portable: kind != Kind::Future,
            has_destructor: matches!(kind, Kind::Noisy | Kind::Future),
            loans: Vec::new(),
        }
    }
}

/// What a closure or async block may do with the variables around it.
#[derive(Clone, Copy)]
pub struct Capturing {
    pub is_move: bool,
    /// The strongest use. With `None` it captures nothing.
    pub limit: Option<Use>,
    pub must_be_portable: bool,
}

#[derive(Clone, Copy)]
pub enum Boundary {
    Block,
    /// Code that may run again, and so can't move what was declared outside it.
    Loop,
    Capture(Capturing),
    /// The definition of a macro.
    Definition,
}

struct Frame {
    boundary: Boundary,
    first_variable: Id,
    first_name: usize,
    captures: BTreeMap<Id, Use>,
}

struct Variable {
    of: Type,
    is_live: bool,
}

/// A way to write a variable, such as `a`, `a.permit` or a macro that expands to it.
struct Name {
    binding: String,
    place: String,
    id: Id,
}

#[derive(Default)]
pub struct Ownership {
    variables: Vec<Variable>,
    names: Vec<Name>,
    frames: Vec<Frame>,
}

impl Ownership {
    pub fn declare(&mut self, binding: &str, of: Type) {
        self.declare_fields(binding, [("", of)]);
    }

    /// Closures capture fields one by one, so each field is a variable of its own.
    pub fn declare_fields<const N: usize>(&mut self, binding: &str, fields: [(&str, Type); N]) {
        let (binding, first) = (binding.to_owned(), self.variables.len());
        for (id, (field, of)) in (first..).zip(fields) {
            self.variables.push(Variable { of, is_live: true });
            self.names.push(Name { binding: binding.clone(), place: binding.clone() + field, id });
        }
    }

    /// Keeps a value's loans alive to the end of the block, as for an argument.
    pub fn hold(&mut self, of: Type) {
        self.variables.push(Variable { of: Type { has_destructor: true, ..of }, is_live: false });
    }

    pub fn alias(&mut self, place: &str, id: Id) {
        self.names.push(Name { binding: place.to_owned(), place: place.to_owned(), id });
    }

    /// The variables that are neither moved nor shadowed, with how to write them.
    pub fn visible(&self) -> Vec<(Id, String)> {
        let is_shadowed = |index: usize, name: &Name| {
            self.names[index + 1..].iter().any(|later| {
                let are_fields = later.place != later.binding && name.place != name.binding;
                later.binding == name.binding && (!are_fields || later.place == name.place)
            })
        };
        let names = self.names.iter().enumerate();
        names
            .filter(|(index, name)| self.variables[name.id].is_live && !is_shadowed(*index, name))
            .map(|(_, name)| (name.id, name.place.clone()))
            .collect()
    }

    pub fn type_of(&self, id: Id) -> &Type {
        &self.variables[id].of
    }

    /// Records the use and returns true, if it is allowed here.
    pub fn try_use(&mut self, id: Id, wanted: Use) -> bool {
        let of = self.type_of(id);
        let by_value = if of.is_copy { Use::Read } else { Use::Take };
        let is_closure = matches!(of.kind, Kind::Closure(_));
        let mut is_given = wanted == Use::Take;
        let wanted = if is_given { by_value } else { wanted };

        // From the inside out: a `move` closure takes what its body only reads.
        let (mut outward, mut strongest, mut captures) = (wanted, wanted, Vec::new());
        let crossed = self.frames.iter().enumerate().filter(|(_, it)| it.first_variable > id);
        for (index, frame) in crossed.rev() {
            match frame.boundary {
                Boundary::Loop if outward == Use::Take => return false,
                Boundary::Definition if is_closure => return false,
                Boundary::Loop | Boundary::Block | Boundary::Definition => {}
                Boundary::Capture(Capturing { is_move, limit, must_be_portable }) => {
                    if Some(outward) > limit || (must_be_portable && !of.is_portable) {
                        return false;
                    }
                    captures.push((index, outward));
                    outward = if is_move { by_value } else { outward };
                    strongest = strongest.max(outward);
                    is_given |= is_move;
                }
            }
        }
        if !self.end_loans(id, if is_closure && is_given { Use::Take } else { strongest }) {
            return false;
        }
        for (index, inner) in captures {
            let known = self.frames[index].captures.entry(id).or_insert(inner);
            *known = inner.max(*known);
        }
        self.variables[id].is_live &= wanted != Use::Take;
        true
    }

    /// Gives up the variables whose loans stand in the way, as a borrow ends at its last use.
    fn end_loans(&mut self, id: Id, wanted: Use) -> bool {
        let conflicts = |&(lent, how): &(Id, Use)| lent == id && wanted.max(how) > Use::Read;
        let holders: Vec<Id> = (0..self.variables.len())
            .filter(|&holder| self.type_of(holder).loans.iter().any(conflicts))
            .collect();
        let innermost = self
            .frames
            .iter()
            .rfind(|it| !matches!(it.boundary, Boundary::Block | Boundary::Definition));
        let first_local = innermost.map_or(0, |frame| frame.first_variable);
        let can_end = |&holder: &Id| {
            let Variable { of, is_live } = &self.variables[holder];
            let is_captured = self.frames.iter().any(|it| it.captures.contains_key(&holder));
            !of.has_destructor && (holder >= first_local || !(*is_live || is_captured))
        };
        if !holders.iter().all(can_end) {
            return false;
        }
        for holder in holders {
            self.variables[holder].is_live = false;
        }
        true
    }

    pub fn open(&mut self, boundary: Boundary) {
        let (first_variable, first_name) = (self.variables.len(), self.names.len());
        self.frames.push(Frame { boundary, first_variable, first_name, captures: BTreeMap::new() });
    }

    pub fn close(&mut self) {
        let frame = self.frames.pop().unwrap();
        self.variables.truncate(frame.first_variable);
        self.names.truncate(frame.first_name);
    }

    /// Closes a closure or async block, and works out its type. `kind` is told how it is called.
    pub fn close_capture(&mut self, kind: impl FnOnce(Use) -> Kind) -> Type {
        let frame = self.frames.last().unwrap();
        let is_move = matches!(frame.boundary, Boundary::Capture(it) if it.is_move);
        let captures = frame.captures.clone();
        self.close();

        let mut made = Type::of(kind(captures.values().copied().max().unwrap_or(Use::Read)));
        for (id, how) in captures {
            let Variable { of, is_live } = &mut self.variables[id];
            made.loans.extend(&of.loans);
            made.is_portable &= is_move && of.is_portable;
            if is_move || how == Use::Take {
                *is_live &= of.is_copy;
                made.is_copy &= of.is_copy;
                made.is_clone &= of.is_clone;
                made.has_destructor |= of.has_destructor;
            } else {
                made.loans.push((id, how));
                made.is_copy &= how == Use::Read;
                made.is_clone &= how == Use::Read;
            }
        }
        made
    }

    pub fn liveness(&self) -> Vec<bool> {
        self.variables.iter().map(|variable| variable.is_live).collect()
    }

    /// Forgets the moves of a branch that does not lead here.
    pub fn restore(&mut self, liveness: &[bool]) {
        self.variables.iter_mut().zip(liveness).for_each(|(it, was)| it.is_live = *was);
    }

    /// Adds the moves of another branch that leads here.
    pub fn merge(&mut self, liveness: &[bool]) {
        self.variables.iter_mut().zip(liveness).for_each(|(it, was)| it.is_live &= *was);
    }
}
