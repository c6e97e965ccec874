//! Libraries whose private names are not those that the models know.

use crate::support::Project;

/// Each has a public function that no longer leads to what its model looks for.
const CHANGED: &[(&str, &str, &str)] = &[
    ("tokio", "pub mod task { pub fn spawn() {} }", "task::spawn()"),
    ("rayon_core", "pub fn spawn() {}", "spawn()"),
    ("async_task", "pub fn spawn() {}", "spawn()"),
    ("axum", "pub struct Router; impl Router { pub fn new() {} }", "Router::new()"),
    ("actix_web", "pub struct Route; impl Route { pub fn to() {} }", "Route::to()"),
    ("tower", "pub struct Buffer; impl Buffer { pub fn new() {} }", "Buffer::new()"),
    ("futures_util", "pub struct JoinAll; impl JoinAll { pub fn poll() {} }", "JoinAll::poll()"),
    (
        "tonic",
        "pub struct Router; impl Router { pub fn serve() -> impl Fn() { || () } }",
        "Router::serve()()",
    ),
    (
        "hyper",
        "pub mod server { pub mod conn { pub struct Connection; impl Connection { pub fn poll() {} } } }",
        "server::conn::Connection::poll()",
    ),
];

/// The check takes a package from a folder for the user's, so these come from a vendored source.
fn vendor(project: &Project, name: &str, source: &str, dependencies: &str) {
    let manifest = format!(
        "[package]\nname = \"{name}\"\nversion = \"9.0.0\"\nedition = \"2024\"\n[dependencies]\n{dependencies}"
    );
    project.write(&format!("vendor/{name}/Cargo.toml"), &manifest);
    project.write(&format!("vendor/{name}/src/lib.rs"), source);
    project.write(&format!("vendor/{name}/.cargo-checksum.json"), "{\"files\":{}}");
    project.append("Cargo.toml", &format!("{name} = \"9\"\n"));
}

fn vendoring(name: &str) -> Project {
    let project = Project::new(name);
    let sources = "[source.crates-io]\nreplace-with = 'own'\n[source.own]\ndirectory = 'vendor'";
    project.with_small_runtime().write(".cargo/config.toml", sources);
    std::fs::remove_file(project.0.join("Cargo.lock")).unwrap();
    project
}

#[test]
fn each_library_is_refused_once_its_model_would_be_lost() {
    let project = vendoring("renamed");
    for (name, source, call) in CHANGED {
        vendor(&project, name, source, "");
        project
            .write(&format!("src/bin/uses_{name}.rs"), &format!("fn main() {{ {name}::{call} }}"));
    }
    for (name, ..) in CHANGED {
        let run = project.check(&["--bin", &format!("uses_{name}")]);
        run.assert(2, &format!("in this version of {name}:"));
    }
}

#[test]
fn an_old_server_that_only_a_dependency_uses_is_let_be() {
    let project = vendoring("bystander");
    vendor(&project, "axum", "pub struct Router; impl Router { pub fn new() {} }", "");
    vendor(&project, "console", "pub fn serve() { axum::Router::new() }", "axum = \"9\"");
    project.write("src/main.rs", "fn main() { console::serve(); context_runtime::read::<u8>() }");
    project.check(&["--bins"]).assert(1, "missing context `u8`");
}
