//! The warning for a format that is dropped unused. Each case runs in a child process, because the
//! warning goes to standard error, once.

use std::process::Command;
use std::{env, io, thread};

use context_tracing::ContextFields;
use tracing_subscriber::fmt::{format, layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

fn assert_warnings(expected: usize, set_up: impl FnOnce()) {
    if env::var_os("IS_CHILD").is_some() {
        return set_up();
    }
    let mut child = Command::new(env::current_exe().unwrap());
    // The harness names each thread after its test.
    child.args(["--exact", "--nocapture", thread::current().name().unwrap()]);
    let output = child.env("IS_CHILD", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(errors.matches("use `ContextFields::add_to`").count(), expected, "{errors}");
}

fn fields() -> ContextFields {
    ContextFields::new().field("shard", u8::to_string)
}

fn log_with(layer: impl Layer<Registry> + Send + Sync) {
    let _subscribed = tracing_subscriber::registry().with(layer).set_default();
    tracing::info!("hello");
}

#[test]
fn replacing_the_text_format_warns_once() {
    let replace = || log_with(fields().text().event_format(format().compact()));
    assert_warnings(1, || (0..2).for_each(|_| replace()));
}

#[test]
#[cfg(feature = "json")]
fn replacing_the_json_format_warns() {
    assert_warnings(1, || log_with(fields().json().event_format(format().json())));
}

#[test]
fn replacing_a_stock_format_that_has_fields_warns() {
    let ours = || layer().map_event_format(|format| fields().add_to(format));
    assert_warnings(1, || log_with(ours().event_format(format())));
}

#[test]
fn a_format_that_is_used_or_has_no_fields_does_not() {
    assert_warnings(0, || {
        log_with(fields().text().with_writer(io::sink));
        #[cfg(feature = "json")]
        log_with(fields().json().with_writer(io::sink));
        let stock = fields().add_to(format());
        log_with(layer().event_format(stock.clone()).with_writer(io::sink));
        log_with(ContextFields::new().text().event_format(format()));
    });
}
