//! The command checks what cargo would build, whatever state it finds its own files in.

use std::fs;
use std::path::PathBuf;

use crate::support::{LEAF, Project, Run, host, with_main};

const MISSING: &str = "missing context `Tenant`";

#[test]
fn a_release_build_has_no_debug_assertions() {
    let project = with_main("release", "fn main() { if !cfg!(debug_assertions) { leaf() } }");
    // Only this package, so that the others are not built again.
    project.append("Cargo.toml", "[profile.dev.package.release]\nopt-level = 3\n");
    project.check(&["--bins"]).assert(0, "0 errors");
    project
        .append("Cargo.toml", "debug-assertions = false\n")
        .check(&["--bins"])
        .assert(1, MISSING);
}

#[test]
fn a_binary_does_not_get_the_features_of_its_tests() {
    let project = with_main("unified", "fn main() { helper::run(leaf) }");
    let helper = "pub fn run(work: fn()) { #[cfg(not(feature = \"mock\"))] work() }";
    project.write("helper/src/lib.rs", helper);
    project.write("helper/Cargo.toml", "[package]\nname = \"helper\"\n[features]\nmock = []\n");
    let dev = "[dev-dependencies]\nhelper = { path = \"helper\", features = [\"mock\"] }";
    project.append("Cargo.toml", &format!("helper = {{ path = \"helper\" }}\n{dev}\n"));
    project.check(&[]).assert(1, MISSING);
}

#[test]
fn flags_for_paths_lints_and_linking_hide_nothing() {
    let main = "fn main() { let unused = 1; #[cfg(target_feature = \"crt-static\")] leaf() }";
    let project = with_main("static", main);
    let flags = "--remap-path-prefix =/elsewhere/ -Dwarnings -C target-feature=+crt-static";
    let mut cargo = project.cargo();
    // Other flags make cargo build everything again, so these are for this package alone.
    cargo.env("RUSTC_BOOTSTRAP", "1").args(["context", "check", "--bins"]);
    let flags = Vec::from_iter(flags.split(' '));
    cargo.arg("--config=unstable.profile-rustflags=true");
    cargo.arg(format!("--config=profile.dev.package.static.rustflags={flags:?}"));
    let run = Run::of(&mut cargo);
    run.assert(1, MISSING);
    run.assert(1, "--> src/main.rs:1:67");
}

#[test]
fn the_target_may_come_from_the_command_lines_configuration() {
    let project = with_main("configured", "fn main() { leaf() }");
    project.check(&["--config", "build.target='no-such-target'"]).assert(2, "no-such-target");
    project.write("other.toml", &format!("[build]\ntarget = [{:?}]\n", host()));
    let options = ["--bins", "--config", "other.toml"];
    project.check(&options).assert(1, MISSING);
}

#[test]
fn a_program_may_have_a_main_of_its_own() {
    let main = "#![no_main]\n#[unsafe(no_mangle)] extern \"C\" fn main() -> i32 { leaf(); 0 }";
    with_main("unmangled", main).check(&["--bins"]).assert(1, "--> src/main.rs:2:");
}

#[test]
fn a_folder_may_be_named_like_cargos_downloads() {
    let project = with_main("registry", "fn main() { leaf() }");
    project.check(&["--bins"]).assert(1, "--> src/main.rs:1:13");
}

#[test]
fn lines_may_end_as_they_do_on_windows() {
    let project = Project::new("crlf");
    let source = format!("fn main() {{\n\n    leaf()\n}}\n{LEAF}").replace('\n', "\r\n");
    project.write("src/main.rs", &source);
    let run = project.check(&["--bins"]);
    run.assert(1, "--> src/main.rs:3:5");
    run.assert(1, "|     ^^^^ ");
}

fn kept_files(project: &Project, extension: &str) -> Vec<PathBuf> {
    let (mut pending, mut found) = (vec![project.0.join("target")], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.to_str().unwrap().ends_with(extension) {
            found.push(path);
        }
    }
    found
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    // Each rebuild starts from nothing, so the runtime here has only what the check looks for.
    let project = Project::new("damaged");
    project
        .with_small_runtime()
        .write("src/main.rs", "fn main() { context_runtime::read::<u8>() }");
    let check = || project.check(&["--bins", "--target-dir", "target"]);
    check().assert(1, "missing context `u8`");

    type Damage = fn(&PathBuf);
    let remove: Damage = |path| fs::remove_file(path).unwrap();
    let empty: Damage = |path| fs::write(path, "").unwrap();
    let blank: Damage = |path| fs::write(path, vec![b' '; fs::read(path).unwrap().len()]).unwrap();
    let damages =
        [(".ll", remove), (".ll", blank), (".summary", empty), (".rmeta", blank), ("seal", empty)];
    for (extension, damage) in damages {
        let files = kept_files(&project, extension);
        assert!(!files.is_empty(), "there is no {extension}");
        files.iter().for_each(damage);
        let run = check();
        run.assert(1, "Rebuilding");
        run.assert(1, "missing context `u8`");
    }

    // As a CI cache restores them.
    for path in kept_files(&project, ".summary") {
        fs::write(&path, fs::read(&path).unwrap()).unwrap();
    }
    assert!(!check().stderr.contains("Rebuilding"));
}
