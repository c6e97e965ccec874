//! Each file in `mistakes` starts with `// error: text`, which its first error must contain.
//!
//! The compiler is given the libraries that were built for this test. trybuild would build them all
//! a second time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LIBRARIES: [&str; 5] = ["async_graphql", "bon", "cached", "context_runtime", "mockall"];

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn newest_build(library: &str, folder: &Path) -> PathBuf {
    let builds = files_in(folder).filter(|file| {
        let name = file.file_name().unwrap().to_string_lossy();
        name.starts_with(&format!("lib{library}-")) && name.ends_with(".rlib")
    });
    builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).expect(library)
}

fn errors_of(mistake: &Path) -> String {
    let this_test = env::current_exe().unwrap();
    let built = this_test.parent().unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "-Awarnings"]);
    rustc.args(["--out-dir", env!("CARGO_TARGET_TMPDIR"), "-L"]).arg(built).arg(mistake);
    for library in LIBRARIES {
        rustc.arg(format!("--extern={library}={}", newest_build(library, built).display()));
    }
    String::from_utf8(rustc.output().unwrap().stderr).unwrap()
}

#[test]
fn the_first_error_names_the_fix() {
    for mistake in files_in(Path::new("mistakes")) {
        let source = fs::read_to_string(&mistake).unwrap();
        let expected = source.lines().next().unwrap().strip_prefix("// error: ").unwrap();
        let errors = errors_of(&mistake);
        let first = errors.split("\nerror").next().unwrap();
        assert!(first.contains(expected), "{} lacks {expected:?}:\n{errors}", mistake.display());
    }
}
