//! Closures that compile without the attribute compile with it, and do the same.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use context_runtime::{entry_context, with_context};
use context_tests::{Request, id};
use futures::StreamExt;
use futures::executor::block_on;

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
