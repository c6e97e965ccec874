//! Prints the counts as Markdown, and then each function and test behind them.

use std::collections::{BTreeMap, BTreeSet};

use crate::annotate::{Annotated, File, Form};
use crate::repair::Repair;
use crate::run::{Outcome, Results};
use crate::workspace::CRATES;

/// The crate, place and message of each warning.
pub type Warnings = BTreeSet<(&'static str, String)>;

pub struct Measured {
    pub warnings: Warnings,
    pub results: Results,
}

const FORMS: [(Form, &str); 8] = [
    (Form::Checked, "checked at compile time"),
    (Form::Entry, "entry: a test or `main`"),
    (Form::Runtime, "`check = runtime`"),
    (Form::Optional, "optional parameter: `Drop`"),
    (Form::Removed, "attribute removed again"),
    (Form::Const, "can't take one: `const fn`"),
    (Form::PinnedDrop, "can't take one: `PinnedDrop` in `pin_project!`"),
    (Form::Property, "can't take one: in `quickcheck!`"),
];

const REPAIRS: [(Repair, &str); 7] = [
    (Repair::Turbofish, "one more `_` in turbofish"),
    (Repair::DynCompatibility, "`check = runtime`, to stay dyn-compatible"),
    (Repair::Unsized, "`dyn = false` on its trait, for a `?Sized` type"),
    (Repair::UncheckedCaller, "`check = runtime`, for a caller with no context"),
    (Repair::Move, "`move` on a closure"),
    (Repair::Unbound, "`#[unbound]` on a closure"),
    (Repair::Other, "any other error"),
];

/// They assert a future's `size_of_val`, which an attribute is documented to change.
const MEASURE_SIZES: [&str; 2] =
    ["reusable_box::test_different_futures", "reusable_box::test_different_sizes"];

pub fn header(title: &str) {
    println!("\n| {title} | {} | All |", CRATES.map(|(name, _)| name).join(" | "));
    println!("|---|{}", "--:|".repeat(CRATES.len() + 1));
}

pub fn row(title: &str, count: impl Fn(&str) -> usize) -> usize {
    let counts = CRATES.map(|(name, _)| count(name));
    let total = counts.iter().sum();
    println!("| {title} | {} | {total} |", counts.map(|count| count.to_string()).join(" | "));
    total
}

/// The tests whose result differs, or that only one side has.
fn changed_tests(plain: &Results, annotated: &Results) -> BTreeMap<(&'static str, String), String> {
    let describe = |test| {
        let [before, after] = [plain, annotated].map(|it| it.get(test).map(|it| it.outcome));
        let log = annotated.get(test).map(|it| it.log.display().to_string()).unwrap_or_default();
        (before != after).then(|| (test.clone(), format!("{before:?}, then {after:?}: {log}")))
    };
    plain.keys().chain(annotated.keys()).filter_map(describe).collect()
}

/// Returns whether the target was met.
pub fn print(title: &str, files: &[File], plain: &Measured, annotated: &Measured) -> bool {
    header(title);
    let functions = |title: &str, test: &dyn Fn(&Annotated) -> bool| {
        row(title, |name| {
            let in_crate = files.iter().filter(|file| file.krate == name);
            in_crate.flat_map(|file| &file.functions).filter(|it| test(it)).count()
        })
    };
    let can_take_one =
        |it: &Annotated| !matches!(it.form, Form::Const | Form::PinnedDrop | Form::Property);
    functions("**Functions in the source**", &|_| true);
    functions("not compiled: `cfg`, or an unused template", &|it| {
        can_take_one(it) && !it.is_compiled
    });
    for (form, title) in FORMS {
        functions(title, &|it| it.form == form && (it.is_compiled || !can_take_one(it)));
    }
    let total = functions("**Annotated and compiled**", &|it| can_take_one(it) && it.is_compiled);
    let mut edited = functions("**Need an edit**", &|it| !it.repairs.is_empty());
    for (repair, title) in REPAIRS {
        functions(title, &|it| it.repairs.contains(&repair));
    }

    edited += row("**Edits in macro arguments** that become functions", |name| {
        let outside = |file: &File| {
            file.insertions.iter().filter(|(at, _)| file.function_at(*at).is_none()).count()
        };
        files.iter().filter(|file| file.krate == name).map(outside).sum()
    });

    let changed = changed_tests(&plain.results, &annotated.results);
    let new_warnings: Vec<_> = annotated.warnings.difference(&plain.warnings).collect();
    row("**Tests**", |name| plain.results.keys().filter(|test| test.0 == name).count());
    row("pass without attributes", |name| {
        plain
            .results
            .iter()
            .filter(|(test, it)| test.0 == name && it.outcome == Outcome::Passed)
            .count()
    });
    row("change their result", |name| changed.keys().filter(|test| test.0 == name).count());
    let measure_sizes = row("of those, measure a future's size", |name| {
        changed.keys().filter(|test| test.0 == name && MEASURE_SIZES.contains(&&*test.1)).count()
    });
    row("**New warnings**", |name| new_warnings.iter().filter(|it| it.0 == name).count());

    println!("\n{:.1} functions in 1,000 need an edit.\n", 1000.0 * edited as f64 / total as f64);
    print_edits(files);
    changed.iter().for_each(|((krate, test), change)| println!("- {krate} {test}: {change}"));
    new_warnings.iter().for_each(|(krate, warning)| println!("- {krate} {warning}"));
    edited * 1000 <= total && changed.len() == measure_sizes
}

fn print_edits(files: &[File]) {
    for (repair, title) in REPAIRS {
        for file in files {
            let edited = file.functions.iter().filter(|it| it.repairs.contains(&repair));
            for Annotated { function, .. } in edited {
                println!(
                    "- {}:{} `{}`: {title}",
                    file.path.display(),
                    function.line,
                    function.name
                );
            }
        }
    }
}
