//! The check as a build script, set up by `cargo context init`.

use std::fs;

#[cfg(unix)]
use crate::support::script;
use crate::support::{Project, Run, workspace};

const MISSING: &str = "missing context `Tenant`";

const LEAF: &str = "
use context_runtime::with_context;
pub struct Tenant;
#[with_context]
pub fn leaf(#[context] _tenant: &Tenant) {}
pub fn middle() { leaf() }
";
const RIGHT: &str = "fn main() { context_runtime::sync_scope(Tenant, middle) }";
const WRONG: &str = "fn main() { middle() }";

impl Project {
    fn run(&self, arguments: &str) -> Run {
        Run::of(self.cargo().args(arguments.split(' ')))
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).unwrap()
    }

    fn with_main(&self, main: &str) -> &Self {
        self.write("src/main.rs", &format!("{main}{LEAF}"))
    }

    /// Without the profile that optimises the check, which would take longer than it saves here.
    fn init(&self, options: &str) -> &Self {
        self.run(format!("context init {options}").trim()).assert(0, "Added the context check");
        self.write("Cargo.toml", &self.read("Cargo.toml").replace("opt-level = 1", ""))
    }

    /// Adds the package `name`, in a folder of that name, as a dependency.
    fn add_library(&self, name: &str, source: &str, more: &str) -> &Self {
        let runtime = workspace().join("context-runtime");
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\
             [dependencies]\ncontext-runtime = {{ path = {runtime:?} }}\n{more}"
        );
        self.write(&format!("{name}/Cargo.toml"), &manifest);
        self.write(&format!("{name}/src/lib.rs"), source);
        self.append("Cargo.toml", &format!("{name} = {{ path = \"{name}\" }}\n"))
    }
}

#[test]
fn each_of_cargos_commands_fails_until_the_fault_is_mended() {
    let project = Project::new("scripted");
    project.with_main(WRONG).init("");
    for command in ["build", "check", "run", "test", "build --locked"] {
        let run = project.run(command);
        run.assert(101, MISSING);
        run.assert(101, "--> src/main.rs:1:13");
    }
    project.with_main(RIGHT).run("run").assert(0, "Running");

    let unchanged = project.run("build");
    assert!(
        unchanged.code == Some(0) && !unchanged.stderr.contains("Compiling"),
        "{}",
        unchanged.stderr
    );
    let shared = project.run("context check --bins");
    shared.assert(0, "0 errors");
    assert!(!shared.stderr.contains("Checking"), "{}", shared.stderr);

    project.write("src/bin/new.rs", &format!("{WRONG}{LEAF}"));
    project.run("build").assert(101, "src/bin/new.rs:1:13");
}

#[test]
fn it_checks_the_features_that_are_built() {
    let project = Project::new("featured");
    project.with_main("fn main() { if cfg!(feature = \"a-b\") { middle() } }");
    project.append("Cargo.toml", "[features]\ndefault = [\"a-b\"]\na-b = []\n").init("");
    project.run("check").assert(101, "features: a-b,default");
    project.run("check --no-default-features").assert(0, "Finished");
}

#[test]
fn a_variable_or_an_editor_skips_it_without_hiding_the_fault() {
    let project = Project::new("skipped");
    project.with_main(WRONG).init("");
    let with = |name, value| Run::of(project.cargo().arg("check").env(name, value));
    for (name, value) in [("CONTEXT_CHECK", "OFF"), ("RA_RUSTC_WRAPPER", "1"), ("DOCS_RS", "1")] {
        with(name, value).assert(0, "Finished");
        project.run("check").assert(101, MISSING);
    }
    with("CONTEXT_CHECK", "maybe").assert(101, "it must be `on` or `off`");
}

#[test]
fn a_program_that_does_not_compile_has_only_the_compilers_errors() {
    let project = Project::new("uncompiled");
    project.with_main("fn main() { nothing() }").init("");
    let run = project.run("check");
    assert_eq!(run.stderr.matches("cannot find function `nothing`").count(), 1, "{}", run.stderr);
    assert!(!run.stderr.contains("context check"), "{}", run.stderr);
    project.with_main(WRONG).run("check").assert(101, MISSING);
}

#[test]
fn a_program_that_compiles_only_outside_the_check_gets_a_warning() {
    let project = Project::new("differing");
    project.with_main("#[cfg(panic = \"unwind\")] fn main() { middle() }").init("");
    project.run("check").assert(0, "the context check did not run");
}

#[cfg(unix)]
#[test]
fn it_calls_the_users_wrapper_and_only_warns_where_it_cannot_run() {
    let project = Project::new("hindered");
    project.with_main(WRONG).init("");
    let refusing = "case \"$*\" in *kcfi*) echo no sanitizers here >&2; exit 1;; esac; exec \"$@\"";
    let wrapper = script(&project, "wrapper", refusing);
    let run = Run::of(project.cargo().arg("check").env("RUSTC_WRAPPER", wrapper));
    run.assert(0, "the context check did not run");
    run.assert(0, "no sanitizers here");
}

#[test]
fn the_rest_of_a_script_runs_as_it_did() {
    let project = Project::new("generating");
    let script = "fn main() {\n    let to = std::env::var(\"OUT_DIR\").unwrap() + \"/main.rs\";\n    \
                  std::fs::copy(\"main.in\", to).unwrap();\n}\n";
    project.with_main("include!(concat!(env!(\"OUT_DIR\"), \"/main.rs\"));");
    project.write("build.rs", script).write("main.in", RIGHT).init("");
    let files = || [project.read("Cargo.toml"), project.read("build.rs")];
    assert!(files()[1].starts_with("fn main() {\n    context_check::build();\n    let to"));

    project.run("check").assert(0, "Finished");
    project.write("main.in", WRONG).run("check").assert(101, MISSING);

    project.run("context init").assert(0, "Unchanged");
    let once = files();
    project.run("context init").assert(0, "Unchanged");
    assert_eq!(files(), once);
}

#[test]
fn a_library_is_checked_through_the_programs_that_use_it() {
    let project = Project::new("program");
    project.add_library("leaves", LEAF, "");
    project.write("src/main.rs", &format!("use leaves::*; {RIGHT}"));

    // Only the program has the script, so the compiler checks the library.
    project
        .init("-p program")
        .run("check")
        .assert(101, "run `cargo context init` for the callee's");
    project.init("").run("check").assert(0, "Finished");

    let spawning = LEAF.replace("{ leaf() }", "{ std::thread::spawn(leaf); }");
    project.write("leaves/src/lib.rs", &spawning).run("check").assert(101, "leaves/src/lib.rs:6");

    // Only the library has it.
    project.write("build.rs", "fn main() {}");
    project.run("check").assert(101, "run `cargo context init -p program`");
}

#[test]
fn another_workspaces_package_is_not_checked() {
    let project = Project::new("depending");
    let faulty_test = format!("{LEAF}#[test] fn reads() {{ middle() }}");
    project
        .add_library("foreign", &faulty_test, "[workspace]\n")
        .write("src/main.rs", "fn main() {}");
    let manifest =
        project.read("Cargo.toml").replace("[workspace]", "[workspace]\nexclude = [\"foreign\"]");
    project.write("Cargo.toml", &manifest).write("foreign/Cargo.lock", &project.read("Cargo.lock"));
    let foreign = Project(project.0.join("foreign"));
    foreign.init("").run("check").assert(101, MISSING);

    let run = project.run("check");
    run.assert(0, "Finished");
    assert!(!run.stderr.contains("context check"), "{}", run.stderr);
}

#[test]
fn a_bare_attribute_demands_nothing_of_callers() {
    let project = Project::new("bare");
    let proven = "pub struct User;\n\
                  #[context_runtime::with_context(User)] pub trait Greet { fn greet(&self); }";
    project.add_library("proven", proven, "");
    let source = "
        use proven::{Greet, User};
        struct Row;
        #[with_context]
        impl Iterator for Row {
            type Item = u8;
            fn next(&mut self, #[context] _tenant: &Tenant) -> Option<u8> { None }
            fn size_hint(&self) -> (usize, Option<usize>) { (0, None) }
        }
        #[with_context(User, check = compile)]
        impl Greet for Row { fn greet(&self) { middle() } }
        #[with_context]
        fn generic<T>(#[context] _tenant: &Tenant) {}
        #[with_context]
        fn spawns() { std::thread::spawn(|| plain()).join().unwrap() }
        fn plain() { context_runtime::context!(Tenant); }

        #[context_runtime::entry_context(init = Tenant, init = User)]
        fn main() { Row.next(); Row.greet(); generic::<u8>(); spawns() }";
    project.with_main(source).init("-p bare").run("run").assert(0, "Running");

    project.with_main(&source.replace(", check = compile", ""));
    project.run("check").assert(101, "write_check_equals_compile_on_this_impl");
}

/// The README's first code block in this language.
fn readme_block(language: &str) -> String {
    let text = fs::read_to_string(workspace().join("README.md")).unwrap().replace('\r', "");
    let (_, rest) = text.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

#[test]
fn the_readme_shows_the_real_error() {
    let (project, program) = (Project::new("readme"), readme_block("rust"));
    project.write("src/main.rs", &program).init("").run("check").assert(0, "Finished");

    let run =
        project.write("src/main.rs", &program.replace("handler(1)", "profile()")).run("build");
    // Cargo's own lines name the package and its folder.
    let shown = readme_block("text");
    let ours = shown[shown.find("error: missing context").unwrap()..].lines();
    ours.take_while(|line| !line.contains("the context check failed"))
        .for_each(|line| run.assert(101, line.trim()));
}
