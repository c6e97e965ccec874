//! Annotated code that the tests call from a second crate.
#![forbid(unsafe_code)]

use context_runtime::{entry_context, try_get, with_context};

#[derive(Debug, PartialEq)]
pub struct Request(pub u64);

#[derive(Debug, PartialEq)]
pub struct User(pub &'static str);

/// The request that is current, from code with no attribute.
pub fn peek() -> Option<u64> {
    try_get::<Request>().map(|request| request.0)
}

/// The current request's id.
#[with_context]
pub fn id(#[context] request: &Request) -> u64 {
    request.0
}

/// The current request's id, read after a suspension.
#[with_context(Request)]
pub async fn id_later() -> u64 {
    suspend().await;
    id()
}

pub async fn suspend() {
    let mut suspended = false;
    std::future::poll_fn(|cx| {
        cx.waker().wake_by_ref();
        if std::mem::replace(&mut suspended, true) { ().into() } else { std::task::Poll::Pending }
    })
    .await;
}

macro_rules! chain {
    ($last:ident) => {
        #[with_context(Request)]
        async fn $last() -> u64 {
            id_later().await
        }
    };
    ($first:ident $next:ident $($rest:ident)*) => {
        #[with_context(Request)]
        async fn $first() -> u64 {
            $next().await + 1
        }
        chain!($next $($rest)*);
    };
}

chain!(a b c d e f g h i j k l m n o p q r);

/// The top of twenty annotated async functions. Returns `request + 17`.
#[entry_context(init = Request(request))]
pub async fn deep_chain(request: u64) -> u64 {
    a().await
}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/travel.md")]
    struct Travel;
    #[doc = include_str!("../docs/check.md")]
    struct Check;
    #[doc = include_str!("../docs/tenants.md")]
    struct Tenants;
    #[doc = include_str!("../docs/annotating.md")]
    struct Annotating;
    #[doc = include_str!("../docs/recipes.md")]
    struct Recipes;
    #[doc = include_str!("../docs/migrating.md")]
    struct Migrating;
}
