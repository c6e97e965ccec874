//! Says what was found, as text and as cargo's JSON records. It prints nothing itself.

mod allow;
mod coverage;
mod finding;
mod leaks;
mod map;
mod render;
mod source;
mod wording;

use std::path::Path;

use annotate_snippets::{Group, Renderer};
use cargo_metadata::Artifact;

pub use allow::UsersCode;
pub use finding::{Finding, findings};
pub use map::Map;
pub use render::Level;
use source::Sources;
use wording::Wording;

use crate::analysis::Analysis;

#[derive(Debug)]
struct Diagnostic<'a> {
    program: &'a Artifact,
    wording: Wording,
    level: Level,
}

#[derive(Debug)]
pub struct Report<'a> {
    analysis: &'a Analysis<'a>,
    diagnostics: Vec<Diagnostic<'a>>,
    sources: Sources,
}

impl<'a> Report<'a> {
    pub fn new(analysis: &'a Analysis<'a>, root: &Path, denies_undecided: bool) -> Self {
        let sources = Sources::new(root);
        let diagnostics = analysis.findings.iter().map(|(program, finding)| {
            let wording = Wording::of(finding, &sources);
            let is_warning = wording.is_undecided && !denies_undecided;
            Diagnostic {
                program,
                wording,
                level: if is_warning { Level::Warning } else { Level::Error },
            }
        });
        let warnings = coverage::warnings(analysis).into_iter();
        let warnings = warnings.map(|(program, wording)| Diagnostic {
            program,
            wording,
            level: Level::Warning,
        });
        Self { analysis, diagnostics: diagnostics.chain(warnings).collect(), sources }
    }

    pub fn count(&self, level: Level) -> usize {
        self.diagnostics.iter().filter(|it| it.level == level).count()
    }

    pub fn texts(&self, renderer: &Renderer) -> Vec<String> {
        let each = self.diagnostics.iter();
        each.map(|it| render::text(&it.wording, it.level, &self.sources, renderer)).collect()
    }

    pub fn records(&self, renderer: &Renderer) -> Vec<String> {
        let each = self.diagnostics.iter().zip(self.texts(renderer)).map(|(it, text)| {
            render::record(&it.wording, it.level, &self.sources, it.program, &text).to_string()
        });
        each.collect()
    }

    pub fn programs(&self) -> usize {
        self.analysis.programs
    }

    /// What was checked.
    pub fn coverage(&self) -> String {
        coverage::summary(self.analysis)
    }

    pub fn map(&self) -> Map {
        Map::new(self.analysis, &self.sources)
    }

    /// The last line of a check that has found errors.
    pub fn failure(&self) -> String {
        let errors = counted(self.count(Level::Error), "error");
        error_line(&anyhow::anyhow!("the context check failed with {errors}"))
    }
}

pub fn error_line(error: &anyhow::Error) -> String {
    let title = annotate_snippets::Level::ERROR.primary_title(format!("{error:#}"));
    Renderer::styled().render(&[Group::with_title(title)])
}

/// A message that is about no line of code.
pub fn plain_message(level: Level, title: &str, help: &str, renderer: &Renderer) -> String {
    use annotate_snippets::Level as Shown;

    let shown = if level == Level::Error { Shown::ERROR } else { Shown::WARNING };
    renderer.render(&[shown.primary_title(title).element(Shown::HELP.message(help))])
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
