// error: with_shared(value)
use context_runtime::{Ref, scope};

struct Tenant;

async fn again(saved: Ref<Tenant>) {
    scope(saved, async {}).await;
}

fn main() {}
