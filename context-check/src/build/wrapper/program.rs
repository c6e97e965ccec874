//! The program that cargo runs in place of the compiler, during a check.
//!
//! `RUSTFLAGS` would replace the flags in the user's configuration. A wrapper adds to them, tells
//! one crate from another, and keeps `RUSTC_BOOTSTRAP` from build scripts.
//!
//! The check compiles this one file on first use, so it may use only the standard library. A build
//! script can't be the wrapper itself, since whatever else it does would run for every crate.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

/// The user's own wrapper.
pub const NEXT_WRAPPER: &str = "CONTEXT_CHECK_NEXT_WRAPPER";
/// The name and the sysroot of the target to compile for, where it is not the one that cargo names.
pub const STAND_IN_TARGET: &str = "CONTEXT_CHECK_STAND_IN_TARGET";
pub const STAND_IN_SYSROOT: &str = "CONTEXT_CHECK_STAND_IN_SYSROOT";
/// Set if the real target links the C runtime statically.
pub const STATIC_RUNTIME: &str = "CONTEXT_CHECK_STATIC_RUNTIME";
/// The source that build scripts get in place of this crate's, so that no check starts another.
pub const STUB: &str = "CONTEXT_CHECK_STUB";
/// The folders that cargo downloads packages to, as a list of paths.
pub const DOWNLOADS: &str = "CONTEXT_CHECK_DOWNLOADS";
/// The crates that have marks, with commas between them, and the `cfg` that turns those on.
pub const MARKED_CRATES: &str = "CONTEXT_CHECK_MARKED_CRATES";
pub const MARKS_CFG: &str = "CONTEXT_CHECK_MARKS_CFG";

/// The extension of the empty file which says that a crate has new IR, and that all of it is there.
pub const COMPILED: &str = "compiled";

const FLAGS: &[&str] = &[
    // IR with every call still in it.
    "--emit=llvm-ir",
    "-Copt-level=0",
    "-Cno-prepopulate-passes",
    // Names with their generic arguments.
    "-Csymbol-mangling-version=v0",
    // The line that uses a macro, and not the one in it.
    "-Ccollapse-macro-debuginfo=yes",
    // No paths for unwinding, and no checks that only lead to a panic.
    "-Cpanic=abort",
    "-Zpanic-abort-tests",
    "-Coverflow-checks=off",
    "-Zub-checks=no",
    // The Rust type of each indirect call, and of each function that it may reach.
    "-Zsanitizer=kcfi",
    "-Cunsafe-allow-abi-mismatch=sanitizer",
    // The sanitizer refuses a static C runtime. Nothing is linked, so only the `cfg` matters.
    "-Ctarget-feature=-crt-static",
];

/// Options that shape only the machine code or its paths, and would hide calls or lines from us.
const DROPPED: &[&str] = &[
    "--remap-path-prefix",
    "--remap-path-scope",
    "-Ccodegen-units",
    "-Ccontrol-flow-guard",
    "-Cdebuginfo",
    "-Cinstrument-coverage",
    "-Clinker-plugin-lto",
    "-Clto",
    "-Cprofile-generate",
    "-Cprofile-use",
    "-Csplit-debuginfo",
    "-Cstrip",
    "-Zremap-cwd-prefix",
    "-Zremap-path-scope",
    "-Zsanitizer",
];

/// The options that we look at and that take their value as a word of its own.
const WITH_VALUE: &[&str] = &[
    "--cap-lints",
    "--out-dir",
    "--remap-path-prefix",
    "--remap-path-scope",
    "--sysroot",
    "--target",
];

/// The compiler's arguments, with each option and its value as one word: `-Cname=value`.
#[derive(Debug)]
struct Arguments(Vec<String>);

impl Arguments {
    fn new(words: impl IntoIterator<Item = String>) -> Self {
        let (mut words, mut joined) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            joined.push(match word.as_str() {
                "-C" | "--codegen" => format!("-C{}", words.next().unwrap_or_default()),
                "-Z" => format!("-Z{}", words.next().unwrap_or_default()),
                "-O" => "-Copt-level=3".to_owned(),
                "-g" => "-Cdebuginfo=2".to_owned(),
                name if WITH_VALUE.contains(&name) => {
                    format!("{name}={}", words.next().unwrap_or_default())
                }
                _ => word,
            });
        }
        Self(joined)
    }

    fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |word| {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            (name == option).then_some(value)
        })
    }

    /// The last one counts, as it does for the compiler.
    fn value<'a>(&'a self, option: &'a str) -> Option<&'a str> {
        self.values(option).last()
    }

    fn remove(&mut self, options: &[&str]) {
        self.0.retain(|word| !options.contains(&word.split('=').next().unwrap_or(word)));
    }

    fn add(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(|word| word.to_string()));
    }

    fn has_static_runtime(&self, by_default: bool) -> bool {
        let features = self.values("-Ctarget-feature").flat_map(|list| list.split(','));
        let sign = features.filter_map(|feature| feature.strip_suffix("crt-static")).last();
        sign.map_or(by_default, |sign| sign == "+")
    }

    /// Asks for IR, and keeps each `cfg` that our flags would otherwise change.
    fn ask_for_ir(&mut self, name: &str) {
        let is_optimised = self.value("-Copt-level").is_some_and(|level| level != "0");
        if is_optimised && self.value("-Cdebug-assertions").is_none() {
            self.add(&["-Cdebug-assertions=off"]);
        }
        if self.has_static_runtime(setting(STATIC_RUNTIME).is_some()) {
            self.add(&["--cfg=target_feature=\"crt-static\"", "-Aexplicit_builtin_cfgs_in_flags"]);
        }
        for word in self.0.iter_mut().filter(|word| word.starts_with("-Ctarget-feature=")) {
            *word = word.replace("+crt-static", "-crt-static");
        }
        self.remove(DROPPED);
        self.add(FLAGS);

        let is_ours =
            setting(MARKED_CRATES).is_some_and(|list| list.split(',').any(|it| it == name));
        if is_ours {
            self.remove(&["-Cincremental"]);
        }
        // A unit for each module makes an edit cheap, and a single one is cheaper from nothing.
        let is_incremental = self.value("-Cincremental").is_some();
        self.add(&[if is_incremental { "-Ccodegen-units=4096" } else { "-Ccodegen-units=1" }]);
        // Only the user's lines are ever shown.
        if !is_downloaded() {
            self.add(&["-Cdebuginfo=line-tables-only"]);
        }
        if is_ours {
            self.remove(&["--cap-lints"]);
            self.add(&["--cap-lints=allow", "--cfg", &setting(MARKS_CFG).unwrap_or_default()]);
        } else if self.value("--cap-lints").is_none() {
            // A denied lint is for the user's own build to report. Here it would stop the check.
            self.add(&["--cap-lints=warn"]);
        }
        if let Some((target, sysroot)) = setting(STAND_IN_TARGET).zip(setting(STAND_IN_SYSROOT)) {
            self.remove(&["--target", "--sysroot"]);
            self.add(&["-Zunstable-options", "--target", &target, "--sysroot", &sysroot]);
        }
    }

    /// For a build script, a macro, or a crate that one of those uses.
    fn build_for_host(&mut self, name: &str) {
        // No one debugs this copy, and its debug information would be half of what the check keeps.
        self.remove(&[
            "-Ccodegen-units",
            "-Cdebuginfo",
            "-Cincremental",
            "-Csplit-debuginfo",
            "-Cstrip",
        ]);
        self.add(&["-Ccodegen-units=1", "-Cstrip=debuginfo"]);
        let source = self.0.iter().position(|word| word.ends_with("lib.rs"));
        if let (Some(stub), Some(source), "context_check") = (setting(STUB), source, name) {
            self.0[source] = stub;
        }
    }
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_downloaded() -> bool {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    setting(DOWNLOADS).is_some_and(|list| env::split_paths(&list).any(|it| package.starts_with(it)))
}

/// Removes what a compiler that failed or was stopped has left.
fn remove_old_ir(folder: &Path, stem: &str) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let rest = name.to_str().and_then(|name| name.strip_prefix(stem)?.strip_prefix('.'));
        if matches!(rest.and_then(|rest| rest.rsplit('.').next()), Some("ll" | COMPILED)) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn run() -> io::Result<ExitCode> {
    let mut words = env::args().skip(1);
    let programs = Vec::from_iter(setting(NEXT_WRAPPER).into_iter().chain(words.next()));
    let mut rustc = Command::new(programs.first().ok_or(io::ErrorKind::InvalidInput)?);
    rustc.args(&programs[1..]);

    // Cargo passes a file of arguments where the system allows no command line that long.
    let mut words = Vec::from_iter(words);
    let file = words.first().and_then(|word| word.strip_prefix('@')).map(str::to_owned);
    if let Some(file) = &file {
        words.splice(..1, fs::read_to_string(file)?.lines().map(str::to_owned));
    }

    let mut arguments = Arguments::new(words);
    let value = |option| arguments.value(option).map(str::to_owned);
    let mut compiled = None;
    // Cargo names the crate. A build script that tries the compiler out does not.
    if let Some((name, folder)) = setting("CARGO_CRATE_NAME").zip(value("--out-dir")) {
        if value("--target").is_some() {
            let folder = PathBuf::from(folder);
            let stem = name.clone() + &value("-Cextra-filename").unwrap_or_default();
            remove_old_ir(&folder, &stem)?;
            compiled = Some(folder.join(stem).with_extension(COMPILED));
            arguments.ask_for_ir(&name);
            rustc.env("RUSTC_BOOTSTRAP", "1");
        } else {
            arguments.build_for_host(&name);
        }
    }

    // Our flags can take a long command line over the limit too.
    let is_long = arguments.0.iter().map(|word| word.len() + 3).sum::<usize>() > 30_000;
    let own_file = compiled.as_ref().filter(|_| is_long).map(|it| it.with_extension("arguments"));
    match file.map(PathBuf::from).or(own_file) {
        Some(file) => {
            fs::write(&file, arguments.0.join("\n"))?;
            rustc.arg(OsString::from_iter(["@".as_ref(), file.as_os_str()]))
        }
        None => rustc.args(&arguments.0),
    };
    let status = rustc.status()?;
    if let Some(compiled) = compiled.filter(|_| status.success()) {
        fs::write(compiled, "")?;
    }
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: the context check can't run the compiler: {error}");
        ExitCode::FAILURE
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_ir(line: &str) -> Arguments {
        let mut arguments = Arguments::new(line.split(' ').map(str::to_owned));
        arguments.ask_for_ir("app");
        arguments
    }

    #[test]
    fn debug_assertions_stay_as_the_profile_has_them() {
        for (line, expected) in [
            ("-C opt-level=3", Some("off")),
            ("-O", Some("off")),
            ("-C opt-level=1 -C debug-assertions=on", Some("on")),
            ("-C debuginfo=2", None),
        ] {
            assert_eq!(for_ir(line).value("-Cdebug-assertions"), expected, "{line}");
        }
    }

    #[test]
    fn a_dropped_option_takes_its_value_with_it() {
        let arguments = for_ir("--remap-path-prefix a=b -C lto --remap-path-prefix=c=d main.rs");
        assert_eq!(arguments.0[..2], ["main.rs", FLAGS[0]]);
    }

    #[test]
    fn the_last_word_on_a_static_runtime_counts() {
        let has = |line: &str, by_default| {
            Arguments::new(line.split(' ').map(str::to_owned)).has_static_runtime(by_default)
        };
        assert!(has("-C target-feature=+avx,+crt-static", false) && has("main.rs", true));
        assert!(!has("-Ctarget-feature=+crt-static -Ctarget-feature=-crt-static", true));
    }
}
