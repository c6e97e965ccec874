//! Files, with errors that name their paths, and seals that show whether kept files are whole.

use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("can't read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("can't read {}", path.display()))
}

/// Makes the file's folder too.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), make_folder)?;
    fs::write(path, contents).with_context(|| format!("can't write {}", path.display()))
}

pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("can't create {}", path.display()))
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(facts) if facts.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.with_context(|| format!("can't remove {}", path.display()))
}

/// What is in a folder, in order.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        entries.with_context(|| format!("can't list {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

fn list_deeply(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in list(folder)? {
        found.extend(if path.is_dir() { list_deeply(&path)? } else { vec![path] });
    }
    Ok(found)
}

/// Has `make` fill a folder, unless it did so before and nothing in there has changed.
pub fn make_once(folder: &Path, make: impl FnOnce() -> Result<()>) -> Result<()> {
    if Seal::of(folder).is_some_and(|seal| seal.is_intact(folder)) {
        return Ok(());
    }
    remove(folder)?;
    make_folder(folder)?;
    make()?;
    let paths = list_deeply(folder)?;
    let stamps = paths.iter().map(|path| Stamp::new(folder, path.strip_prefix(folder)?));
    Seal(stamps.collect::<Result<_>>()?).write(folder)
}

pub fn hash(bytes: &[u8]) -> u64 {
    FxBuildHasher.hash_one(bytes)
}

/// What a file was like when it was written.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Stamp {
    /// From the folder that has the seal.
    pub name: PathBuf,
    length: u64,
    modified: SystemTime,
    hash: u64,
}

impl Stamp {
    pub fn new(folder: &Path, name: &Path) -> Result<Self> {
        let path = folder.join(name);
        let contents = read(&path)?;
        Ok(Self {
            name: name.to_owned(),
            length: contents.len() as u64,
            modified: path.metadata()?.modified()?,
            hash: hash(&contents),
        })
    }

    /// A copy from a CI cache has another time, so only then are the contents compared.
    pub fn holds(&self, folder: &Path) -> bool {
        let path = folder.join(&self.name);
        path.metadata().is_ok_and(|facts| {
            facts.len() == self.length
                && (facts.modified().is_ok_and(|time| time == self.modified)
                    || read(&path).is_ok_and(|contents| hash(&contents) == self.hash))
        })
    }
}

/// The files that belong to a folder. It is written last, so work that was cut short has none.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Seal(pub Vec<Stamp>);

impl Seal {
    const NAME: &str = "seal";

    /// `None` if it is missing or damaged.
    pub fn of(folder: &Path) -> Option<Self> {
        let bytes = fs::read(folder.join(Self::NAME)).ok()?;
        let (sum, stamps) = bytes.split_first_chunk()?;
        postcard::from_bytes(stamps).ok().filter(|_| *sum == hash(stamps).to_le_bytes())
    }

    pub fn is_intact(&self, folder: &Path) -> bool {
        self.0.iter().all(|stamp| stamp.holds(folder))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let stamps = postcard::to_stdvec(self)?;
        write(&folder.join(Self::NAME), [&hash(&stamps).to_le_bytes()[..], &stamps].concat())
    }
}
