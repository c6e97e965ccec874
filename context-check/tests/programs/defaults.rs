//! Process-wide defaults. Each test has a type of its own, since they outlast it.

use std::sync::{Once, mpsc};
use std::thread;

use context_check_programs::read;
use context_runtime::{detached, set_default, sync_scope};

#[test]
fn a_default_reaches_later_calls_and_threads() {
    struct Config;
    fn set_up() {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| assert!(sync_scope((), || set_default(Config)).is_ok()));
    }
    set_up();
    assert_eq!(detached(read::<Config>) + thread::spawn(read::<Config>).join().unwrap(), 2);
}

#[test]
#[should_panic = "missing context"]
fn a_default_comes_too_late() {
    struct Config;
    read::<Config>(); // error: Config
    set_default(Config).ok();
}

#[test]
fn a_default_is_set_on_one_branch() {
    struct Config;
    if std::env::args().count() > 0 {
        set_default(Config).ok();
    }
    assert_eq!(read::<Config>(), 1); // warning: Config
}

#[test]
fn a_worker_starts_before_the_default_and_waits() {
    struct Config;
    let (go, wait) = mpsc::channel();
    let worker = thread::spawn(move || wait.recv().map(|()| read::<Config>())); // warning: Config
    set_default(Config).ok();
    go.send(()).unwrap();
    assert_eq!(worker.join().unwrap(), Ok(1));
}
