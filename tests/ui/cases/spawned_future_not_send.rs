// error: future cannot be sent between threads safely
use context_runtime::entry_context;
use context_tests::{Request, suspend};

async fn local() {
    let _counter = std::rc::Rc::new(1);
    suspend().await;
}

#[entry_context(init = Request(1))]
fn main() {
    tokio::spawn(local());
}
