//! Which code is the user's, and the comments in it that accept a finding.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::finding::Finding;
use super::source::{File, Sources};
use crate::findings::{Cause, Source};
use crate::graph::Name;
use crate::ir::{Location, names};
use crate::models::Users;

const ALLOW: &str = "// context-check: allow(";

/// `// context-check: allow(A, B): reason`
struct Comment<'a> {
    line: usize,
    column: usize,
    types: Vec<&'a str>,
    has_reason: bool,
}

impl<'a> Comment<'a> {
    fn on(file: &'a File, line: usize) -> Option<Self> {
        let (before, rest) = file.line(line)?.split_once(ALLOW)?;
        let (types, reason) =
            rest.split_once("):").or_else(|| rest.rsplit_once(')')).unwrap_or((rest, ""));
        let has_reason = rest.contains("):") && !reason.trim().is_empty();
        // In a doc comment it is only an example.
        (!before.contains("//") && !before.ends_with('/')).then(|| Self {
            line,
            column: before.len() + 1,
            types: names::split_types(types),
            has_reason,
        })
    }
}

/// The line, and the comments and attributes just above it.
fn with_preamble(file: &File, line: usize) -> RangeInclusive<usize> {
    let is_preamble = |line: &usize| {
        file.line(*line).is_some_and(|it| {
            it.trim_start().starts_with("//") || it.trim_start().starts_with("#[")
        })
    };
    (1..line).rev().take_while(is_preamble).last().unwrap_or(line)..=line
}

#[derive(Debug)]
pub struct UsersCode<'a> {
    crates: &'a FxHashSet<String>,
    dependencies: &'a FxHashSet<String>,
    sources: Sources,
    /// The lines with a comment in the code that was searched, and the types that each has accepted.
    comments: RefCell<BTreeMap<(PathBuf, usize), BTreeSet<String>>>,
}

impl<'a> UsersCode<'a> {
    pub fn new(
        crates: &'a FxHashSet<String>,
        dependencies: &'a FxHashSet<String>,
        root: &Path,
    ) -> Self {
        Self { crates, dependencies, sources: Sources::new(root), comments: RefCell::default() }
    }

    /// Notes the comments in a function that starts at `start`, and has calls at `calls`. Others may
    /// be there for a target or a feature that was not selected.
    pub fn note_searched(&self, start: &Location, calls: impl Iterator<Item = Location>) {
        let file = self.sources.file(&start.file);
        if !file.text.contains(ALLOW) {
            return;
        }
        let last = calls.filter(|call| call.file == start.file).map(|call| call.line).max();
        let lines = *with_preamble(&file, start.line).start()..=last.unwrap_or(0).max(start.line);
        for comment in lines.filter_map(|line| Comment::on(&file, line)) {
            self.comments.borrow_mut().entry((start.file.clone(), comment.line)).or_default();
        }
    }

    /// A warning for each of those that has accepted nothing.
    pub fn idle_comments(&self) -> Vec<Finding> {
        let comments = self.comments.borrow();
        let each = comments.iter().filter_map(|((path, line), accepted)| {
            let file = self.sources.file(path);
            let comment = Comment::on(&file, *line)?;
            let listed = comment.types.iter().map(|ty| names::without_modules(ty));
            let idle: BTreeSet<String> = listed.filter(|ty| !accepted.contains(ty)).collect();
            let cause =
                if comment.has_reason { Cause::UnusedAllow } else { Cause::AllowWithoutReason };
            let at = Location { file: path.clone(), line: *line, column: comment.column };
            (!idle.is_empty()).then(|| Finding::at(at, cause, idle))
        });
        each.collect()
    }
}

impl Users for UsersCode<'_> {
    fn is_users(&self, function: Name<'_>) -> bool {
        // A trait's provided method has no crate in its symbol, and a shim has no source.
        let of_trait =
            || function.short.rsplit_once(" as ").and_then(|(_, path)| path.split("::").next());
        let krate = if function.defining_crate.is_empty() {
            of_trait()
        } else {
            Some(function.defining_crate)
        };
        // With `#![no_main]`, the user's `main` has no mangled name.
        function.short == "main"
            || (krate.is_some_and(|name| self.crates.contains(name))
                && !function.short.contains("{shim"))
    }

    fn is_ambiguous(&self, krate: &str) -> bool {
        self.dependencies.contains(krate)
    }
}

impl Source for UsersCode<'_> {
    fn accepts(&self, location: &Location, ty: &str) -> bool {
        let (file, short) = (self.sources.file(&location.file), names::without_modules(ty));
        let mut comments =
            with_preamble(&file, location.line).filter_map(|line| Comment::on(&file, line));
        let accepting = comments.find(|it| {
            it.has_reason && it.types.iter().any(|listed| names::without_modules(listed) == short)
        });
        accepting.is_some_and(|comment| {
            self.comments
                .borrow_mut()
                .entry((location.file.clone(), comment.line))
                .or_default()
                .insert(short);
            true
        })
    }
}
