// error: `__the_context`
use context_runtime::with_context;

#[with_context(u8)]
fn jobs(text: String) -> Option<impl FnOnce()> {
    let job = || drop(text);
    Some(job)
}

fn main() {}
