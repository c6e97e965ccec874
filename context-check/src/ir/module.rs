//! One IR file, with its cached summary.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::locations::{Location, Locations};
use super::summary::{Function, Reference, Summary, Symbol};
use super::text::number_after;
use crate::files;

#[derive(Debug)]
pub struct Module {
    path: PathBuf,
    pub summary: Summary,
    constants: FxHashMap<Symbol, usize>,
    locations: OnceCell<Locations>,
}

impl Module {
    pub(super) fn summary_of(ir: &Path) -> PathBuf {
        ir.with_extension("summary")
    }

    /// Reads the IR, and writes its summary beside it.
    pub(super) fn summarise(ir: &Path) -> Result<()> {
        let summary = Summary::of(&files::read_text(ir)?);
        files::write(&Self::summary_of(ir), postcard::to_stdvec(&summary)?)
    }

    pub(super) fn open(ir: &Path) -> Result<Self> {
        let summary: Summary = postcard::from_bytes(&files::read(&Self::summary_of(ir))?)?;
        let constants =
            summary.constants.iter().enumerate().map(|(index, it)| (it.symbol, index)).collect();
        Ok(Self { path: ir.to_owned(), summary, constants, locations: OnceCell::new() })
    }

    pub fn constant(&self, symbol: Symbol) -> Option<&[Reference]> {
        self.constants.get(&symbol).map(|index| &self.summary.constants[*index].references[..])
    }

    /// # Panics
    ///
    /// If the file has gone since it was summarised. To go on without it would hide faults.
    pub fn read(&self, range: Range<u64>) -> String {
        let mut text = String::with_capacity((range.end - range.start).min(1 << 20) as usize);
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(range.start))?;
            file.take(range.end - range.start).read_to_string(&mut text)
        });
        read.unwrap_or_else(|error| panic!("can't read {}: {error}", self.path.display()));
        text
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
