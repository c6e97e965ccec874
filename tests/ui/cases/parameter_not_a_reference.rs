// error: write `&Request` or `Option<&Request>`
// error: context values are shared
// error: remove `'static`
// error: `#[context]` takes no arguments
// error: `self` can't come from the context
use context_runtime::with_context;

struct Request;

#[with_context]
fn a(#[context] owned: Request, #[context] changed: &mut Request, #[context] kept: &'static Request) {
    drop((owned, changed, kept));
}

impl Request {
    #[with_context]
    fn b(#[context] &self, #[context(optional)] _request: &Request) {}
}

fn main() {}
