//! Built under the runtime's name, so that it can have marks of its own. It is never run.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Waker};

mod marks {
    pub fn reads<T>() {}
    pub fn probes<T>() {}
    pub fn installs<T>() {}
}

struct Tenant;

fn read() {
    marks::reads::<Tenant>();
}

fn try_get() -> Option<&'static Tenant> {
    marks::probes::<Tenant>();
    None
}

fn install() {
    marks::installs::<Tenant>();
}

trait Store {
    fn name(&self) {}
    fn load(&self) {}
}

struct Shared;
impl Store for Shared {}

impl Store for Tenant {
    fn load(&self) {
        read();
    }
}

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        read();
    }
}

type Work = Pin<Box<dyn Future<Output = ()>>>;

fn poll(mut work: Work) {
    let _ = work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
}

/// Only the new value of a variable that lives across an `.await` may count.
fn after_a_pause(store: &'static dyn Store, next: fn() -> &'static dyn Store) -> Work {
    Box::pin(async move {
        let mut current = store;
        current = next();
        async {}.await;
        current.load();
    })
}

mod tests {
    use super::*;

    #[test]
    fn correct() {
        (&Shared as &dyn Store).load();
        (&Tenant as &dyn Store).name();
        poll(after_a_pause(&Tenant, || &Shared));
        if let Some(_) = try_get() {
            read();
        }
        install();
        read();
    }

    #[test]
    fn through_a_future() {
        poll(after_a_pause(&Shared, || &Tenant)); // fault
    }

    #[test]
    fn through_a_destructor() {
        drop(Box::new(Guard) as Box<dyn Send>); // fault
    }

    #[test]
    fn behind_the_wrong_answer() {
        if try_get().is_none() {
            read(); // fault
        }
    }

    #[test]
    fn on_a_thread() {
        install();
        std::thread::spawn(read); // fault
    }
}
