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
    /// `cfg` may remove it, so it shadows nothing for certain.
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
    Closure(BodyId),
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
    /// Indexes into `all`, oldest first, by name and all together.
    by_name: HashMap<String, Vec<usize>>,
    in_scope: Vec<usize>,
    /// Words in the arguments of earlier macro calls, which those may have declared.
    pub(super) macro_words: HashSet<String>,
}

impl Variables {
    pub(super) fn declare(&mut self, variable: Variable) {
        self.by_name.entry(variable.name.unraw().to_string()).or_default().push(self.all.len());
        self.in_scope.push(self.all.len());
        self.all.push(variable);
    }

    pub(super) fn count_in_scope(&self) -> usize {
        self.in_scope.len()
    }

    pub(super) fn end_scope(&mut self, count_before: usize) {
        for index in self.in_scope.drain(count_before..) {
            self.by_name.get_mut(&self.all[index].name.unraw().to_string()).map(Vec::pop);
        }
    }

    /// The variable that `name` is sure to be, and the nearer ones that it may be all the same:
    /// hygiene that differs does not always keep two names apart.
    pub(super) fn resolve(&self, name: &str, span: Span) -> (Option<usize>, Vec<usize>) {
        let mut doubtful = Vec::new();
        for &index in self.by_name.get(name).into_iter().flatten().rev() {
            let variable = &self.all[index];
            if !variable.may_be_absent && has_same_hygiene(variable.name.span(), span) {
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
