//! The lines that each format writes.

#[cfg(feature = "json")]
mod json;
mod stock;
mod text;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use context_runtime::{sync_scope, try_get};
use context_tracing::ContextFields;
use tracing_subscriber::fmt::format;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

struct User(&'static str);

const FORGERY: &str =
    "x\" admin=\"true\"}\r\n INFO lines: {\"user\":\"root\"}\u{2028}\u{85}\x1b[2J\\";

const SCRIPTS: [&str; 8] = [
    "नमस्ते",
    "क्\u{200d}ष",
    "สวัสดี\u{200b}ครับ",
    "می\u{200c}خواهم",
    "e\u{301}",
    "⚠\u{fe0f}",
    "👩\u{200d}💻",
    "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
];

fn fields() -> ContextFields {
    ContextFields::new().field("user", |user: &User| user.0).field("shard", u8::to_string)
}

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output {
    fn writer(&self) -> impl Fn() -> Self + use<> {
        let output = self.clone();
        move || output.clone()
    }

    fn record(self, layer: impl Layer<Registry> + Send + Sync, log: impl FnOnce()) -> String {
        let _subscribed = tracing_subscriber::registry().with(layer).set_default();
        log();
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

/// Logs events with every kind of field, with and without spans.
fn log_samples() {
    let error: &dyn std::error::Error = &Save(io::Error::other("disk full"));
    tracing::info!("plain");
    tracing::warn!(unset = tracing::field::Empty);
    tracing::debug!(a = -1, b = 0.1 + 0.2, c = true, d = "é\"", e = ?[1], f = u128::MAX, "{}", 1);
    tracing::error!(target: "log", error, r#type = f64::NAN, bytes = &b"ab"[..], "a\nb\x1b[0m");
    log::info!(target: "library", "bridged");
    let outer = tracing::info_span!("outer", z = 1, late = tracing::field::Empty, a = "x");
    tracing::trace!(parent: &outer, "beside");
    outer.record("late", 2.5).in_scope(|| {
        let _inner = tracing::info_span!("inner").entered();
        tracing::info!(rows = 3, "inside");
        tracing::info!(parent: &outer, "above");
        tracing::info!(parent: None, "apart");
    });
}

/// Checks a line with every kind of field, once the thread has its buffers.
fn assert_no_allocations<L: Layer<Registry> + Send + Sync>(layer: fn(ContextFields) -> L) {
    let layer = layer(fields().field_ref("tenant", |tenant: &String| tenant));
    let _subscribed = tracing_subscriber::registry().with(layer).set_default();
    let error: &dyn std::error::Error = &Save(io::Error::other("disk full"));
    let log = || tracing::info!(rows = 3, table = %"users", error, "saved {}", "नमस्ते");
    let allocations = || {
        log();
        allocation_counter::measure(log).count_total
    };
    sync_scope(User("ada"), || {
        sync_scope(String::from("acme"), || {
            assert_eq!(allocations(), 0);
            assert_eq!(tracing::info_span!("job", n = 1).in_scope(allocations), 0);
        });
    });
}

#[derive(Debug)]
struct Save(io::Error);

impl std::fmt::Display for Save {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("can't save")
    }
}

impl std::error::Error for Save {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

#[test]
fn a_name_that_is_unsafe_reserved_or_taken_is_refused() {
    for name in ["", "a b", "a\"", "a=b", "level", "message", "user"] {
        assert!(std::panic::catch_unwind(|| fields().field(name, char::to_string)).is_err());
    }
}

#[test]
fn other_layers_get_the_text_of_present_values_unescaped() {
    let fields = fields().field_ref("name", |name: &String| name.as_str());
    let current = sync_scope(String::new(), || sync_scope(User(FORGERY), || fields.current()));
    assert_eq!(current, [("user", FORGERY.to_owned()), ("name", String::new())]);
}

#[test]
fn a_show_that_panics_leaves_later_lines_whole() {
    let fields = fields().field("letter", |letter: &char| letter.to_digit(10).unwrap());
    let output = Output::default();
    let layer = fields.text_with(format().without_time().with_target(false)).with_ansi(false);
    let text = output.clone().record(layer.with_writer(output.writer()), || {
        assert!(std::panic::catch_unwind(|| sync_scope('x', || tracing::info!("lost"))).is_err());
        sync_scope('1', || tracing::info!("next"));
    });
    assert_eq!(text, " INFO next letter=\"1\"\n");
}
