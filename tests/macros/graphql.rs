//! async-graphql's resolvers, whose `#[context]` parameters are no GraphQL arguments.

use async_graphql::{ComplexObject, EmptyMutation, Object, Schema, SimpleObject, Subscription};
use context_runtime::{entry_context, with_context};
use context_tests::Request;
use futures::executor::block_on;
use futures::{Stream, StreamExt};

#[derive(SimpleObject)]
#[graphql(complex)]
struct Item {
    size: u64,
}

#[with_context(Request, check = runtime)]
#[ComplexObject]
impl Item {
    async fn add(&self, #[context] request: &Request, more: u64) -> u64 {
        request.0 + more
    }
}

struct Query;

#[with_context(Request, check = runtime)]
#[Object]
impl Query {
    #[graphql(name = "item")]
    async fn find(&self, #[context] request: &Request) -> Item {
        Item { size: request.0 }
    }
}

#[with_context(Request, check = runtime)]
mod in_a_module {
    use super::*;

    pub(super) struct Events;

    #[Subscription]
    impl Events {
        async fn ids(&self, #[context] request: &Request) -> impl Stream<Item = u64> {
            futures::stream::iter([request.0])
        }
    }
}

#[test]
#[entry_context(init = Request(1))]
fn resolvers_read_the_request() {
    let schema = Schema::new(Query, EmptyMutation, in_a_module::Events);
    let reply = block_on(schema.execute("{ item { size add(more: 2) } }"));
    assert_eq!(reply.data.to_string(), "{item: {size: 1, add: 3}}");
    let event = block_on(schema.execute_stream("subscription { ids }").next()).unwrap();
    assert_eq!(event.data.to_string(), "{ids: 1}");
}

/// A function that only looks like a resolver is not refused.
#[with_context]
fn _guard(_: &async_graphql::Context<'_>, #[context] _request: &Request) {}
