//! Prints for people, or cargo's JSON records.

use std::io::{self, Write};
use std::time::Duration;

use annotate_snippets::Renderer;
use anstream::ColorChoice;
use cargo_metadata::Message;
use clap::builder::styling::{AnsiColor, Style};
use rustc_hash::FxHashSet;
use serde_json::json;

use super::options::Options;
use crate::build::Listener;
use crate::report::{Level, Report, counted};

const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
/// Clears the line that cargo's progress bar is on. It is left out where colours are.
const CLEAR_LINE: &str = "\x1b[2K\x1b[G";

#[derive(Debug)]
pub struct Printer<'a> {
    options: &'a Options,
    /// Cargo repeats a library's warnings in each run that uses the library.
    shown: FxHashSet<String>,
}

/// A line of progress, like cargo's.
pub fn status(verb: &str, text: &str) {
    anstream::eprintln!("{GREEN}{verb:>12}{GREEN:#} {text}");
}

/// The exit code still counts if no one reads on.
pub fn print(line: &str) {
    let _closed = writeln!(io::stdout(), "{line}");
}

impl<'a> Printer<'a> {
    pub fn new(options: &'a Options) -> Self {
        match options.color.clone().or_else(|| std::env::var("CARGO_TERM_COLOR").ok()).as_deref() {
            Some("always") => ColorChoice::Always.write_global(),
            Some("never") => ColorChoice::Never.write_global(),
            _ => {}
        }
        Self { options, shown: FxHashSet::default() }
    }

    pub fn status(&self, verb: &str, text: &str) {
        if !self.options.is_quiet {
            status(verb, text);
        }
    }

    pub fn report(&self, report: &Report<'_>, time: Duration) {
        if let Some(format) = &self.options.json_format {
            let renderer =
                if format.ends_with("ansi") { Renderer::styled() } else { Renderer::plain() };
            let records = report.records(&renderer.short_message(format.ends_with("short")));
            records.iter().for_each(|record| print(record));
        } else {
            anstream::eprint!("{}", report.texts(&Renderer::styled()).concat());
        }

        let errors = report.count(Level::Error);
        let found = [counted(errors, "error"), counted(report.count(Level::Warning), "warning")];
        self.status("Checked", &report.coverage());
        let (programs, seconds) = (counted(report.programs(), "program"), time.as_secs_f64());
        self.status("Searched", &format!("{programs} in {seconds:.2}s: {}", found.join(", ")));
        if errors > 0 {
            anstream::eprintln!("{}", report.failure());
        }
    }

    pub fn end(&self, has_passed: bool) {
        if self.options.json_format.is_some() {
            print(&json!({ "reason": "build-finished", "success": has_passed }).to_string());
        }
    }
}

impl Listener for Printer<'_> {
    fn record(&mut self, line: &str, message: &Message) {
        let rendered = match message {
            Message::CompilerMessage(record) => record.message.rendered.as_ref(),
            _ => None,
        };
        if rendered.is_some_and(|text| !self.shown.insert(text.clone())) {
            return;
        }
        if self.options.json_format.is_some() {
            print(line);
        } else if let Some(text) = rendered {
            anstream::eprint!("{CLEAR_LINE}{text}");
        }
    }

    fn shows_progress(&self) -> bool {
        true
    }

    fn rebuilding(&mut self, reason: &anyhow::Error) {
        self.status("Rebuilding", &format!("because {reason:#}"));
    }
}
