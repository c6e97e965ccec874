#![allow(warnings)]

use std::future::Future;
use std::pin::Pin;
use std::sync::mpsc;
use std::thread;

use context_runtime::*;

type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Always there, so that a function can have an attribute that asks for nothing.
struct Base;

/// From now on, the short name of each type that a read misses is printed.
fn set_up() {
    set_default(Base).ok();
    std::panic::set_hook(Box::new(|panic| {
        let wanted = panic.payload_as_str().and_then(|text| text.strip_prefix("missing context `"));
        if let Some((name, _)) = wanted.and_then(|rest| rest.split_once('`')) {
            println!("{}", name.rsplit("::").next().unwrap());
        }
    }));
}

fn run(start: impl FnOnce() + std::panic::UnwindSafe) {
    std::panic::catch_unwind(start).ok();
}

/// On a thread of its own, so that it may be called from a task and leaves tasks no context.
fn block_on<F: Future + Send + 'static>(future: F) {
    let runtime = || tokio::runtime::Builder::new_current_thread().build().unwrap();
    thread::spawn(move || drop(runtime().block_on(future))).join().unwrap();
}

fn call<R>(work: impl FnOnce() -> R) -> R {
    work()
}
