//! Direct calls: which are opened, and which visit serves each.

use std::rc::Rc;

use super::frame::Frame;
use super::trace::{Action, Visit, VisitId};
use super::transfer::{Input, Output};
use super::{Crate, Engine, walk};
use crate::domain::{Context, Holds, Interned, Record, Site, Token, Value};
use crate::graph::FunctionId;
use crate::ir::Body;

/// How many library functions that don't matter are opened one inside the other, to follow a token
/// or else a shared object. A deeper one is taken as opaque, which only loses the layout.
const DEEPEST_FOR_TOKENS: usize = 16;
const DEEPEST_FOR_OBJECTS: usize = 4;

/// The most text that an inlined function may have, and how many may be inlined in each other.
const LONGEST_INLINED: u64 = 3000;
const DEEPEST_INLINED: usize = 3;

/// What a visit is looked up by.
#[derive(Clone, Copy)]
struct Call {
    function: FunctionId,
    input: Interned<Input>,
    context: Context,
    origin: Site,
    library: Option<Crate>,
}

impl Frame<'_, '_> {
    /// Calls the function's model, or else its code.
    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Record {
        let models = self.engine.models;
        self.state.is_leaving |= models.returns_error(function);
        let result = models
            .call(self, function, arguments)
            .unwrap_or_else(|| self.call_code(function, arguments));
        if let (true, [dropped, ..]) = (self.graph().is_destructor(function), arguments) {
            self.forget(*dropped);
        }
        result
    }

    /// Opens the function if that can tell anything, and takes it as opaque otherwise.
    pub fn call_code(&mut self, function: FunctionId, arguments: &[Value]) -> Record {
        if let Some(body) = self.body_to_inline(function, arguments) {
            let lost = std::mem::take(&mut self.lost);
            let outer = self.innermost.replace(function);
            let result = walk::inline(self, &body, arguments);
            self.innermost = outer;
            let lost = std::mem::replace(&mut self.lost, lost);
            self.keeping_lost(function, arguments, result, lost)
        } else if self.is_worth_opening(function, arguments) {
            self.open(function, arguments)
        } else if self.graph().is_destructor(function) {
            Record::EMPTY
        } else {
            self.skip(function, arguments)
        }
    }

    /// The body of a library's small function that only moves values around, such as `Pin::as_mut`.
    fn body_to_inline(&mut self, function: FunctionId, arguments: &[Value]) -> Option<Rc<Body>> {
        let (graph, models) = (self.graph(), self.engine.models);
        let summary = graph.program.function(function);
        let is_small =
            summary.body.end - summary.body.start < LONGEST_INLINED && summary.calls.len() <= 3;
        let is_plain = is_small
            && summary.mentions.is_empty()
            && summary.indirect_calls.is_empty()
            && self.inlined < DEEPEST_INLINED
            && !graph.matters(function)
            && !graph.disposes(function)
            && !graph.relays(function)
            && !arguments.iter().all(|argument| argument.is_empty())
            && graph.program.is_generic(function)
            && !graph.is_destructor(function)
            && !models.is_users(function)
            && models.container(function).is_none();
        let body = is_plain.then(|| self.engine.body_of(function))?;
        let is_straight =
            body.captured_bytes.is_none() && body.blocks.iter().all(|block| !block.starts_loop);
        is_straight.then_some(body)
    }

    fn is_worth_opening(&mut self, function: FunctionId, arguments: &[Value]) -> bool {
        let (graph, models) = (self.graph(), self.engine.models);
        if self.engine.is_bogged_down(function) {
            return false;
        }
        if graph.matters(function) || graph.makes(function) || models.is_users(function) {
            return true;
        }
        if graph.relays(function)
            && (models.acts_for_caller(function) || self.has_work(function, arguments))
        {
            return true;
        }
        if graph.disposes(function) {
            let reads_when_dropped = |token: Token| {
                token.code().and_then(|code| code.destructor()).is_some_and(|it| graph.follows(it))
            };
            if !self.find(arguments.iter().copied().collect(), reads_when_dropped).is_empty() {
                return true;
            }
        }
        if arguments.iter().all(|argument| argument.is_empty())
            || graph.is_destructor(function)
            || models.container(function).is_some()
            || !(graph.program.is_generic(function)
                || models.remembers_origin(graph.program.name(function).defining_crate)
                || self.takes_future(function, arguments))
        {
            return false;
        }
        let input = self.input_for(function, arguments).0;
        let holds = input.measure().holds;
        let deepest = match holds {
            _ if holds.any(Holds::ANSWER) => DEEPEST_FOR_TOKENS,
            _ if input.values().any(|it| self.engine.has_token_that_matters(it)) => {
                DEEPEST_FOR_TOKENS
            }
            _ if holds.any(Holds::SHARED | Holds::DERIVED) => DEEPEST_FOR_OBJECTS,
            _ => return false,
        };
        let visits = self.engine.stack.iter().rev().map(|visit| &self.engine.visits[*visit]);
        visits.take_while(|it| it.library.is_some() && !graph.matters(it.function)).count()
            < deepest
    }

    /// Runs the function's own code, unless it has been run like this before.
    pub fn open(&mut self, function: FunctionId, arguments: &[Value]) -> Record {
        let models = self.engine.models;
        let (input, places) = match self.engine.body_of(function).captured_bytes {
            // What an async block leaves in its state is for its own next poll, which is not run.
            Some(size) => {
                let captured = self.read(arguments.first().copied().unwrap_or_default(), size);
                let state = self.boxed(captured);
                self.input_for(function, &[state])
            }
            None => self.input_for(function, arguments),
        };
        let (input, places) = match self.engine.widened(function, &input) {
            Some(widened) => (widened, None),
            None => (input, Some(places)),
        };
        let library = match self.library() {
            _ if models.is_users(function) => None,
            Some(library) if models.acts_for_caller(function) => Some(library),
            None if self.graph().program.function(function).is_generic_over_code => {
                Some(String::new().into())
            }
            _ => Some(self.graph().program.name(function).defining_crate.to_owned().into()),
        };
        let origin = self.own_origin().unwrap_or(self.visit().origin);
        let call =
            Call { function, input: input.into(), context: self.state.context, origin, library };
        let id = self.engine.visit_for(call);
        let output = self.depend_on(id);

        let result = match places {
            Some(places) => self.copy_in(&call.input, places, &output),
            None => {
                let pieces = output.pieces.iter().chain([&output.result]).map(|it| it.all());
                let all = crate::domain::Memory::default().flattened(pieces.collect());
                self.keep_in_receiver(None, arguments, all);
                Record::filled(all)
            }
        };
        if library.is_none() {
            result
        } else {
            self.keeping_lost(function, arguments, result, output.lost)
        }
    }

    /// What a library writes through its raw pointers is taken to stay in the receiver or the
    /// result, of a collection's method or else of the call that the user made.
    fn keeping_lost(
        &mut self,
        function: FunctionId,
        arguments: &[Value],
        result: Record,
        lost: Value,
    ) -> Record {
        let container = self.engine.models.container(function);
        if lost.is_empty() {
            result
        } else if container.is_some() || (self.library().is_none() && self.inlined == 0) {
            self.keep_in_receiver(container, arguments, lost);
            result.with(Record::filled(lost))
        } else {
            self.lost = self.lost.join(lost);
            result
        }
    }

    /// Notes the call, and takes on what the callee has looked at and the defaults that it has set.
    fn depend_on(&mut self, id: VisitId) -> Output {
        self.note(Action::Call(id));
        let callee = &mut self.engine.visits[id];
        if callee.dependents.last() != Some(&self.id) {
            callee.dependents.push(self.id);
        }
        let (output, is_stale) = (callee.output.clone(), callee.is_stale);
        let (uses_context, uses_origin) = (callee.uses_context, callee.uses_origin);
        if uses_context && let Some(set) = output.defaults {
            self.update(|context| Context {
                defaults: context.defaults.and(&set).into(),
                ..context
            });
        }
        self.engine.visits[self.id].uses_context |= uses_context;
        if uses_origin {
            self.origin();
        }
        if is_stale {
            self.engine.invalidate(vec![self.id]);
        }
        output
    }
}

impl Visit {
    fn serves(&self, call: &Call) -> bool {
        // A visit that has not used its context or its origin serves for any. One that is still
        // running may yet use them.
        let ignores = |is_used: bool| !is_used && !self.is_running;
        (self.context == call.context || ignores(self.uses_context))
            && (self.origin == call.origin || self.library.is_none() || ignores(self.uses_origin))
    }
}

impl Engine<'_> {
    pub(super) fn visit_root(&mut self, function: FunctionId, context: Context) -> VisitId {
        let name = self.graph.program.name(function);
        let library =
            (!self.models.is_users(function)).then(|| name.defining_crate.to_owned().into());
        let origin = Site { function, location: None };
        self.visit_for(Call { function, input: Input::default().into(), context, origin, library })
    }

    fn visit_for(&mut self, mut call: Call) -> VisitId {
        let key = (call.function, call.input, call.library);
        loop {
            let known = self.by_input.get(&key).into_iter().flatten().copied();
            let Some(id) = known.clone().find(|id| self.visits[*id].serves(&call)) else {
                let admitted = self.limits.admit(call.function, call.context);
                if std::mem::replace(&mut call.context, admitted) != admitted {
                    continue;
                }
                let id = self.add_visit(call);
                self.by_input.entry(key).or_default().push(id);
                self.run(id);
                return id;
            };
            if self.visits[id].is_stale && !self.visits[id].is_running && !self.limits.is_spent() {
                self.run(id);
            }
            // In running again, it may have begun to look at its context.
            if self.visits[id].serves(&call) {
                return id;
            }
        }
    }

    /// A visit in which to run something on behalf of `other`, which is over.
    pub(super) fn add_visit_like(&mut self, other: VisitId) -> VisitId {
        let Visit { function, context, origin, library, .. } = self.visits[other];
        self.add_visit(Call { function, input: Input::default().into(), context, origin, library })
    }

    fn add_visit(&mut self, Call { function, input, context, origin, library }: Call) -> VisitId {
        let is_async = self.body_of(function).captured_bytes.is_some();
        self.visits.push(Visit {
            function,
            context,
            origin,
            library,
            is_async,
            events: Vec::new(),
            input,
            output: Output::default(),
            uses_context: false,
            uses_origin: false,
            is_running: false,
            is_stale: false,
            dependents: Vec::new(),
        });
        self.visits.len() - 1
    }

    fn run(&mut self, id: VisitId) {
        let visit = &mut self.visits[id];
        (visit.is_running, visit.is_stale) = (true, false);
        let (function, uses) = (visit.function, (visit.uses_context, visit.uses_origin));
        self.limits.count_run(function);
        self.stack.push(id);
        let mut output = walk::run(self, id);
        self.stack.pop();

        let visit = &mut self.visits[id];
        visit.is_running = false;
        // Any visit that has used this one's output by now is part of a recursion, and was given
        // the output of the run before.
        let recursive = visit.dependents.clone();
        if !recursive.is_empty() && visit.output != Output::default() {
            output = visit.output.join(&output);
        }
        let has_changed = output != visit.output || uses != (visit.uses_context, visit.uses_origin);
        visit.output = output;
        if has_changed {
            self.invalidate(recursive);
        }
    }
}
