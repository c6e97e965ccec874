//! This has a process to itself, in which nothing has called `carry_spans` yet.

use context_runtime::Envelope;
use tracing::{Span, info_span};
use tracing_subscriber::prelude::*;

#[test]
fn a_job_has_no_span_until_spans_are_carried() {
    tracing_subscriber::registry().init();
    let request = info_span!("request");
    let span_of_job = || request.in_scope(|| Envelope::new(())).open(|()| Span::current());

    assert!(span_of_job().is_none());
    context_tracing::carry_spans();
    assert_eq!(span_of_job(), request);
}
