//! Text lines.

use std::error::Error;
use std::fmt::{self, Write};

use tracing_core::field::{Field, Visit};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::fmt::format::{Format, Full, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, Layer};
use tracing_subscriber::registry::LookupSpan;

use crate::ContextFields;

impl ContextFields {
    /// A layer that writes `tracing-subscriber`'s usual lines to standard output, each ending in
    /// the context's fields as `name="value"`.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::prelude::*;
    /// let layer = ContextFields::new().field("shard", u8::to_string).text();
    /// tracing_subscriber::registry().with(layer.with_writer(std::io::stderr)).init();
    /// ```
    #[must_use]
    pub fn text<S>(self) -> Layer<S, TextFields, TextFormat>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        self.text_with(Format::default())
    }

    /// Like [`text`](Self::text), with your choice of timer, target, file and so on.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::{fmt, prelude::*};
    /// let layer = ContextFields::new().text_with(fmt::format().without_time().with_file(true));
    /// tracing_subscriber::registry().with(layer).init();
    /// ```
    #[must_use]
    pub fn text_with<S, T>(self, format: Format<Full, T>) -> Layer<S, TextFields, TextFormat<T>>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
        T: FormatTime + Clone + 'static,
    {
        Layer::new().fmt_fields(TextFields).event_format(TextFormat { fields: self, format })
    }
}

/// The event format of [`ContextFields::text`].
///
/// ```
/// use context_tracing::{ContextFields, TextFields, TextFormat};
/// use tracing_subscriber::{Registry, fmt::Layer};
///
/// let layer: Layer<Registry, TextFields, TextFormat> = ContextFields::new().text();
/// ```
#[derive(Clone, Debug)]
pub struct TextFormat<T = SystemTime> {
    fields: ContextFields,
    format: Format<Full, T>,
}

impl<S, T> FormatEvent<S, TextFields> for TextFormat<T>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    T: FormatTime + Clone,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, TextFields>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = String::new();
        // A new `Writer` has no colours, so the layer's choice goes to the format instead.
        let format = self.format.clone().with_ansi(writer.has_ansi_escapes());
        format.format_event(context, Writer::new(&mut line), event)?;
        writer.write_str(line.trim_end_matches('\n'))?;
        for (name, value) in self.fields.current() {
            write!(writer, " {name}={value:?}")?;
        }
        writeln!(writer)
    }
}

/// The field format of [`ContextFields::text`], for an event's or a span's own fields.
///
/// Unlike the default one, it quotes and escapes a message or value that could otherwise be read
/// as another field or line.
///
/// ```
/// use context_tracing::{ContextFields, TextFields};
/// use tracing_subscriber::{Registry, fmt::Layer};
///
/// let layer: Layer<Registry, TextFields, _> = ContextFields::new().text();
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct TextFields;

impl<'writer> FormatFields<'writer> for TextFields {
    fn format_fields<R: RecordFields>(&self, writer: Writer<'writer>, fields: R) -> fmt::Result {
        let mut visitor = Escaping { writer, separator: "", result: Ok(()) };
        fields.record(&mut visitor);
        visitor.result
    }
}

struct Escaping<'writer> {
    writer: Writer<'writer>,
    separator: &'static str,
    result: fmt::Result,
}

impl Escaping<'_> {
    fn record(&mut self, field: &Field, value: fmt::Arguments<'_>, is_string: bool) {
        // The `log` bridge's own fields, which the event format has already shown as the target.
        let is_metadata = cfg!(feature = "log") && field.name().starts_with("log.");
        if self.result.is_ok() && !is_metadata {
            self.result = self.write(field.name().trim_start_matches("r#"), value, is_string);
        }
    }

    fn write(&mut self, name: &str, value: fmt::Arguments<'_>, is_string: bool) -> fmt::Result {
        let mut text = String::new();
        text.write_fmt(value)?;
        self.writer.write_str(std::mem::replace(&mut self.separator, " "))?;
        let mut quoted = text.chars().any(is_syntax);
        if name != "message" {
            write!(self.writer, "{name}=")?;
            // A brace could end a span's fields.
            quoted |= is_string || text.is_empty() || text.contains([' ', '{', '}']);
        }
        if quoted { write!(self.writer, "{text:?}") } else { self.writer.write_str(&text) }
    }
}

/// `=`, and all that a quoted string escapes: `"`, `\`, line breaks and other unprintables.
fn is_syntax(character: char) -> bool {
    character == '=' || (character != '\'' && character.escape_debug().len() > 1)
}

impl Visit for Escaping<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record(field, format_args!("{value:?}"), false);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record(field, format_args!("{value}"), true);
    }

    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        let chain = std::iter::successors(Some(error), |&error| error.source());
        let chain: Vec<String> = chain.map(ToString::to_string).collect();
        self.record_str(field, &chain.join(": "));
    }
}
