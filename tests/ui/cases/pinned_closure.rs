// error: expected a closure: write `in_current_context!(|x| function(x))`
// error: moves the variable `context_unless_the_closure_is_move`
use context_runtime::in_current_context;

fn load() {}

fn not_a_closure() {
    let _ = in_current_context!(load);
    let _ = in_current_context!();
}

fn called_twice() {
    let pinned = in_current_context!(|| load());
    pinned();
    pinned();
}

fn main() {}
