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

    pub fn body(self) -> Body {
        Body::parse(&self.program.module(self.id).read(self.program.function(self.id).body.clone()))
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
        self.nearest(target, |_| true).with_context(|| self.misfit())
    }

    /// The error for a function that is not as its model expects.
    pub fn misfit(self) -> String {
        format!(
            "can't follow `{}` in this version of {}: update `context-check`, or use a version that \
             its manual lists",
            self.name.short, self.name.defining_crate
        )
    }

    /// A canary for a model that is found by a private name, and would be lost unnoticed if that
    /// changed. `public` is a name that can't change, as `Type::method` or `function`. If this is
    /// that function, it must be or lead to one that `private` picks.
    ///
    /// # Errors
    ///
    /// If it does not.
    pub fn expect(self, public: &str, private: impl Fn(Self) -> bool) -> Result<()> {
        let (ty, method) = public.rsplit_once("::").map_or((None, public), |(a, b)| (Some(a), b));
        let own_type = self.name.self_type().and_then(|path| path.rsplit("::").next());
        if own_type == ty && self.name.last() == method && !private(self) {
            self.needs(private)?;
        }
        Ok(())
    }
}
