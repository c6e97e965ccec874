//! Turns the search's faults into one finding for each mistake.

use std::collections::{BTreeMap, BTreeSet};

use crate::graph::Program;
use crate::ir::{Location, names};
use crate::search::{Cause, Fault, Step};

#[derive(Clone, Debug)]
pub struct Finding {
    /// `None` for a read that the search never got to.
    pub cause: Option<Cause>,
    /// Their full names.
    pub types: BTreeSet<String>,
    /// Where the context is lost, or where the path starts.
    pub at: Location,
    /// The user's own functions from there to the read.
    pub path: Vec<Frame>,
    pub read: Read,
    /// An entry on the path that installs the type too late.
    pub late_entry: Option<String>,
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
    pub fn unreached(ty: &str, at: Location) -> Self {
        let read = Read::At(at.clone(), ty.to_owned());
        Self {
            cause: None,
            types: [ty.to_owned()].into(),
            at,
            path: Vec::new(),
            read,
            late_entry: None,
            others: BTreeSet::new(),
        }
    }

    fn of(program: &Program<'_>, fault: Fault) -> Self {
        let last = fault.path.last().expect("a path ends at its read");
        let read = match (&last.location, program.name(last.function)) {
            (Some(location), _) => Read::At(location.clone(), fault.ty.clone()),
            (None, name) if name.defining_crate.starts_with("axum") => Read::InExtractor,
            (None, name) => Read::InLibrary(function_name(name.short).to_owned()),
        };
        let path = frames(program, &fault.path);
        let late_entry = fault.path.iter().find(|step| step.installs).filter(|_| {
            matches!(fault.cause, Cause::NoEntry | Cause::MissingLayer | Cause::Worker(_))
        });
        let late_entry = late_entry.map(|step| short_name(program.name(step.function).short));
        let loss = fault.path[0].location.clone().filter(|_| fault.cause != Cause::NoEntry);
        // With no line of the user's on the path, there is still the program's start.
        let at = loss
            .or_else(|| path.first().map(|frame| frame.location.clone()))
            .or_else(|| program.location(fault.path[0].function))
            .unwrap_or_default();
        Self {
            cause: Some(fault.cause),
            types: [fault.ty].into(),
            at,
            path,
            read,
            late_entry,
            others: BTreeSet::new(),
        }
    }
}

pub fn findings(program: &Program<'_>, faults: Vec<Fault>) -> Vec<Finding> {
    let mut each: Vec<Finding> =
        faults.into_iter().map(|fault| Finding::of(program, fault)).collect();
    each.sort_by_cached_key(|finding| {
        (finding.at.clone(), finding.path.len(), finding.types.clone())
    });

    // One layer would serve all routes that lack a type, and one optional layer leaves all in doubt.
    let mut by_type: BTreeMap<(Option<Cause>, BTreeSet<String>, Option<Location>), Finding> =
        BTreeMap::new();
    for finding in each {
        let is_shared = matches!(finding.cause, Some(Cause::MissingLayer | Cause::Sometimes));
        let at = finding.at.clone();
        let first = by_type
            .entry((finding.cause, finding.types.clone(), (!is_shared).then(|| at.clone())))
            .or_insert(finding);
        first.others.extend((first.at.file != at.file || first.at.line != at.line).then_some(at));
    }
    let mut by_line: BTreeMap<(Location, Option<Cause>), Finding> = BTreeMap::new();
    for finding in by_type.into_values() {
        let first =
            by_line.entry((finding.at.clone(), finding.cause)).or_insert_with(|| finding.clone());
        first.types.extend(finding.types);
        first.others.extend(finding.others);
    }
    by_line.into_values().collect()
}

/// A function and the closures and async blocks in it are one frame, at the innermost's line.
fn frames(program: &Program<'_>, steps: &[Step]) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    let mut is_capture = false;
    for step in steps.iter().rev() {
        is_capture |= step.is_capture;
        let Some(location) = step.location.clone() else { continue };
        let function = short_name(program.name(step.function).short);
        if is_capture || frames.last().is_none_or(|below| below.function != function) {
            frames.push(Frame { function, location, is_capture });
        }
        is_capture = false;
    }
    frames.reverse();
    frames
}

fn function_name(name: &str) -> &str {
    name.split("::{").next().unwrap_or(name)
}

/// `<app::Pg as app::Repo>::find::{closure#0}` becomes `Pg::find`.
fn short_name(name: &str) -> String {
    let name = names::without_modules(function_name(name));
    match name.strip_prefix('<').and_then(|rest| rest.rsplit_once(">::")) {
        Some((ty, method)) => format!("{}::{method}", ty.split(" as ").next().unwrap_or(ty)),
        None => name,
    }
}
