//! However a callee is named or imported, no read changes tenant.

use std::pin::Pin;

use context_twins::reads::{Owner, Read, recorded};
use context_twins::{Failure, assert_none_failed};
use tokio::runtime::{Builder, Runtime};

struct Program {
    /// By the number of the read.
    promises: &'static [Owner],
    request: fn(u32) -> Pin<Box<dyn Future<Output = ()>>>,
}

#[allow(warnings, clippy::all)]
mod generated {
    use std::future::{Ready, ready};
    use std::pin::Pin;
    use std::sync::LazyLock;
    use std::thread;

    use context_runtime::{ContextExt, entry_context, with_context};
    use context_twins::reads::Owner::*;
    use context_twins::{Tenant, helpers::*, reads::*, wrappers::*};
    use futures_util::future::{BoxFuture, FutureExt};
    use rayon::prelude::*;
    use tokio::runtime::Handle;
    use tokio::task::{JoinSet, yield_now};

    use super::Program;

    static RAYON: LazyLock<rayon::ThreadPool> = LazyLock::new(|| super::pool().build().unwrap());

    type Reply = BoxFuture<'static, ()>;

    trait Service {
        type Future;
        fn call() -> Self::Future;
    }

    include!(concat!(env!("OUT_DIR"), "/callees.rs"));
}

/// Jobs block while they wait for nested work, so a pool needs a thread for each level of nesting.
fn pool() -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().num_threads(4)
}

/// The tenants share a runtime, so what one leaves on a thread is there for the other to see.
fn fault(program: &Program, runtime: &Runtime) -> Option<String> {
    [(1, 2), (2, 1)].into_iter().find_map(|(request, other)| {
        let reads = recorded(other, || runtime.block_on((program.request)(request)));
        let mut numbers: Vec<usize> = reads.iter().map(|read| read.number).collect();
        numbers.sort_unstable();
        if !numbers.iter().copied().eq(0..program.promises.len()) {
            return Some(format!("each read should run once, but these ran: {numbers:?}"));
        }
        reads.into_iter().find_map(|Read { number, tenant }| {
            let promise = program.promises[number];
            (generated::ANNOTATED && tenant != Some(promise.tenant(request))).then(|| {
                format!("in request {request}, read {number} saw {tenant:?}, against {promise:?}")
            })
        })
    })
}

#[test]
fn work_that_inherits_or_is_bound_reads_its_own_tenant() {
    pool().build_global().unwrap();
    let runtimes = [
        Builder::new_current_thread().build().unwrap(),
        Builder::new_multi_thread().worker_threads(1).build().unwrap(),
    ];
    let failures: Vec<_> = generated::PROGRAMS
        .iter()
        .filter_map(|(seed, source, program)| {
            let fault = runtimes.iter().find_map(|runtime| fault(program, runtime))?;
            Some(Failure { seed: *seed, source, fault })
        })
        .collect();
    assert_none_failed(&failures);
}
