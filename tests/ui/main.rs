//! Each file in `cases` makes one kind of mistake, and lists the errors it must give as
//! `// error: text` lines.
//!
//! Rust 1.95 must give the whole `.stderr` snapshot. Other compilers word their own parts
//! differently, so they need only give those lines.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const COMPARES_SNAPSHOTS: bool = rustversion::cfg!(stable(1.95));

fn cases_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

fn compile(folder: &Path) {
    trybuild::TestCases::new().compile_fail(folder.join("*.rs"));
}

/// Has trybuild write this compiler's errors beside copies of the cases.
fn record_errors(cases: &Path) -> PathBuf {
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui-cases");
    let _may_not_exist = fs::remove_dir_all(&copies);
    fs::create_dir_all(&copies).unwrap();
    for case in cases_in(cases) {
        fs::copy(&case, copies.join(case.file_name().unwrap())).unwrap();
    }
    let mut this_test = Command::new(env::current_exe().unwrap());
    let output =
        this_test.env("TRYBUILD", "overwrite").env("RECORD_ERRORS_IN", &copies).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    copies
}

/// The next trait solver refuses the same programs, but asks for the proof parameter by name.
fn is_reported(expected: &str, errors: &str) -> bool {
    let uses_next_solver =
        env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("next-solver"));
    let names_the_proof = errors.contains("__MissingContext") || errors.contains("InScope<_>");
    errors.contains(expected)
        || (uses_next_solver && expected.starts_with("missing context") && names_the_proof)
}

#[test]
fn mistakes_are_refused_with_advice() {
    if let Some(copies) = env::var_os("RECORD_ERRORS_IN") {
        return compile(Path::new(&copies));
    }
    let mut folder = PathBuf::from("cases");
    if COMPARES_SNAPSHOTS {
        compile(&folder);
    } else {
        folder = record_errors(&folder);
    }

    let cases = cases_in(&folder);
    assert!(!cases.is_empty());
    for case in cases {
        let source = fs::read_to_string(&case).unwrap();
        let errors = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let expected: Vec<&str> =
            source.lines().filter_map(|line| line.strip_prefix("// error: ")).collect();
        assert!(!expected.is_empty(), "{} expects no error", case.display());
        for text in expected {
            assert!(is_reported(text, &errors), "{} lacks {text:?}:\n{errors}", case.display());
        }
    }
}
