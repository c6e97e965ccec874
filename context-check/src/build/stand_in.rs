//! Lets the compiler type indirect calls on every target.
//!
//! rustc allows the `kcfi` sanitizer only where LLVM can turn it into machine code, which leaves out
//! macOS, Windows and musl. The check stops at IR and has no use for that rule. So it compiles for a
//! stand-in: a target with the same specification, and so the same `cfg`s and layouts, that allows
//! `kcfi`. The compiler only accepts a standard library that names the target, so the stand-in has a
//! copy of the library's metadata with that name changed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use serde_json::{Map, Value, json};

use super::project::{Project, output_of};
use crate::files;

/// For Microsoft's debugger the compiler leaves the columns out of source locations.
const MSVC_KEYS: [&str; 5] =
    ["is-like-msvc", "linker-flavor", "linker-is-gnu", "lld-flavor", "pre-link-args"];

type Specification = Map<String, Value>;

#[derive(Debug)]
pub struct Platform {
    /// The name and the sysroot of the stand-in, if the target needs one.
    pub stand_in: Option<(String, PathBuf)>,
    /// Whether the target links the C runtime statically unless it is told otherwise.
    pub is_static: bool,
}

impl Platform {
    pub fn prepare(project: &Project) -> Result<Self> {
        let sysroot = project.tools_for_target().join("sysroot");
        let name = stand_in_name(&project.target);
        let (folder, real) = (sysroot.join("lib/rustlib").join(&name), sysroot.join("real.json"));

        files::make_once(&sysroot, || {
            let text = ask(project, "target-spec-json")?;
            files::write(&real, &text)?;
            let specification = serde_json::from_str(&text)?;
            if !allows_kcfi(&specification) {
                copy_standard_library(project, &name, &folder.join("lib"))?;
                files::write(&folder.join("target.json"), with_kcfi(specification).to_string())?;
            }
            Ok(())
        })?;
        let specification: Specification = serde_json::from_slice(&files::read(&real)?)?;
        // The search takes a pointer to be eight bytes.
        let width = specification.get("target-pointer-width");
        ensure!(
            width.is_some_and(|width| *width == 64),
            "can't check the code for {}: only 64-bit targets are supported",
            project.target
        );
        Ok(Self {
            stand_in: (!allows_kcfi(&specification)).then_some((name, sysroot)),
            is_static: specification.get("crt-static-default") == Some(&json!(true)),
        })
    }
}

/// It is as long as the real name, so that nothing moves in the metadata.
fn stand_in_name(target: &str) -> String {
    target.replace('-', "_")
}

fn ask(project: &Project, question: &str) -> Result<String> {
    let mut rustc = Command::new(&project.toolchain.rustc);
    rustc.args(["-Zunstable-options", "--print", question, "--target", &project.target]);
    output_of(rustc.env("RUSTC_BOOTSTRAP", "1"))
}

fn allows_kcfi(specification: &Specification) -> bool {
    let sanitizers = specification.get("supported-sanitizers").and_then(Value::as_array);
    sanitizers.is_some_and(|sanitizers| sanitizers.contains(&json!("kcfi")))
}

fn with_kcfi(mut specification: Specification) -> Value {
    specification.insert("supported-sanitizers".to_owned(), json!(["kcfi"]));
    if specification.contains_key("is-like-msvc") {
        specification.retain(|key, _| !MSVC_KEYS.contains(&key.as_str()));
    }
    specification.into()
}

fn copy_standard_library(project: &Project, name: &str, to: &Path) -> Result<()> {
    let target = &project.target;
    let from = PathBuf::from(ask(project, "target-libdir")?.trim_end());
    let mut libraries = if from.is_dir() { files::list(&from)? } else { Vec::new() };
    libraries.retain(|path| path.extension().is_some_and(|extension| extension == "rmeta"));
    ensure!(
        !libraries.is_empty(),
        "the standard library for {target} is not installed: run `rustup target add {target}`"
    );
    for path in libraries {
        let mut metadata = files::read(&path)?;
        rename_target(&mut metadata, target, name)
            .with_context(|| format!("the format of {} is not understood", path.display()))?;
        files::write(&to.join(path.file_name().unwrap_or_default()), metadata)?;
    }
    Ok(())
}

/// Bytes 8 to 16 give the position of the crate's header, which starts with the target's name.
fn rename_target(metadata: &mut [u8], old: &str, new: &str) -> Option<()> {
    let position = u64::from_le_bytes(metadata.get(8..16)?.try_into().ok()?);
    let header = metadata.get_mut(usize::try_from(position).ok()?..)?;
    let start = memmem::find(header, old.as_bytes())?;
    header[start..start + old.len()].copy_from_slice(new.as_bytes());
    Some(())
}
