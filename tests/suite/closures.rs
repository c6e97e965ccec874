//! Closures that compile without the attribute compile with it, and do the same.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use context_runtime::{entry_context, with_context};
use context_tests::{Request, id, id_later};
use futures::StreamExt;
use futures::executor::block_on;

fn elsewhere<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> R {
    thread::spawn(work).join().unwrap()
}

fn apply(work: impl Fn(u64) -> u64) -> u64 {
    work(1)
}

#[test]
#[entry_context(init = Request(1))]
fn closures_coerce_to_pointers() {
    struct Rule {
        test: fn(u64) -> bool,
    }
    fn through_pointer(work: fn(u64) -> u64) -> u64 {
        work(1)
    }
    #[with_context(Request)]
    fn returned() -> fn(&str) -> usize {
        |text| text.len()
    }

    let typed: fn(&str) -> String = |text| text.to_uppercase();
    let listed: Vec<fn(u64) -> u64> = vec![|n| n.pow(2), |n| n.pow(3)];
    let cast = (|n| u64::pow(n, 2)) as fn(u64) -> u64;
    let chosen = if id() == 1 { |n| n + 1 } else { |n| n * 2 };
    let rule = Rule { test: |n| n > 1 };
    assert_eq!((typed("a").as_str(), listed[1](2), cast(3), chosen(4_u64)), ("A", 8, 9, 5));
    assert_eq!((through_pointer(|n| n + 1), (rule.test)(2), returned()("ab")), (2, true, 2));
}

#[test]
#[entry_context(init = Request(1))]
fn a_copy_closure_can_be_used_again() {
    fn needs_copy(work: impl Fn(u64) -> u64 + Copy) -> u64 {
        apply(work) + apply(work)
    }
    let offset = 10;
    let borrowing = |n| n + offset + id();
    let moving = move |n| n + offset + id();
    let free = |n| n + id();
    assert_eq!(
        [
            apply(borrowing),
            apply(borrowing),
            apply(moving),
            apply(moving),
            apply(free),
            needs_copy(free)
        ],
        [12, 12, 12, 12, 2, 4]
    );
    assert_eq!(needs_copy(|n| n + offset + id()), 24);

    let job = move || offset + id();
    let threads: Vec<_> = (0..2).map(|_| thread::spawn(job)).collect();
    let last = thread::spawn(move || job() + 1);
    assert_eq!(
        threads.into_iter().chain([last]).map(|thread| thread.join().unwrap()).sum::<u64>(),
        34
    );
}

#[test]
#[entry_context(init = Request(1))]
fn a_consuming_closure_escapes_without_move() {
    fn serve(text: String) -> usize {
        text.len()
    }
    let [first, second, third, fourth] = ["a", "bb", "ccc", "dddd"].map(String::from);
    assert_eq!(thread::spawn(|| (serve(first), id())).join().unwrap(), (1, 1));
    assert_eq!(elsewhere(|| (serve(second), id())), (2, 1));
    let boxed: Box<dyn FnOnce() -> (usize, u64) + Send> = Box::new(|| (serve(third), id()));
    assert_eq!(elsewhere(boxed), (3, 1));
    let named = || (serve(fourth), id());
    assert_eq!(thread::spawn(named).join().unwrap(), (4, 1));
}

#[test]
#[entry_context(init = Request(1))]
fn a_borrowing_closure_still_changes_the_original() {
    let mut count = 0;
    macro_rules! bump {
        () => {
            count += id()
        };
    }
    let mut direct = || count += id();
    direct();
    direct();
    (0..2).for_each(|_| count += id());
    catch_unwind(AssertUnwindSafe(|| bump!())).unwrap();
    let boxed = Box::new(|| format!("{count}"));
    assert_eq!((boxed(), boxed()), ("5".to_owned(), "5".to_owned()));
}

#[test]
#[entry_context(init = Request(1))]
fn types_are_inferred_as_before() {
    fn closure_first<T, R>(work: impl FnOnce(T) -> R, value: T) -> R {
        work(value)
    }
    fn two<T, R>(make: impl FnOnce() -> T, work: impl FnOnce(T) -> R) -> R {
        work(make())
    }
    let owned = String::from("ab");
    assert_eq!(closure_first(|text| text.len(), "abc"), 3);
    assert_eq!(closure_first(|text| text.trim(), &String::from(" a ")[..]).len(), 1);
    assert_eq!(two(|| owned.as_str(), move |text| text.len()), 2);

    let fallible = |text: &str| -> Result<Box<dyn ToString>, std::num::ParseIntError> {
        Ok(Box::new(text.parse::<u64>()? + id()))
    };
    assert_eq!(fallible("1").unwrap().to_string(), "2");
}

#[test]
fn async_closures_keep_their_context() {
    #[entry_context(init = Request(1))]
    fn make(base: Vec<u64>) -> impl AsyncFn(&u64) -> u64 {
        async move |n: &u64| base[0] + n + id_later().await
    }
    #[entry_context(init = Request(2))]
    fn adapter() -> impl futures::Stream<Item = u64> {
        futures::stream::iter([1, 2]).then(async |n| n + id_later().await)
    }
    #[entry_context(init = Request(3))]
    async fn borrowing() -> Vec<u64> {
        let mut seen = Vec::new();
        let mut record = async |n: u64| -> Option<()> {
            seen.push(n.checked_sub(1)? + id_later().await);
            Some(())
        };
        assert_eq!((record(0).await, record(1).await), (None, Some(())));
        seen
    }
    let closure = make(vec![10]);
    assert_eq!((block_on(closure(&1)), block_on(closure(&2))), (12, 13));
    assert_eq!(block_on(adapter().collect::<Vec<_>>()), [3, 4]);
    assert_eq!(block_on(borrowing()), [3]);
}

#[test]
fn an_assertion_quotes_what_the_user_wrote() {
    #[entry_context(init = Request(1))]
    fn entry() {
        assert!([1].iter().any(|n| *n != id()));
    }
    assert_eq!(crate::panic_message(entry), "assertion failed: [1].iter().any(|n| *n != id())");
}

#[test]
#[entry_context(init = Request(1))]
fn closures_in_items_and_constants_are_left_alone() {
    thread_local!(static LOCAL: u64 = Some(1).map_or(0, |n| u64::pow(n, 2)));
    static LAZY: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| u64::pow(2, 2));
    assert_eq!(LOCAL.with(|n| n + *LAZY + id()), 6);
    assert_eq!(stringify!(|n| id()), "|n| id()");
    assert!(matches!(id(), 1 | 3));
}

#[test]
#[entry_context(init = Request(1))]
fn a_namesake_of_a_copied_closure_is_not_cloned() {
    let job = move || id();
    let threads = [thread::spawn(job), thread::spawn(job)];

    let mut lengths = Vec::new();
    for mut job in [vec![], vec![0]] {
        job.push(0);
        lengths.push(job.len());
    }
    if let Some(mut job) = lengths.first().map(|length| vec![0; *length]) {
        job.push(0);
        lengths.push(job.len());
    }
    match lengths.last().map(|length| vec![0; *length]) {
        Some(mut job) => {
            job.push(0);
            lengths.push(job.len());
        }
        None => lengths.clear(),
    }
    let grow = |mut job: Vec<u8>| {
        job.push(0);
        job.len()
    };
    assert_eq!((lengths, grow(Vec::new())), (vec![1, 2, 2, 3], 1));
    assert_eq!(threads.map(|thread| thread.join().unwrap()), [1, 1]);
}

#[test]
fn an_async_closure_drops_its_arguments_after_its_body_and_in_order() {
    use std::cell::RefCell;
    thread_local!(static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    fn note(number: u8) {
        LOG.with_borrow_mut(|log| log.push(number));
    }
    struct Noisy(u8);
    impl Drop for Noisy {
        fn drop(&mut self) {
            note(self.0);
        }
    }
    #[entry_context(init = Request(1))]
    async fn entry(keeps: bool) {
        futures::stream::iter([(Noisy(2), 1)]).for_each(async |(_, number)| note(number)).await;
        let borrows = async |first: Noisy, _second: Noisy| {
            if !keeps {
                drop(first);
            }
        };
        borrows(Noisy(4), Noisy(3)).await;
    }

    block_on(entry(true));
    assert_eq!(LOG.take(), [1, 2, 3, 4]);
}

#[test]
#[entry_context(init = Request(1))]
fn an_async_closure_that_captures_nothing_is_still_a_plain_fn() {
    fn retry<F: std::future::Future<Output = u64> + Send + 'static>(
        mut attempt: impl FnMut(u8) -> F,
    ) -> u64 {
        let futures = [attempt(0), attempt(1)];
        elsewhere(|| futures.map(block_on).iter().sum())
    }
    let named = async |tries| u64::from(tries) + id_later().await;
    assert_eq!([retry(async |_: u8| id_later().await), retry(named)], [2, 3]);
}
