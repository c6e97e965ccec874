//! The variables in scope, and their uses.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;

use super::position::Position;
use super::regions::RegionId;
use crate::carry::decisions::{BodyId, Node};
use crate::syntax::has_same_hygiene;

pub(super) struct Variable {
    pub(super) name: Ident,
    pub(super) kind: Kind,
    pub(super) body: BodyId,
    pub(super) region: RegionId,
    /// `cfg` may remove it, or a macro may have shadowed it, so no use of its name is sure.
    pub(super) may_be_absent: bool,
    pub(super) uses: Vec<Use>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Plain,
    /// A parameter that is a reference, which a closure can't consume.
    Reference,
    ContextParam,
    JobParam,
    ParallelIterator,
    /// In what looks like a pattern in a macro call.
    PatternWord,
    Closure {
        id: BodyId,
        is_mut: bool,
    },
}

pub(super) struct Use {
    /// `None` unless it is an expression that surely names this variable.
    pub(super) node: Option<Node>,
    pub(super) at: Position,
    pub(super) body: BodyId,
    pub(super) region: RegionId,
}

#[derive(Default)]
pub(super) struct Variables {
    pub(super) all: Vec<Variable>,
    /// Where each name was declared and its index in `all`, oldest first.
    by_name: HashMap<String, Vec<(Span, usize)>>,
    in_scope: Vec<String>,
    /// Words in the arguments of earlier macro calls, which those may have declared.
    pub(super) macro_words: HashSet<String>,
}

impl Variables {
    pub(super) fn declare(&mut self, variable: Variable) {
        self.name(&variable.name, self.all.len());
        self.all.push(variable);
    }

    pub(super) fn name(&mut self, name: &Ident, index: usize) {
        self.in_scope.push(name.unraw().to_string());
        self.by_name.entry(name.unraw().to_string()).or_default().push((name.span(), index));
    }

    pub(super) fn count_in_scope(&self) -> usize {
        self.in_scope.len()
    }

    pub(super) fn end_scope(&mut self, count_before: usize) {
        for name in self.in_scope.drain(count_before..) {
            self.by_name.get_mut(&name).map(Vec::pop);
        }
    }

    /// The variable that `name` is sure to be, and the nearer ones that it may be all the same:
    /// hygiene that differs does not always keep two names apart.
    pub(super) fn resolve(&self, name: &str, span: Span) -> (Option<usize>, Vec<usize>) {
        let mut doubtful = Vec::new();
        for &(declared, index) in self.by_name.get(name).into_iter().flatten().rev() {
            if !self.all[index].may_be_absent && has_same_hygiene(declared, span) {
                doubtful.retain(|other| *other != index);
                return (Some(index), doubtful);
            }
            doubtful.push(index);
        }
        (None, doubtful)
    }

    pub(super) fn kind_of(&self, name: &Ident) -> Option<Kind> {
        let (found, doubtful) = self.resolve(&name.unraw().to_string(), name.span());
        Some(self.all[*doubtful.first().or(found.as_ref())?].kind)
    }
}
