//! Answers each compile error with the smallest edit that the manual gives for it.

use std::collections::BTreeSet;

use crate::annotate::{Annotated, File, Form, resolve};
use crate::cargo::Diagnostic;
use crate::scan::Owner;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    /// It calls a checked generic function with `::<..>`, which takes one more `_`.
    Turbofish,
    /// Its trait is used as `dyn`, so it gets `check = runtime`.
    DynCompatibility,
    /// Its trait is implemented for, or called on, a `?Sized` type, and gets `dyn = false`.
    Unsized,
    /// A destructor, or code with no attribute, calls it, so it gets `check = runtime`.
    UncheckedCaller,
    /// A closure in it gets `move`.
    Move,
    /// A closure in it gets `#[unbound]`.
    Unbound,
    /// Some other error, which `check = runtime` or else removing the attribute ends.
    Other,
}

/// A file's index, and an offset in it.
type Place = (usize, usize);

/// Returns whether anything changed.
pub fn repair_all(files: &mut [File], errors: &[Diagnostic]) -> bool {
    // The other errors are often consequences of these.
    let mut changed = false;
    for error in errors {
        if repair_known_cost(files, error).is_some() {
            eprintln!("{}", error.rendered.lines().take(2).collect::<String>());
            changed = true;
        }
    }
    if changed {
        return true;
    }
    let mut repaired = BTreeSet::new();
    for error in errors {
        let places = places(files, error);
        let function =
            places.iter().find_map(|&(file, at)| Some((file, files[file].function_at(at)?)));
        let Some((file, function)) = function.filter(|function| repaired.insert(*function)) else {
            continue;
        };
        eprintln!("{}", error.rendered);
        changed |= repair_closure(files, error, &places).is_some()
            || weaken(files, file, function).is_some();
    }
    changed
}

fn places(files: &[File], error: &Diagnostic) -> Vec<Place> {
    let locations = error.primary.iter().chain(&error.related);
    locations.filter_map(|location| resolve(files, location)).collect()
}

fn repair_known_cost(files: &mut [File], error: &Diagnostic) -> Option<()> {
    let related: Vec<Place> = error.related.iter().filter_map(|it| resolve(files, it)).collect();
    if error.code == "E0107" {
        let (file, name) = resolve(files, error.primary.first()?)?;
        let (_, end) = *files[file].turbofishes.iter().find(|(start, _)| *start == name)?;
        let file = &mut files[file];
        if !error.rendered.contains("remove the unnecessary") {
            return insert(file, end, ", _", Repair::Turbofish);
        }
        // The callee has lost its check since.
        file.insertions.remove(&(end, ", _".to_owned())).then_some(())?;
        let Some(function) = file.function_at(end) else { return Some(()) };
        let Annotated { function, repairs, .. } = &mut file.functions[function];
        if !file.insertions.iter().any(|(at, text)| text == ", _" && function.bytes.contains(at)) {
            repairs.remove(&Repair::Turbofish);
        }
        return Some(());
    }
    if ["`dyn = false`", "arbitrary self type"].iter().any(|sign| error.rendered.contains(sign)) {
        return related.iter().find_map(|&(file, at)| opt_out_of_dyn(&mut files[file], at));
    }
    let repair = match error.code.as_str() {
        "E0038" => Repair::DynCompatibility,

        "E0277" if error.message.starts_with("missing context") => Repair::UncheckedCaller,
        _ => return None,
    };
    // A note points at the signature of each function that is in the way.
    let in_signature = |&(file, at): &Place| {
        let function = files[file].function_at(at)?;
        (at < files[file].functions[function].function.signature.end).then_some((file, function))
    };
    let callees: Vec<_> = related.iter().filter_map(in_signature).collect();
    let changes = callees
        .into_iter()
        .filter_map(|(file, function)| check_at_run_time(files, file, function, repair));
    (changes.count() > 0).then_some(())
}

/// `at` is the start of a trait, or in one of its methods.
fn opt_out_of_dyn(file: &mut File, at: usize) -> Option<()> {
    let method_of =
        file.function_at(at).map(|function| file.functions[function].function.owner.clone());
    let declared = file
        .traits
        .iter_mut()
        .find(|it| it.start == at || method_of == Some(Owner::Trait(it.name.clone())))?;
    let owner = Owner::Trait(declared.name.clone());
    for method in file.functions.iter_mut().filter(|it| it.function.owner == owner) {
        method.repairs.insert(Repair::Unsized);
    }
    std::mem::take(&mut declared.supports_dyn).then_some(())
}

fn repair_closure(files: &mut [File], error: &Diagnostic, places: &[Place]) -> Option<()> {
    let starts_with = |&(file, at): &Place, text| files[file].source[at..].starts_with(text);
    let closure = places.iter().find(|it| starts_with(it, "|") || starts_with(it, "move |"))?;
    let wants_move = error.code == "E0373" && starts_with(closure, "|");
    let (file, at) = (&mut files[closure.0], closure.1);
    let moved = wants_move.then(|| insert(file, at, "move ", Repair::Move)).flatten();
    moved.or_else(|| insert(file, at, "#[unbound] ", Repair::Unbound))
}

fn insert(file: &mut File, at: usize, text: &str, repair: Repair) -> Option<()> {
    if let Some(function) = file.function_at(at) {
        file.functions[function].repairs.insert(repair);
    }
    file.insertions.insert((at, text.to_owned())).then_some(())
}

fn weaken(files: &mut [File], file: usize, function: usize) -> Option<()> {
    check_at_run_time(files, file, function, Repair::Other).or_else(|| {
        let annotated = &mut files[file].functions[function];
        matches!(annotated.form, Form::Runtime | Form::Optional | Form::Entry).then(|| {
            annotated.form = Form::Removed;
            annotated.repairs.insert(Repair::Other);
        })
    })
}

/// A trait's method changes together with its impls.
fn check_at_run_time(files: &mut [File], file: usize, index: usize, repair: Repair) -> Option<()> {
    let trait_of = |owner: &Owner| match owner {
        Owner::Trait(name) | Owner::TraitImpl(name) => Some(name.clone()),
        Owner::None | Owner::Inherent => None,
    };
    let (krate, target) = (files[file].krate, &mut files[file].functions[index]);
    if target.form != Form::Checked {
        return None;
    }
    target.form = Form::Runtime;
    target.repairs.insert(repair);
    let (name, owner) = (target.function.name.clone(), trait_of(&target.function.owner));
    let in_crate = files.iter_mut().filter(|file| owner.is_some() && file.krate == krate);
    for other in in_crate.flat_map(|file| &mut file.functions) {
        let is_same = other.function.name == name && trait_of(&other.function.owner) == owner;
        if is_same && other.form == Form::Checked {
            other.form = Form::Runtime;
            other.repairs.insert(repair);
        }
    }
    Some(())
}
