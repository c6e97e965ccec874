//! One async-graphql `DataLoader` that serves several tenants, the wrong way and the right way.

use std::collections::HashMap;
use std::convert::Infallible;

use async_graphql::dataloader::{DataLoader, Loader};
use context_runtime::{Snapshot, scope, spawn, try_get};
use context_tests::Request;

struct Rows;

fn current() -> Option<u64> {
    try_get::<Request>().map(|request| request.0)
}

impl Loader<u8> for Rows {
    type Value = Option<u64>;
    type Error = Infallible;

    async fn load(&self, ids: &[u8]) -> Result<HashMap<u8, Option<u64>>, Infallible> {
        Ok(ids.iter().map(|id| (*id, current())).collect())
    }
}

impl Loader<(u64, u8)> for Rows {
    type Value = (u64, Option<u64>);
    type Error = Infallible;

    async fn load(
        &self,
        keys: &[(u64, u8)],
    ) -> Result<HashMap<(u64, u8), Self::Value>, Infallible> {
        Ok(keys.iter().map(|key| (*key, (key.0, current()))).collect())
    }
}

#[tokio::test]
async fn a_shared_loader_runs_under_its_first_caller() {
    let loader = DataLoader::new(Rows, spawn);
    let load = |id| scope(Request(id), loader.load_one(1));
    assert_eq!(futures::join!(load(1), load(2)), (Ok(Some(Some(1))), Ok(Some(Some(1)))));
}

#[tokio::test]
async fn with_the_tenant_in_the_key_a_detached_loader_serves_them_all() {
    let loader = DataLoader::new(Rows, |batch| spawn(Snapshot::empty().bind(batch)));
    let load = |id| scope(Request(id), async { loader.load_one((current().unwrap(), 1)).await });
    assert_eq!(futures::join!(load(1), load(2)), (Ok(Some((1, None))), Ok(Some((2, None)))));
}
