//! An event's or a span's own fields, as text.

use std::error::Error;
use std::fmt::{self, Write};
use std::{iter, mem};

use tracing_core::field::{Field, Visit};
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::fmt::FormatFields;
use tracing_subscriber::fmt::format::Writer;

use crate::escape::{has_syntax, write_quoted};
use crate::scratch::with_scratch;

/// The field format of [`ContextFields::text`](crate::ContextFields::text), for an event's
/// or a span's own fields.
///
/// Unlike the default one, it quotes and escapes a message or value that could otherwise be read
/// as another field or line.
///
/// ```
/// use context_tracing::{ContextFields, FieldsLayer, TextFields};
/// use tracing_subscriber::Registry;
///
/// let layer: FieldsLayer<Registry, TextFields, _> = ContextFields::new().text();
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct TextFields;

impl<'writer> FormatFields<'writer> for TextFields {
    fn format_fields<R: RecordFields>(&self, writer: Writer<'writer>, fields: R) -> fmt::Result {
        let mut visitor = Escaping { writer, separator: "", has_message: false, result: Ok(()) };
        fields.record(&mut visitor);
        visitor.result
    }
}

struct Escaping<'writer> {
    writer: Writer<'writer>,
    separator: &'static str,
    has_message: bool,
    result: fmt::Result,
}

impl Escaping<'_> {
    fn record(&mut self, field: &Field, value: fmt::Arguments<'_>, is_string: bool) {
        // The `log` bridge's own fields, which the event format has already shown as the target.
        let is_metadata = cfg!(feature = "log") && field.name().starts_with("log.");
        if self.result.is_ok() && !is_metadata {
            self.result = with_scratch(|text| {
                text.write_fmt(value)?;
                self.write(field.name().trim_start_matches("r#"), text, is_string)
            });
        }
    }

    fn write(&mut self, name: &str, text: &str, is_string: bool) -> fmt::Result {
        self.writer.write_str(mem::replace(&mut self.separator, " "))?;
        let mut quoted = has_syntax(text) || text.contains('\\');
        // The macros put the message first. A later field of that name is not part of it.
        let is_message = name == "message" && !mem::replace(&mut self.has_message, true);
        if !is_message {
            self.write_text(name, has_syntax(name))?;
            self.writer.write_char('=')?;
            // A brace could end a span's fields.
            let ends_a_value = |c: char| c.is_whitespace() || matches!(c, '{' | '}');
            quoted |= is_string || text.is_empty() || text.contains(ends_a_value);
        }
        self.write_text(text, quoted)
    }

    fn write_text(&mut self, text: &str, quoted: bool) -> fmt::Result {
        if quoted { write_quoted(&mut self.writer, text) } else { self.writer.write_str(text) }
    }
}

impl Visit for Escaping<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record(field, format_args!("{value:?}"), false);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record(field, format_args!("{value}"), true);
    }

    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        self.record(field, format_args!("{}", WithSources(error)), true);
    }
}

struct WithSources<'a>(&'a dyn Error);

impl fmt::Display for WithSources<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)?;
        let mut sources = iter::successors(self.0.source(), |&error| error.source());
        sources.try_for_each(|source| write!(f, ": {source}"))
    }
}
