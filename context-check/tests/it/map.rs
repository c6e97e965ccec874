//! What a clean check says that it has looked at, and `cargo context map`.

use crate::support::{Project, Run, with_main};

const PROGRAM: &str = "use context_runtime::*;
struct Tenant; struct User<T>(T); struct Unused;
#[with_context(check = runtime)] fn load(#[context] _tenant: &Tenant) {}
fn greet() { try_get::<User<u8>>(); }
#[entry_context(init = Tenant, init = Unused)]

fn main() {
    load();
    std::thread::spawn(|| worker());
}
#[entry_context(init: User<u8> = User(1))]
fn worker() { greet() }
#[test] fn loads() { sync_scope(Tenant, load) }
";

const TABLE: &str = "\
mapped (binary)
  Entry        At             Type      Installed at    Read at
  main         src/main.rs:7  Tenant    src/main.rs:5   src/main.rs:3
                              Unused    src/main.rs:5   not read
  task worker  src/main.rs:9  User<u8>  src/main.rs:11  src/main.rs:4 (optional)

mapped (tests)
  Entry       At              Type    Installed at    Read at
  test loads  src/main.rs:13  Tenant  src/main.rs:13  src/main.rs:3

Nothing reads the `Unused` that is installed at src/main.rs:5, unless a log field or a header does.
";

#[test]
fn the_map_and_the_summary_show_what_the_check_knows() {
    let project = Project::new("mapped");
    project.write("src/main.rs", PROGRAM);
    project
        .check(&[])
        .assert(0, "Checked 1 required read of `Tenant`, from 1 test and 1 `main` function");

    let map =
        |options: &[&str]| Run::of(project.cargo().args(["context", "map"]).args(options)).stdout;
    assert_eq!(map(&[]).replace('\\', "/"), TABLE);
    let readers = map(&["--reads", "User<u8>"]);
    assert!(readers.contains("task ") && !readers.contains("Tenant"), "{readers}");
    assert_eq!(map(&["--reads", "Other"]), "Nothing reads `Other`.\n");

    let diagram = map(&["--mermaid", "--bins"]);
    for part in
        ["flowchart LR\n", "User#60;u8#62;<br>", "<br>nothing reads it", " -->|reads| entry0_0"]
    {
        assert!(diagram.contains(part), "there is no {part} in {diagram}");
    }
}

#[test]
fn a_program_with_nothing_to_check_is_told_so() {
    let project = with_main("unread", "fn main() { context_runtime::sync_scope(Tenant, || ()) }");
    project.check(&[]).assert(0, "warning: there is no required read to check");
}

#[test]
fn an_optional_read_needs_something_that_installs_its_type() {
    const WARNING: &str = "warning: nothing installs `u8`, which is read optionally";
    let check = |main: &str| {
        let read = "fn read() { context_runtime::try_get::<u8>(); }";
        let test = "#[test] fn installs() { context_runtime::sync_scope(1_u8, read) }";
        with_main("optional", &format!("{test}\n{}", main.replace("READ", read))).check(&[])
    };
    check("READ fn main() { read() }").assert(0, WARNING);
    let deadline = "READ fn main() { context_runtime::try_get::<context_runtime::Deadline>(); }";
    check(deadline).assert(0, "nothing installs `Deadline`");
    for main in [
        "READ fn main() { read(); context_runtime::sync_scope(1_u8, read) }",
        "// context-check: allow(u8): a plug-in installs it\nREAD fn main() { read() }",
    ] {
        let run = check(main);
        run.assert(0, "no required read");
        run.assert(0, "0 errors, 1 warning");
    }
}
