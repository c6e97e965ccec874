//! This program as cargo's `RUSTC_WRAPPER`.
//!
//! `RUSTFLAGS` would replace the flags in the user's configuration. A wrapper adds to them, keeps
//! `RUSTC_BOOTSTRAP` from build scripts, and summarises each crate while others still compile.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::ir::{Store, is_in_dependency};
use crate::libraries::runtime;

/// Set for cargo's children. It holds the user's own wrapper, if there is one.
const NEXT_WRAPPER: &str = "CONTEXT_CHECK_NEXT_WRAPPER";

const FLAGS: &[&str] = &[
    // IR with every call still in it.
    "--emit=llvm-ir",
    "-Copt-level=0",
    "-Cno-prepopulate-passes",
    // Names with their generic arguments, and lines for the report.
    "-Csymbol-mangling-version=v0",
    "-Cdebuginfo=line-tables-only",
    // The line that uses a macro, and not the one in it.
    "-Ccollapse-macro-debuginfo=yes",
    // No paths for unwinding.
    "-Cpanic=abort",
    "-Zpanic-abort-tests",
    // The Rust type of each indirect call, and of each function that it may reach.
    "-Zsanitizer=kcfi",
    "-Cunsafe-allow-abi-mismatch=sanitizer",
];

pub fn install(cargo: &mut Command, users_wrapper: Option<&Path>) -> Result<()> {
    cargo
        .env("RUSTC_WRAPPER", env::current_exe()?)
        .env(NEXT_WRAPPER, users_wrapper.unwrap_or(Path::new("")));
    Ok(())
}

pub fn is_called_as_one() -> bool {
    env::var_os(NEXT_WRAPPER).is_some()
        && env::args_os().nth(1).is_some_and(|first| first != "context")
}

/// Has `rustc` write the IR that we read.
pub fn add_flags(rustc: &mut Command) -> &mut Command {
    rustc.args(FLAGS).env("RUSTC_BOOTSTRAP", "1")
}

pub fn run() -> Result<ExitCode> {
    let next = env::var_os(NEXT_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    let words: Vec<OsString> = next.into_iter().chain(env::args_os().skip(1)).collect();
    let mut rustc = Command::new(&words[0]);
    rustc.args(&words[1..]);

    let after = |flag: &str| words.iter().skip_while(|word| *word != flag).nth(1)?.to_str();
    let value_of = |option: &str| words.iter().find_map(|word| word.to_str()?.strip_prefix(option));
    let store = match (
        after("--target"),
        env::var("CARGO_CRATE_NAME"),
        after("--out-dir"),
        value_of("extra-filename="),
    ) {
        (Some(_), Ok(name), Some(folder), Some(suffix)) => {
            // Small units make an edit cheap, and a single one is cheaper to write from nothing.
            let units = if value_of("incremental=").is_some() { 256 } else { 1 };
            add_flags(&mut rustc).arg(format!("-Ccodegen-units={units}"));
            // Only the user's lines are ever shown.
            if env::var_os("CARGO_MANIFEST_DIR")
                .is_some_and(|folder| is_in_dependency(folder.as_ref()))
            {
                rustc.arg("-Cdebuginfo=0");
            }
            if runtime::MARKED_CRATES.contains(&name.as_str()) {
                rustc.args(["--cfg", runtime::CFG, "--cap-lints", "allow"]);
            }
            Some(Store::new(folder, name + suffix))
        }
        // A build script, a macro, or a question to the compiler.
        _ => None,
    };
    store.iter().try_for_each(Store::prepare)?;
    let status = rustc.status().with_context(|| format!("can't run {}", words[0].display()))?;
    store.iter().filter(|_| status.success()).try_for_each(Store::update)?;
    Ok(status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from))
}
