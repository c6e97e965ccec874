//! Chooses the leaves.

use std::path::Path;

use crate::annotate::{File, Form};
use crate::scan::{Function, Owner};
use crate::workspace::CRATES;

/// Few enough that most paths from a test go through functions with no attributes.
const ONE_IN: usize = 7;

pub fn leaves(files: &mut [File]) {
    for (krate, _) in CRATES {
        let library = files.iter_mut().filter(|file| file.krate == krate && is_library(&file.path));
        let candidates = library.flat_map(|File { source, functions, .. }| {
            let unit_tests = ["mod test {", "mod tests {"].iter().find_map(|it| source.find(it));
            let library = &source[..unit_tests.unwrap_or(source.len())];
            functions.iter_mut().filter(|it| can_be_leaf(&it.function, library))
        });
        candidates.step_by(ONE_IN).for_each(|it| it.form = Form::Leaf);
    }
}

fn is_library(path: &Path) -> bool {
    let path: &Path = &path.iter().skip(1).collect::<std::path::PathBuf>();
    path.starts_with("src")
        && !path.starts_with("src/bin")
        && !path.ends_with("test.rs")
        && !path.ends_with("tests.rs")
}

fn can_be_leaf(function: &Function, library: &str) -> bool {
    let is_drop = matches!(&function.owner, Owner::TraitImpl(name) if name.ends_with("Drop"));
    let has_body = library.get(function.bytes.clone()).is_some_and(|text| !text.ends_with(';'));
    has_body && !is_drop && !function.is_const && !function.is_test()
}
