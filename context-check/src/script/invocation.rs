//! What a build script can learn of the build that runs it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_metadata::{Metadata, Package};

use crate::build::{Programs, Project, Selection, Toolchain};
use crate::workspace;

/// The variable that turns the check off.
pub const SWITCH: &str = "CONTEXT_CHECK";

#[derive(Debug)]
pub struct Invocation {
    pub folder: PathBuf,
    out_dir: PathBuf,
    target: String,
    features: String,
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn is_turned_off() -> Result<bool> {
    let value = env::var_os(SWITCH).unwrap_or_default();
    match value.to_string_lossy().trim().to_lowercase().as_str() {
        "off" | "0" | "false" | "no" => Ok(true),
        "on" | "1" | "true" | "yes" | "" => Ok(false),
        other => bail!("`{SWITCH}` is `{other}`, but it must be `on` or `off`"),
    }
}

impl Invocation {
    pub fn read() -> Result<Self> {
        let read = || {
            Some(Self {
                folder: path_in("CARGO_MANIFEST_DIR")?,
                out_dir: path_in("OUT_DIR")?,
                target: env::var("TARGET").ok()?,
                features: env::var("CARGO_CFG_FEATURE").unwrap_or_default(),
            })
        };
        read().context("`context_check::build()` must be called from `main` in `build.rs`")
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    /// The outer build has settled the lock file and downloaded the packages.
    pub fn project_options(&self) -> Vec<String> {
        vec![format!("--manifest-path={}", self.manifest().display()), "--frozen".to_owned()]
    }

    /// `OUT_DIR` is `<target folder>/[<target>/]<profile>/build/<package>/out`.
    fn profile_folder(&self) -> Result<&Path> {
        let scripts = self.out_dir.ancestors().skip(2).find(|folder| folder.ends_with("build"));
        scripts.and_then(Path::parent).context("can't find the target folder from `OUT_DIR`")
    }

    pub fn target_folder(&self) -> Result<&Path> {
        let mut above = self.profile_folder()?.ancestors().skip(1);
        above.find(|it| !it.ends_with(&self.target)).context("the target folder has no name")
    }

    fn profile(&self) -> Result<String> {
        let name = self.profile_folder()?.file_name().unwrap_or_default().to_string_lossy();
        Ok(if name == "debug" { "dev".to_owned() } else { name.into_owned() })
    }

    pub fn project(&self, metadata: &Metadata) -> Result<Project> {
        let is_native = env::var("HOST").is_ok_and(|host| host == self.target);
        let toolchain = Toolchain {
            rustc: path_in("RUSTC").unwrap_or_else(|| "rustc".into()),
            target: Some(self.target.clone()),
            users_wrapper: path_in("RUSTC_WRAPPER"),
            host_linker: path_in("RUSTC_LINKER").filter(|_| is_native),
        };
        Project::new(metadata.workspace_root.as_ref(), self.target_folder()?, toolchain)
    }

    /// A package's binaries, or if it has none, its tests and examples.
    ///
    /// One run of the script serves `cargo build` and `cargo test` alike. A test that lacks a context
    /// fails when it is run, so it is not worth a second compilation after every edit.
    pub fn selection(&self, package: &Package) -> Result<Selection> {
        let (programs, targets): (_, &[&str]) = if workspace::has_binary(package) {
            (Programs::Binaries, &["--bins"])
        } else {
            (Programs::ForDevelopment, &["--tests", "--examples"])
        };
        let mut options = self.project_options();
        let fixed = ["--message-format=json", "--quiet", "--color=never", "--no-default-features"];
        options.extend(fixed.iter().chain(targets).map(|option| option.to_string()));
        options.extend([
            format!("--package={}", package.id),
            format!("--profile={}", self.profile()?),
            format!("--features={}", self.features),
        ]);
        Ok(Selection { programs, options })
    }

    /// The selection, for people. A script does not learn the features of other packages.
    pub fn describe(&self) -> Result<String> {
        let features = if self.features.is_empty() { "none" } else { &self.features };
        Ok(format!("profile: {}; target: {}; features: {features}", self.profile()?, self.target))
    }
}

/// Whether the build is another workspace's, with this package as a dependency.
///
/// Cargo does not say. But it names a source to the compiler from the root of the workspace that
/// it builds, or in full if the source is outside it, and `caller` is the script as it was named.
/// A path that fits neither has been remapped, and then the package is checked.
pub fn is_dependency(caller: &Path, package: &Package, root: &Path) -> bool {
    let Some(script) = workspace::build_script(package) else { return false };
    let script = script.src_path.as_std_path();
    script.starts_with(root) && script.ends_with(caller) && script.strip_prefix(root) != Ok(caller)
}
