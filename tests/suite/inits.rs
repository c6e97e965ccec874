//! Closures and async blocks in an `init` carry context as those in the body do.

use std::sync::{LazyLock, mpsc};
use std::thread;

use context_runtime::{Ref, Snapshot, context, entry_context, sync_scope, try_get};
use context_tests::{Request, id, id_later, peek};
use futures::executor::block_on;

struct Loaded(u64);
type Callback<T> = Box<dyn Fn() -> T + Send + Sync>;

#[test]
fn they_see_the_inits_before_them_on_any_thread() {
    fn elsewhere(future: impl std::future::Future<Output = u64> + Send + 'static) -> u64 {
        thread::spawn(|| block_on(future)).join().unwrap()
    }
    #[entry_context(
        init = Request(1),
        init = Loaded(thread::spawn(move || id() + offset).join().unwrap()),
        init = Loaded(context!(Loaded).0 + elsewhere(async { id_later().await })),
    )]
    fn entry(offset: u64) -> u64 {
        context!(Loaded).0
    }
    assert_eq!(entry(10), 12);
}

#[test]
fn a_callback_in_a_value_sees_the_later_inits_and_inner_scopes() {
    struct Hook(Callback<(u64, u64)>);
    fn call() -> (u64, u64) {
        try_get::<Hook>().unwrap().0()
    }
    #[entry_context(
        isolate,
        init = Request(1),
        init = Hook(Box::new(|| (id(), context!(Loaded).0))),
        init = Loaded(7),
    )]
    fn entry() -> [(u64, u64); 3] {
        [call(), sync_scope(Request(2), call), thread::spawn(call).join().unwrap()]
    }
    assert_eq!(entry(), [(1, 7), (2, 7), (1, 7)]);
}

#[test]
fn a_callback_that_another_request_calls_keeps_its_own() {
    struct Subscription;
    fn subscribe(bus: &mpsc::Sender<Callback<u64>>, callback: Callback<u64>) -> Subscription {
        bus.send(callback).unwrap();
        Subscription
    }
    #[entry_context(
        init = Request(request),
        init: Subscription = subscribe(bus, Box::new(|| id())),
    )]
    fn entry(
        request: u64,
        bus: &mpsc::Sender<Callback<u64>>,
        publish: fn(&Subscribers) -> Vec<u64>,
        all: &Subscribers,
    ) -> Vec<u64> {
        publish(all)
    }
    type Subscribers = mpsc::Receiver<Callback<u64>>;

    let (bus, all) = mpsc::channel();
    entry(1, &bus, |_| Vec::new(), &all);
    assert_eq!(entry(2, &bus, |all| all.try_iter().map(|call| call()).collect(), &all), [1, 2]);
}

#[test]
fn a_callback_in_a_global_value_sees_each_request() {
    struct GlobalHook(Callback<Option<u64>>);
    #[entry_context(global, init = GlobalHook(Box::new(|| peek().map(|id| id + 10))))]
    fn start() {}

    start();
    assert_eq!(sync_scope(Request(3), || try_get::<GlobalHook>().unwrap().0()), Some(13));
}

#[test]
fn a_bare_closure_is_still_a_pointer() {
    struct Clock(fn() -> u64);
    struct Rules {
        shorten: Option<fn(&str) -> &str>,
    }
    #[entry_context(
        init = Clock(|| u64::pow(2, 3)),
        init = Rules { shorten: Some(|text| text.trim()) },
    )]
    fn entry() -> (u64, Option<&'static str>) {
        (context!(Clock).0(), context!(Rules).shorten.map(|shorten| shorten(" a ")))
    }
    assert_eq!(entry(), (8, Some("a")));
}

#[test]
#[entry_context(init = Request(1), init = Loaded(Some(1).map_or(0, |n| n + id())))]
fn they_add_nothing_that_a_user_can_see() {
    assert!(!format!("{:?}", Snapshot::current()).contains("context_runtime"));
}

#[test]
fn a_callee_says_whether_a_closure_without_parameters_is_a_pointer() {
    struct Cache(LazyLock<u64>);
    fn elsewhere(work: impl Fn() -> u64 + Send + 'static) -> u64 {
        thread::spawn(work).join().unwrap()
    }
    #[entry_context(
        init = Request(1),
        init = Cache(LazyLock::new(|| id() + 10)),
        init = Loaded(elsewhere(|| id() + 20)),
    )]
    fn entry() -> (u64, u64) {
        (*context!(Cache).0, context!(Loaded).0)
    }
    assert_eq!(entry(), (11, 21));
}

#[test]
fn a_callback_keeps_no_value_that_was_not_proved() {
    struct Hook(Callback<u64>);
    struct Permit(#[expect(dead_code)] mpsc::Sender<()>);
    #[entry_context(isolate, init = Request(1), init = Hook(Box::new(|| id())))]
    fn make() -> Ref<Hook> {
        context!(Hook)
    }

    let (sender, receiver) = mpsc::channel();
    let hook = sync_scope(Permit(sender), make);
    assert_eq!((hook.0(), receiver.try_recv()), (1, Err(mpsc::TryRecvError::Disconnected)));
}

#[test]
fn a_callback_sees_its_request_on_a_pool() {
    struct Hook(Callback<u64>);
    #[entry_context(init = Request(1), init = Hook(Box::new(|| id())), init = Request(2))]
    fn entry() -> (u64, u64) {
        rayon::join(|| context!(Hook).0(), || context!(Hook).0())
    }
    assert_eq!(entry(), (2, 2));
}
