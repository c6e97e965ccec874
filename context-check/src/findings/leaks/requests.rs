//! Whether a type is installed for each request, with a value of that request's own.

use super::{Access, Doubt, Leaks};
use crate::domain::{Site, Type};
use crate::engine::{Action, Flows, Step};
use crate::findings::installs::Install;
use crate::graph::FunctionId;
use crate::ir::{Callee, Operand, Operation, Slice};
use crate::models::{self, runtime};

/// The scopes that some code runs under, each time for another request.
pub(super) struct Request {
    pub installed: Site,
    pub doubt: Option<Doubt>,
    /// The steps that open them.
    pub starts: Vec<Step>,
}

impl Leaks<'_> {
    /// `None` if all runs of `steps` see one and the same `ty`.
    pub(super) fn request_around(&self, steps: &[Step], ty: Type) -> Option<Request> {
        let installs = self.searched.installs_around(steps, ty);
        let mut sites = Vec::from_iter(installs.iter().map(|install| install.at));
        sites.sort();
        sites.dedup();
        let has_several = sites.len() > 1;
        sites.retain(|site| !self.is_same_each_time(*site, ty, has_several));
        let varying = installs.iter().filter(|install| sites.contains(&install.at));
        let starts = Vec::from_iter(varying.map(|install| self.opening(*install, ty)));
        let installed = *sites.first().filter(|_| self.can_run_again(&starts))?;
        Some(Request {
            installed,
            doubt: self.is_copied_around(ty).then_some(Doubt::SameValue),
            starts,
        })
    }

    /// An entry installs its values once, and then makes many calls under them.
    pub(super) fn opening(&self, install: Install, ty: Type) -> Step {
        let trace = self.searched.trace;
        let mut earlier =
            self.steps_of(install.step.visit).into_iter().take(install.step.event + 1).rev();
        let opens = |step: &Step| matches!(trace.event(*step).action, Action::Install(it, at) if it == ty && at == install.at);
        earlier.find(opens).unwrap_or(install.step)
    }

    /// Our function that is given a `ty` at this line, and the argument that it is in.
    fn installing_call(&self, site: Site, ty: Type) -> Option<(FunctionId, Operand)> {
        let (program, body) = (self.searched.graph.program, self.body(site.function));
        let mut here = body.instructions().filter(|(_, it)| it.location == site.location);
        here.find_map(|(_, instruction)| {
            let Operation::Call { callee: Callee::Direct(symbol), arguments, .. } =
                &instruction.operation
            else {
                return None;
            };
            let callee = program.find(*symbol)?;
            let name = program.name(callee);
            let installs = runtime::is_ours(name.defining_crate)
                && ["install", "scope", "with", "new"].iter().any(|it| name.last().contains(it))
                && program.full_name(callee).contains(ty.as_str());
            installs.then(|| {
                let value = arguments.get(models::position_of_value(program, callee));
                (callee, value.copied().unwrap_or(Operand::Plain))
            })
        })
    }

    fn ingredients(&self, site: Site, ty: Type) -> Option<Slice> {
        let (callee, value) = self.installing_call(site, ty)?;
        let is_layer = self.searched.graph.program.name(callee).defining_crate != runtime::CRATE;
        if is_layer {
            return None;
        }
        let (program, body) = (self.searched.graph.program, self.body(site.function));
        let mut slice = body.slice_of(value);
        // Our macros pass the value through functions that only confirm its type.
        for (place, instruction) in body.instructions() {
            if let Operation::Call { callee: Callee::Direct(symbol), .. } = instruction.operation
                && program.find(symbol).is_some_and(|it| program.name(it).last() == "confirm")
            {
                slice.places.remove(&place);
            }
        }
        Some(slice)
    }

    pub(super) fn add_ingredients(&self, flows: &mut Flows) {
        let mut installs =
            Vec::from_iter(self.searched.trace.steps().filter_map(
                |(_, event)| match event.action {
                    Action::Install(ty, at)
                        if flows.types.contains(&ty) && !runtime::is_owned(ty) =>
                    {
                        Some((ty, at))
                    }
                    _ => None,
                },
            ));
        installs.sort();
        installs.dedup();
        for (ty, site) in installs {
            let Some(mut slice) = self.ingredients(site, ty) else { continue };
            // The first parameter of a closure or an async block leads to all that it has captured.
            if self.searched.graph.program.name(site.function).short.ends_with('}') {
                slice.registers.remove(&0);
            }
            flows.ingredients.entry(site.function).or_default().push((ty, slice));
        }
    }

    /// Whether it is a constant, a copy of the application's state, or built with no look at the
    /// request. Constants at several lines do differ.
    fn is_same_each_time(&self, site: Site, ty: Type, has_others: bool) -> bool {
        let program = self.searched.graph.program;
        let Some(slice) = self.ingredients(site, ty) else {
            let builder = self
                .installing_call(site, ty)
                .and_then(|(layer, _)| models::callback_of(program, layer));
            return builder.is_some_and(|builder| self.ignores_request(builder, has_others));
        };
        let body = self.body(site.function);
        let operations = || body.instructions().filter(|(place, _)| slice.places.contains(place));
        let has_input = slice.registers.iter().any(|register| body.parameters.contains(register))
            || operations().any(|(_, it)| {
                matches!(
                    it.operation,
                    Operation::Call { .. } | Operation::Offset { .. } | Operation::Combine { .. }
                )
            });
        let mut calls = operations().filter_map(|(place, it)| match it.operation {
            Operation::Call { callee: Callee::Direct(symbol), .. } => {
                Some((place, program.find(symbol)))
            }
            _ => None,
        });
        let is_state = |place| {
            let is_here = |step: Step| {
                self.function(step.visit) == site.function
                    && self.searched.trace.event(step).place == place
            };
            self.accesses.iter().any(|(step, access)| matches!(access, Access::Clones(_, from) if is_here(*step) && self.is_fixed(*from)))
        };
        let mut has_copy = false;
        let only_copies = calls.all(|(place, callee)| {
            has_copy |= is_state(place);
            is_state(place) || callee.is_some_and(|it| program.name(it).last() == "deref")
        });
        (!has_input && !has_others) || (only_copies && has_copy)
    }

    /// A builder that counts or draws a number makes a new value each time, with no request.
    fn ignores_request(&self, builder: FunctionId, has_others: bool) -> bool {
        let (program, body) = (self.searched.graph.program, self.body(builder));
        let Some(request) = body.parameters.last().map(|it| Operand::Register(*it)) else {
            return false;
        };
        let copies = |callee| {
            ["clone", "into", "from", "to_owned", "to_string", "deref"]
                .contains(&program.name(callee).last())
        };
        let is_copy = program.calls(builder).any(|callee| program.name(callee).last() == "clone");
        !body.instructions().any(|(_, it)| it.operation.inputs().contains(&request))
            && program.calls(builder).all(copies)
            && (is_copy || !has_others)
    }

    /// Whether a `ty` is cloned outside any scope of it, as a pool is on its way to each handler.
    fn is_copied_around(&self, ty: Type) -> bool {
        let program = self.searched.graph.program;
        let name = format!("<{} as core::clone::Clone>::clone", *ty);
        let short = crate::ir::names::without_arguments(&name);
        self.accesses.iter().any(|(step, access)| {
            matches!(access, Access::Clones(it, _) if program.name(*it).short == short && program.full_name(*it) == name)
                && self.searched.installs_around(&[*step], ty).is_empty()
        })
    }
}
