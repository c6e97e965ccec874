//! Finds the project and its compiler as cargo would.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_config2::Config;
use toml_edit::{DocumentMut, Item};

use super::options::Options;
use crate::build::{self, Project, Toolchain};
use crate::files;

pub fn find_project(options: &Options) -> Result<Project> {
    let metadata = build::metadata(&options.for_project)?;
    let config = Config::load()?;
    let overrides = Overrides::read(&options.configs)?;

    let targets = match overrides.get("target").filter(|_| options.target.is_none()) {
        Some(Item::Value(toml_edit::Value::Array(list))) => {
            list.iter().filter_map(|it| it.as_str().map(str::to_owned)).collect()
        }
        Some(one) => Vec::from_iter(one.as_str().map(str::to_owned)),
        None => config.build_target_for_cli(&options.target)?,
    };
    if targets.len() > 1 {
        bail!("the configuration names several targets: choose one with `--target`");
    }
    let toolchain = Toolchain {
        target: targets.into_iter().next(),
        host_linker: config.linker(config.host_triple()?)?,
        rustc: overrides.program("rustc", "RUSTC").or(config.build.rustc).unwrap_or("rustc".into()),
        users_wrapper: overrides
            .program("rustc-wrapper", "RUSTC_WRAPPER")
            .or(config.build.rustc_wrapper),
    };
    // A build script finds the same folder from its `OUT_DIR`, so the two share their work.
    let usual = metadata.build_directory.unwrap_or(metadata.target_directory);
    let folder = options.target_dir.as_deref().unwrap_or(usual.as_ref());
    Project::new(metadata.workspace_root.as_ref(), folder, toolchain)
}

/// What `--config` has set, which `cargo_config2` does not look at.
#[derive(Debug)]
struct Overrides(Vec<DocumentMut>);

impl Overrides {
    fn read(configs: &[String]) -> Result<Self> {
        let each = configs.iter().map(|config| {
            let path = Path::new(config);
            let text = if path.is_file() { files::read_text(path)? } else { config.clone() };
            text.parse().with_context(|| format!("can't read `--config {config}`"))
        });
        Ok(Self(each.collect::<Result<_>>()?))
    }

    fn get(&self, key: &str) -> Option<&Item> {
        self.0.iter().rev().find_map(|document| document.get("build")?.get(key))
    }

    /// The variable wins over every kind of configuration. A bare name is looked for on the `PATH`.
    fn program(&self, key: &str, variable: &str) -> Option<PathBuf> {
        let path = Path::new(self.get(key).filter(|_| env::var_os(variable).is_none())?.as_str()?);
        if path.components().count() > 1 { path::absolute(path).ok() } else { Some(path.into()) }
    }
}
