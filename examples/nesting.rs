//! An inner entry adds one value and shadows another. The outer ones come back when it ends.

use context_runtime::{entry_context, with_context};

struct User(&'static str);
struct Reason(&'static str);

#[entry_context(init = User("ada"))]
fn main() {
    report();
    impersonate("bob");
    report();
}

#[entry_context(init = User(name), init = Reason("support ticket"))]
fn impersonate(name: &'static str) {
    report();
}

#[with_context]
fn report(#[context] user: &User, #[context] reason: Option<&Reason>) {
    match reason {
        Some(Reason(reason)) => println!("acting as {} ({reason})", user.0),
        None => println!("acting as {}", user.0),
    }
}
