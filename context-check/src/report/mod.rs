//! Says what was found, to people or as cargo's JSON records.

mod finding;
mod render;
mod source;
mod wording;

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use annotate_snippets::Renderer;
use anstream::ColorChoice;
use cargo_metadata::Artifact;
use clap::builder::styling::{AnsiColor, Style};
use serde_json::json;

pub use finding::{Finding, findings};
pub use render::Level;
use source::Sources;
pub use source::UsersCode;
use wording::Wording;

use crate::options::Options;

const RED: Style = AnsiColor::BrightRed.on_default().bold();
const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();

#[derive(Debug)]
pub struct Reporter<'a> {
    options: &'a Options,
    sources: Sources,
}

impl<'a> Reporter<'a> {
    pub fn new(options: &'a Options, root: &Path) -> Self {
        match options.color.clone().or_else(|| std::env::var("CARGO_TERM_COLOR").ok()).as_deref() {
            Some("always") => ColorChoice::Always.write_global(),
            Some("never") => ColorChoice::Never.write_global(),
            _ => {}
        }
        Self { options, sources: Sources::new(root) }
    }

    /// Prints a JSON record, if those are wanted. The exit code still counts if no one reads on.
    pub fn pass_on(&self, record: &str) {
        if self.options.json_format.is_some() {
            let _closed = writeln!(io::stdout(), "{record}");
        }
    }

    pub fn finding(&self, program: &Artifact, finding: &Finding) -> Level {
        let wording = Wording::of(finding, &self.sources);
        let level = if wording.is_undecided && !self.options.denies_undecided {
            Level::Warning
        } else {
            Level::Error
        };
        let text = |renderer: Renderer| render::text(&wording, level, &self.sources, &renderer);
        let rendered = match self.options.json_format.as_deref() {
            None => {
                anstream::eprint!("{}", text(Renderer::styled()));
                return level;
            }
            Some(format) if format.ends_with("ansi") => text(Renderer::styled()),
            Some(format) => text(Renderer::plain().short_message(format.ends_with("short"))),
        };
        self.pass_on(
            &render::record(&wording, level, &self.sources, program, &rendered).to_string(),
        );
        level
    }

    /// A line of progress, like cargo's.
    pub fn status(&self, verb: &str, text: &str) {
        if !self.options.is_quiet {
            anstream::eprintln!("{GREEN}{verb:>12}{GREEN:#} {text}");
        }
    }

    pub fn summary(&self, programs: usize, functions: usize, time: Duration, levels: &[Level]) {
        let count = |level| levels.iter().filter(|it| **it == level).count();
        let (errors, warnings) = (count(Level::Error), count(Level::Warning));
        let found = format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"));
        let (programs, seconds) = (counted(programs, "program"), time.as_secs_f64());
        self.status(
            "Searched",
            &format!("{programs} of {functions} functions in {seconds:.2}s: {found}"),
        );
        if errors > 0 {
            anstream::eprintln!(
                "{RED}error{RED:#}: the context check failed with {}",
                counted(errors, "error")
            );
        }
    }

    pub fn end(&self, has_passed: bool) {
        self.pass_on(&json!({ "reason": "build-finished", "success": has_passed }).to_string());
    }
}

pub fn failure(error: &anyhow::Error) {
    anstream::eprintln!("{RED}error{RED:#}: {error:#}");
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
