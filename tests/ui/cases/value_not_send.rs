// error: `Rc<u8>` can't be a context value
use context_runtime::with_context;

use std::rc::Rc;

#[with_context(Rc<u8>)]
fn leaf() {}

fn main() {}
