//! Text lines.

mod names;
mod values;

use std::fmt;
use std::sync::Arc;

use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::format::{Format, Full, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, Layer};
use tracing_subscriber::registry::LookupSpan;

use self::names::QuotingNames;
pub use self::values::TextFields;
use crate::ContextFields;
use crate::colours::Colours;
use crate::escape::{is_disruptive, is_plain, rust_escape, write_escaped, write_quoted};
use crate::scratch::with_scratch;
use crate::unused::WarnIfUnused;

impl ContextFields {
    /// A layer that writes `tracing-subscriber`'s usual lines to standard output, each ending in
    /// the context's fields as `name="value"`.
    ///
    /// Calling the layer's `event_format` replaces the format that adds the fields, which then
    /// warns on standard error. For another format, use [`add_to`](Self::add_to).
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
        let warning = WarnIfUnused::new(&self);
        let format = TextFormat { fields: self, warning, format: Colours::new(format) };
        Layer::new().fmt_fields(TextFields).event_format(format)
    }

    /// Adds ` name="value"` to `line` for each field that is present.
    pub(crate) fn append_text(&self, line: &mut String) -> fmt::Result {
        self.try_for_each(|name, text| {
            line.extend([" ", name, "="]);
            write_quoted(line, text)
        })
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
    warning: Arc<WarnIfUnused>,
    format: Colours<Full, T>,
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
        self.warning.mark_used();
        with_scratch(|line| {
            let mut quoting = QuotingNames::new(line, context, event);
            self.format.like(&writer).format_event(context, Writer::new(&mut quoting), event)?;
            line.truncate(line.strip_suffix('\n').unwrap_or(line).len());
            self.fields.append_text(line)?;
            write_as_one_line(&mut writer, line)
        })
    }
}

/// Escapes what the rest let through, such as a line break in a thread's name or from a timer.
fn write_as_one_line(writer: &mut Writer<'_>, line: &str) -> fmt::Result {
    let must_escape = |at: usize, c| is_disruptive(c) && !starts_with_colour(&line[at..]);
    if is_plain(line, []) {
        writer.write_str(line)?;
    } else {
        write_escaped(writer, line, must_escape, rust_escape)?;
    }
    writer.write_char('\n')
}

fn starts_with_colour(text: &str) -> bool {
    let is_parameter = |c: char| c.is_ascii_digit() || c == ';';
    let parameters = text.strip_prefix("\x1b[");
    parameters.is_some_and(|rest| rest.trim_start_matches(is_parameter).starts_with('m'))
}
