//! The stock format's flattened line, written without allocating.
//!
//! The stock format makes a string for each timestamp, and parses every span's fields again for
//! each line.

use std::fmt;

use serde_json::{Result, to_writer};
use tracing_core::{Event, Subscriber};
use tracing_serde::fields::AsMap;
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormattedFields};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::start_member;

pub(super) fn write<S>(
    line: &mut Vec<u8>,
    context: &FmtContext<'_, S, JsonFields>,
    event: &Event<'_>,
) -> Result<()>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    line.push(b'{');
    start_member(line, "timestamp");
    to_writer(&mut *line, &format_args!("{Now}"))?;
    start_member(line, "level");
    to_writer(&mut *line, event.metadata().level().as_str())?;
    write_fields(line, event)?;
    start_member(line, "target");
    to_writer(&mut *line, event.metadata().target())?;

    let current = context.lookup_current();
    let parent = event.parent().and_then(|id| context.span(id));
    if let Some(span) = parent.as_ref().or(current.as_ref()) {
        start_member(line, "span");
        write_span(line, span)?;
        start_member(line, "spans");
        line.push(b'[');
        for (index, span) in current.iter().flat_map(|span| span.scope().from_root()).enumerate() {
            if index > 0 {
                line.push(b',');
            }
            write_span(line, &span)?;
        }
        line.push(b']');
    }
    line.push(b'}');
    Ok(())
}

/// Writes the event's fields as an object, and then removes its braces.
fn write_fields(line: &mut Vec<u8>, event: &Event<'_>) -> Result<()> {
    let start = line.len();
    to_writer(&mut *line, &event.field_map())?;
    line.pop();
    line[start] = b',';
    if line.len() == start + 1 {
        line.pop();
    }
    Ok(())
}

fn write_span<'a, S: LookupSpan<'a>>(line: &mut Vec<u8>, span: &SpanRef<'a, S>) -> Result<()> {
    let extensions = span.extensions();
    let object = extensions.get::<FormattedFields<JsonFields>>();
    let open_object = object.and_then(|object| object.strip_suffix('}')).unwrap_or("{");
    line.extend_from_slice(open_object.as_bytes());
    start_member(line, "name");
    to_writer(&mut *line, span.name())?;
    line.push(b'}');
    Ok(())
}

struct Now;

impl fmt::Display for Now {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        SystemTime.format_time(&mut Writer::new(f))
    }
}
