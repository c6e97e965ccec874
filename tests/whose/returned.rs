//! A plain entry that returns a future does as an async one does.

use context_runtime::{Snapshot, entry_context, scope, with_context};
use futures::FutureExt;
use futures::future::BoxFuture;

use crate::support::*;

#[with_context(Tenant)]
#[entry_context(init = 's')]
fn traced() -> impl Future<Output = u32> {
    query()
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn it_wins_over_what_it_is_handed() {
    #[entry_context(init = Tenant(2))]
    fn opaque(work: impl Future<Output = u32>) -> impl Future<Output = u32> {
        async move { work.await + 10 }
    }
    #[entry_context(init = Tenant(3))]
    fn boxed(work: BoxFuture<'_, u32>) -> BoxFuture<'_, u32> {
        work
    }
    #[entry_context(init = Tenant(4))]
    fn closure(work: impl Fn() -> u32) -> impl Fn() -> u32 {
        move || work() + 10
    }

    assert_eq!([opaque(query()).await, boxed(query().boxed()).await], [12, 3]);
    assert_eq!(closure(|| tenant() + 100)(), 114);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn it_takes_on_a_wrappers_values() {
    struct Query {
        base: u32,
    }
    impl Query {
        async fn run(self) -> u32 {
            self.base + peek().unwrap()
        }
    }
    #[with_context(Tenant)]
    #[entry_context(init = 's')]
    fn boxed(form: u8) -> BoxFuture<'static, u32> {
        match form {
            0 => Box::pin(query()),
            1 => Box::pin(async { query().await }),
            2 => Query { base: 0 }.run().boxed(),
            _ => query().boxed(),
        }
    }

    assert_eq!(scope(Tenant(2), traced()).await, 2);
    assert_eq!(task_as(3, traced()).await, 3);
    for form in 0..4 {
        assert_eq!(scope(Tenant(4), boxed(form)).await, 4);
    }
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn its_own_and_its_proved_values_stay() {
    #[entry_context(init = Tenant(3))]
    fn own() -> impl Future<Output = (u32, bool)> {
        async { (query().await, is_admin()) }
    }
    #[entry_context(isolate, init = Tenant(3))]
    fn isolated() -> impl Future<Output = (u32, bool)> {
        async { (query().await, is_admin()) }
    }

    assert_eq!(scope(Admin, scope(Tenant(2), own())).await, (3, true));
    assert_eq!(scope(Admin, isolated()).await, (3, false));
    assert_eq!(Snapshot::empty().bind(traced()).await, 1);

    let running = own().shared();
    assert_eq!(running.clone().now_or_never(), None);
    assert_eq!(scope(Admin, await_as(2, running)).await, (3, false));
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn it_keeps_its_auto_traits_and_its_context_parameters() {
    #[entry_context(init = Tenant(2))]
    fn ready() -> impl Future<Output = u32> + Unpin + Send + Sync {
        std::future::ready(tenant())
    }
    #[entry_context(init = 's')]
    fn reads(#[context] tenant: &Tenant) -> impl Future<Output = u32> {
        async move { tenant.0 }
    }

    assert_eq!([(&mut ready()).await, reads().await, scope(Tenant(3), reads()).await], [2, 1, 3]);
}
