//! The manual's Sentry recipes.

use std::sync::Arc;

use context_runtime::{Envelope, carry_thread_local, entry_context};
use context_tracing::ContextFields;
use futures_util::future::join_all;
use sentry_core::protocol::Event;
use sentry_core::test::with_captured_events_options;
use sentry_core::{ClientOptions, Hub, HubSwitchGuard, Level, SentryFutureExt};
use sentry_core::{capture_message, configure_scope};

struct User(u8);

fn fork_hub() -> Arc<Hub> {
    Arc::new(Hub::new_from_top(Hub::current()))
}

fn options() -> ClientOptions {
    let fields = ContextFields::new().field("user", |user: &User| user.0);
    let add_tags = move |mut event: Event<'static>| {
        event.tags.extend(fields.current().into_iter().map(|(name, text)| (name.into(), text)));
        Some(event)
    };
    ClientOptions { before_send: Some(Arc::new(add_tags)), ..ClientOptions::default() }
}

#[entry_context(init = User(number))]
async fn handle(number: u8) -> Envelope<u8> {
    configure_scope(|scope| scope.set_tag("order", number));
    let task = tokio::spawn(async move {
        tokio::task::yield_now().await;
        capture_message(&number.to_string(), Level::Error);
        configure_scope(|scope| scope.set_tag("order", "only in this task"));
    });
    task.await.unwrap();
    let job =
        tokio::task::spawn_blocking(move || capture_message(&number.to_string(), Level::Info));
    job.await.unwrap();
    Envelope::new(number)
}

#[test]
fn events_from_tasks_and_jobs_have_their_own_requests_fields_and_hub() {
    carry_thread_local(
        || Some(fork_hub()),
        |hub| HubSwitchGuard::new(hub.clone().unwrap_or_else(Hub::main)),
    );
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
    let serve = || {
        let requests = join_all((0..32).map(|number| handle(number).bind_hub(fork_hub())));
        for job in runtime.block_on(requests) {
            job.open(|number| capture_message(&number.to_string(), Level::Info));
        }
        capture_message("idle", Level::Info);
    };
    let mut events = with_captured_events_options(serve, options());

    assert!(events.pop().unwrap().tags.is_empty());
    assert_eq!(events.len(), 96);
    for event in events {
        assert_eq!([&event.tags["user"], &event.tags["order"]], [&event.message.unwrap(); 2]);
    }
}
