// error: add `dyn = false` to the trait
use context_runtime::with_context;

struct Request;

#[with_context(Request)]
trait Describe {
    fn describe(&self) -> String;
}

#[with_context(Request)]
impl<T: ToString + ?Sized> Describe for T {
    fn describe(&self) -> String {
        self.to_string()
    }
}

fn main() {}
