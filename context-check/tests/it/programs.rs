//! The labelled programs, and every example.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Run, cargo, is_error, target_folder, types_in, workspace};

const PROGRAMS: &str = "context-check/tests/programs";

/// Each line that ends with a label, as `file:line: label`.
fn labels() -> BTreeSet<String> {
    let mut labels = BTreeSet::new();
    for file in fs::read_dir(workspace().join(PROGRAMS)).unwrap().map(|entry| entry.unwrap().path())
    {
        for (line, number) in fs::read_to_string(&file).unwrap().lines().zip(1..) {
            let comment = line.rsplit_once(" // ").map_or("", |(_, comment)| comment);
            if comment.starts_with("error: ") || comment.starts_with("warning: ") {
                labels.insert(format!(
                    "{}:{number}: {comment}",
                    file.strip_prefix(workspace()).unwrap().display()
                ));
            }
        }
    }
    labels
}

#[test]
fn it_reports_the_labelled_lines_and_nothing_in_the_examples() {
    let packages = ["context-check-programs", "context-examples", "context-service-examples"];
    let mut command = cargo(workspace());
    // The examples' own build scripts have built many of the dependencies there.
    command.env("CARGO_TARGET_DIR", target_folder());
    command.args(["context", "check", "--message-format=json", "--examples", "--test=programs"]);
    command.arg("--test=leaks");
    let run = Run::of(command.args(packages.map(|name| format!("--package={name}"))));
    run.assert(1, "Searched 10 programs");

    let messages = run.messages();
    let found = messages.iter().map(|record| {
        let (diagnostic, primary) = (&record.message, &record.message.spans[0]);
        let level = if is_error(diagnostic) { "error" } else { "warning" };
        (
            format!(
                "{}:{}: {level}: {}",
                primary.file_name,
                primary.line_start,
                types_in(diagnostic).join(", ")
            ),
            diagnostic,
        )
    });
    let mut missed = labels();
    let unexpected: String = found
        .filter(|(line, _)| !missed.remove(line))
        .map(|(_, diagnostic)| diagnostic.to_string())
        .collect();
    assert!(
        missed.is_empty() && unexpected.is_empty(),
        "missed: {missed:#?}\nunexpected:\n{unexpected}"
    );
    assert_causes(&messages.iter().map(|record| record.message.to_string()).collect::<String>());
}

/// Each cause with its own label and its own fix.
fn assert_causes(rendered: &str) {
    for (label, fix) in [
        ("this task does not inherit `Tenant`", "use `context_runtime::spawn`"),
        ("this thread does not inherit `Tenant`", "put `in_current_context!` around"),
        ("and nor has the code that starts it", "give it an entry of its own"),
        ("no layer around this installs `A`", "add a `ContextLayer` after the routes"),
        ("before the layer that installs it has run", "swap these two"),
        ("from_fn(log::<A>)), &[\"/\"]", "swap these two"),
        ("outside its handler, in an extractor or in its response", "around the route"),
        ("no middleware around this installs `A`", "`.wrap`"),
        ("missing context `Owned<", "never commits"),
        ("while the server sends the body", "put `.in_current_context()` on the stream"),
        ("`isolate` hides `Tenant`", "add `#[with_context(Tenant)]`"),
        ("this snapshot has no `Tenant`", "add it with `Snapshot::with`"),
        ("nothing on the path from here installs", "its `init`s run in the order written"),
    ] {
        let has_both = |finding: &str| finding.contains(label) && finding.contains(fix);
        assert!(rendered.split("\n\n").any(has_both), "no finding says `{label}` and `{fix}`");
    }
}
