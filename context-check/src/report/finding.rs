//! Turns the search's faults into one finding for each mistake.

use std::collections::{BTreeMap, BTreeSet};

use crate::findings::{Cause, Fault, Stop};
use crate::graph::Program;
use crate::ir::{Location, names};

#[derive(Clone, Debug)]
pub struct Finding {
    pub cause: Cause,
    /// Their full names.
    pub types: BTreeSet<String>,
    /// Where the context is lost, or where the path starts.
    pub at: Location,
    /// The user's own functions from there to the read.
    pub path: Vec<Frame>,
    pub read: Option<Read>,
    /// An entry on the path that installs the type too late.
    pub late_entry: Option<String>,
    /// Another line that takes part. What it is depends on the cause.
    pub related: Option<Location>,
    /// The other routes that lack the same layer.
    pub others: BTreeSet<Location>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub function: String,
    pub location: Location,
    pub is_capture: bool,
}

#[derive(Clone, Debug)]
pub enum Read {
    /// With the type that is read there.
    At(Location, String),
    InExtractor,
    InLibrary(String),
}

impl Finding {
    /// One that has no path.
    pub fn at(at: Location, cause: Cause, types: BTreeSet<String>) -> Self {
        Self {
            cause,
            types,
            at,
            path: Vec::new(),
            read: None,
            late_entry: None,
            related: None,
            others: BTreeSet::new(),
        }
    }

    /// What tells one mistake from another. A macro may write many tests at one place.
    pub fn place(&self) -> (Location, Option<String>) {
        let test = self.path.first().filter(|_| self.cause == Cause::NoEntry);
        (self.at.clone(), test.map(|frame| frame.function.clone()))
    }

    pub fn is_undecided(&self) -> bool {
        matches!(
            self.cause,
            Cause::Unreached
                | Cause::GaveUp
                | Cause::Leak(_, Some(_))
                | Cause::LeaksUnchecked
                | Cause::LateDefault
                | Cause::Sometimes
                | Cause::Unfollowed
                | Cause::UnusedAllow
                | Cause::AllowWithoutReason
        )
    }

    fn of(program: &Program<'_>, fault: Fault) -> Self {
        let last = fault.path.last().expect("a path ends at its read");
        let read = match (&last.location, program.name(last.function)) {
            (Some(location), _) => Read::At(location.clone(), fault.ty.clone()),
            (None, name) if name.defining_crate.starts_with("axum") => Read::InExtractor,
            (None, name) => Read::InLibrary(names::without_closures(name.short).to_owned()),
        };
        let path = frames(program, &fault.path);
        let late_entry = fault.path.iter().find(|step| step.installs).filter(|_| {
            matches!(fault.cause, Cause::NoEntry | Cause::MissingLayer(_) | Cause::Worker(_))
        });
        let late_entry =
            late_entry.map(|step| names::of_function(program.name(step.function).short));
        let loss = fault.path[0]
            .location
            .clone()
            .filter(|_| !matches!(fault.cause, Cause::NoEntry | Cause::StreamedBody));
        // With no line of the user's on the path, there is still the program's start.
        let at = loss
            .or_else(|| path.first().map(|frame| frame.location.clone()))
            .or_else(|| program.location(fault.path[0].function))
            .unwrap_or_default();
        Self {
            cause: fault.cause,
            types: [fault.ty].into(),
            at,
            path,
            read: Some(read),
            late_entry,
            related: fault.related,
            others: BTreeSet::new(),
        }
    }
}

pub fn findings(program: &Program<'_>, faults: Vec<Fault>) -> Vec<Finding> {
    let mut each: Vec<Finding> =
        faults.into_iter().map(|fault| Finding::of(program, fault)).collect();
    each.sort_by_cached_key(|finding| (finding.at.clone(), finding.path.len()));

    // One layer would serve all routes that lack a type, with their streamed bodies. And one
    // optional layer leaves all in doubt.
    let mut by_type = BTreeMap::new();
    for finding in each {
        let is_shared = matches!(finding.cause, Cause::MissingLayer(_) | Cause::Sometimes);
        let at = finding.at.clone();
        let key = (finding.cause, finding.types.clone(), (!is_shared).then(|| finding.place()));
        let first: &mut Finding = by_type.entry(key).or_insert(finding);
        first.others.extend((first.at.file != at.file || first.at.line != at.line).then_some(at));
    }
    let lacks_layer = |types: &BTreeSet<String>| {
        by_type.keys().any(|(cause, it, _)| matches!(cause, Cause::MissingLayer(_)) && it == types)
    };
    let remaining =
        by_type.values().filter(|it| it.cause != Cause::StreamedBody || !lacks_layer(&it.types));

    let mut by_line = BTreeMap::new();
    for finding in remaining {
        let first = by_line
            .entry((finding.place(), finding.is_undecided()))
            .or_insert_with(|| finding.clone());
        first.types.extend(finding.types.clone());
        first.others.extend(finding.others.clone());
    }
    by_line.into_values().collect()
}

/// A function is one frame with its async blocks, and with what a test harness puts around it.
fn frames(program: &Program<'_>, steps: &[Stop]) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    let (mut is_capture, mut below): (bool, Option<&Stop>) = (false, None);
    for step in steps.iter().rev() {
        is_capture |= step.is_capture;
        let Some(location) = step.location.clone() else { continue };
        let name = program.name(step.function).short;
        let function = names::of_function(name);
        let is_same = frames.last().zip(below).is_some_and(|(frame, below)| {
            let is_harness = names::parent(name) == Some(program.name(below.function).short);
            frame.function == function
                && (below.is_async || is_harness || frame.location.line == location.line)
        });
        if !is_same {
            frames.push(Frame { function, location, is_capture });
        }
        (is_capture, below) = (false, Some(step));
    }
    without_detours(frames.into_iter().rev())
}

/// A future that is awaited where it is made leads down to its capture, and back to that line.
fn without_detours(frames: impl Iterator<Item = Frame>) -> Vec<Frame> {
    let mut path: Vec<Frame> = Vec::new();
    for frame in frames {
        let is_same_line = |earlier: &Frame| {
            earlier.function == frame.function && earlier.location.line == frame.location.line
        };
        if path.last().is_some_and(|last| last.is_capture)
            && let Some(earlier) = path.iter().rposition(is_same_line)
        {
            path.truncate(earlier);
        }
        path.push(frame);
    }
    path
}
