//! Fetches the crates, and lays out a copy of them all as one workspace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use toml::Table;

use crate::cargo;

/// Their tests are run. Before changing this list, read what those connect to: today, only
/// listeners that they open themselves on `127.0.0.1:0`.
pub const CRATES: [(&str, &str); 6] = [
    ("bb8", "0.9.1"),
    ("deadpool", "0.12.3"),
    ("itertools", "0.14.0"),
    ("mini-redis", "0.4.1"),
    ("tokio-util", "0.7.20"),
    ("tower", "0.5.3"),
];

/// The context type. Its deprecation makes the compiler name each attribute that it expands, which
/// tells compiled functions from those that `cfg` removes.
const PROBE: &str = "#[deprecated = \"corpus probe\"] pub struct Probe;";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is tests/corpus")
}

pub fn folder() -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").map(std::path::absolute);
    target.and_then(Result::ok).unwrap_or_else(|| repository().join("target")).join("corpus")
}

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    label: &'static str,
}

impl Workspace {
    pub fn create(label: &'static str, is_annotated: bool) -> Result<Self> {
        let workspace = Self { root: folder().join(label), label };
        let mut members = vec!["probe".to_owned()];
        for (name, published) in fetch()? {
            let member = workspace.member(name);
            copy(&published, &workspace.root.join(&member), is_annotated)?;
            members.push(member);
        }
        let runtime = format!("context-runtime = {{ path = {:?} }}", runtime_path());
        write_package(&workspace.root.join("probe"), "probe", &runtime, PROBE)?;
        let manifest = format!(
            "[workspace]\nresolver = \"3\"\nmembers = {members:?}\n[profile.dev]\ndebug = false\n"
        );
        write(&workspace.root.join("Cargo.toml"), manifest.as_bytes())?;
        Ok(workspace)
    }

    /// Cargo tells the packages in one target folder apart by their relative paths.
    pub fn member(&self, name: &str) -> String {
        format!("{}-{name}", self.label)
    }

    /// The crate that a file belongs to.
    pub fn crate_of(&self, path: &Path) -> Option<&'static str> {
        let path = path.strip_prefix(&self.root).unwrap_or(path);
        CRATES.iter().map(|(name, _)| *name).find(|name| path.starts_with(self.member(name)))
    }

    pub fn use_versions_of(&self, other: &Self) -> Result<()> {
        write(&self.root.join("Cargo.lock"), &fs::read(other.root.join("Cargo.lock"))?)
    }
}

fn runtime_path() -> PathBuf {
    repository().join("context-runtime")
}

fn write_package(folder: &Path, name: &str, dependencies: &str, source: &str) -> Result<()> {
    let manifest =
        format!("[package]\nname = {name:?}\nedition = \"2021\"\n[dependencies]\n{dependencies}\n");
    write(&folder.join("Cargo.toml"), manifest.as_bytes())?;
    write(&folder.join("src/lib.rs"), source.as_bytes())
}

/// Where cargo has unpacked each crate.
pub fn fetch() -> Result<Vec<(&'static str, PathBuf)>> {
    let folder = folder().join("fetch");
    let pins = CRATES.map(|(name, version)| format!("{name} = \"={version}\"")).join("\n");
    write_package(&folder, "fetch", &format!("{pins}\n[workspace]"), "")?;
    let metadata = cargo::metadata(&folder)?;
    let packages = metadata["packages"].as_array().context("cargo lists packages")?;
    let locate = |(name, version): (&'static str, &str)| {
        let is_it = |package: &&Value| package["name"] == name && package["version"] == version;
        let manifest = packages.iter().find(is_it)?["manifest_path"].as_str()?;
        Some((name, Path::new(manifest).parent()?.to_owned()))
    };
    CRATES.into_iter().map(|pin| locate(pin).context("cargo fetched every crate")).collect()
}

/// The files that are built, relative to a crate's folder. Benchmarks are not.
pub fn files(root: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if !path.is_dir() {
                found.push(path.strip_prefix(root)?.to_owned());
            } else if !path.ends_with("benches") {
                folders.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

fn copy(from: &Path, to: &Path, is_annotated: bool) -> Result<()> {
    for file in files(from)? {
        let mut content = fs::read(from.join(&file))?;
        if file == Path::new("Cargo.toml") {
            content = adapt_manifest(&String::from_utf8(content)?, is_annotated)?.into_bytes();
        }
        if !(is_annotated && is_rust(&file)) {
            write(&to.join(file), &content)?;
        }
    }
    Ok(())
}

fn adapt_manifest(text: &str, is_annotated: bool) -> Result<String> {
    let mut manifest: Table = text.parse()?;
    manifest.remove("bench");
    manifest.remove("profile");
    for (section, key) in [("dev-dependencies", "criterion"), ("package", "resolver")] {
        manifest.get_mut(section).and_then(|table| table.as_table_mut()?.remove(key));
    }
    let mut text = toml::to_string(&manifest)?;
    if is_annotated {
        text += &format!("[dependencies.context-runtime]\npath = {:?}\n", runtime_path());
        text += "[dependencies.probe]\npath = \"../probe\"\n";
    }
    Ok(text)
}

/// Leaves an unchanged file alone, so that cargo does not build it again.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == content) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    fs::write(path, content).with_context(|| format!("writing {}", path.display()))
}
