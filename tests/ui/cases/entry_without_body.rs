// error: an entry needs a body
use context_runtime::entry_context;

trait Handler {
    #[entry_context(init: u8 = 1)]
    fn handle(&self);
}

fn main() {}
