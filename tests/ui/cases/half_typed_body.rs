// error: unexpected token
use context_runtime::with_context;

#[with_context]
async fn leaf(#[context] n: &u8) {
    let twice = || n.;
    twice();
}

fn main() {}
