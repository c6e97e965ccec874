//! The layer of `text` and `json`.
//!
//! It wraps `tracing-subscriber`'s own only to hide `event_format` and its kin, which would replace
//! the format that adds the fields.

use std::io;

use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::{self, FormatEvent, FormatFields, MakeWriter, TestWriter};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

/// A layer that writes each event with the context's fields. It has those settings of
/// [`fmt::Layer`] that keep the fields.
///
/// For another of `tracing-subscriber`'s formats, use [`add_to`](crate::ContextFields::add_to).
/// Replacing the format does not compile:
///
/// ```compile_fail,E0277
/// # use tracing_subscriber::{Registry, fmt};
/// let layer = context_tracing::ContextFields::new().text::<Registry>();
/// layer.event_format(fmt::format().compact());
/// ```
#[derive(Debug)]
pub struct FieldsLayer<S, N, E, W = fn() -> io::Stdout>(pub(crate) fmt::Layer<S, N, E, W>);

mod sealed {
    #[diagnostic::on_unimplemented(
        message = "this format would replace the one that adds the context's fields",
        label = "the fields would be lost",
        note = "use `fmt::layer().map_event_format(|format| fields.add_to(format))`, \
                or pass your settings to `text_with` or `json_with`"
    )]
    pub trait KeepsTheFields {}
}

impl<S, N, E, W> FieldsLayer<S, N, E, W> {
    /// Writes to `make_writer` in place of standard output.
    pub fn with_writer<W2>(self, make_writer: W2) -> FieldsLayer<S, N, E, W2>
    where
        W2: for<'writer> MakeWriter<'writer> + 'static,
    {
        FieldsLayer(self.0.with_writer(make_writer))
    }

    /// Writes to what `change` makes of the present writer.
    pub fn map_writer<W2>(self, change: impl FnOnce(W) -> W2) -> FieldsLayer<S, N, E, W2>
    where
        W2: for<'writer> MakeWriter<'writer> + 'static,
    {
        FieldsLayer(self.0.map_writer(change))
    }

    /// Writes where `cargo test` captures it.
    pub fn with_test_writer(self) -> FieldsLayer<S, N, E, TestWriter> {
        FieldsLayer(self.0.with_test_writer())
    }

    /// The writer, to replace under a `reload` layer.
    pub fn writer_mut(&mut self) -> &mut W {
        self.0.writer_mut()
    }

    /// Turns colours on or off.
    #[must_use]
    pub fn with_ansi(self, ansi: bool) -> Self {
        Self(self.0.with_ansi(ansi))
    }

    /// Whether a failure to write a line is reported on standard error.
    #[must_use]
    pub fn log_internal_errors(self, is_on: bool) -> Self {
        Self(self.0.log_internal_errors(is_on))
    }

    /// Also logs a line at these points in the life of each span.
    #[must_use]
    pub fn with_span_events(mut self, kind: FmtSpan) -> Self {
        self.0.set_span_events(kind);
        self
    }

    /// Only here to explain why it can't be called.
    #[doc(hidden)]
    pub fn event_format<F: sealed::KeepsTheFields>(self, _: F) -> Self {
        self
    }
}

impl<S, N, E, W> Layer<S> for FieldsLayer<S, N, E, W>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'writer> FormatFields<'writer> + 'static,
    E: FormatEvent<S, N> + 'static,
    W: for<'writer> MakeWriter<'writer> + 'static,
{
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        self.0.on_new_span(attributes, id, context);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        self.0.on_record(id, values, context);
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        self.0.on_enter(id, context);
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        self.0.on_exit(id, context);
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        self.0.on_close(id, context);
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        self.0.on_event(event, context);
    }
}
