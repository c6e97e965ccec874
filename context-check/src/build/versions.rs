//! Refuses the versions of libraries that we would misread.

use anyhow::{Result, ensure};
use cargo_metadata::Artifact;

use crate::libraries::KNOWN_VERSIONS;

pub(super) fn confirm(artifact: &Artifact) -> Result<()> {
    let known = KNOWN_VERSIONS
        .iter()
        .find(|(name, _)| *name == artifact.target.name && artifact.target.is_lib());
    let Some((name, series)) = known else { return Ok(()) };
    // A package's id ends with `#name@version` or `#version`.
    let version = artifact.package_id.repr.rsplit(['@', '#']).next().unwrap_or_default();
    ensure!(
        version.starts_with(&format!("{series}.")),
        "can't follow {name} {version}: this version of `context-check` knows {name} {series}"
    );
    Ok(())
}
