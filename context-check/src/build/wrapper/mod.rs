//! Builds the compiler wrapper, and hands it its settings.

#[expect(dead_code, reason = "it is compiled on its own, and is a module for its names and tests")]
mod program;

use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::project::{Project, output_of};
use super::stand_in::Platform;
use crate::files;
use crate::ir::download_folders;
use crate::models::runtime;

pub use program::COMPILED;

pub const SOURCE: &str = include_str!("program.rs");
pub const STUB: &str = include_str!("../../script/declare.rs");

#[derive(Debug)]
pub struct Wrapper {
    executable: PathBuf,
    settings: Vec<(&'static str, OsString)>,
}

impl Wrapper {
    pub fn prepare(project: &Project) -> Result<Self> {
        let platform = Platform::prepare(project)?;
        let (target, sysroot) = platform.stand_in.unwrap_or_default();
        let folder = project.tools();
        let executable = folder.join(format!("wrapper{EXE_SUFFIX}"));
        let stub = folder.join("stub.rs");

        files::make_once(&folder, || {
            let source = folder.join("wrapper.rs");
            files::write(&source, SOURCE)?;
            files::write(&stub, format!("{STUB}\npub use declare as build;\n"))?;
            let mut rustc = Command::new(&project.toolchain.rustc);
            rustc.args(["--edition=2024", "--cap-lints=allow", "-Cstrip=debuginfo"]);
            if let Some(linker) = &project.toolchain.host_linker {
                rustc.arg(format!("-Clinker={}", linker.display()));
            }
            output_of(rustc.arg(source).arg("-o").arg(&executable))
                .context("can't build the check's compiler wrapper")?;
            Ok(())
        })?;

        let settings = vec![
            (
                program::NEXT_WRAPPER,
                project.toolchain.users_wrapper.clone().unwrap_or_default().into(),
            ),
            (program::STAND_IN_TARGET, target.into()),
            (program::STAND_IN_SYSROOT, sysroot.into()),
            (program::STATIC_RUNTIME, if platform.is_static { "1" } else { "" }.into()),
            (program::STUB, stub.into()),
            (program::DOWNLOADS, env::join_paths(download_folders())?),
            (program::MARKED_CRATES, runtime::MARKED_CRATES.join(",").into()),
            (program::MARKS_CFG, runtime::CFG.into()),
        ];
        Ok(Self { executable, settings })
    }

    pub fn install(&self, cargo: &mut Command) {
        cargo.env("RUSTC_WRAPPER", &self.executable).envs(self.settings.clone());
    }

    /// The compiler, as cargo would run it.
    pub fn rustc(&self, project: &Project) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .arg(&project.toolchain.rustc)
            .envs(self.settings.clone())
            .env_remove("CARGO_MANIFEST_DIR");
        command
    }
}
