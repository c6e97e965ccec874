//! Makes a summary in one pass over the IR.

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names;
use super::summary::{Constant, Function, Reference, Summary, Symbol, TypeKey};
use super::text::{names_after, number_after, size_of_type, split_list, split_name};

/// A closure's or an async block's destructor has a short name of its own, since the search skips it.
pub const DROP_OF_CLOSURE: &str = "drop of a closure";
pub const DROP: &str = "drop";
/// Stands for the method that a closure or an async block is, which has no name.
pub const CLOSURE: &str = "{closure}";

impl Summary {
    pub fn of(ir: &str) -> Self {
        let metadata_start = memmem::rfind(ir.as_bytes(), b"\n!0 = ").unwrap_or(ir.len());
        let (code, metadata) = ir.split_at(metadata_start);
        let first_function = memmem::find(code.as_bytes(), b"\ndefine ").unwrap_or(code.len());
        let mut scanner = Scanner {
            summary: Self { metadata_start: metadata_start as u64, ..Self::default() },
            texts: FxHashMap::default(),
            type_keys: type_keys(metadata),
            constants: FxHashSet::default(),
        };
        scanner.add_constants(&code[..first_function]);
        let end_of_body = memmem::Finder::new(b"\n}\n");
        for start in memmem::find_iter(code.as_bytes(), b"\ndefine ") {
            let length = end_of_body.find(&code.as_bytes()[start..]).unwrap_or(0);
            scanner.add_function(code, start + 1, start + length.max(1));
        }
        scanner.summary
    }
}

/// The lines `!7 = !{i32 -12345}`.
fn type_keys(metadata: &str) -> FxHashMap<u32, TypeKey> {
    let each = memmem::find_iter(metadata.as_bytes(), b" = !{i32 ").filter_map(|at| {
        let id = metadata[..at].rsplit_once('!')?.1.parse().ok()?;
        Some((id, number_after(&metadata[at..], "i32 ")?))
    });
    each.collect()
}

struct Scanner {
    summary: Summary,
    texts: FxHashMap<String, u32>,
    type_keys: FxHashMap<u32, TypeKey>,
    constants: FxHashSet<Symbol>,
}

/// Those that rustc mangles are the same in every crate.
fn is_shared(name: &str) -> bool {
    name.starts_with("_R")
}

impl Scanner {
    fn intern(&mut self, text: &str) -> u32 {
        if let Some(index) = self.texts.get(text) {
            return *index;
        }
        let index = self.summary.texts.len() as u32;
        self.summary.texts.push(text.to_owned());
        self.texts.insert(text.to_owned(), index);
        index
    }

    fn add_constants(&mut self, head: &str) {
        let mut fields: FxHashMap<&str, Vec<(u32, &str)>> = FxHashMap::default();
        for line in head.lines().filter_map(|line| line.strip_prefix('@')) {
            let (name, value) = split_name(line);
            // A static that can be written to is kept even if it leads to no function yet.
            let is_variable =
                is_shared(name) && value.contains(" global ") && !value.contains(" external ");
            if is_variable || value.contains("ptr @") {
                fields.insert(name, pointers_in(value));
            }
        }
        for name in fields.keys() {
            let mut references = Vec::new();
            collect(name, &fields, &mut FxHashSet::default(), &mut references);
            if !references.is_empty() || is_shared(name) {
                let symbol = Symbol::of(name);
                self.constants.insert(symbol);
                self.summary.constants.push(Constant {
                    symbol,
                    is_static: is_shared(name),
                    references,
                });
            }
        }
    }

    fn add_function(&mut self, code: &str, start: usize, end: usize) {
        let text = &code[start..end];
        let (header, body) = text.split_once('\n').unwrap_or((text, ""));
        let Some((symbol, _)) = names_after('@', header).next() else { return };
        let mut comments =
            code[..start].lines().rev().take(2).filter_map(|line| line.strip_prefix("; "));
        let name = comments.find(|line| !line.starts_with("Function Attrs")).unwrap_or(symbol);
        let name_start = (name.as_ptr().addr() - code.as_ptr().addr()) as u64;

        let (mut calls, mut mentions) = (Vec::new(), Vec::new());
        for (mentioned, rest) in names_after('@', body) {
            let symbol = Symbol::of(mentioned);
            if rest.starts_with('(') {
                calls.extend(is_shared(mentioned).then_some(symbol));
                self.summary.is_test |=
                    mentioned.contains("4test") && mentioned.contains("test_main_static");
            } else if is_shared(mentioned) || self.constants.contains(&symbol) {
                mentions.push(symbol);
            }
        }
        let mut indirect_calls: Vec<TypeKey> = memmem::find_iter(body.as_bytes(), b"\"kcfi\"(")
            .filter_map(|at| number_after(&body[at..], "i32 "))
            .collect();
        sort_and_dedup(&mut calls);
        sort_and_dedup(&mut mentions);
        sort_and_dedup(&mut indirect_calls);

        let type_key =
            number_after(header, "!kcfi_type !").and_then(|id| self.type_keys.get(&id).copied());
        let full_name = names::demangled(name);
        let function = Function {
            symbol: Symbol::of(symbol),
            short_name: self.intern(&short_name(&full_name)),
            defining_crate: self.intern(names::defining_crate(symbol)),
            is_generic_over_code: ["dyn core::", "> core::", "fn("]
                .iter()
                .any(|it| full_name.contains(it)),
            name: name_start..name_start + name.len() as u64,
            body: start as u64..end as u64,
            type_key: type_key.unwrap_or_default(),
            calls,
            indirect_calls,
            mentions,
        };
        self.summary.functions.push(function);
    }
}

fn short_name(name: &str) -> String {
    let is_drop = ["core::ptr::drop_in_place::<", "core::ptr::drop_glue::<"]
        .iter()
        .any(|it| name.starts_with(it));
    match name.strip_suffix('>').and_then(names::parent) {
        Some(_) if is_drop => DROP_OF_CLOSURE.to_owned(),
        None if is_drop => DROP.to_owned(),
        _ => names::without_arguments(name),
    }
}

fn sort_and_dedup<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
}

/// The names in a constant's value, each with its offset.
fn pointers_in(value: &str) -> Vec<(u32, &str)> {
    let fields =
        value.split_once("}> <{").map_or_else(|| vec![value], |(_, fields)| split_list(fields));
    let mut offset = 0;
    let each = fields.into_iter().filter_map(|field| {
        let at = offset;
        offset += size_of_type(field);
        let pointer = if field.starts_with('[') { None } else { field.find("ptr @") };
        Some((at, split_name(&field[pointer? + "ptr @".len()..]).0))
    });
    each.collect()
}

fn collect<'a>(
    name: &'a str,
    fields: &FxHashMap<&'a str, Vec<(u32, &'a str)>>,
    seen: &mut FxHashSet<&'a str>,
    references: &mut Vec<Reference>,
) {
    match fields.get(name) {
        _ if !seen.insert(name) => {}
        Some(slots) if name.starts_with("vtable.") => {
            let functions = slots.iter().filter(|(_, target)| is_shared(target));
            references
                .push(Reference::Vtable(functions.map(|(at, it)| (*at, Symbol::of(it))).collect()));
        }
        Some(inner) => {
            inner.iter().for_each(|(_, target)| collect(target, fields, seen, references))
        }
        None => references.extend(is_shared(name).then(|| Reference::Function(Symbol::of(name)))),
    }
}
