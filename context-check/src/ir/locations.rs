//! Source locations, from a crate's debug information.

use std::env;
use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;

use super::text::{number_after, number_at};

#[derive(Clone, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Location {
    pub file: PathBuf,
    /// Both start at one. The column counts bytes.
    pub line: usize,
    pub column: usize,
}

/// The folders that cargo downloads packages to.
pub fn download_folders() -> &'static [PathBuf] {
    static FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let named = env::var_os("CARGO_HOME").and_then(|home| path::absolute(home).ok());
        let home = named.or_else(|| Some(env::home_dir()?.join(".cargo")));
        home.iter().flat_map(|home| [home.join("registry"), home.join("git")]).collect()
    });
    &FOLDERS
}

/// Whether it is in the standard library, or in a package that cargo has downloaded.
pub fn is_in_dependency(path: &Path) -> bool {
    let text = path.to_string_lossy().replace('\\', "/");
    // With its sources installed, the standard library's paths lead to those.
    text.starts_with("/rustc/")
        || text.contains("/lib/rustlib/src/rust/")
        || download_folders().iter().any(|folder| path.starts_with(folder))
}

#[derive(Debug)]
pub(super) struct Locations {
    text: String,
    /// Where the line `!N = ..` starts, for each `N`.
    starts: Vec<usize>,
}

impl Locations {
    pub(super) fn new(text: String) -> Self {
        let mut starts = Vec::new();
        for start in memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1) {
            let id = text[start..].strip_prefix('!').and_then(number_at::<usize>);
            if let Some(id) = id {
                starts.resize(starts.len().max(id + 1), 0);
                starts[id] = start;
            }
        }
        Self { text, starts }
    }

    fn node(&self, id: u32) -> Option<&str> {
        self.text[*self.starts.get(id as usize)?..].lines().next()
    }

    /// For inlined code, the call that it was inlined at.
    pub(super) fn get(&self, id: u32) -> Option<Location> {
        let mut node = self.node(id)?;
        while let Some(caller) = number_after(node, "inlinedAt: !") {
            node = self.node(caller)?;
        }
        let line = number_after(node, "line: ").filter(|line| *line > 0)?;
        let column = number_after(node, "column: ").unwrap_or(1);
        let file = loop {
            match number_after(node, "file: !") {
                Some(file) => break self.node(file)?,
                None => node = self.node(number_after(node, "scope: !")?)?,
            }
        };
        let folder = string_after(file, "directory: \"")?;
        Some(Location {
            file: Path::new(&folder).join(string_after(file, "filename: \"")?),
            line,
            column,
        })
    }
}

/// LLVM writes each byte that is not plain ASCII as `\XX`, and a backslash twice.
fn string_after(node: &str, label: &str) -> Option<String> {
    let mut rest = node.split_once(label)?.1.split('"').next()?;
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let length = if escape.starts_with('\\') { 1 } else { 2 };
        bytes.push(u8::from_str_radix(escape.get(..length)?, 16).unwrap_or(b'\\'));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes).ok()
}
