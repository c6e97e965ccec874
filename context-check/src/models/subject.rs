//! The function that a model is asked about, and how to find the functions that it leads to.

use anyhow::{Context, Result};

use crate::graph::{FunctionId, Name, Program};
use crate::ir::Body;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program<'a>,
    pub id: FunctionId,
    pub name: Name<'a>,
}

impl<'a> Subject<'a> {
    pub fn new(program: &'a Program<'a>, id: FunctionId) -> Self {
        Self { program, id, name: program.name(id) }
    }

    pub fn other(self, id: FunctionId) -> Self {
        Self::new(self.program, id)
    }

    pub fn full_name(self) -> String {
        self.program.full_name(self.id)
    }

    pub fn callees(self) -> impl Iterator<Item = Self> {
        self.program.calls(self.id).map(move |id| self.other(id))
    }

    /// Whether it is a method of `ty` with this name, in any trait or none.
    pub fn is_method(self, ty: &str, method: &str) -> bool {
        self.name.last() == method && self.name.self_type() == Some(ty)
    }

    /// The first line of its IR, with its parameters.
    pub fn header(self) -> String {
        let text = self.program.module(self.id).read(self.program.function(self.id).body.clone());
        text.lines().next().unwrap_or_default().to_owned()
    }

    /// How many words its arguments are passed in.
    pub fn words(self) -> usize {
        Body::parse(&self.header()).parameters.len()
    }

    /// The nearest function that it leads to, through calls or vtables, and that `target` picks.
    pub fn nearest(
        self,
        target: impl Fn(Self) -> bool,
        passes: impl Fn(Name<'_>) -> bool,
    ) -> Option<Self> {
        let found = self.program.nearest(self.id, |id| target(self.other(id)), passes);
        found.map(|id| self.other(id))
    }

    /// The same, for one of the library's private functions that must be there.
    ///
    /// # Errors
    ///
    /// If it is not, since to go on without it would hide the user's code.
    pub fn needs(self, target: impl Fn(Self) -> bool) -> Result<Self> {
        self.nearest(target, |_| true).with_context(|| {
            format!(
                "can't follow `{}` in this version of {}",
                self.name.short, self.name.defining_crate
            )
        })
    }
}
