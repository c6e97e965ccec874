//! IR on disk, compressed in blocks so that one function can be read without the rest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

const BLOCK: usize = 32 << 10;

#[derive(Debug, Deserialize, Serialize)]
pub(super) enum Packing {
    Plain,
    /// Where each block starts in the file, and where the last one ends.
    Blocks(Vec<u64>),
}

impl Packing {
    /// With the contents of the file.
    pub(super) fn compress(text: &[u8]) -> (Self, Vec<u8>) {
        let (mut bounds, mut packed) = (vec![0], Vec::new());
        for block in text.chunks(BLOCK) {
            packed.extend_from_slice(&lz4_flex::block::compress(block));
            bounds.push(packed.len() as u64);
        }
        (Self::Blocks(bounds), packed)
    }

    /// The range may go past the end of the text.
    pub(super) fn read(&self, path: &Path, range: Range<u64>) -> Result<Vec<u8>> {
        let mut file = File::open(path)?;
        let Self::Blocks(bounds) = self else { return read_from(&mut file, range) };

        let first = range.start / BLOCK as u64;
        let count = (range.end.div_ceil(BLOCK as u64) - first) as usize;
        let mut text = Vec::new();
        for block in bounds.windows(2).skip(first as usize).take(count) {
            let packed = read_from(&mut file, block[0]..block[1])?;
            text.extend_from_slice(&lz4_flex::block::decompress(&packed, BLOCK)?);
        }
        let within =
            |position: u64| (position - first * BLOCK as u64).min(text.len() as u64) as usize;
        Ok(text[within(range.start)..within(range.end)].to_vec())
    }
}

fn read_from(file: &mut File, range: Range<u64>) -> Result<Vec<u8>> {
    let length = range.end - range.start;
    let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
    file.seek(SeekFrom::Start(range.start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_reads_as_it_was_written() {
        let text = Vec::from_iter((0..BLOCK * 5 / 2).map(|index| (index % 251) as u8));
        let (packing, packed) = Packing::compress(&text);
        let path = std::env::temp_dir().join(format!("context-check-{}", std::process::id()));
        std::fs::write(&path, packed).unwrap();
        let positions = [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 7, text.len()];
        for start in positions {
            for end in positions.into_iter().filter(|end| *end >= start) {
                assert_eq!(
                    packing.read(&path, start as u64..end as u64).unwrap(),
                    text[start..end]
                );
            }
            assert_eq!(packing.read(&path, start as u64..u64::MAX).unwrap(), text[start..]);
        }
        std::fs::remove_file(path).unwrap();
    }
}
