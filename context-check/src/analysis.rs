//! Takes each program through the stages, and gathers their findings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Artifact;
use rustc_hash::FxHashSet;

use crate::build::Built;
use crate::graph::{FunctionId, Graph, Libraries, Program};
use crate::libraries::runtime;
use crate::report::{Finding, UsersCode, findings};
use crate::search::{self, Cause, Judge};

#[derive(Debug, Default)]
pub struct Analysis<'a> {
    /// Each with the first program that has it.
    pub findings: Vec<(&'a Artifact, Finding)>,
    pub programs: usize,
}

impl<'a> Analysis<'a> {
    pub fn of(builds: &'a [Built], root: &Path) -> Result<Self> {
        let (mut analysis, mut unreached) = (Self::default(), Unreached::new());
        let has_programs = |built: &&Built| !built.programs.is_empty();
        for built in builds.iter().filter(has_programs) {
            analysis.add(built, root, &mut unreached)?;
        }
        analysis.finish(unreached)
    }

    fn add(&mut self, built: &'a Built, root: &Path, unreached: &mut Unreached<'a>) -> Result<()> {
        confirm_runtime(built)?;
        let mut modules = Vec::new();
        for library in &built.libraries {
            modules.extend(library.open()?);
        }
        let libraries = Libraries::link(&modules);
        let users_code = UsersCode::new(&built.users_crates, root);

        for (artifact, ir) in &built.programs {
            let own = ir.open()?;
            let program = Program::link(&libraries, &own);
            let name = &artifact.target.name;
            let roots = program
                .roots()
                .with_context(|| format!("`{name}` has no `main`: select the other targets"))?;
            self.programs += usize::from(!roots.is_empty());

            let graph = Graph::build(&program, &roots, |name| users_code.is_users(name))?;
            let searched = search::search(&graph, &roots, &users_code);
            note_unreached(&graph, &searched.visited, &users_code, artifact, unreached);
            let mut found = findings(&program, searched.faults);
            if searched.gave_up {
                found.extend(giving_up(&graph, &roots, &users_code));
            }
            self.findings.extend(found.into_iter().map(|finding| (artifact, finding)));
        }
        Ok(())
    }

    fn finish(mut self, unreached: Unreached<'a>) -> Result<Self> {
        ensure!(
            self.programs > 0,
            "there is nothing to check: the selected targets have no `main` and no test\n\
             A library is checked through the binaries, examples and tests that use it."
        );
        self.findings.extend(unreached.into_values().flatten());
        let mut seen = FxHashSet::default();
        self.findings.retain(|(_, finding)| {
            seen.insert((finding.cause, finding.place(), finding.types.clone()))
        });
        Ok(self)
    }
}

/// The reads that can run, by function and type. `None` once some program has reached one.
type Unreached<'a> = BTreeMap<(String, String), Option<(&'a Artifact, Finding)>>;

fn note_unreached<'a>(
    graph: &Graph<'_>,
    visited: &FxHashSet<FunctionId>,
    judge: &dyn Judge,
    artifact: &'a Artifact,
    unreached: &mut Unreached<'a>,
) {
    let program = graph.program;
    for (function, ty) in graph.reads.iter().filter(|(it, _)| judge.is_users(program.name(*it))) {
        let key = (program.name(*function).short.to_owned(), ty.clone());
        if visited.contains(function) {
            unreached.insert(key, None);
            continue;
        }
        unreached.entry(key).or_insert_with(|| {
            let at = program.location(*function).filter(|at| !judge.accepts(at, ty))?;
            Some((artifact, Finding::at(at, Cause::Unreached, [ty.clone()].into())))
        });
    }
}

/// The warning that any of the program's reads may not have been checked.
fn giving_up(graph: &Graph<'_>, roots: &[FunctionId], judge: &dyn Judge) -> Option<Finding> {
    let root = roots.iter().find(|root| graph.matters(**root))?;
    let at = graph.program.location(*root).unwrap_or_default();
    let read = graph.reads.iter().map(|(_, ty)| ty.clone());
    let types: BTreeSet<String> = read.filter(|ty| !judge.accepts(&at, ty)).collect();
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
