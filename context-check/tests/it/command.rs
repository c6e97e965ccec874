//! The command line, and what it says where it can't check.

use std::fs;

use cargo_metadata::Message;

use crate::support::{LEAF, Project, is_error, with_main};
#[cfg(unix)]
use crate::support::{Run, script};

#[test]
fn it_takes_cargos_selection_of_targets_and_features() {
    let project = with_main("selection", "fn main() { #[cfg(feature = \"faulty\")] leaf(); }");
    project.append("Cargo.toml", "[features]\nfaulty = []\n");
    project.write("examples/shown.rs", &format!("fn main() {{ leaf() }}{LEAF}"));
    project.check(&["--bins"]).assert(0, "Searched 1 program ");
    project.check(&["--bin", "selection", "-F", "faulty"]).assert(1, "src/main.rs:1:40");
    project.check(&[]).assert(1, "examples/shown.rs:1:13");
}

#[test]
fn it_adds_to_the_users_flags() {
    let project = Project::new("flags");
    project.with_small_runtime();
    project.write("src/main.rs", "fn main() { #[cfg(faulty)] context_runtime::read::<u8>(); }");
    project.write(".cargo/config.toml", "[build]\nrustflags = [\"--cfg=faulty\"]\n");
    let own_folder = project.0.join("target");
    project
        .check(&["--target-dir", own_folder.to_str().unwrap()])
        .assert(1, "missing context `u8`");
    let made: Vec<_> =
        fs::read_dir(own_folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(made, ["context"]);
}

#[cfg(unix)]
#[test]
fn it_calls_the_users_wrapper() {
    let project = with_main("wrapped", "fn main() {}");
    let wrapper =
        script(&project, "wrapper", "echo \"$CARGO_CRATE_NAME\" >>\"$0.log\"; exec \"$@\"");
    project.write(".cargo/config.toml", &format!("[build]\nrustc-wrapper = {wrapper:?}\n"));
    project.check(&["--bins"]).assert(0, "0 errors");
    assert!(fs::read_to_string(wrapper.with_extension("log")).unwrap().contains("wrapped"));
}

#[cfg(unix)]
#[test]
fn it_refuses_a_compiler_whose_output_has_changed() {
    let project = Project::new("changed");
    project.depend_on("").write("src/main.rs", "fn main() {}");
    let without_types = "for word; do shift; [ \"$word\" = -Zsanitizer=kcfi ] || set -- \"$@\" \"$word\"; done; exec rustc \"$@\"";
    let mut cargo = project.cargo();
    cargo
        .env("RUSTC", script(&project, "other-rustc", without_types))
        .env("CARGO_TARGET_DIR", project.0.join("target"));
    Run::of(cargo.args(["context", "check"])).assert(2, "this compiler's output is not understood");
}

#[test]
fn json_has_cargos_records_and_ours() {
    let project = with_main("json", "fn main() { let größe = 1; leaf() }");
    let run = project.check(&["--bins", "--message-format=json"]);
    let [from_rustc, ours] = &run.messages()[..] else { panic!("{}", run.stdout) };
    assert!(from_rustc.message.message.contains("unused variable"));
    assert!(is_error(&ours.message) && ours.target.name == "json");
    let span = &ours.message.spans[0];
    assert_eq!((&*span.file_name, span.is_primary), ("src/main.rs", true));
    assert_eq!(
        (span.line_start, span.column_start, span.column_end, span.byte_start),
        (1, 28, 32, 29)
    );
    assert!(matches!(run.records().last(), Some(Message::BuildFinished(end)) if !end.success));
}

#[test]
fn what_it_cannot_decide_fails_only_on_request() {
    let main = "fn main() { if std::env::args().count() > 0 { context_runtime::set_default(Tenant).ok(); } leaf() }";
    let project = with_main("undecided", main);
    project.check(&[]).assert(0, "warning: can't tell whether there is a context `Tenant`");
    project
        .check(&["--deny-undecided"])
        .assert(1, "error: can't tell whether there is a context `Tenant`");
}

#[test]
fn a_project_that_does_not_compile_shows_the_compilers_errors() {
    let project = with_main("broken", "fn main() { nothing() }");
    let run = project.check(&[]);
    run.assert(2, "cannot find function `nothing`");
    run.assert(2, "nothing was checked, because the project does not build");
    let messages = project.check(&["--message-format=json"]).messages();
    assert!(messages.iter().any(|record| record.message.message.contains("cannot find function")));
}

#[test]
fn a_project_without_the_library_is_told_so() {
    let project = Project::new("unrelated");
    project.depend_on("").write("src/main.rs", "fn main() {}");
    project.check(&[]).assert(2, "don't use `context-runtime`");
}

#[test]
fn a_library_needs_a_test_to_be_checked_through() {
    let project = Project::new("library");
    project.write("src/lib.rs", LEAF).check(&[]).assert(2, "no `main` and no test");
    project
        .append("src/lib.rs", "#[test] fn reads() { leaf() }")
        .check(&[])
        .assert(1, "missing context");
}

#[test]
fn a_runtime_that_it_cannot_follow_is_refused() {
    let project = Project::new("other_runtime");
    project
        .write("other/Cargo.toml", "[package]\nname = \"context-runtime\"\nversion = \"0.1.0\"\n");
    project.write("other/src/lib.rs", "").write("src/main.rs", "fn main() {}");
    project.depend_on("context-runtime = { path = \"other\" }");
    project.check(&[]).assert(2, "can't follow this version of `context-runtime`");
}

#[test]
fn a_fault_is_found_among_more_values_than_can_be_told_apart() {
    // Each step may wrap the work in a box of its own type, which gives 2^24 different values.
    let step = |n| {
        format!(
            "fn f{n}(w: Work) {{ f{}(if std::env::args().count() > {n} {{ w }} else {{ return f{0}(Box::new(move || w())) }}) }}\n",
            n + 1
        )
    };
    let steps: String = (0..24).map(step).collect();
    let rest = "type Work = Box<dyn FnOnce()>; fn f24(w: Work) { w() }";
    let main = "fn main() { f0(Box::new(leaf)) }";
    let project = with_main("tangled", &format!("{main}\n{steps}{rest}"));
    project.check(&["--bins"]).assert(1, "missing context `Tenant`");
}
