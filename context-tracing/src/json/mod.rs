//! JSON lines.

mod clashes;
mod flat;

use std::fmt::{self, Write};
use std::mem;

use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::format::{Format, Json, JsonFields, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, Layer};
use tracing_subscriber::registry::LookupSpan;

pub(crate) use self::clashes::Protect;
use crate::escape::{is_disruptive, is_plain, write_escaped};
use crate::scratch::with_scratch;
use crate::{ContextFields, FieldsLayer};

impl ContextFields {
    /// A layer that writes a JSON object on each line of standard output. `timestamp`, `level`,
    /// `message`, `target`, the event's fields and the context's are all at the top level, whereas
    /// `tracing-subscriber`'s own JSON has the message and the event's fields under `fields`.
    ///
    /// If the line already has a key, such as `level` or a context field that is present, an
    /// event's field of that name moves to `event.<name>`.
    ///
    /// It logs every level unless the subscriber has a filter. For another format, use
    /// [`add_to`](Self::add_to).
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::{filter::LevelFilter, prelude::*};
    /// let layer = ContextFields::new().field("shard", u8::to_string).json();
    /// tracing_subscriber::registry().with(LevelFilter::INFO).with(layer).init();
    ///
    /// // {"timestamp":"...","level":"INFO","message":"saved","target":"app","shard":"7"}
    /// context_runtime::sync_scope(7_u8, || tracing::info!("saved"));
    /// ```
    #[must_use]
    pub fn json<S>(self) -> FieldsLayer<S, JsonFields, JsonFormat>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        let layer = self.json_with(Format::default().json().flatten_event(true));
        FieldsLayer(layer.0.map_event_format(|format| JsonFormat { is_default: true, ..format }))
    }

    /// Like [`json`](Self::json), with your choice of timer, spans, flattening and so on. It is
    /// slower, because `format` writes the line.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
    /// let layer = ContextFields::new().json_with(fmt::format().json().with_span_list(false));
    /// tracing_subscriber::registry().with(LevelFilter::INFO).with(layer).init();
    /// ```
    #[must_use]
    pub fn json_with<S, T>(
        self,
        format: Format<Json, T>,
    ) -> FieldsLayer<S, JsonFields, JsonFormat<T>>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
        T: FormatTime + 'static,
    {
        let format = JsonFormat { fields: self, format, is_default: false };
        FieldsLayer(Layer::new().json().event_format(format))
    }

    /// Adds the fields that are present to the object on `line`, which is that of `event`, and
    /// removes the line break after it.
    pub(crate) fn append_json(
        &self,
        line: &mut String,
        event: &Event<'_>,
        protect: Protect,
    ) -> fmt::Result {
        line.truncate(line.rfind('}').ok_or(fmt::Error)?);
        append_utf8(line, |line| {
            self.try_for_each(|name, text| {
                start_member(line, name);
                serde_json::to_writer(&mut *line, text)
            })
        })?;
        escape_disruptive(line)?;
        line.push('}');
        clashes::settle(line, event, self, protect).ok_or(fmt::Error)
    }
}

/// The event format of [`ContextFields::json`].
///
/// ```
/// use context_tracing::{ContextFields, FieldsLayer, JsonFormat};
/// use tracing_subscriber::Registry;
///
/// let layer: FieldsLayer<Registry, _, JsonFormat> = ContextFields::new().json();
/// ```
#[derive(Clone, Debug)]
pub struct JsonFormat<T = SystemTime> {
    fields: ContextFields,
    format: Format<Json, T>,
    /// Whether `format` is the one whose lines `flat` writes faster.
    is_default: bool,
}

impl<S, T> FormatEvent<S, JsonFields> for JsonFormat<T>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    T: FormatTime,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        with_scratch(|line| {
            // Only the stock format knows the real target of a record from the `log` crate.
            if self.is_default && !crate::is_from_log(event) {
                append_utf8(line, |line| flat::write(line, context, event))?;
            } else {
                self.format.format_event(context, Writer::new(line), event)?;
            }
            self.fields.append_json(line, event, Protect::EveryKey)?;
            line.push('\n');
            writer.write_str(line)
        })
    }
}

/// Lends `line` as bytes, which is what `serde_json` writes, and checks them once at the end.
fn append_utf8(
    line: &mut String,
    append: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
) -> fmt::Result {
    let mut bytes = mem::take(line).into_bytes();
    append(&mut bytes).map_err(|_| fmt::Error)?;
    *line = String::from_utf8(bytes).map_err(|_| fmt::Error)?;
    Ok(())
}

/// Adds a key that needs no escaping to an object that is still open.
fn start_member(object: &mut Vec<u8>, key: &str) {
    if !object.ends_with(b"{") {
        object.push(b',');
    }
    object.push(b'"');
    object.extend_from_slice(key.as_bytes());
    object.extend_from_slice(b"\":");
}

/// Escapes the characters that JSON allows in a string, but at which some readers split a line or
/// a terminal acts.
fn escape_disruptive(line: &mut String) -> fmt::Result {
    if is_plain(line, []) || !line.contains(is_disruptive) {
        return Ok(());
    }
    let json = mem::take(line);
    // Four digits are enough for all of them.
    let escape = |line: &mut String, c| write!(line, "\\u{:04x}", u32::from(c));
    write_escaped(line, &json, |_, c| is_disruptive(c), escape)
}
