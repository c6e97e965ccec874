//! Text lines.

mod line;
mod values;

use std::fmt;

use tracing_core::{Event, Subscriber};
use tracing_subscriber::fmt::format::{Format, Full, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, Layer};
use tracing_subscriber::registry::LookupSpan;

pub(crate) use self::line::{Line, write_as_one_line};
pub use self::values::TextFields;
use crate::colours::Colours;
use crate::escape::write_quoted;
use crate::scratch::with_scratch;
use crate::{ContextFields, FieldsLayer};

impl ContextFields {
    /// A layer that writes `tracing-subscriber`'s usual lines to standard output, each ending in
    /// the context's fields as `name="value"`.
    ///
    /// It logs every level unless the subscriber has a filter. For another format, use
    /// [`add_to`](Self::add_to).
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::{filter::LevelFilter, prelude::*};
    /// let layer = ContextFields::new().field("shard", u8::to_string).text();
    /// tracing_subscriber::registry().with(LevelFilter::INFO).with(layer.with_writer(std::io::stderr)).init();
    /// ```
    #[must_use]
    pub fn text<S>(self) -> FieldsLayer<S, TextFields, TextFormat>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        self.text_with(Format::default())
    }

    /// Like [`text`](Self::text), with your choice of timer, target, file and so on.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// # use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
    /// let layer = ContextFields::new().text_with(fmt::format().without_time().with_file(true));
    /// tracing_subscriber::registry().with(LevelFilter::INFO).with(layer).init();
    /// ```
    #[must_use]
    pub fn text_with<S, T>(
        self,
        format: Format<Full, T>,
    ) -> FieldsLayer<S, TextFields, TextFormat<T>>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
        T: FormatTime + Clone + 'static,
    {
        let format = TextFormat { fields: self, format: Colours::new(format) };
        FieldsLayer(Layer::new().fmt_fields(TextFields).event_format(format))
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
/// use context_tracing::{ContextFields, FieldsLayer, TextFields, TextFormat};
/// use tracing_subscriber::Registry;
///
/// let layer: FieldsLayer<Registry, TextFields, TextFormat> = ContextFields::new().text();
/// ```
#[derive(Clone, Debug)]
pub struct TextFormat<T = SystemTime> {
    fields: ContextFields,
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
        with_scratch(|line| {
            let mut safe = Line::new(line, context, event);
            self.format.like(&writer).format_event(context, Writer::new(&mut safe), event)?;
            line.truncate(line.strip_suffix('\n').unwrap_or(line).len());
            self.fields.append_text(line)?;
            write_as_one_line(&mut writer, line)?;
            writer.write_char('\n')
        })
    }
}
