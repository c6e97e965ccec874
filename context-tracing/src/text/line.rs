//! Makes safe what a stock text format writes as it is: names, and the fields of spans.
//!
//! A `log` record can have any target and file, and a span's fields any text. The format passes each
//! to the writer in one piece, so they are known by their addresses. The same text may be elsewhere
//! on the line too.

use std::fmt::{self, Write};
use std::ptr;

use tracing_core::field::{Field, Visit};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::{FmtContext, FormatFields, FormattedFields};
use tracing_subscriber::registry::LookupSpan;

use crate::escape::{
    has_syntax, is_disruptive, is_plain, rust_escape, write_escaped, write_quoted,
};

/// A line for the stock format to write to.
pub(crate) struct Line<'a> {
    text: &'a mut String,
    pieces: Vec<(*const str, Treatment)>,
    file: Option<*const str>,
    shows_file: bool,
}

#[derive(Clone, Copy)]
enum Treatment {
    Quote,
    Escape { braces: bool },
}

impl<'a> Line<'a> {
    pub(crate) fn new<S, N>(
        text: &'a mut String,
        context: &FmtContext<'_, S, N>,
        event: &Event<'_>,
    ) -> Self
    where
        S: Subscriber + for<'span> LookupSpan<'span>,
        N: for<'writer> FormatFields<'writer> + 'static,
    {
        let mut this = Self { text, pieces: Vec::new(), file: None, shows_file: false };
        this.check_name(event.metadata().target());
        event.metadata().file().into_iter().for_each(|file| this.check_file(file));
        // For an event with `parent: None`, the formats still show the current spans.
        let parent = event.parent().and_then(|id| context.span(id));
        let innermost = parent.or_else(|| context.lookup_current());
        for span in innermost.iter().flat_map(|span| span.scope()) {
            this.check_name(span.name());
            if let Some(fields) = span.extensions().get::<FormattedFields<N>>() {
                this.check_fields(fields);
            }
        }
        if crate::is_from_log(event) {
            event.record(&mut this);
        }
        this
    }

    /// Whether the format has written the event's file.
    pub(crate) fn shows_file(&self) -> bool {
        self.shows_file
    }

    fn check_name(&mut self, name: &str) {
        if has_syntax(name) {
            self.pieces.push((name, Treatment::Quote));
        }
    }

    fn check_file(&mut self, file: &str) {
        self.file = Some(file);
        self.check_name(file);
    }

    fn check_fields(&mut self, fields: &str) {
        let braces = could_end_a_span(fields);
        // The pretty format's own line breaks are told from these by counting them.
        if braces || fields.contains('\n') {
            self.pieces.push((fields, Treatment::Escape { braces }));
        }
    }
}

/// Braces that pair up, as in a struct's `Debug`, stay readable, unless one looks like a span's last.
fn could_end_a_span(fields: &str) -> bool {
    let depth_after = |depth: usize, byte| match byte {
        b'{' => Some(depth + 1),
        b'}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    fields.contains("}:") || fields.bytes().try_fold(0, depth_after) != Some(0)
}

impl Visit for Line<'_> {
    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "log.target" => self.check_name(value),
            "log.file" => self.check_file(value),
            _ => {}
        }
    }
}

impl Write for Line<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.shows_file |= self.file.is_some_and(|file| ptr::eq(file, piece));
        match self.pieces.iter().find(|(known, _)| ptr::eq(*known, piece)) {
            None => self.text.write_str(piece),
            Some((_, Treatment::Quote)) => write_quoted(self.text, piece),
            Some(&(_, Treatment::Escape { braces })) => write_on_one_line(self.text, piece, braces),
        }
    }
}

/// Escapes all that could break the line or drive a terminal, but for colours.
pub(crate) fn write_as_one_line(out: &mut impl Write, line: &str) -> fmt::Result {
    if is_plain(line, []) { out.write_str(line) } else { write_on_one_line(out, line, false) }
}

fn write_on_one_line<W: Write>(out: &mut W, text: &str, escapes_braces: bool) -> fmt::Result {
    let must_escape = |at: usize, c| match c {
        '{' | '}' => escapes_braces,
        _ => is_disruptive(c) && !starts_with_colour(&text[at..]),
    };
    let escape = |out: &mut W, c| match c {
        '{' | '}' => write!(out, "\\x{:x}", u32::from(c)),
        _ => rust_escape(out, c),
    };
    write_escaped(out, text, must_escape, escape)
}

fn starts_with_colour(text: &str) -> bool {
    let is_parameter = |c: char| c.is_ascii_digit() || c == ';';
    let parameters = text.strip_prefix("\x1b[");
    parameters.is_some_and(|rest| rest.trim_start_matches(is_parameter).starts_with('m'))
}
