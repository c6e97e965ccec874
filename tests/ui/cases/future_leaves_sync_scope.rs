// error: For a future, use `scope(value, future)`
// error: For a future, use `snapshot.bind(future)`
// error: For a future, use `Snapshot::empty().bind(future)`
// error: For a future, use `open_async`
use context_runtime::{Envelope, Snapshot, detached, sync_scope};

struct Tenant;

async fn process() {}

fn scoped() {
    let _ = sync_scope(Tenant, process);
}

fn run() {
    let _ = Snapshot::current().run(process);
}

fn hidden() {
    let _ = detached(process);
}

fn opened() {
    let _ = Envelope::new(()).open(|()| process());
}

fn main() {}
