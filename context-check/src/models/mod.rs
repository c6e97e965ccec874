//! What we know of each library. Everything else is followed through its code.
//!
//! Each file has a function `model`, which is asked once about each function that can run. If it
//! answers with a [`Model`], that is run in place of the function's code.

mod caches;
mod containers;
mod futures;
mod http;
mod pools;
pub mod runtime;
mod standard;
mod storage;
mod subject;
mod tokio;

use std::cell::OnceCell;

use anyhow::{Result, ensure};

pub use self::http::is_unknown_server;
pub use self::storage::is_map;
use self::subject::Subject;
use crate::domain::{Record, Tag, Token, Value};
use crate::engine::{self, Container, Frame, Visit};
use crate::graph::{CallType, FunctionId, Graph, Hints, Name, Pointee, Program, Shape, Weight};
use crate::ir::{is_in_dependency, names};

type Library = fn(Subject<'_>) -> Result<Option<Model>>;

const LIBRARIES: &[Library] = &[
    runtime::model,
    standard::model,
    containers::model,
    caches::model,
    futures::model,
    tokio::model,
    pools::model,
    http::model,
    http::layers::model,
    http::tower::model,
    http::axum::model,
    http::tonic::model,
    http::hyper::model,
    http::actix::model,
    http::service,
    standard::cloning,
];

type Run = dyn Fn(&mut Frame<'_, '_>, &[Value]) -> Record;

/// What a call does, where following its code would not tell.
struct Model {
    shape: Shape,
    run: Box<Run>,
}

impl Model {
    /// `run` gets the arguments, and returns the result. It may open the function's own code.
    fn new(run: impl Fn(&mut Frame<'_, '_>, &[Value]) -> Record + 'static) -> Self {
        Self { shape: Shape::default(), run: Box::new(run) }
    }

    /// For a function that runs none of the user's code, and returns nothing that is followed.
    fn inert() -> Self {
        Self::new(|_, _| Record::EMPTY).alone()
    }

    fn weighing(mut self, weight: Weight) -> Self {
        self.shape.weight = weight;
        self
    }

    /// Tells the graph which functions `run` calls.
    fn calling(mut self, targets: impl IntoIterator<Item = FunctionId>) -> Self {
        self.shape.targets.extend(targets);
        self
    }

    fn spawning(mut self) -> Self {
        self.shape.spawns = true;
        self
    }

    /// Tells the graph that nothing else in the function's code is called.
    fn alone(mut self) -> Self {
        self.shape.hides_body = true;
        self
    }
}

fn argument(arguments: &[Value], index: usize) -> Value {
    arguments.get(index).copied().unwrap_or_default()
}

fn from(arguments: &[Value], index: usize) -> &[Value] {
    arguments.get(index..).unwrap_or_default()
}

/// The closure or function that a generic function is given to call.
pub fn callback_of(program: &Program<'_>, function: FunctionId) -> Option<FunctionId> {
    storage::callback_of(Subject::new(program, function))
}

/// Which of its arguments is the value that one of our functions installs.
pub fn position_of_value(program: &Program<'_>, function: FunctionId) -> usize {
    let header = Subject::new(program, function).header();
    storage::parameters(&header).position(|name| name.starts_with("value")).unwrap_or(0)
}

/// Which crates are the user's own.
pub trait Users {
    fn is_users(&self, function: Name<'_>) -> bool;

    /// Whether a dependency has the name of one of the user's crates, as an example's may.
    fn is_ambiguous(&self, krate: &str) -> bool;
}

/// The models for one program.
pub struct Models<'a> {
    program: &'a Program<'a>,
    users: &'a dyn Users,
    known: Vec<OnceCell<Known>>,
    flows: OnceCell<engine::Flows>,
}

/// What has been worked out about one function.
struct Known {
    /// An error if the model does not fit this version of its library. The code is then followed.
    model: Result<Option<Box<Model>>>,
    is_users: bool,
    container: OnceCell<Option<Container>>,
    watcher: OnceCell<Box<storage::Watcher>>,
}

impl Known {
    fn model(&self) -> Option<&Model> {
        self.model.as_ref().ok()?.as_deref()
    }
}

impl<'a> Models<'a> {
    pub fn new(program: &'a Program<'a>, users: &'a dyn Users) -> Self {
        let known = std::iter::repeat_with(OnceCell::new).take(program.function_count()).collect();
        Self { program, users, known, flows: OnceCell::new() }
    }

    /// From now on, a search with these models follows data.
    pub fn follow(&self, flows: engine::Flows) {
        self.flows.get_or_init(|| flows);
    }

    fn known(&self, function: FunctionId) -> &Known {
        self.known[function.0 as usize].get_or_init(|| {
            let subject = Subject::new(self.program, function);
            let model = LIBRARIES.iter().find_map(|library| library(subject).transpose());
            let is_written_here =
                || self.program.location(function).is_some_and(|it| !is_in_dependency(&it.file));
            Known {
                model: model.transpose().map(|model| model.map(Box::new)),
                is_users: self.users.is_users(subject.name)
                    && (!self.users.is_ambiguous(subject.name.defining_crate) || is_written_here()),
                container: OnceCell::new(),
                watcher: OnceCell::new(),
            }
        })
    }

    /// Refuses a library whose models don't fit, if the user's code calls it or is given to it.
    ///
    /// One that only another dependency uses is let be, as when a debugging tool brings its own old
    /// server along.
    pub fn confirm(&self, graph: &Graph<'_>) -> Result<()> {
        for function in &graph.live {
            let Err(error) = &self.known(*function).model else { continue };
            let is_of_concern = runtime::is_ours(self.program.name(*function).defining_crate)
                || graph.callers(*function).any(|caller| self.is_users(caller))
                || names::crates_in(&self.program.full_name(*function))
                    .any(|it| engine::Models::is_users_crate(self, it));
            ensure!(!is_of_concern, "{error:#}");
        }
        Ok(())
    }

    /// The type that a call of this function requires.
    pub fn required_by(&self, function: FunctionId) -> Option<String> {
        runtime::required_by(Subject::new(self.program, function))
    }
}

impl Hints for Models<'_> {
    fn shape(&self, function: FunctionId) -> Shape {
        self.known(function).model().map(|model| model.shape.clone()).unwrap_or_default()
    }

    fn is_called_at_once(&self, taker: FunctionId, pointee: &Pointee) -> bool {
        standard::is_called_at_once(self.program, taker, pointee)
    }

    fn is_users(&self, function: FunctionId) -> bool {
        self.known(function).is_users
    }

    fn acts_for_caller(&self, function: FunctionId) -> bool {
        let name = self.program.name(function).defining_crate;
        self.program.function(function).is_generic_over_code || name == runtime::CRATE
    }

    fn call_type(&self, pointee: &Pointee, function: FunctionId) -> CallType {
        let name = self.program.name(function);
        match pointee {
            Pointee::Function(_) => CallType::Common,
            _ if standard::is_polled(name, pointee.methods().count()) => CallType::Polled,
            _ if standard::has_common_type(name) => CallType::Common,
            _ => CallType::Specific,
        }
    }
}

impl engine::Models for Models<'_> {
    fn call(
        &self,
        frame: &mut Frame<'_, '_>,
        function: FunctionId,
        arguments: &[Value],
    ) -> Option<Record> {
        let known = self.known(function);
        let model = known.model();

        if !frame.is_in_users_code()
            || (known.is_users && self.program.name(function).last() != "clone")
        {
            return Some((model?.run)(frame, arguments));
        }
        let watcher = known
            .watcher
            .get_or_init(|| storage::Watcher::of(Subject::new(self.program, function)).into());
        Some(watcher.watch(frame, arguments, &|frame, arguments| match model {
            Some(model) => (model.run)(frame, arguments),
            None => frame.call_code(function, arguments),
        }))
    }

    fn flows(&self) -> Option<&engine::Flows> {
        self.flows.get()
    }

    fn container(&self, function: FunctionId) -> Option<Container> {
        *self.known(function).container.get_or_init(|| containers::of(self.program.name(function)))
    }

    fn is_users_crate(&self, name: &str) -> bool {
        self.users.is_users(Name { short: name, defining_crate: name })
    }

    fn is_followed_by_value(&self, maker: &str) -> bool {
        http::boxes_services(maker)
    }

    fn remembers_origin(&self, maker: &str) -> bool {
        http::actix::CRATES.contains(&maker)
    }

    /// Many libraries keep a `dyn Fn()` or the like, and each means those that it has boxed.
    fn may_mean(&self, caller: &Visit, token: Token, callee: FunctionId) -> bool {
        let Tag::Code { code, maker, .. } = *token.tag else { return false };
        let is_common = self.call_type(&code, callee) != CallType::Specific;
        !standard::calls_only_constants(self.program.name(caller.function))
            && caller
                .library
                .is_none_or(|library| library.is_empty() || library == maker || !is_common)
    }

    fn describes_error(&self, function: FunctionId) -> bool {
        standard::describes_error(self.program.name(function))
    }

    fn returns_error(&self, function: FunctionId) -> bool {
        self.program.name(function).short.ends_with(">::from_residual")
    }

    fn run_unused(&self, frame: &mut Frame<'_, '_>, token: Token) {
        http::routes::dispatch(frame, token.into());
    }

    fn hidden_roots(&self, graph: &Graph<'_>) -> Vec<FunctionId> {
        graph.live.iter().copied().filter(|it| self.shape(*it).is_called_apart).collect()
    }
}
