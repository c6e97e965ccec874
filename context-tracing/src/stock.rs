//! The context's fields on `tracing-subscriber`'s own formats.

use std::fmt::{self, Debug};
use std::sync::Arc;

use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::format::{self, Format, Full, Writer};
use tracing_subscriber::fmt::time::SystemTime;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use self::sealed::Append;
use crate::ContextFields;
use crate::colours::Colours;
use crate::scratch::with_scratch;
use crate::unused::WarnIfUnused;

impl ContextFields {
    /// Adds the fields to one of `tracing-subscriber`'s formats, and leaves the rest of what it
    /// writes as it is.
    ///
    /// | Format | Gets |
    /// |---|---|
    /// | Full, compact | ` user="ada"` at the end of the line |
    /// | Pretty, with this crate's `pretty` feature | A last line, `    with user: "ada"` |
    /// | JSON | `"user":"ada"` at the end of the outermost object |
    ///
    /// The context's values are escaped. The rest is no safer than the format makes it: unlike with
    /// [`text`](Self::text), a message can start a new line.
    ///
    /// There are two exceptions. In flattened JSON, an event's field that has the name of a context
    /// field that is present moves to `event.<name>`. And terminal codes in a message are escaped
    /// even if the layer has `with_ansi_sanitization(false)`.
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
        WithContextFields {
            warning: WarnIfUnused::new(&self),
            fields: self,
            format: Colours::new(format),
        }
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
    warning: Arc<WarnIfUnused>,
    format: Colours<F, T>,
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
        self.warning.mark_used();
        with_scratch(|line| {
            self.format.like(&writer).format_event(context, Writer::new(line), event)?;
            line.truncate(line.strip_suffix('\n').unwrap_or(line).len());
            F::append(&self.fields, line, event)?;
            line.push('\n');
            writer.write_str(line)
        })
    }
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
    fn append(fields: &ContextFields, line: &mut String, event: &Event<'_>) -> fmt::Result {
        fields.append_json(line, event, crate::json::Protect::ContextFields)
    }
}
