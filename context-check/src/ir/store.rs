//! Where one crate's IR and its summaries are kept between runs.
//!
//! An incremental build writes a file for each codegen unit. It links in those that have not
//! changed, under new names but with their old times, and only the others are summarised again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};

use super::module::Module;

#[derive(Debug)]
pub struct Store {
    /// The compiler's output folder, and how its files for this crate start: `name-hash`.
    output: PathBuf,
    stem: String,
}

fn files_in(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn is_ir(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ll")
}

impl Store {
    pub fn new(output: impl Into<PathBuf>, stem: impl Into<String>) -> Self {
        Self { output: output.into(), stem: stem.into() }
    }

    pub fn crate_name(&self) -> &str {
        self.stem.rsplit_once('-').map_or(&self.stem, |(name, _)| name)
    }

    fn folder(&self) -> PathBuf {
        self.output.join(format!("{}.units", self.stem))
    }

    /// Each file that the compiler has written, with the name of its unit.
    fn written(&self) -> Result<Vec<(PathBuf, String)>> {
        let each =
            files_in(&self.output)?.into_iter().filter(|path| is_ir(path)).filter_map(|path| {
                let rest =
                    path.file_name()?.to_str()?.strip_prefix(&self.stem)?.strip_prefix('.')?;
                let unit = rest.rsplitn(4, '.').last()?.to_owned();
                Some((path, unit))
            });
        Ok(each.collect())
    }

    /// Removes what a compiler that failed or was stopped has left.
    pub fn prepare(&self) -> Result<()> {
        self.written()?.iter().try_for_each(|(path, _)| Ok(fs::remove_file(path)?))
    }

    /// Takes in what the compiler has written, in place of what was there.
    pub fn update(&self) -> Result<()> {
        let (folder, written) = (self.folder(), self.written()?);
        ensure!(!written.is_empty(), "the compiler wrote no IR for `{}`", self.crate_name());
        fs::create_dir_all(&folder)?;
        let mut outdated = files_in(&folder)?;
        for (path, unit) in written {
            let facts = fs::metadata(&path)?;
            let time = facts.modified()?.duration_since(UNIX_EPOCH)?.as_nanos();
            let kept = folder.join(format!("{unit}-{}-{time}.ll", facts.len()));
            if outdated.remove(&kept) & outdated.remove(&Module::summary_of(&kept)) {
                fs::remove_file(path)?;
            } else {
                fs::rename(path, &kept)?;
                Module::summarise(&kept)?;
            }
        }
        outdated.iter().try_for_each(|path| Ok(fs::remove_file(path)?))
    }

    pub fn open(&self) -> Result<Vec<Module>> {
        let open = || {
            files_in(&self.folder())?
                .iter()
                .filter(|path| is_ir(path))
                .map(|path| Module::open(path))
                .collect::<Result<_>>()
        };
        open().with_context(|| {
            format!(
                "can't read what was kept of `{}`: delete `context` in the target folder",
                self.crate_name()
            )
        })
    }
}
