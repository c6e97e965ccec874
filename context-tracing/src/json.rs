//! JSON lines.

use std::fmt::{self, Write};

use serde_json::{Map, Value};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::format::{Format, Json, JsonFields, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, Layer};
use tracing_subscriber::registry::LookupSpan;

use crate::ContextFields;

/// JSON allows these in a string, but some readers split lines at them.
const UNICODE_LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

impl ContextFields {
    /// A layer that writes a JSON object on each line of standard output. `timestamp`, `level`,
    /// `message`, `target`, the event's fields and the context's are all at the top level.
    ///
    /// If an event's field has the name of a context field that is present, the context keeps the
    /// name, and the event's value moves to `event.<name>`.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::prelude::*;
    /// let layer = ContextFields::new().field("shard", u8::to_string).json();
    /// tracing_subscriber::registry().with(layer).init();
    ///
    /// // {"timestamp":"...","level":"INFO","message":"saved","target":"app","shard":"7"}
    /// context_runtime::sync_scope(7_u8, || tracing::info!("saved"));
    /// ```
    #[must_use]
    pub fn json<S>(self) -> Layer<S, JsonFields, JsonFormat>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        self.json_with(Format::default().json().flatten_event(true))
    }

    /// Like [`json`](Self::json), with your choice of timer, spans, flattening and so on.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::{fmt, prelude::*};
    /// let layer = ContextFields::new().json_with(fmt::format().json().with_span_list(false));
    /// tracing_subscriber::registry().with(layer).init();
    /// ```
    #[must_use]
    pub fn json_with<S, T>(self, format: Format<Json, T>) -> Layer<S, JsonFields, JsonFormat<T>>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
        T: FormatTime + 'static,
    {
        Layer::new().json().event_format(JsonFormat { fields: self, format })
    }
}

/// The event format of [`ContextFields::json`].
///
/// ```
/// use context_tracing::{ContextFields, JsonFormat};
/// use tracing_subscriber::{Registry, fmt::Layer};
///
/// let layer: Layer<Registry, _, JsonFormat> = ContextFields::new().json();
/// ```
#[derive(Clone, Debug)]
pub struct JsonFormat<T = SystemTime> {
    fields: ContextFields,
    format: Format<Json, T>,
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
        let mut line = String::new();
        self.format.format_event(context, Writer::new(&mut line), event)?;
        for (name, value) in self.fields.current() {
            if event.fields().any(|field| field.name() == name) {
                line = with_name_freed(&line, name).map_err(|_| fmt::Error)?;
            }
            append_member(&mut line, name, value)?;
        }
        write_as_one_line(&mut writer, line.trim_end())
    }
}

fn with_name_freed(object: &str, name: &str) -> serde_json::Result<String> {
    let mut object: Map<String, Value> = serde_json::from_str(object)?;
    if let Some(value) = object.remove(name) {
        object.insert(format!("event.{name}"), value);
    }
    serde_json::to_string(&object)
}

/// `name` needs no escaping, because `ContextFields::field` checked it.
fn append_member(object: &mut String, name: &str, value: String) -> fmt::Result {
    object.truncate(object.rfind('}').ok_or(fmt::Error)?);
    let separator = if object.ends_with('{') { "" } else { "," };
    write!(object, "{separator}\"{name}\":{}}}", Value::String(value))
}

fn write_as_one_line(writer: &mut Writer<'_>, json: &str) -> fmt::Result {
    let mut written = 0;
    for (at, line_break) in json.char_indices().filter(|(_, c)| UNICODE_LINE_BREAKS.contains(c)) {
        write!(writer, "{}\\u{:04x}", &json[written..at], u32::from(line_break))?;
        written = at + line_break.len_utf8();
    }
    writeln!(writer, "{}", &json[written..])
}
