//! The context's fields on `tracing-subscriber`'s own formats.

use std::fmt::{self, Debug};

use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::format::{self, Format, Full, Writer};
use tracing_subscriber::fmt::time::SystemTime;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use self::sealed::Append;
use crate::ContextFields;
use crate::colours::{Colours, settings};
use crate::scratch::with_scratch;
use crate::text::{Line, write_as_one_line};

impl ContextFields {
    /// Adds the fields to one of `tracing-subscriber`'s formats.
    ///
    /// | Format | Gets |
    /// |---|---|
    /// | Full, compact | ` user="ada"` at the end of the line |
    /// | Pretty, with this crate's `pretty` feature | A last line, `    with user: "ada"` |
    /// | JSON | `"user":"ada"` at the end of the outermost object |
    ///
    /// The rest stays as the format writes it, except that no text can start a line, drive a terminal
    /// or close a span's braces: such characters are escaped. In flattened JSON, an event's field
    /// that has the name of a context field that is present moves to `event.<name>`.
    ///
    /// Pass it to `map_event_format`, after the layer's other format settings:
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// let fields = ContextFields::new().field("shard", u8::to_string);
    /// tracing_subscriber::fmt().compact().map_event_format(|format| fields.add_to(format)).init();
    ///
    /// // ... INFO app: saved shard="7"
    /// context_runtime::sync_scope(7_u8, || tracing::info!("saved"));
    /// ```
    #[must_use]
    pub fn add_to<F: StockFormat, T: Clone>(self, format: Format<F, T>) -> WithContextFields<F, T> {
        let without_thread = format.clone().with_thread_ids(false).with_thread_names(false);
        let shows_thread = settings(&format) != settings(&without_thread);
        WithContextFields { fields: self, format: Colours::new(format), shows_thread }
    }
}

/// The event format of [`ContextFields::add_to`].
///
/// ```
/// use context_tracing::{ContextFields, WithContextFields};
/// use tracing_subscriber::fmt::{format, format::Compact};
///
/// let format: WithContextFields<Compact> = ContextFields::new().add_to(format().compact());
/// ```
#[derive(Clone, Debug)]
pub struct WithContextFields<F = Full, T = SystemTime> {
    fields: ContextFields,
    format: Colours<F, T>,
    shows_thread: bool,
}

impl<S, N, F, T> FormatEvent<S, N> for WithContextFields<F, T>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
    F: StockFormat,
    Format<F, T>: FormatEvent<S, N>,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let format = self.format.like(&writer);
        with_scratch(|line| {
            if !F::IS_TEXT {
                format.format_event(context, Writer::new(line), event)?;
            } else {
                with_scratch(|written| {
                    let mut safe = Line::new(written, context, event);
                    format.format_event(context, Writer::new(&mut safe), event)?;
                    let own_breaks = match F::IS_PRETTY {
                        true => {
                            pretty_breaks(context, event, self.shows_thread || safe.shows_file())
                        }
                        false => 1,
                    };
                    write_lines(line, written, own_breaks)
                })?;
            }
            line.truncate(line.strip_suffix('\n').unwrap_or(line).len());
            F::append(&self.fields, line, event)?;
            line.push('\n');
            writer.write_str(line)
        })
    }
}

/// The pretty format ends a line after the event's fields, after its location, after each span, and
/// once more.
fn pretty_breaks<S, N>(
    context: &FmtContext<'_, S, N>,
    event: &Event<'_>,
    has_location: bool,
) -> usize
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    let span = event.parent().and_then(|id| context.span(id)).or_else(|| context.lookup_current());
    2 + usize::from(has_location) + span.map_or(0, |span| span.scope().count())
}

/// Only the last `own_breaks` line breaks are the format's. Any before those are in the event's text.
fn write_lines(out: &mut String, text: &str, own_breaks: usize) -> fmt::Result {
    let first_own = text.rmatch_indices('\n').take(own_breaks).last();
    let (first, rest) = text.split_at(first_own.map_or(text.len(), |(at, _)| at));
    write_as_one_line(out, first)?;
    rest.split('\n').skip(1).try_for_each(|line| {
        out.push('\n');
        write_as_one_line(out, line)
    })
}

/// The formats that [`ContextFields::add_to`] takes: `tracing-subscriber`'s `Full`, `Compact`,
/// `Pretty` and `Json`. No other type can implement it.
///
/// ```
/// use context_tracing::{ContextFields, StockFormat, WithContextFields};
/// use tracing_subscriber::fmt::format::Format;
///
/// fn with_shard<F: StockFormat>(format: Format<F>) -> WithContextFields<F> {
///     ContextFields::new().field("shard", u8::to_string).add_to(format)
/// }
/// ```
#[diagnostic::on_unimplemented(
    note = "`Pretty` needs the `pretty` feature of `context-tracing`, and `Json` its `json` feature"
)]
pub trait StockFormat: Append + Clone + Debug {}

mod sealed {
    use super::{ContextFields, Event, fmt};

    pub trait Append {
        /// Whether it is text, in which we must escape what the format does not.
        const IS_TEXT: bool = true;
        /// Whether each event takes several lines.
        const IS_PRETTY: bool = false;

        /// Adds the fields to what the format wrote for `event`, less its last line break.
        fn append(fields: &ContextFields, line: &mut String, _event: &Event<'_>) -> fmt::Result {
            fields.append_text(line)
        }
    }
}

impl StockFormat for Full {}
impl Append for Full {}

impl StockFormat for format::Compact {}
impl Append for format::Compact {}

#[cfg(feature = "pretty")]
impl StockFormat for format::Pretty {}
#[cfg(feature = "pretty")]
impl Append for format::Pretty {
    const IS_PRETTY: bool = true;

    fn append(fields: &ContextFields, lines: &mut String, _: &Event<'_>) -> fmt::Result {
        use std::fmt::Write;

        let start = lines.len();
        fields.try_for_each(|name, text| {
            let before = if lines.len() == start { "    with" } else { "," };
            write!(lines, "{before} {name}: ")?;
            crate::escape::write_quoted(lines, text)
        })?;
        if lines.len() > start {
            lines.push('\n');
        }
        Ok(())
    }
}

#[cfg(feature = "json")]
impl StockFormat for format::Json {}
#[cfg(feature = "json")]
impl Append for format::Json {
    const IS_TEXT: bool = false;

    fn append(fields: &ContextFields, line: &mut String, event: &Event<'_>) -> fmt::Result {
        fields.append_json(line, event, crate::json::Protect::ContextFields)
    }
}
