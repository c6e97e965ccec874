//! Which packages of a workspace use which, and which of them have the build script.

use cargo_metadata::{DependencyKind, Metadata, Package, Target};

use crate::files;

pub const PACKAGE: &str = env!("CARGO_PKG_NAME");
pub const CALL: &str = "context_check::build();";

pub fn has_binary(package: &Package) -> bool {
    package.targets.iter().any(Target::is_bin)
}

pub fn build_script(package: &Package) -> Option<&Target> {
    package.targets.iter().find(|target| target.is_custom_build())
}

/// The lines of a source file, without the comments that start with `//`.
pub fn code_in(source: &str) -> impl Iterator<Item = &str> {
    source.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code))
}

/// The name that the package's build script knows this crate by, if it depends on it.
pub fn our_name_in(package: &Package) -> Option<String> {
    let mut dependencies = package.dependencies.iter();
    let ours = dependencies.find(|it| it.kind == DependencyKind::Build && it.name == PACKAGE)?;
    Some(ours.rename.as_deref().unwrap_or(PACKAGE).replace('-', "_"))
}

/// Whether the package's build script uses this crate.
pub fn is_set_up(package: &Package) -> bool {
    let source = build_script(package).and_then(|it| files::read_text(it.src_path.as_ref()).ok());
    source.zip(our_name_in(package)).is_some_and(|(source, name)| {
        code_in(&source).any(|line| line.contains(&format!("{name}::")))
    })
}

/// The other members that have a binary and depend on `library`, directly or through members.
pub fn programs_using<'a>(metadata: &'a Metadata, library: &'a Package) -> Vec<&'a Package> {
    let (mut users, mut next) = (vec![library], 0);
    while let Some(used) = users.get(next).map(|it| it.manifest_path.parent()) {
        for package in &metadata.packages {
            let mut dependencies = package.dependencies.iter();
            let uses = dependencies
                .any(|it| it.kind == DependencyKind::Normal && it.path.as_deref() == used);
            if uses && users.iter().all(|user| user.id != package.id) {
                users.push(package);
            }
        }
        next += 1;
    }
    users.into_iter().skip(1).filter(|package| has_binary(package)).collect()
}
