//! Where one crate's IR and its summaries are kept between runs.
//!
//! An incremental build writes a file for each codegen unit. It links in those that have not
//! changed, under new names but with their old times, and only the others are summarised again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::Module;
use crate::files::{self, Seal, Stamp};

#[derive(Clone, Debug)]
pub struct Store {
    /// The compiler's output folder, and how its files for this crate start: `name-hash`.
    output: PathBuf,
    stem: String,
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

    /// The crate's file with this extension in the compiler's output folder.
    pub fn file(&self, extension: &str) -> PathBuf {
        self.output.join(format!("{}.{extension}", self.stem))
    }

    fn folder(&self) -> PathBuf {
        self.file("units")
    }

    /// Each file that the compiler has written, with the name of its unit.
    fn written(&self) -> Result<Vec<(PathBuf, String)>> {
        let each = files::list(&self.output)?.into_iter().filter_map(|path| {
            let rest = path.file_name()?.to_str()?.strip_prefix(&self.stem)?.strip_prefix('.')?;
            let unit = rest.rsplitn(4, '.').last()?.to_owned();
            is_ir(&path).then_some((path, unit))
        });
        Ok(each.collect())
    }

    /// Takes in what the compiler has written, in place of what was there. Until `done` is called,
    /// the compiler's files stay as they are, so an update that was cut short can be run again.
    pub fn update(&self, done: impl FnOnce() -> Result<()>) -> Result<()> {
        let (folder, written) = (self.folder(), self.written()?);
        ensure!(!written.is_empty(), "the compiler wrote no IR for `{}`", self.crate_name());
        files::make_folder(&folder)?;
        let old = Seal::of(&folder).unwrap_or_default();
        let old: FxHashMap<&Path, &Stamp> = old.0.iter().map(|it| (&*it.name, it)).collect();
        let kept = |name: &Path| old.get(name).copied().filter(|it| it.holds(&folder)).cloned();

        let mut seal = Seal::default();
        for (path, unit) in &written {
            let facts = fs::metadata(path)?;
            let time = facts.modified()?.duration_since(UNIX_EPOCH)?.as_nanos();
            let ir = PathBuf::from(format!("{unit}-{}-{time}.ll", facts.len()));
            let summary = Module::summary_of(&ir);
            let stamps = match (kept(&ir), kept(&summary)) {
                (Some(ir), Some(summary)) => [ir, summary],
                _ => {
                    Module::keep(path, &folder.join(&ir), written.len() > 1)?;
                    [Stamp::new(&folder, &ir)?, Stamp::new(&folder, &summary)?]
                }
            };
            seal.0.extend(stamps);
        }
        let wanted: FxHashSet<PathBuf> = seal.0.iter().map(|it| folder.join(&it.name)).collect();
        let mut outdated = files::list(&folder)?;
        outdated.retain(|path| !wanted.contains(path));
        outdated.iter().try_for_each(|path| files::remove(path))?;

        // Cargo does not notice if the metadata that other crates are compiled against is damaged.
        let metadata = Path::new("..").join(format!("lib{}.rmeta", self.stem));
        if folder.join(&metadata).exists() {
            seal.0.push(Stamp::new(&folder, &metadata)?);
        }
        seal.write(&folder)?;
        done()?;
        written.iter().try_for_each(|(path, _)| files::remove(path))
    }

    /// Whether every file is as [`Self::update`] left it.
    pub fn is_intact(&self) -> bool {
        let folder = self.folder();
        Seal::of(&folder).is_some_and(|seal| seal.is_intact(&folder))
    }

    pub fn open(&self) -> Result<Vec<Module>> {
        let folder = self.folder();
        let seal = Seal::of(&folder)
            .with_context(|| format!("can't read what was kept in {}", folder.display()))?;
        let units = seal.0.iter().filter(|stamp| is_ir(&stamp.name));
        units.map(|stamp| Module::open(&folder.join(&stamp.name))).collect()
    }
}
