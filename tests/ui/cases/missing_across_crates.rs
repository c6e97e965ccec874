// error: missing context `
fn forgot() -> u64 {
    context_tests::id()
}

fn main() {}
