//! Tells which test a finding is about.

use std::collections::BTreeMap;

use super::checker::{Finding, Level};
use crate::annotate::{self, File};
use crate::run::Results;

/// A key of [`Results`].
pub type Test = (&'static str, String);

/// The name of a test's program, and the test's path in it.
pub fn split(test: &Test) -> (&str, &str) {
    test.1.split_once("::").expect("a test is named after its program")
}

pub fn function_name(test: &Test) -> &str {
    test.1.rsplit("::").next().unwrap_or_default()
}

/// The gravest finding about each test that has one.
pub fn levels(files: &[File], results: &Results, findings: &[Finding]) -> BTreeMap<Test, Level> {
    let mut levels = BTreeMap::new();
    for finding in findings {
        let Some(test) = test_of(files, results, finding) else { continue };
        let level = levels.entry(test.clone()).or_insert(finding.level);
        *level = finding.level.max(*level);
    }
    levels
}

/// `None` for a place that tests can share, such as a spawn in the library.
pub fn test_of<'a>(files: &[File], results: &'a Results, finding: &Finding) -> Option<&'a Test> {
    let (file, offset) = annotate::resolve(files, finding.diagnostic.primary.first()?)?;
    let file = &files[file];
    let around = file.functions.iter().map(|it| &it.function).find(|it| it.bytes.contains(&offset));
    let with_name = |name: &str| -> Vec<&Test> {
        let in_program = results
            .keys()
            .filter(|test| test.0 == finding.krate && split(test).0 == finding.program);
        in_program.filter(|test| function_name(test) == name).collect()
    };
    // Only the path has the name of a test that a macro writes.
    let names = around
        .filter(|it| it.is_test())
        .map(|it| it.name.as_str())
        .into_iter()
        .chain(start_of_path(finding));
    let named = names.map(with_name).find(|named| !named.is_empty())?;
    if let [test] = named[..] {
        return Some(test);
    }
    // Several modules have a test of this name.
    let opens = |part: &str| file.source[..offset].rfind(&format!("mod {part} {{"));
    let inline = named.iter().filter_map(|test| {
        let starts: Vec<usize> =
            split(test).1.rsplit("::").skip(1).map(opens).collect::<Option<_>>()?;
        starts.is_sorted_by(|inner, outer| inner > outer).then_some((starts, *test))
    });
    if let Some((_, innermost)) = inline.max().filter(|(starts, _)| !starts.is_empty()) {
        return Some(innermost);
    }
    let module = file.path.with_extension("");
    let module = module.iter().rfind(|part| *part != "mod")?;
    let mut in_module =
        named.into_iter().filter(|test| split(test).1.split("::").any(|part| module == part));
    in_module.next().filter(|_| in_module.next().is_none())
}

fn start_of_path(finding: &Finding) -> Option<&str> {
    finding.diagnostic.rendered.split_once("the path to the read:")?.1.split_whitespace().next()
}
