//! A `show` that logs. This has a process to itself, because `tracing` passes on an event from
//! inside another only while no thread has a subscriber of its own.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard};

use context_runtime::{set_default, sync_scope};
use context_tracing::ContextFields;
use tracing_subscriber::fmt::{format, layer};
use tracing_subscriber::prelude::*;

struct Region(&'static str);

fn show(region: &Region) -> &'static str {
    tracing::info!("looking up");
    region.0
}

static OUTPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Output(MutexGuard<'static, Vec<u8>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn output() -> Output {
    Output(OUTPUT.lock().unwrap())
}

#[test]
fn its_own_event_gets_no_fields_in_any_layer() {
    let fields = || ContextFields::new().field("region", show);
    let bare = || format().without_time().with_level(false).with_target(false);
    tracing_subscriber::registry()
        .with(fields().text_with(bare()).with_writer(output))
        .with(layer().event_format(fields().add_to(bare())).with_writer(output))
        .init();
    assert!(set_default(Region("eu")).is_ok());

    tracing::info!("started");
    sync_scope(Region("us"), || tracing::info!("scoped"));
    assert_eq!(fields().current(), [("region", "eu".to_owned())]);

    // Each layer calls `show`, and both layers write its event.
    let inner = "looking up\n".repeat(2);
    let started = format!("{inner}started region=\"eu\"\n").repeat(2);
    let scoped = format!("{inner}scoped region=\"us\"\n").repeat(2);
    assert_eq!(String::from_utf8_lossy(&output().0), started + &scoped + &inner);
}
