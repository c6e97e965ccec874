//! The user's source files.

use std::cell::RefCell;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::Location;

#[derive(Debug, Default)]
pub struct File {
    pub text: String,
    lines: Vec<Range<usize>>,
}

impl File {
    /// Empty if it can't be read. The finding still has its place.
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap_or_default();
        let start_of = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
        let lines = text.lines().map(|line| start_of(line)..start_of(line) + line.len()).collect();
        Self { text, lines }
    }

    pub fn line(&self, number: usize) -> Option<&str> {
        Some(&self.text[self.lines.get(number.checked_sub(1)?)?.clone()])
    }

    /// The bytes of the path or word at `location`. The compiler records only where it starts.
    pub fn span(&self, location: &Location) -> Option<Range<usize>> {
        let line = self.line(location.line)?;
        let (column, _) = line
            .char_indices()
            .find(|(at, it)| at + 1 >= location.column && !it.is_whitespace())?;
        let rest = &line[column..];
        let word = rest
            .split(|it: char| !it.is_alphanumeric() && !"_:!".contains(it))
            .next()
            .unwrap_or_default()
            .trim_end_matches(':');
        let start = self.lines[location.line - 1].start + column;
        if word == "await" {
            return Some(start - awaited_length(&line[..column])..start + word.len());
        }
        Some(start..start + if word.is_empty() { rest.trim_end().len() } else { word.len() })
    }
}

/// How much of the end of `before` is the expression that an `await` after it belongs to.
fn awaited_length(before: &str) -> usize {
    let mut depth = 0_usize;
    let start = before.char_indices().rev().find(|(_, character)| match character {
        ')' | ']' => {
            depth += 1;
            false
        }
        '(' | '[' if depth > 0 => {
            depth -= 1;
            false
        }
        other => depth == 0 && !other.is_alphanumeric() && !"_.:!?".contains(*other),
    });
    match start {
        Some((at, character)) => before.len() - at - character.len_utf8(),
        None if depth == 0 => before.len(),
        // It starts on an earlier line.
        None => 0,
    }
}

#[derive(Debug)]
pub struct Sources {
    pub root: PathBuf,
    files: RefCell<FxHashMap<PathBuf, Rc<File>>>,
}

impl Sources {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), files: RefCell::default() }
    }

    pub fn file(&self, path: &Path) -> Rc<File> {
        self.files
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(|| File::read(&self.root.join(path)).into())
            .clone()
    }

    /// As cargo shows it: from the workspace's root, if it is inside.
    pub fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }
}
