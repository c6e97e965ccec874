//! One visit while it runs. This is what a model works with.

use rustc_hash::FxHashMap;

use super::trace::{Action, Event, Loss, Provenance, Switch, Visit, VisitId};
use super::{Crate, Engine};
use crate::domain::{Context, Memory, Record, Scope, Site, Tag, Token, Types, Value};
use crate::graph::{FunctionId, Graph, Name};

/// What differs from one point of a function to the next.
#[derive(Clone)]
pub(super) struct State {
    pub memory: Memory,
    pub context: Context,
    pub provenance: Provenance,
    /// It is on its way out, through a `?` or to wait.
    pub is_leaving: bool,
}

pub struct Frame<'e, 'a> {
    pub(super) engine: &'e mut Engine<'a>,
    pub(super) id: VisitId,
    pub(super) state: State,
    pub(super) location: Option<u32>,
    pub(super) place: crate::ir::Place,
    /// The context types that it has branched on, which its result may therefore tell apart.
    pub(super) deciding: Value,
    /// Stands in for the user's last line while a model runs something for an earlier one.
    pub(super) acting_for: Option<Site>,
    /// What was written through a pointer that the search knows nothing of.
    pub(super) lost: Value,
    /// The instruction that is running, by its address and its function's first variable, and how
    /// often it has asked for variables. So a loop uses the same ones again.
    pub(super) position: (usize, u32, u32),
    boxes: FxHashMap<(usize, u32, u32), (u32, u32)>,
    next_variable: u32,
    /// How many calls deep the running instruction is, within this one visit.
    pub(super) inlined: usize,
    /// The innermost of those calls.
    pub(super) innermost: Option<FunctionId>,
}

impl<'e, 'a> Frame<'e, 'a> {
    pub(super) fn new(engine: &'e mut Engine<'a>, id: VisitId, first_box: u32) -> Self {
        let state = State {
            memory: Memory::default(),
            context: engine.visits[id].context,
            provenance: Provenance::default(),
            is_leaving: false,
        };
        Self {
            engine,
            id,
            state,
            location: None,
            place: crate::ir::Place::default(),
            deciding: Value::NONE,
            acting_for: None,
            lost: Value::NONE,
            position: (0, 0, 0),
            boxes: FxHashMap::default(),
            next_variable: first_box,
            inlined: 0,
            innermost: None,
        }
    }

    pub fn graph(&self) -> &'a Graph<'a> {
        self.engine.graph
    }

    pub(super) fn visit(&self) -> &Visit {
        &self.engine.visits[self.id]
    }

    pub fn name(&self) -> Name<'a> {
        self.graph().program.name(self.visit().function)
    }

    /// The crate on whose behalf this runs, or `None` in the user's code.
    pub fn library(&self) -> Option<Crate> {
        self.visit().library
    }

    /// The same, but for the instruction that is running, which may have been inlined from a library.
    pub fn running_library(&self) -> Option<Crate> {
        let inlined = self.innermost.map(|it| self.graph().program.name(it).defining_crate);
        self.library().or(inlined.map(|name| name.to_owned().into()))
    }

    pub(super) fn new_variable(&mut self) -> u32 {
        self.new_variables(1)
    }

    /// The first of `count` in a row.
    pub(super) fn new_variables(&mut self, count: u32) -> u32 {
        self.position.2 += 1;
        let known = self.boxes.entry(self.position).or_default();
        if known.1 < count.max(1) {
            *known = (self.next_variable, count.max(1));
            self.next_variable += count.max(1);
        }
        known.0
    }

    pub fn context(&mut self) -> Context {
        self.engine.visits[self.id].uses_context = true;
        self.state.context
    }

    /// The user's line that this runs for, if it is in this very function.
    pub(super) fn own_origin(&self) -> Option<Site> {
        let here = Site { function: self.visit().function, location: self.location };
        self.acting_for.or(self.library().is_none().then_some(here))
    }

    /// The user's line that this runs for.
    pub fn origin(&mut self) -> Site {
        self.own_origin().unwrap_or_else(|| {
            self.engine.visits[self.id].uses_origin = true;
            self.visit().origin
        })
    }

    /// Changes the context for the rest of the function.
    pub fn switch(&mut self, context: Context, switch: Switch) {
        self.state.context = context;
        self.trace_to(switch);
    }

    /// Says where to look for a missing type from here on, and leaves the context as it is.
    pub fn trace_to(&mut self, switch: Switch) {
        self.state.provenance = Provenance { switch: Some(switch), installs: None };
    }

    /// Adds types to the context for the rest of the function. `at` is the line that they are from.
    pub fn install(&mut self, types: &Types, at: Site) {
        types.possible.iter().for_each(|ty| self.note(Action::Install(*ty, at)));
        self.state.context = self.context().adding(types);
        let earlier = self.state.provenance.installs().iter().copied();
        let others = earlier.filter(|(ty, _)| !types.certain.contains(ty));
        let installs = others.chain(types.possible.iter().map(|ty| (*ty, at)));
        self.state.provenance.installs = Some(Vec::from_iter(installs).into());
    }

    /// Notes what leaves a scope as its result.
    pub fn note_return(&mut self, result: Record) {
        let code = self.flattened(result.all()).only_tokens(|token| token.code().is_some());
        if !code.is_empty() {
            self.note(Action::Return(code));
        }
    }

    /// Changes the context in a way that no finding needs to be traced through.
    pub fn update(&mut self, change: impl FnOnce(Context) -> Context) {
        self.state.context = change(self.context());
    }

    /// Goes on with no context.
    pub fn lose(&mut self, loss: Loss) {
        let context = self.context().emptied();
        self.switch(context, Switch::Lost(loss));
    }

    /// Goes on as a new task or thread, which `what` names.
    pub fn start(&mut self, what: &'static str) {
        let before = self.context().scope;
        self.lose(Loss::Spawn(what, before));
    }

    /// Goes on with a context that is not known.
    pub fn lose_track(&mut self) {
        let context = self.context().under(Scope::unknown());
        self.switch(context, Switch::Lost(Loss::Unfollowed));
    }

    /// Goes back to the context that the function began with.
    pub fn restore(&mut self) {
        let defaults = self.state.context.defaults;
        self.state.context = Context { defaults, ..self.visit().context };
        self.state.provenance = Provenance::default();
    }

    /// Undoes whatever `work` does to the context, except for the defaults that it sets.
    pub fn scoped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let (context, provenance) = (self.state.context, self.state.provenance);
        let result = work(self);
        self.state.context = Context { defaults: self.state.context.defaults, ..context };
        self.state.provenance = provenance;
        result
    }

    /// Like `scoped`, for work that runs at some other time. Its defaults don't count here.
    pub fn apart<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let defaults = self.state.context.defaults;
        let result = self.scoped(work);
        self.state.context.defaults = defaults;
        result
    }

    /// Runs `work` and drops the boxes that it has made, so that a loop does not keep growing them.
    pub fn with_own_memory(&mut self, work: impl FnOnce(&mut Self)) {
        let memory = self.state.memory.clone();
        work(self);
        self.state.memory = memory;
    }

    /// Runs `work` as a request to the route `token`.
    pub fn in_route<R>(
        &mut self,
        token: Token,
        added_at: Site,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        self.note(Action::Use { token, is_followed: true });
        let earlier = self.acting_for.replace(added_at);
        let result = self.apart(|frame| {
            frame.trace_to(Switch::Route(token));
            work(frame)
        });
        self.acting_for = earlier;
        result
    }

    pub fn note(&mut self, action: Action) {
        let event = Event {
            location: self.location,
            place: self.place,
            provenance: self.state.provenance,
            action,
        };
        self.engine.visits[self.id].events.push(event);
    }

    pub fn make(&mut self, tag: Tag, inner: Record) -> Value {
        let token = Token::new(tag, self.state.memory.frozen_record(inner));
        self.note(Action::Make(token));
        token.into()
    }
}
