//! One IR file, with its cached summary.

use std::cell::OnceCell;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::locations::{Location, Locations};
use super::packing::Packing;
use super::summary::{Function, Reference, Summary, Symbol};
use super::text::number_after;
use crate::files;

#[derive(Debug)]
pub struct Module {
    path: PathBuf,
    packing: Packing,
    pub summary: Summary,
    constants: FxHashMap<Symbol, usize>,
    locations: OnceCell<Locations>,
}

impl Module {
    pub(super) fn summary_of(ir: &Path) -> PathBuf {
        ir.with_extension("summary")
    }

    /// Keeps the IR that the compiler has `written` as `kept`, and writes its summary beside that.
    ///
    /// A unit of an incremental build takes no room, since it is linked to the compiler's own copy.
    pub(super) fn keep(written: &Path, kept: &Path, is_incremental: bool) -> Result<()> {
        let text = files::read_text(written)?;
        files::remove(kept)?;
        let packing = if is_incremental && fs::hard_link(written, kept).is_ok() {
            Packing::Plain
        } else {
            let (packing, packed) = Packing::compress(text.as_bytes());
            files::write(kept, packed)?;
            packing
        };
        files::write(&Self::summary_of(kept), postcard::to_stdvec(&(Summary::of(&text), packing))?)
    }

    pub(super) fn open(ir: &Path) -> Result<Self> {
        let (summary, packing): (Summary, Packing) =
            postcard::from_bytes(&files::read(&Self::summary_of(ir))?)?;
        let constants =
            summary.constants.iter().enumerate().map(|(index, it)| (it.symbol, index)).collect();
        Ok(Self { path: ir.to_owned(), packing, summary, constants, locations: OnceCell::new() })
    }

    /// One whose IR is in a temporary file.
    #[cfg(test)]
    pub fn from_text(text: &str) -> Self {
        // Two tests may have the same text, so each thread has files of its own.
        let (thread, hash) = (std::thread::current().id(), Symbol::of(text));
        let name = format!("context-check-{}-{thread:?}-{hash:x?}.ll", std::process::id());
        let path = std::env::temp_dir().join(name);
        std::fs::write(&path, text).unwrap();
        let summary = Summary::of(text);
        Self {
            path,
            packing: Packing::Plain,
            summary,
            constants: FxHashMap::default(),
            locations: OnceCell::new(),
        }
    }

    #[cfg(test)]
    pub fn remove_file(&self) {
        std::fs::remove_file(&self.path).unwrap();
    }

    pub fn constant(&self, symbol: Symbol) -> Option<&[Reference]> {
        self.constants.get(&symbol).map(|index| &self.summary.constants[*index].references[..])
    }

    /// # Panics
    ///
    /// If the file has gone since it was summarised. To go on without it would hide faults.
    pub fn read(&self, range: Range<u64>) -> String {
        let text = self.packing.read(&self.path, range).and_then(|it| Ok(String::from_utf8(it)?));
        text.unwrap_or_else(|error| panic!("can't read {}: {error}", self.path.display()))
    }

    pub fn location_of(&self, function: &Function) -> Option<Location> {
        self.location(number_after(self.read(function.body.clone()).lines().next()?, "!dbg !")?)
    }

    /// The source location with this id, which an instruction's `!dbg` gives.
    pub fn location(&self, id: u32) -> Option<Location> {
        let read = || Locations::new(self.read(self.summary.metadata_start..u64::MAX));
        self.locations.get_or_init(read).get(id)
    }
}
