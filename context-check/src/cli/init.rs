//! `cargo context init`: gives packages the build-dependency and the build script.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Dependency, Metadata, Package};
use toml_edit::{DocumentMut, InlineTable, Item, Table, value};

use super::options::InitOptions;
use super::printer::status;
use crate::workspace::{self, CALL, PACKAGE};
use crate::{build, files};

const RUNTIME: &str = "context-runtime";

pub fn run(options: &InitOptions) -> Result<()> {
    let metadata = build::metadata(&options.for_project)?;
    let mut packages = chosen(&metadata, &options.packages)?;
    let programs = packages.iter().flat_map(|it| workspace::programs_using(&metadata, it));
    packages.extend(Vec::from_iter(programs));
    packages.sort_by_key(|package| &package.id);
    packages.dedup_by_key(|package| &package.id);

    for package in packages {
        // The script goes first, since it is the step that can be refused.
        let has_new_call = add_call(package)?;
        let has_new_dependency = add_dependency(&metadata, package)?;
        if options.is_quiet {
            continue;
        }
        if has_new_call || has_new_dependency {
            status("Added", &format!("the context check to the build of `{}`", package.name));
        } else {
            status("Unchanged", &format!("`{}`, whose build has the context check", package.name));
        }
    }
    optimise_the_check(metadata.workspace_root.join("Cargo.toml").as_ref())
}

fn runtime_of(package: &Package) -> Option<&Dependency> {
    package.dependencies.iter().find(|dependency| dependency.name == RUNTIME)
}

fn chosen<'a>(metadata: &'a Metadata, names: &[String]) -> Result<Vec<&'a Package>> {
    let users = Vec::from_iter(metadata.packages.iter().filter(|it| runtime_of(it).is_some()));
    ensure!(!users.is_empty(), "no package here depends on `{RUNTIME}`: add that dependency first");
    if names.is_empty() {
        return Ok(users);
    }
    let each = names.iter().map(|name| {
        let package = metadata.packages.iter().find(|package| package.name == *name);
        package.with_context(|| format!("the workspace has no package `{name}`"))
    });
    each.collect()
}

/// Returns whether it changed anything.
fn add_call(package: &Package) -> Result<bool> {
    if workspace::is_set_up(package) {
        return Ok(false);
    }
    let name = workspace::our_name_in(package);
    let call = name.map_or(CALL.to_owned(), |name| format!("{name}::build();"));
    let Some(script) = workspace::build_script(package) else {
        let manifest = read_manifest(package.manifest_path.as_ref())?;
        ensure!(
            manifest.get("package").and_then(|it| it.get("build")).is_none(),
            "{} turns build scripts off: remove its line `build = false`",
            package.manifest_path
        );
        let path = package.manifest_path.with_file_name("build.rs");
        files::write(path.as_ref(), format!("fn main() {{\n    {call}\n}}\n"))?;
        return Ok(true);
    };
    let source = files::read_text(script.src_path.as_ref())?;
    if workspace::code_in(&source).any(|line| line.contains(call.trim_end_matches(';'))) {
        return Ok(false);
    }
    let Some(source) = with_call(&source, &call) else {
        bail!("can't find `fn main` in {}: add the line `{call}` to it yourself", script.src_path);
    };
    files::write(script.src_path.as_ref(), source)?;
    Ok(true)
}

/// The call goes first in `main`, where no early return can skip it.
fn with_call(source: &str, call: &str) -> Option<String> {
    let is_main = |line: &&str| {
        let mut words = line.split([' ', '(']).skip_while(|it| ["pub", "async"].contains(it));
        (words.next(), words.next()) == (Some("fn"), Some("main"))
    };
    let line = workspace::code_in(source).find(is_main)?;
    let start = line.as_ptr().addr() - source.as_ptr().addr();
    let (head, body) = source.split_at(start + source[start..].find('{')? + 1);
    let newline = newline_of(source);
    let gap = if body.starts_with(newline) { "" } else { newline };
    Some(format!("{head}{newline}    {call}{gap}{body}"))
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn read_manifest(path: &Path) -> Result<DocumentMut> {
    files::read_text(path)?.parse().with_context(|| format!("can't read {}", path.display()))
}

fn write_manifest(path: &Path, manifest: &DocumentMut) -> Result<()> {
    let newline = newline_of(&files::read_text(path)?);
    files::write(path, manifest.to_string().replace("\r\n", "\n").replace('\n', newline))
}

/// The table at this path of keys, which is made if it is not there.
fn table_at<'a>(manifest: &'a mut DocumentMut, keys: &[&str]) -> &'a mut Item {
    keys.iter().fold(manifest.as_item_mut(), |parent, key| {
        if parent.get(key).is_none() && parent.is_table() {
            let mut table = Table::new();
            table.set_implicit(true);
            parent[key] = table.into();
        }
        &mut parent[key]
    })
}

/// Returns whether it changed anything.
fn add_dependency(metadata: &Metadata, package: &Package) -> Result<bool> {
    if workspace::our_name_in(package).is_some() {
        return Ok(false);
    }
    let mut entry = source_like_the_runtimes(metadata, package)?;
    entry.insert("default-features", false.into());
    let mut manifest = read_manifest(package.manifest_path.as_ref())?;
    table_at(&mut manifest, &["build-dependencies"])[PACKAGE] = value(entry);
    write_manifest(package.manifest_path.as_ref(), &manifest)?;
    Ok(true)
}

/// The check follows only the runtime of its own release, so it comes from the same place.
fn source_like_the_runtimes(metadata: &Metadata, package: &Package) -> Result<InlineTable> {
    let mut members = [package].into_iter().chain(&metadata.packages);
    let found = members.find_map(|member| Some((member, runtime_of(member)?)));
    let (user, runtime) = found.context("no package depends on the runtime")?;

    let mut source = InlineTable::new();
    if let Some(path) = &runtime.path {
        let ours =
            path.with_file_name(path.file_name().unwrap_or_default().replace(RUNTIME, PACKAGE));
        ensure!(
            ours != *path && ours.is_dir(),
            "can't find `{PACKAGE}` beside {path}: add it to `[build-dependencies]` yourself"
        );
        let relative =
            package.manifest_path.parent().and_then(|it| pathdiff::diff_paths(&ours, it));
        let path = relative.unwrap_or_else(|| ours.into()).to_string_lossy().replace('\\', "/");
        source.insert("path", path.into());
        return Ok(source);
    }

    let own = read_manifest(user.manifest_path.as_ref())?;
    let root = read_manifest(metadata.workspace_root.join("Cargo.toml").as_ref())?;
    let name = runtime.rename.as_deref().unwrap_or(RUNTIME);
    let mut entry = entry_for(name, own.as_item());
    if entry.is_some_and(|entry| entry.get("workspace").is_some()) {
        entry = root.get("workspace").and_then(|it| entry_for(name, it));
    }
    if !runtime.req.comparators.is_empty() {
        source.insert("version", runtime.req.to_string().trim_start_matches('^').into());
    }
    for key in ["registry", "git", "branch", "tag", "rev"] {
        if let Some(text) = entry.and_then(|entry| entry.get(key)?.as_str()) {
            source.insert(key, text.into());
        }
    }
    if source.is_empty() {
        source.insert("version", "*".into());
    }
    Ok(source)
}

fn entry_for<'a>(name: &str, tables: &'a Item) -> Option<&'a Item> {
    let targets = tables.get("target").and_then(Item::as_table_like).into_iter();
    let mut all = [tables].into_iter().chain(targets.flat_map(|it| it.iter().map(|(_, it)| it)));
    all.find_map(|tables| {
        ["dependencies", "dev-dependencies"].iter().find_map(|kind| tables.get(kind)?.get(name))
    })
}

/// Cargo does not optimise a build-dependency unless the workspace asks, and this one runs after
/// every edit.
fn optimise_the_check(root: &Path) -> Result<()> {
    let mut manifest = read_manifest(root)?;
    let profile = table_at(&mut manifest, &["profile", "dev", "package", PACKAGE]);
    if profile.get("opt-level").is_some() {
        return Ok(());
    }
    profile["opt-level"] = value(1);
    write_manifest(root, &manifest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_call_goes_first_in_main() {
        for (before, after) in [
            (
                "// fn main() {\nfn main() {\n    a();\n}\n",
                "// fn main() {\nfn main() {\n    go();\n    a();\n}\n",
            ),
            (
                "fn main_part() {}\r\npub fn main() -> R\r\n{\r\n}",
                "fn main_part() {}\r\npub fn main() -> R\r\n{\r\n    go();\r\n}",
            ),
            ("fn main() {}", "fn main() {\n    go();\n}"),
        ] {
            assert_eq!(with_call(before, "go();").as_deref(), Some(after));
        }
        assert_eq!(with_call("include!(\"other.rs\");", "go();"), None);
    }
}
