//! A plain entry that returns a future does as an async one does.

use context_runtime::{entry_context, scope, with_context};
use futures::future::BoxFuture;
use futures::{FutureExt, Stream, StreamExt, stream};

use crate::support::*;

#[with_context(Tenant)]
#[entry_context(init = 's')]
fn traced() -> impl Future<Output = u32> {
    query()
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn it_is_the_scope_of_what_it_is_given() {
    #[entry_context(init = Tenant(2))]
    fn opaque(work: impl Future<Output = u32>) -> impl Future<Output = u32> {
        async move { work.await + 10 }
    }
    #[entry_context(init = Tenant(3))]
    fn boxed(work: BoxFuture<'_, u32>) -> BoxFuture<'_, u32> {
        work
    }

    assert_eq!([opaque(query()).await, boxed(query().boxed()).await], [12, 3]);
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
async fn its_own_values_stay() {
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

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn so_does_a_stream_or_an_iterator_in_any_box() {
    type Rows = Box<dyn Iterator<Item = u32>>;
    #[entry_context(init = Tenant(2))]
    fn rows() -> Rows {
        Box::new((0..2).map(|_| tenant()))
    }
    #[entry_context(init = Tenant(3))]
    fn backwards(
        count: &str,
    ) -> Result<impl DoubleEndedIterator<Item = u32> + use<>, std::num::ParseIntError> {
        Ok((0..count.parse::<u32>()?).map(|item| item * tenant()))
    }
    #[entry_context(init = Tenant(4))]
    fn events() -> impl Stream<Item = u32> {
        stream::iter(0..2).then(|_| query())
    }
    #[entry_context(init = Tenant(5))]
    fn boxed() -> Option<stream::BoxStream<'static, u32>> {
        Some(stream::iter(0..2).then(|_| query()).boxed())
    }

    assert_eq!((rows().size_hint(), rows().sum::<u32>()), ((2, Some(2)), 4));
    assert_eq!((rows().nth(1), backwards("3").unwrap().count()), (Some(2), 3));
    assert_eq!(backwards("3").unwrap().rev().collect::<Vec<_>>(), [6, 3, 0]);
    assert_eq!(events().chain(boxed().unwrap()).collect::<Vec<_>>().await, [4, 4, 5, 5]);
}
