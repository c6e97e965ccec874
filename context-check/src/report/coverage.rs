//! What a check has looked at, and the warnings for one that had little to look at.

use std::collections::BTreeSet;

use cargo_metadata::Artifact;

use super::counted;
use super::wording::{Wording, listed};
use crate::analysis::Analysis;
use crate::findings::{Entry, EntryKind, NeverInstalled, Read};
use crate::ir::{Location, names};

fn required(entry: &Entry) -> impl Iterator<Item = &Read> {
    entry.reads.iter().filter(|read| read.is_required)
}

/// For example, "3 required reads of `Tenant` and `User`, from 2 routes and 1 task".
pub fn summary(analysis: &Analysis<'_>) -> String {
    let entries = || analysis.entries.iter().map(|(_, entry)| entry);
    let reads: BTreeSet<_> = entries().flat_map(required).map(|it| (&it.ty, &it.at)).collect();
    if reads.is_empty() {
        return "no required reads".to_owned();
    }
    let types: BTreeSet<String> =
        reads.iter().map(|(ty, _)| format!("`{}`", names::without_modules(ty))).collect();
    // A route that a binary and a test both serve is one route.
    let starts = entries().filter(|entry| required(entry).next().is_some());
    let starts: BTreeSet<_> = starts.map(|entry| (entry.kind, &entry.name, &entry.at)).collect();
    let kinds = [
        (EntryKind::Route, "route"),
        (EntryKind::Test, "test"),
        (EntryKind::Task, "task"),
        (EntryKind::Main, "`main` function"),
    ];
    let counts = kinds.into_iter().filter_map(|(kind, noun)| {
        let count = starts.iter().filter(|start| start.0 == kind).count();
        (count > 0).then(|| counted(count, noun))
    });
    format!(
        "{} of {}, from {}",
        counted(reads.len(), "required read"),
        listed(types.into_iter().collect()),
        listed(counts.collect())
    )
}

pub fn warnings<'a>(analysis: &Analysis<'a>) -> Vec<(&'a Artifact, Wording)> {
    let never_installed =
        analysis.never_installed.iter().map(|NeverInstalled { program, ty, at }| {
            let ty = names::without_modules(ty);
            let wording = Wording {
                is_undecided: false,
                title: format!("nothing installs `{ty}`, which is read optionally"),
                labels: vec![(at.clone(), "this never finds a value".to_owned())],
                notes: Vec::new(),
                help: format!(
                    "install it with a layer, an entry or a scope\n\
                 if it is meant to be absent, say why: `// context-check: allow({ty}): reason`"
                ),
            };
            (*program, wording)
        });
    never_installed.chain(nothing_required(analysis)).collect()
}

fn nothing_required<'a>(analysis: &Analysis<'a>) -> Option<(&'a Artifact, Wording)> {
    let entries = || analysis.entries.iter().map(|(_, entry)| entry);
    if entries().flat_map(required).next().is_some() || !analysis.findings.is_empty() {
        return None;
    }
    let program = analysis.first_program?;
    let optional = entries().flat_map(|entry| &entry.reads).find_map(|read| read.at.clone());
    let label = match optional {
        Some(at) => (at, "an optional read like this one is never an error"),
        None => {
            let file = program.target.src_path.clone().into();
            (
                Location { file, line: 1, column: 1 },
                "nothing that this program runs needs a context",
            )
        }
    };
    let wording = Wording {
        is_undecided: false,
        title: "there is no required read to check".to_owned(),
        labels: vec![(label.0, label.1.to_owned())],
        notes: Vec::new(),
        help: "where a value must be there, read it with a `#[context] name: &T` parameter, \
               `context!` or `Ctx<T>`"
            .to_owned(),
    };
    Some((program, wording))
}
