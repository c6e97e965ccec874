//! Takes each program through the stages, and gathers their findings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Artifact;
use rustc_hash::FxHashSet;

use crate::build::Built;
use crate::engine;
use crate::findings::{Cause, Entry, NeverInstalled, Searched, Source, never_installed};
use crate::graph::{Graph, Libraries, Program};
use crate::models::{Models, runtime};
use crate::report::{Finding, UsersCode, findings};

#[derive(Debug, Default)]
pub struct Analysis<'a> {
    /// Each with the first program that has it.
    pub findings: Vec<(&'a Artifact, Finding)>,
    /// Each route, task, test and `main` that has or reads anything.
    pub entries: Vec<(&'a Artifact, Entry)>,
    pub never_installed: Vec<NeverInstalled<'a>>,
    pub first_program: Option<&'a Artifact>,
    pub programs: usize,
    /// By their names. Another program may yet reach them.
    unreached: BTreeMap<String, (&'a Artifact, Finding)>,
    visited: FxHashSet<String>,
}

/// Searches one program, and gives what was seen to `conclude`.
pub fn search<R>(
    program: &Program<'_>,
    source: &dyn Source,
    conclude: impl FnOnce(Searched<'_>) -> R,
) -> Result<R> {
    let roots = program.roots().unwrap_or_default();
    let models = Models::new(program, source);
    let graph = Graph::build(program, &roots, &models);
    models.confirm(&graph)?;
    let trace = engine::search(&graph, &models, &roots);
    Ok(conclude(Searched { graph: &graph, models: &models, trace: &trace, source }))
}

/// Searches the program again with its data followed, if anything in it could be a leak.
fn leaks(first: Searched<'_>) -> Vec<Finding> {
    let Some(flows) = first.suspected_flows() else { return Vec::new() };
    let (program, roots) = (first.graph.program, first.graph.program.roots().unwrap_or_default());
    let followed = Vec::from_iter(flows.types.iter().map(|ty| ty.to_string()));
    first.models.follow(flows);
    let trace =
        first.trace.gave_up.is_none().then(|| engine::search(first.graph, first.models, &roots));
    if let Some(trace) = trace.filter(|trace| trace.gave_up.is_none()) {
        return findings(program, Searched { trace: &trace, ..first }.leaks());
    }
    // A search that has given up has lost the keys too, and would report caches that are right.
    let at = roots.first().and_then(|root| program.location(*root)).unwrap_or_default();
    let types =
        BTreeSet::from_iter(followed.into_iter().filter(|ty| !first.source.accepts(&at, ty)));
    Vec::from_iter((!types.is_empty()).then(|| Finding::at(at, Cause::LeaksUnchecked, types)))
}

impl<'a> Analysis<'a> {
    pub fn of(builds: &'a [Built], root: &Path) -> Result<Self> {
        let users_crates =
            builds.iter().flat_map(|built| built.users_crates.iter().cloned()).collect();
        let dependencies =
            builds.iter().flat_map(|built| built.dependencies.iter().cloned()).collect();
        let users_code = UsersCode::new(&users_crates, &dependencies, root);
        let mut analysis = Self::default();
        for built in builds.iter().filter(|built| !built.programs.is_empty()) {
            analysis.add_build(built, &users_code)?;
        }
        ensure!(
            analysis.programs > 0,
            "there is nothing to check: the selected targets have no `main` and no test\n\
             A library is checked through the binaries, examples and tests that use it."
        );
        for (name, (artifact, mut finding)) in std::mem::take(&mut analysis.unreached) {
            if !analysis.visited.contains(&name) {
                finding.types.retain(|ty| !users_code.accepts(&finding.at, ty));
                analysis
                    .findings
                    .extend((!finding.types.is_empty()).then_some((artifact, finding)));
            }
        }
        let first =
            builds.iter().flat_map(|built| &built.programs).map(|(artifact, _)| artifact).next();
        analysis.first_program = first;
        analysis.never_installed = never_installed(&analysis.entries, &users_code);
        analysis.findings.extend(first.into_iter().flat_map(|it| {
            users_code.idle_comments().into_iter().map(move |finding| (it, finding))
        }));
        let mut seen = FxHashSet::default();
        analysis.findings.retain(|(_, finding)| {
            seen.insert((finding.cause, finding.place(), finding.types.clone()))
        });
        Ok(analysis)
    }

    fn add_build(&mut self, built: &'a Built, users_code: &UsersCode<'_>) -> Result<()> {
        confirm_runtime(built)?;
        let mut modules = Vec::new();
        for library in &built.libraries {
            modules.extend(library.open()?);
        }
        let libraries = Libraries::link(&modules);
        for (artifact, ir) in &built.programs {
            let own = ir.open()?;
            let program = Program::link(&libraries, &own);
            let name = &artifact.target.name;
            let roots = program
                .roots()
                .with_context(|| format!("`{name}` has no `main`: select the other targets"))?;
            self.programs += usize::from(!roots.is_empty());
            search(&program, users_code, |searched| {
                self.add_program(artifact, searched, users_code)
            })?;
        }
        Ok(())
    }

    fn add_program(
        &mut self,
        artifact: &'a Artifact,
        searched: Searched<'_>,
        users_code: &UsersCode<'_>,
    ) {
        let program = searched.graph.program;
        let found = findings(program, searched.faults())
            .into_iter()
            .chain(giving_up(searched))
            .chain(leaks(searched));
        self.findings.extend(found.map(|finding| (artifact, finding)));
        self.entries.extend(searched.entries().into_iter().map(|entry| (artifact, entry)));
        for missed in searched.unreached() {
            let Some(at) = program.location(missed.function) else { continue };
            let finding = Finding::at(at, Cause::Unreached, missed.types);
            self.unreached
                .entry(program.name(missed.function).short.to_owned())
                .or_insert((artifact, finding));
        }
        let visits = searched.trace.live.iter().map(|visit| &searched.trace.visits[*visit]);
        let mut seen = FxHashSet::default();
        for visit in visits.filter(|it| it.library.is_none() && seen.insert(it.function)) {
            self.visited.insert(program.name(visit.function).short.to_owned());
            if let Some(start) = program.location(visit.function) {
                let lines = visit
                    .events
                    .iter()
                    .filter_map(|it| program.module(visit.function).location(it.location?));
                users_code.note_searched(&start, lines);
            }
        }
    }
}

/// The warning that any of the program's reads may not have been checked.
fn giving_up(searched: Searched<'_>) -> Option<Finding> {
    searched.trace.gave_up?;
    let root = searched.trace.visits[*searched.trace.roots.first()?].function;
    let at = searched.graph.program.location(root).unwrap_or_default();
    let types: BTreeSet<String> = searched
        .required_types()
        .into_iter()
        .filter(|ty| !searched.source.accepts(&at, ty))
        .collect();
    (!types.is_empty()).then(|| Finding::at(at, Cause::GaveUp, types))
}

/// There must be one runtime, and it must have the marks that we know.
fn confirm_runtime(built: &Built) -> Result<()> {
    let runtimes = built.libraries.iter().filter(|library| library.crate_name() == runtime::CRATE);
    let modules = match Vec::from_iter(runtimes)[..] {
        [] => bail!("there is nothing to check: the selected packages don't use `context-runtime`"),
        [only] => only.open()?,
        _ => bail!(
            "can't follow two versions of `context-runtime` at once: they have separate stores"
        ),
    };
    ensure!(
        modules
            .iter()
            .flat_map(|module| &module.summary.texts)
            .any(|name| name == runtime::PROTOCOL),
        "can't follow this version of `context-runtime`: use the same release of it and of \
         `context-check`, which is {}",
        env!("CARGO_PKG_VERSION")
    );
    Ok(())
}
