//! Optional reads that can never find a value, as when their middleware has been deleted.

use std::collections::BTreeMap;

use cargo_metadata::Artifact;

use super::{Entry, Source};
use crate::ir::Location;

#[derive(Debug)]
pub struct NeverInstalled<'a> {
    pub program: &'a Artifact,
    pub ty: String,
    /// The first line that reads it.
    pub at: Location,
}

/// Each program is judged alone, since what a test installs does not help the binary. Tests leave
/// values out on purpose, so they are judged together, and only if there is nothing else.
pub fn never_installed<'a>(
    entries: &[(&'a Artifact, Entry)],
    source: &dyn Source,
) -> Vec<NeverInstalled<'a>> {
    let programs = entries.chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b));
    let mut groups = Vec::from_iter(programs.filter(|group| !group[0].0.profile.test));
    if groups.is_empty() {
        groups.push(entries);
    }

    let mut found = BTreeMap::new();
    for group in groups {
        let reads =
            || group.iter().flat_map(|(program, it)| it.reads.iter().map(|read| (*program, read)));
        let has = |ty: &String| {
            // A required read of it is an error already.
            reads().any(|(_, read)| read.ty == *ty && (read.is_present || read.is_required))
                || group.iter().flat_map(|(_, entry)| &entry.has).any(|(had, _)| had == ty)
        };
        let mut is_installed = BTreeMap::new();
        for (program, read) in reads() {
            let Some(at) = &read.at else { continue };
            if !*is_installed.entry(&read.ty).or_insert_with(|| has(&read.ty))
                && !source.accepts(at, &read.ty)
            {
                found.entry(&read.ty).or_insert_with(|| NeverInstalled {
                    program,
                    ty: read.ty.clone(),
                    at: at.clone(),
                });
            }
        }
    }
    found.into_values().collect()
}
