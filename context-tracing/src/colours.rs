//! Colours for a stock format that writes to a buffer of ours.

use std::fmt::Debug;

use tracing_subscriber::fmt::format::{Format, Writer};

/// A format, ready for a layer with colours and for one without.
///
/// A layer's choice is in the `Writer` that it passes, and a `Writer` that we make has no colours.
/// So the choice is moved into the format, unless that has made its own, which wins.
#[derive(Clone, Debug)]
pub(crate) struct Colours<F, T> {
    off: Format<F, T>,
    on: Format<F, T>,
}

impl<F: Clone + Debug, T: Clone> Colours<F, T> {
    pub(crate) fn new(format: Format<F, T>) -> Self {
        // It has chosen "off" if choosing that again changes nothing.
        let chose_off = settings(&format) == settings(&format.clone().with_ansi(false));
        Self { on: format.clone().with_ansi(!chose_off), off: format }
    }
}

impl<F, T> Colours<F, T> {
    pub(crate) fn like(&self, layers: &Writer<'_>) -> &Format<F, T> {
        if layers.has_ansi_escapes() { &self.on } else { &self.off }
    }
}

/// `Format` has no getters, but two that differ in a setting differ in this text.
pub(crate) fn settings<F: Clone + Debug, T: Clone>(format: &Format<F, T>) -> String {
    format!("{:?}", format.clone().with_timer(()))
}
