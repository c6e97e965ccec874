//! Running the command, and small projects to run it on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{CompilerMessage, Message};

pub const TOOL: &str = env!("CARGO_BIN_EXE_cargo-context");

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The one that these tests were built in.
pub fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// The folder with the `cargo` and `rustc` to test against: `CHECK_TOOLCHAIN`, or this build's.
fn toolchain() -> PathBuf {
    let own = || Path::new(env!("CARGO")).parent().unwrap().to_owned();
    std::env::var_os("CHECK_TOOLCHAIN").map_or_else(own, PathBuf::from)
}

/// With the command on its path, and none of this build's own settings.
pub fn cargo(folder: &Path) -> Command {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = [Path::new(TOOL).parent().unwrap().to_owned(), toolchain()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let mut cargo = Command::new(toolchain().join("cargo"));
    cargo.current_dir(folder).env("PATH", std::env::join_paths(folders).unwrap());
    cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("scratch"));
    cargo.env_remove("CONTEXT_CHECK");
    cargo.env_remove("RUSTFLAGS").env("CARGO_TERM_COLOR", "never").env("RUST_BACKTRACE", "0");
    cargo
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            // Windows shows paths with backslashes.
            stderr: text(output.stderr).replace('\\', "/"),
        }
    }

    pub fn records(&self) -> Vec<Message> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The compiler's and the command's.
    pub fn messages(&self) -> Vec<CompilerMessage> {
        let each = self.records().into_iter();
        each.filter_map(|record| {
            if let Message::CompilerMessage(message) = record { Some(message) } else { None }
        })
        .collect()
    }

    #[track_caller]
    pub fn assert(&self, code: i32, text: &str) {
        assert!(
            self.code == Some(code) && self.stderr.contains(text),
            "wanted {code} and `{text}`, got {:?} and\n{}",
            self.code,
            self.stderr
        );
    }
}

pub fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.level == DiagnosticLevel::Error
}

/// The types in a finding's title.
pub fn types_in(diagnostic: &Diagnostic) -> Vec<&str> {
    diagnostic.message.split('`').skip(1).step_by(2).collect()
}

/// A package outside the workspace, which depends on the runtime and tokio.
pub struct Project(pub PathBuf);

impl Project {
    pub fn new(name: &str) -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(name));
        fs::remove_dir_all(&project.0).ok();
        let runtime = workspace().join("context-runtime");
        // All of them have the same features, so that each dependency is built once.
        let dependencies = format!(
            "context-runtime = {{ path = {runtime:?} }}\ntokio = {{ version = \"1\", features = [\"macros\", \"rt-multi-thread\", \"sync\"] }}"
        );
        project.write("Cargo.lock", &fs::read_to_string(workspace().join("Cargo.lock")).unwrap());
        project.depend_on(&dependencies);
        project
    }

    pub fn depend_on(&self, dependencies: &str) -> &Self {
        let name = self.0.file_name().unwrap();
        self.write("Cargo.toml", &format!("[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependencies}\n"))
    }

    /// Depends on nothing but a runtime with the marks and one function, `read`.
    pub fn with_small_runtime(&self) -> &Self {
        let marks = workspace().join("context-runtime/src/marks.rs");
        let source = format!(
            "#[path = {marks:?}] pub mod marks;\npub fn read<T>() {{ marks::reads::<T>() }}"
        );
        self.write("runtime/src/lib.rs", &source);
        self.write(
            "runtime/Cargo.toml",
            "[package]\nname = \"context-runtime\"\nedition = \"2024\"",
        );
        self.depend_on("context-runtime = { path = \"runtime\" }")
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, &(fs::read_to_string(self.0.join(path)).unwrap() + text))
    }

    pub fn cargo(&self) -> Command {
        let mut cargo = cargo(&self.0);
        cargo.env("CARGO_NET_OFFLINE", "true");
        cargo
    }

    pub fn check(&self, options: &[&str]) -> Run {
        Run::of(self.cargo().args(["context", "check"]).args(options))
    }
}

pub const LEAF: &str = "
use context_runtime::with_context;
pub struct Tenant;
#[with_context(check = runtime)]
pub fn leaf(#[context] _tenant: &Tenant) {}
";

pub fn with_main(name: &str, main: &str) -> Project {
    let project = Project::new(name);
    project.write("src/main.rs", &format!("{main}\n{LEAF}"));
    project
}

#[cfg(unix)]
pub fn script(project: &Project, name: &str, text: &str) -> PathBuf {
    use std::os::unix::fs::PermissionsExt;

    let path = project.write(name, &format!("#!/bin/sh\n{text}\n")).0.join(name);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

pub fn host() -> String {
    let run = Run::of(Command::new(toolchain().join("rustc")).args(["--print", "host-tuple"]));
    run.stdout.trim().to_owned()
}
