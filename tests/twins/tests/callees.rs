//! However a callee is named or imported, no read changes tenant.

use std::pin::Pin;

use context_twins::assert_none_failed;
use context_twins::reads::{Read, Reader, recorded};
use tokio::runtime::{Builder, Runtime};

struct Program {
    reads: u32,
    request: fn(u32) -> Pin<Box<dyn Future<Output = ()>>>,
}

#[allow(warnings, clippy::all)]
mod generated {
    use std::thread;

    use context_runtime::{entry_context, with_context};
    use context_twins::{Tenant, helpers::*, reads::*};
    use futures_util::FutureExt;
    use tokio::runtime::Handle;
    use tokio::task::{self, JoinSet};

    use super::Program;

    include!(concat!(env!("OUT_DIR"), "/callees.rs"));
}

fn is_right(read: &Read, tenant: u32) -> bool {
    read.tenant == Some(tenant) || (read.reader == Reader::Plain && read.tenant.is_none())
}

/// The tenants share a runtime, so what one leaves on a thread is there for the other to see.
fn fault(program: &Program, runtime: &Runtime) -> Option<String> {
    [(1, 2), (2, 1)].into_iter().find_map(|(tenant, other)| {
        let reads = recorded(other, || runtime.block_on((program.request)(tenant)));
        let mut numbers: Vec<u32> = reads.iter().map(|read| read.number).collect();
        numbers.sort_unstable();
        if !numbers.iter().copied().eq(0..program.reads) {
            return Some(format!("Each read should run once, but these ran: {numbers:?}"));
        }
        let wrong: Vec<_> = reads.iter().filter(|read| !is_right(read, tenant)).collect();
        (generated::ANNOTATED && !wrong.is_empty())
            .then(|| format!("Wrong in a request of tenant {tenant}: {wrong:?}"))
    })
}

#[test]
fn annotated_code_reads_its_own_tenant_and_nothing_reads_another() {
    let runtimes = [
        Builder::new_current_thread().build().unwrap(),
        Builder::new_multi_thread().worker_threads(1).build().unwrap(),
    ];
    let failures: Vec<_> = generated::PROGRAMS
        .iter()
        .filter_map(|(seed, source, program)| {
            let fault = runtimes.iter().find_map(|runtime| fault(program, runtime))?;
            Some((*seed, format!("{source}\n{fault}")))
        })
        .collect();
    assert_none_failed(&failures);
}
