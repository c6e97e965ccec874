//! Quotes for the names at the start of a line: the target, the file and the spans'.
//!
//! The stock format writes them as they are, and a `log` record can have any target and file.

use std::fmt::{self, Write};
use std::ptr;

use tracing_core::field::{Field, Visit};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::FmtContext;
use tracing_subscriber::registry::LookupSpan;

use super::TextFields;
use crate::escape::{has_syntax, write_quoted};

/// A line for the stock format to write to, which quotes those names that need it.
pub(super) struct QuotingNames<'a> {
    line: &'a mut String,
    /// Known by their addresses, because the same text may be elsewhere on the line too.
    to_quote: Vec<*const str>,
}

impl<'a> QuotingNames<'a> {
    pub(super) fn new<S>(
        line: &'a mut String,
        context: &FmtContext<'_, S, TextFields>,
        event: &Event<'_>,
    ) -> Self
    where
        S: Subscriber + for<'span> LookupSpan<'span>,
    {
        let mut this = Self { line, to_quote: Vec::new() };
        this.check(event.metadata().target());
        this.check(event.metadata().file().unwrap_or_default());
        context.event_scope().into_iter().flatten().for_each(|span| this.check(span.name()));
        if crate::is_from_log(event) {
            event.record(&mut this);
        }
        this
    }

    fn check(&mut self, name: &str) {
        if has_syntax(name) {
            self.to_quote.push(name);
        }
    }
}

impl Visit for QuotingNames<'_> {
    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}

    fn record_str(&mut self, field: &Field, value: &str) {
        if matches!(field.name(), "log.target" | "log.file") {
            self.check(value);
        }
    }
}

impl Write for QuotingNames<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.to_quote.iter().any(|&name| ptr::eq(name, text)) {
            write_quoted(self.line, text)
        } else {
            self.line.write_str(text)
        }
    }
}
