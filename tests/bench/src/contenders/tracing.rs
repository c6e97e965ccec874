//! `tracing` spans, with the value in the span's extensions and no layer on the registry.

use std::sync::Once;

use tracing::{Instrument, Span};
use tracing_subscriber::Registry;
use tracing_subscriber::registry::LookupSpan;

use crate::drive::{self, Request, Suspend, complete, repeat};

fn span_with_request() -> Span {
    static SUBSCRIBER: Once = Once::new();
    SUBSCRIBER.call_once(|| tracing::subscriber::set_global_default(Registry::default()).unwrap());
    let span = tracing::info_span!("request");
    span.with_subscriber(|(id, dispatch)| {
        dispatch
            .downcast_ref::<Registry>()
            .unwrap()
            .span(id)
            .unwrap()
            .extensions_mut()
            .insert(Request::new());
    });
    span
}

fn id_in(span: &Span) -> u64 {
    let id = span.with_subscriber(|(id, dispatch)| {
        dispatch
            .downcast_ref::<Registry>()
            .unwrap()
            .span(id)
            .unwrap()
            .extensions()
            .get::<Request>()
            .unwrap()
            .id
    });
    id.unwrap()
}

fn within(work: impl FnOnce()) {
    span_with_request().in_scope(work);
}

#[inline(never)]
fn read_id() -> u64 {
    id_in(&Span::current())
}

#[inline(always)]
fn captured() -> Span {
    Span::current()
}

async fn leaf_future() -> u64 {
    let span = Span::current();
    Suspend(1).await;
    id_in(&span)
}

drive::five_levels!(());
drive::cases_within_a_scope!();

pub fn capture_shared(times: u64) {
    let span = span_with_request();
    drive::on_two_threads(|| span.in_scope(|| repeat(times, captured)));
}

pub fn resume(times: u64) {
    drive::resume(times, drive::never_finish().instrument(span_with_request()));
}

pub fn enter(times: u64) {
    repeat(times, || complete(async { read_id() }.instrument(span_with_request())));
}
