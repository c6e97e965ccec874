//! `cargo context map`: what each route, task and test has, and what it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::source::Sources;
use crate::analysis::Analysis;
use crate::findings::{Entry, EntryKind};
use crate::ir::{Location, names};

/// How many of the lines that read one type are named in a row of the table.
const MOST_READS: usize = 2;

/// What one entry does with one type.
#[derive(Debug, Default)]
struct Use {
    /// As `file:line`.
    installed_at: BTreeSet<String>,
    read_at: BTreeSet<String>,
    is_required: bool,
}

#[derive(Debug)]
struct Row {
    /// Such as "route list_orders".
    title: String,
    at: String,
    /// By the type's full name.
    uses: BTreeMap<String, Use>,
}

#[derive(Debug)]
pub struct Map {
    /// Each with its title, such as "orders (binary)".
    programs: Vec<(String, Vec<Row>)>,
    /// The type and line of each install that no program reads from.
    unread: BTreeSet<(String, String)>,
}

impl Row {
    fn new(entry: &Entry, sources: &Sources) -> Self {
        let place = |at: &Option<Location>| match at {
            Some(at) => format!("{}:{}", sources.name(&at.file), at.line),
            None => "a library".to_owned(),
        };
        let mut uses: BTreeMap<String, Use> = BTreeMap::new();
        for (ty, at) in &entry.has {
            uses.entry(ty.clone()).or_default().installed_at.insert(place(at));
        }
        for read in &entry.reads {
            let used = uses.entry(read.ty.clone()).or_default();
            used.read_at.insert(place(&read.at));
            used.is_required |= read.is_required;
        }
        let title = match entry.kind {
            EntryKind::Main => "main".to_owned(),
            EntryKind::Route => format!("route {}", entry.name),
            EntryKind::Task => format!("task {}", entry.name),
            EntryKind::Test => format!("test {}", entry.name),
        };
        Self { title, at: place(&entry.at), uses }
    }
}

impl Map {
    pub(super) fn new(analysis: &Analysis<'_>, sources: &Sources) -> Self {
        let mut programs = Vec::new();
        for group in analysis.entries.chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b)) {
            let program = group[0].0;
            let kind = match (program.profile.test, program.target.is_bin()) {
                (true, _) => "tests",
                (false, true) => "binary",
                (false, false) => "program",
            };
            let mut entries = Vec::from_iter(group.iter().map(|(_, entry)| entry));
            entries.sort_by_key(|entry| (entry.kind, &entry.at));
            let rows = entries.into_iter().map(|entry| Row::new(entry, sources)).collect();
            programs.push((format!("{} ({kind})", program.target.name), rows));
        }

        let installs = |is_read: bool| -> BTreeSet<(String, String)> {
            let rows = programs.iter().flat_map(|(_, rows): &(_, Vec<Row>)| rows);
            let uses =
                rows.flat_map(|row| &row.uses).filter(|(_, it)| it.read_at.is_empty() != is_read);
            uses.flat_map(|(ty, it)| it.installed_at.iter().map(|at| (ty.clone(), at.clone())))
                .collect()
        };
        let unread = &installs(false) - &installs(true);
        Self { programs, unread }
    }

    /// Keeps only what concerns the type, which may be named with or without its module.
    pub fn keep_readers_of(&mut self, wanted: &str) {
        let is_wanted = |ty: &str| ty == wanted || names::without_modules(ty) == wanted;
        for (_, rows) in &mut self.programs {
            for row in rows.iter_mut() {
                row.uses.retain(|ty, used| is_wanted(ty) && !used.read_at.is_empty());
            }
            rows.retain(|row| !row.uses.is_empty());
        }
        self.programs.retain(|(_, rows)| !rows.is_empty());
        self.unread.retain(|(ty, _)| is_wanted(ty));
    }

    pub fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.unread.is_empty()
    }

    pub fn table(&self) -> String {
        let mut parts = Vec::from_iter(self.programs.iter().map(|(title, rows)| {
            let heading = ["Entry", "At", "Type", "Installed at", "Read at"].map(String::from);
            let lines = Vec::from_iter([heading].into_iter().chain(rows.iter().flat_map(cells)));
            format!("{title}\n{}", in_columns(&lines))
        }));
        let unread = self.unread.iter().map(|(ty, at)| {
            format!(
                "Nothing reads the `{}` that is installed at {at}, unless a log field or a header does.\n",
                names::without_modules(ty)
            )
        });
        parts.extend((!self.unread.is_empty()).then(|| unread.collect()));
        parts.join("\n")
    }

    /// An arrow leads from each install to the entries that have its value. It is dotted where the
    /// entry does not read the value.
    pub fn mermaid(&self) -> String {
        let (mut text, mut arrows) = ("flowchart LR\n".to_owned(), String::new());
        let mut installs: BTreeMap<(&str, Option<&str>), usize> = BTreeMap::new();
        for (program, (title, rows)) in self.programs.iter().enumerate() {
            let _ = writeln!(text, "  subgraph program{program}[\"{}\"]", escaped(title));
            for (index, row) in rows.iter().enumerate() {
                let node = format!("entry{program}_{index}");
                let _ = writeln!(
                    text,
                    "    {node}[\"{}<br>{}\"]",
                    escaped(&row.title),
                    escaped(&row.at)
                );
                for (ty, used) in &row.uses {
                    let places = used.installed_at.iter().map(|at| Some(at.as_str()));
                    for at in places.chain(used.installed_at.is_empty().then_some(None)) {
                        let next = installs.len();
                        let install = *installs.entry((ty, at)).or_insert(next);
                        let arrow = match (used.read_at.is_empty(), used.is_required) {
                            (true, _) => "-.->",
                            (false, true) => "-->|reads|",
                            (false, false) => "-->|may read|",
                        };
                        let _ = writeln!(arrows, "  install{install} {arrow} {node}");
                    }
                }
            }
            text += "  end\n";
        }
        for ((ty, at), index) in installs {
            let is_unread =
                at.is_some_and(|at| self.unread.contains(&(ty.to_owned(), at.to_owned())));
            let (ty, at) =
                (escaped(&names::without_modules(ty)), escaped(at.unwrap_or("not installed")));
            let remark = if is_unread { "<br>nothing reads it" } else { "" };
            let _ = writeln!(text, "  install{index}([\"{ty}<br>{at}{remark}\"])");
        }
        text + &arrows
    }
}

/// A line for each type. Only the first names the entry.
fn cells(row: &Row) -> impl Iterator<Item = [String; 5]> {
    row.uses.iter().enumerate().map(|(index, (ty, used))| {
        let once = |text: &String| if index == 0 { text.clone() } else { String::new() };
        let installed = Vec::from_iter(used.installed_at.iter().cloned()).join(", ");
        let mut reads = Vec::from_iter(used.read_at.iter().take(MOST_READS).cloned()).join(", ");
        if used.read_at.len() > MOST_READS {
            reads += &format!(" and {} more", used.read_at.len() - MOST_READS);
        }
        match (reads.is_empty(), used.is_required) {
            (true, _) => reads += "not read",
            (false, false) => reads += " (optional)",
            (false, true) => {}
        }
        let installed = if installed.is_empty() { "not installed".to_owned() } else { installed };
        [once(&row.title), once(&row.at), names::without_modules(ty), installed, reads]
    })
}

fn in_columns(lines: &[[String; 5]]) -> String {
    let widths: [usize; 5] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
    });
    let each = lines.iter().map(|line| {
        let cells = line.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}"));
        String::from_iter(cells).trim_end().to_owned() + "\n"
    });
    each.collect()
}

/// Mermaid reads a label as HTML, with `#` in place of `&` in its entities.
fn escaped(text: &str) -> String {
    let each = text.chars().map(|character| match character {
        '"' | '#' | '&' | '<' | '>' | '`' => format!("#{};", u32::from(character)),
        _ => character.to_string(),
    });
    each.collect()
}
