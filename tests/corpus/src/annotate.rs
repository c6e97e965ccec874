//! Chooses each function's attribute, and writes the annotated files. Text is only ever inserted,
//! within a line, so line numbers stay those of the published source.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cargo::Location;
use crate::repair::Repair;
use crate::scan::{self, Function, Owner};
use crate::workspace::{self, Workspace};

const ENTRY: &str = "#[::context_runtime::entry_context(init = ::probe::Probe)] ";
const CHECKED: &str = "#[::context_runtime::with_context] ";
const RUNTIME: &str = "#[::context_runtime::with_context(check = runtime)] ";
const LEAF: &str = "#[::context_runtime::with_context(::probe::Probe, check = runtime)] ";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The compile-time check wherever a user could have it.
    Checked,
    /// `check = runtime` throughout.
    Runtime,
    /// An entry on each test, and nothing else until some leaves are chosen.
    Leaves,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Checked,
    Entry,
    Runtime,
    Optional,
    Const,
    /// `pin_project!` accepts only one signature for it.
    PinnedDrop,
    /// `quickcheck!` moves the entry to a wrapper, so the body goes into a second one.
    Property,
    /// Taken off again, because nothing else made it compile.
    Removed,
    /// A required read, with no attribute on its callers.
    Leaf,
    Untouched,
}

pub struct Annotated {
    pub function: Function,
    pub form: Form,
    pub repairs: BTreeSet<Repair>,
    /// Whether `cfg` keeps it.
    pub is_compiled: bool,
}

pub struct Trait {
    pub name: String,
    pub start: usize,
    pub supports_dyn: bool,
}

pub struct File {
    pub krate: &'static str,
    /// Relative to the workspace.
    pub path: PathBuf,
    pub source: String,
    pub functions: Vec<Annotated>,
    pub turbofishes: Vec<(usize, usize)>,
    /// Those that get an attribute as a whole.
    pub traits: Vec<Trait>,
    /// The text of repairs.
    pub insertions: BTreeSet<(usize, String)>,
    /// What was last written: the offset and length of each insertion, in order.
    written: Vec<(usize, usize)>,
}

pub fn load(workspace: &Workspace, mode: Mode) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (krate, published) in workspace::fetch()? {
        let mut scanned = Vec::new();
        for path in workspace::files(&published)? {
            if workspace::is_rust(&path) {
                let source = fs::read_to_string(published.join(&path))?;
                let items = scan::scan(&source).with_context(|| path.display().to_string())?;
                scanned.push((PathBuf::from(workspace.member(krate)).join(path), source, items));
            }
        }
        let traits = scanned.iter().flat_map(|(_, _, items)| &items.traits);
        let own_traits: BTreeSet<String> = traits.map(|(name, _)| name.clone()).collect();
        for (path, source, items) in scanned {
            let annotate = |function| Annotated {
                form: choose_form(&function, &own_traits, mode),
                function,
                repairs: BTreeSet::new(),
                is_compiled: false,
            };
            let traits = items.traits.into_iter().filter(|_| mode == Mode::Checked);
            files.push(File {
                krate,
                path,
                source,
                traits: traits
                    .map(|(name, start)| Trait { name, start, supports_dyn: true })
                    .collect(),
                insertions: BTreeSet::new(),
                functions: items.functions.into_iter().map(annotate).collect(),
                turbofishes: items.turbofishes,
                written: Vec::new(),
            });
        }
    }
    Ok(files)
}

fn choose_form(function: &Function, own_traits: &BTreeSet<String>, mode: Mode) -> Form {
    match &function.owner {
        _ if mode == Mode::Leaves && function.is_test() => Form::Entry,
        _ if mode == Mode::Leaves => Form::Untouched,
        _ if function.is_const => Form::Const,
        _ if function.is_property() => Form::Property,
        _ if function.is_root => Form::Entry,
        Owner::TraitImpl(name) if name == "PinnedDrop" => Form::PinnedDrop,
        Owner::TraitImpl(name) if name == "Drop" => Form::Optional,
        Owner::TraitImpl(name) if !own_traits.contains(name) => Form::Runtime,
        // A template for the methods of some impl, which may be of a foreign trait.
        Owner::None if function.has_receiver => Form::Runtime,
        _ if mode == Mode::Runtime => Form::Runtime,
        _ => Form::Checked,
    }
}

impl Annotated {
    /// Every function reads the context, so a miss anywhere fails a test.
    fn insertions(&self, source: &str) -> Vec<(usize, String)> {
        let Function { bytes, signature, first_parameter, parameter_types, .. } = &self.function;
        let reading = |attribute: &str, ty: &str| {
            let parameter = match first_parameter.1 {
                true => format!(", #[context] _probe: {ty}"),
                false => format!("#[context] _probe: {ty}, "),
            };
            vec![(bytes.start, attribute.to_owned()), (first_parameter.0, parameter)]
        };
        match self.form {
            Form::Checked => reading(CHECKED, "&::probe::Probe"),
            Form::Runtime => reading(RUNTIME, "&::probe::Probe"),
            Form::Optional => reading(CHECKED, "::core::option::Option<&::probe::Probe>"),
            Form::Entry => vec![(bytes.start, ENTRY.to_owned())],
            Form::Leaf => vec![(bytes.start, LEAF.to_owned())],
            Form::Property => {
                let types = parameter_types.iter().map(|ty| source[ty.clone()].replace('\n', " "));
                let (names, parameters): (Vec<_>, Vec<_>) = types
                    .enumerate()
                    .map(|(n, ty)| (format!("p{n}"), format!("p{n}: {ty}")))
                    .unzip();
                let output = source[self.function.output.clone()].trim();
                let outer = format!("({}) {output}", parameters.join(", "));
                vec![
                    (bytes.start, ENTRY.to_owned()),
                    (signature.start, format!("{outer} {{ {ENTRY} fn property")),
                    (bytes.end, format!(" property({}) }}", names.join(", "))),
                ]
            }
            Form::Const | Form::PinnedDrop | Form::Removed | Form::Untouched => Vec::new(),
        }
    }
}

impl File {
    pub fn write(&mut self, workspace: &Workspace) -> Result<()> {
        let attributes = self.functions.iter().flat_map(|it| it.insertions(&self.source));
        let on_traits = self.traits.iter().map(|it| {
            let option = if it.supports_dyn { "" } else { ", dyn = false" };
            (it.start, format!("#[::context_runtime::with_context(::probe::Probe{option})] "))
        });
        let mut insertions: Vec<_> =
            attributes.chain(on_traits).chain(self.insertions.iter().cloned()).collect();
        insertions.sort_by_key(|(at, _)| *at);
        let mut text = self.source.clone();
        insertions.iter().rev().for_each(|(at, inserted)| text.insert_str(*at, inserted));
        self.written = insertions.iter().map(|(at, inserted)| (*at, inserted.len())).collect();
        workspace::write(&workspace.root.join(&self.path), text.as_bytes())
    }

    /// An offset in the written file, as one in the published source.
    pub fn published_offset(&self, mut offset: usize) -> usize {
        for &(at, length) in &self.written {
            if offset > at {
                offset = offset.saturating_sub(length).max(at);
            }
        }
        offset
    }

    /// The probe was named at `offset`. In an annotated trait, its attribute speaks for the methods.
    pub fn mark_compiled(&mut self, offset: usize) {
        if let Some(declared) = self.traits.iter().find(|it| it.start == offset) {
            let owner = Owner::Trait(declared.name.clone());
            let is_declaration =
                |it: &Function| it.owner == owner && self.source[..it.bytes.end].ends_with(';');
            self.functions.iter_mut().for_each(|it| it.is_compiled |= is_declaration(&it.function));
        } else if let Some(function) = self.function_at(offset) {
            self.functions[function].is_compiled = true;
        }
    }

    pub fn function_at(&self, offset: usize) -> Option<usize> {
        self.functions.iter().rposition(|it| it.function.bytes.contains(&offset))
    }
}

/// The index of the file at `location`, and the offset in its published source.
pub fn resolve(files: &[File], location: &Location) -> Option<(usize, usize)> {
    let index = files.iter().position(|file| file.path == location.file)?;
    Some((index, files[index].published_offset(location.bytes.start)))
}
