//! `#[context]` parameters, `check = runtime`, and the panic on a miss.

use std::process::Command;

use context_runtime::{context, detached, entry_context, scope, sync_scope, with_context};
use context_tests::{Request, User, id};
use futures::executor::block_on;

use crate::panic_message;

#[with_context]
fn label(prefix: &str, #[context] request: Option<&Request>, suffix: char) -> String {
    format!("{prefix}{}{suffix}", request.map_or("N/A".to_owned(), |request| request.0.to_string()))
}

#[test]
fn an_optional_parameter_demands_nothing() {
    assert_eq!(label("<", '>'), "<N/A>");
    assert_eq!(sync_scope(Request(1), || label("<", '>')), "<1>");
}

#[test]
fn a_parameter_may_be_a_pattern_or_generic() {
    #[with_context]
    fn both<T: Copy + Send + Sync + 'static>(
        #[context] &Request(id): &Request,
        #[context] value: &T,
    ) -> (u64, T) {
        (id, *value)
    }
    #[entry_context(init = Request(1), init: char = 'x')]
    fn entry() -> (u64, char) {
        both::<char, _>()
    }
    assert_eq!(entry(), (1, 'x'));
}

#[test]
fn a_runtime_check_grants_the_body_its_types() {
    #[with_context(Request, check = runtime)]
    async fn leaf() -> u64 {
        id()
    }
    async fn unannotated() -> u64 {
        leaf().await
    }
    assert_eq!(block_on(scope(Request(1), unannotated())), 1);
    assert_eq!(block_on(scope(Request(2), leaf())), 2);
    assert!(panic_message(|| block_on(unannotated())).contains("missing context"));
}

const LINE_OF_THE_READ: u32 = line!() + 2;
#[with_context(check = runtime)]
fn needs_a_request(#[context] _request: &Request) {}

#[test]
fn a_miss_names_the_type_the_function_what_is_present_and_the_fix() {
    let message = panic_message(|| sync_scope(User("ada"), needs_a_request));
    assert!(message.starts_with(
        "missing context `context_tests::Request` in `suite::reading::needs_a_request`"
    ));
    for part in
        ["`context_tests::User`", "#[entry_context(init = ...)]", "`global`", "inheriting layer"]
    {
        assert!(message.contains(part), "{message}");
    }
    assert!(!message.contains("ada"), "values stay out of logs");
}

#[test]
fn a_miss_under_detached_names_the_function() {
    #[entry_context(init = Request(1))]
    fn entry() -> u64 {
        detached(|| context!(Request).0)
    }
    assert!(panic_message(entry).contains("names_the_function::entry`"));
}

#[test]
fn a_miss_is_reported_at_the_users_line() {
    // In a process of its own, because the panic hook is shared by all tests.
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["a_miss_names_the_type", "--nocapture"])
        .output();
    let stderr = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(stderr.contains(&format!("reading.rs:{LINE_OF_THE_READ}:")), "{stderr}");
}
