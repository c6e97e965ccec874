//! Lazy work that is returned from one scope, and run under another.

use context_runtime::{
    ContextExt, entry_context, in_current_context, scope, sync_scope, with_context,
};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

struct Name(&'static str);

#[with_context(check = runtime)]
fn name(#[context] name: &Name) -> &'static str {
    name.0
}

#[test]
fn a_boxed_callback() {
    #[entry_context(init = Name("maker"))]
    fn make() -> Box<dyn Fn() -> &'static str> {
        Box::new(|| name().trim())
    }
    let callback = make();
    assert_eq!(sync_scope(Name("caller"), callback), "caller"); // error: Name
}

#[test]
fn an_iterator_from_a_helper() {
    fn rows() -> impl Iterator<Item = &'static str> {
        (0..1).map(|_| name())
    }
    let mut rows = sync_scope(Name("maker"), rows);
    assert_eq!(sync_scope(Name("caller"), || rows.next()), Some("caller")); // error: Name
}

#[tokio::test]
async fn a_stream_from_an_async_entry() {
    #[entry_context(init = Name("maker"))]
    async fn export() -> Option<BoxStream<'static, &'static str>> {
        Some(stream::iter(0..1).map(|_| name()).boxed())
    }
    let mut rows = export().await.unwrap();
    assert_eq!(scope(Name("caller"), rows.next()).await, Some("caller")); // error: Name
}

#[test]
fn bound_work_keeps_its_own() {
    let callback = sync_scope(Name("maker"), || in_current_context!(|| name().trim()));
    let mut rows = sync_scope(Name("maker"), || (0..1).map(|_| name()).in_current_context());
    assert_eq!(sync_scope(Name("caller"), || (callback(), rows.next())), ("maker", Some("maker")));
}

#[test]
fn a_plain_entry_keeps_its_values_for_the_iterator_that_it_returns() {
    #[entry_context(init = Name("maker"))]
    fn rows() -> Box<dyn Iterator<Item = &'static str>> {
        Box::new((0..1).map(|_| name()))
    }
    let mut rows = rows();
    assert_eq!(sync_scope(Name("caller"), || rows.next()), Some("maker"));
}

#[test]
fn a_stored_hook_sees_each_caller() {
    #[entry_context(init = Name("first"))]
    fn register(hooks: &mut Vec<Box<dyn Fn() -> &'static str>>) {
        hooks.push(Box::new(|| name().trim()));
    }
    let mut hooks = Vec::new();
    register(&mut hooks);
    assert_eq!(sync_scope(Name("caller"), || hooks[0]()), "caller");
}

#[test]
#[entry_context(init = Name("outer"))]
fn work_is_given_to_an_inner_scope() {
    let work = || name().trim();
    assert_eq!(sync_scope(Name("inner"), work), "inner");
}
