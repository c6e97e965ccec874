//! Draws conclusions from what the search saw: missing context, leaks, and whom to blame.

mod entries;
mod escapes;
mod installs;
mod leaks;
mod missing;
mod optional;
mod unreached;

pub use entries::{Entry, EntryKind, Read};
pub use optional::{NeverInstalled, never_installed};

pub use leaks::{Doubt, Leak};

use crate::domain::Site;
use crate::engine::{Step, Trace, VisitId};
use crate::graph::{FunctionId, Graph, Hints, Name};
use crate::ir::Location;
use crate::models::{Models, Users};

/// What the search is told about the user's source.
pub trait Source: Users {
    /// Whether a comment at this line accepts a finding about the type.
    fn accepts(&self, location: &Location, ty: &str) -> bool;
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Cause {
    /// Nothing between `main` or a test and the read installs it.
    NoEntry,
    /// With the word for what is spawned.
    Spawn(&'static str),
    /// The same, for the task that loads a `DataLoader`'s batch.
    Loader,
    /// The same, where the spawner has no such value either.
    Worker(&'static str),
    MissingLayer(Server),
    LayerOrder,
    /// A request's first layer starts afresh, inside a scope that had the type.
    BeforeFirstLayer,
    /// The handler has an entry, but an extractor or a response reads outside it.
    OutsideEntry(Server),
    /// A server that there is no model of runs the handler on a task of its own.
    UnknownServer,
    StreamedBody,
    Isolate,
    Detached,
    Snapshot,
    Envelope,
    Decoded,
    /// A task needs a process-wide default that is set after it is spawned.
    LateDefault,
    /// An optional layer, a conditional default, or only some snapshots have it.
    Sometimes,
    Unfollowed,
    /// A function that can lead to a read, and that the search never got to.
    Unreached,
    /// The program has too many contexts and values to search them all.
    GaveUp,
    /// Lazy work is returned from one scope, and reads under another.
    Escaped,
    /// One request's value reaches another, unless there is a doubt.
    Leak(Leak, Option<Doubt>),
    /// The search for leaks has reached a limit.
    LeaksUnchecked,
    /// An `allow` comment that accepts nothing, or gives no reason.
    UnusedAllow,
    AllowWithoutReason,
}

/// Which kind of middleware a route can be given.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Server {
    Tower,
    Actix,
}

/// One function on a path.
#[derive(Clone, Debug)]
pub struct Stop {
    pub function: FunctionId,
    /// Only in the user's code.
    pub location: Option<Location>,
    pub is_async: bool,
    /// The function is an entry that installs the type, though not at this point.
    pub installs: bool,
    /// The context is taken here, and the next stop runs under it later.
    pub is_capture: bool,
}

#[derive(Debug)]
pub struct Fault {
    pub ty: String,
    pub cause: Cause,
    /// From the cause to the read.
    pub path: Vec<Stop>,
    /// Another line that takes part, such as the layer that comes too late.
    pub related: Option<Location>,
}

/// One program that has been searched.
#[derive(Clone, Copy)]
pub struct Searched<'a> {
    pub graph: &'a Graph<'a>,
    pub models: &'a Models<'a>,
    pub trace: &'a Trace,
    pub source: &'a dyn Source,
}

impl<'a> Searched<'a> {
    pub fn faults(self) -> Vec<Fault> {
        let mut faults = self.missing();
        faults.extend(self.escapes());
        faults
    }

    fn is_users(self, visit: VisitId) -> bool {
        self.models.is_users(self.trace.visits[visit].function)
    }

    fn name(self, visit: VisitId) -> Name<'a> {
        self.graph.program.name(self.trace.visits[visit].function)
    }

    /// Reading a crate's debug information is slow, and only the user's lines are shown.
    pub fn location(self, site: Site) -> Option<Location> {
        let id = site.location.filter(|_| self.models.is_users(site.function))?;
        self.graph
            .program
            .module(site.function)
            .location(id)
            .filter(|it| !crate::ir::is_in_dependency(&it.file))
    }

    fn stop_at(self, site: Site) -> Stop {
        let location = self.location(site);
        Stop {
            function: site.function,
            location,
            is_async: false,
            installs: false,
            is_capture: false,
        }
    }

    fn stop(self, step: Step) -> Stop {
        Stop {
            is_async: self.trace.visits[step.visit].is_async,
            ..self.stop_at(self.trace.site(step))
        }
    }

    fn is_accepted(self, site: Site, ty: &str) -> bool {
        self.location(site).is_some_and(|location| self.source.accepts(&location, ty))
    }
}
