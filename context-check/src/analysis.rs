//! Takes each program through the stages, and gathers their findings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Artifact;
use rustc_hash::FxHashSet;

use crate::build::Built;
use crate::graph::{Graph, Libraries, Program};
use crate::ir::Module;
use crate::libraries::runtime;
use crate::report::{Finding, UsersCode, findings};
use crate::search::{self, Cause, Judge};

#[derive(Debug, Default)]
pub struct Analysis<'a> {
    /// Each with the first program that has it.
    pub findings: Vec<(&'a Artifact, Finding)>,
    pub programs: usize,
    pub functions: usize,
}

impl<'a> Analysis<'a> {
    pub fn of(built: &'a Built, root: &Path) -> Result<Self> {
        confirm_runtime(built)?;
        let mut modules = Vec::new();
        for library in &built.libraries {
            modules.extend(library.open()?);
        }
        let libraries = Libraries::link(&modules);
        let users_code = UsersCode::new(&built.users_crates, root);
        let mut analysis = Self { functions: count_functions(&modules), ..Self::default() };
        // The reads that can run, by function and type. `None` once some program has reached one.
        let mut unreached: BTreeMap<(String, String), Option<(&Artifact, Finding)>> =
            BTreeMap::new();

        for (artifact, ir) in &built.programs {
            let own = ir.open()?;
            let program = Program::link(&libraries, &own);
            let roots = program
                .roots()
                .with_context(|| format!("can't find where `{}` starts", artifact.target.name))?;
            analysis.programs += usize::from(!roots.is_empty());
            analysis.functions += count_functions(&own);
            let graph = Graph::build(&program, &roots, |name| users_code.is_users(name))?;
            let searched = search::search(&graph, &roots, &users_code);
            analysis.findings.extend(
                findings(&program, searched.faults).into_iter().map(|finding| (artifact, finding)),
            );

            if searched.gave_up {
                let at = roots
                    .iter()
                    .find(|root| graph.matters(**root))
                    .and_then(|root| program.location(*root))
                    .unwrap_or_default();
                let types: BTreeSet<String> = graph
                    .reads
                    .iter()
                    .map(|(_, ty)| ty.clone())
                    .filter(|ty| !users_code.accepts(&at, ty))
                    .collect();
                analysis.findings.extend(
                    (!types.is_empty()).then(|| (artifact, Finding::at(at, Cause::GaveUp, types))),
                );
            }

            for (function, ty) in graph
                .reads
                .iter()
                .filter(|(function, _)| users_code.is_users(program.name(*function)))
            {
                let key = (program.name(*function).short.to_owned(), ty.clone());
                if searched.visited.contains(function) {
                    unreached.insert(key, None);
                    continue;
                }
                let location = || {
                    program.location(*function).filter(|location| !users_code.accepts(location, ty))
                };
                unreached.entry(key).or_insert_with(|| {
                    Some((
                        artifact,
                        Finding::at(location()?, Cause::Unreached, [ty.clone()].into()),
                    ))
                });
            }
        }
        ensure!(
            analysis.programs > 0,
            "there is nothing to check: the selected targets have no `main` and no test\n\
             A library is checked through the binaries, examples and tests that use it."
        );
        analysis.findings.extend(unreached.into_values().flatten());
        let mut seen = FxHashSet::default();
        analysis.findings.retain(|(_, finding)| {
            seen.insert((finding.cause, finding.place(), finding.types.clone()))
        });
        Ok(analysis)
    }
}

fn count_functions(modules: &[Module]) -> usize {
    modules.iter().map(|module| module.summary.functions.len()).sum()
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
