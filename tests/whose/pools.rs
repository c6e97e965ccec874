//! rayon's jobs inherit. On a pool of one thread, `steal_as` is sure to run one.
// A closure and a function's name take different ways through the macro, and both are tested.
#![allow(clippy::redundant_closure)]

use std::sync::Arc;
use std::sync::mpsc::channel;

use context_runtime::{Snapshot, entry_context, sync_scope};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::support::*;

#[test]
fn a_sibling_in_a_join_however_that_is_written() {
    fn steal() {
        run_as(2, rayon::yield_now);
    }
    #[entry_context(init = Tenant(1))]
    fn request(pool: &ThreadPool) -> [u32; 7] {
        let sibling = || tenant();
        [
            rayon::join(|| steal_as(2), || tenant()).1,
            rayon::join(steal, || tenant()).1,
            rayon::join(|| steal_as(2), || tenant()).1,
            rayon::join(|| run_as(2, || rayon::yield_now()), || tenant()).1,
            rayon::join(|| steal_as(2), sibling).1,
            rayon::join(steal_as_two, || tenant()).1,
            pool.join(|| steal_as(2), || tenant()).1,
        ]
    }
    fn steal_as_two() {
        steal_as(2);
    }

    let pool = pool(1);
    assert_eq!(pool.install(|| request(&pool)), [1; 7]);
}

#[test]
#[entry_context(init = Tenant(0))]
fn jobs_that_many_threads_install() {
    #[entry_context(init = Tenant(id))]
    fn report(id: u32) {
        (0..8).into_par_iter().for_each(|_| pause());
    }

    let pool = &pool(4);
    std::thread::scope(|threads| {
        for _ in 0..6 {
            threads.spawn(move || {
                for id in 1..20 {
                    assert_eq!(pool.install(|| (tenant(), report(id))).0, 0);
                    assert_eq!(pool.scope(|_| (tenant(), report(id))).0, 0);
                }
            });
        }
    });
}

#[test]
fn a_wrapper_of_the_users_with_a_pools_name_still_wins() {
    struct As(u32);
    impl As {
        #[entry_context(init = Tenant(self.0))]
        fn install(&self, work: impl FnOnce() -> u32) -> u32 {
            work()
        }
        fn join(&self, work: impl FnOnce() -> u32) -> u32 {
            run_as(self.0, work)
        }
    }
    fn install(id: u32, work: impl FnOnce() -> u32) -> u32 {
        sync_scope(Tenant(id), work)
    }
    #[entry_context(init = Tenant(1))]
    fn request() -> [u32; 3] {
        [As(2).install(|| tenant()), As(3).join(|| tenant()), install(4, || tenant())]
    }

    assert_eq!([request(), pool(1).install(request)], [[2, 3, 4]; 2]);
}

#[test]
fn a_job_that_was_spawned_earlier_takes_nothing_from_its_thief() {
    fn wrapped_steal() {
        run_as(2, rayon::yield_now);
    }
    #[entry_context(init = Tenant(1))]
    fn request() {
        rayon::scope(|jobs| {
            jobs.spawn(|_| assert_eq!(tenant(), 1));
            wrapped_steal();
        });
    }

    pool(1).install(request);
}

#[test]
fn a_job_sees_the_same_on_the_thread_that_submitted_it() {
    #[entry_context(init = Tenant(1))]
    fn request() -> Vec<u32> {
        let work = || {
            pause();
            tenant()
        };
        let other = Snapshot::empty().with(Tenant(2));
        other.run(|| (0..50).into_par_iter().map(|_| work()).collect())
    }

    assert_eq!([pool(1).install(request), pool(4).install(request), request()], [[2; 50]; 3]);
}

#[test]
fn a_parameter_that_is_itself_the_job() {
    #[entry_context(init = Tenant(2))]
    fn beside_a_thief(work: impl FnOnce() -> u32 + Send) -> u32 {
        rayon::join(|| steal_as(3), work).1
    }
    #[entry_context(init = Tenant(2))]
    fn each(work: impl Fn(u32) -> u32 + Send + Sync + 'static) -> Vec<u32> {
        (3..19).into_par_iter().map(work).collect()
    }
    #[entry_context(init = Tenant(1))]
    fn request() {
        assert_eq!(beside_a_thief(|| tenant() + 10), 12);
        assert_eq!(each(|item| (tenant(), steal_as(item)).0), [2; 16]);
    }

    pool(1).install(request);
}

#[test]
fn a_spawned_job_keeps_its_own_when_it_is_stolen() {
    #[entry_context(init = Tenant(1))]
    fn request(pool: &Arc<ThreadPool>) -> Vec<u32> {
        let (sender, seen) = channel();
        let [first, second, third] = [(); 3].map(|()| sender.clone());
        let by_name = move || third.send(tenant()).unwrap();
        rayon::spawn(move || first.send(tenant()).unwrap());
        pool.spawn(move || second.send(tenant()).unwrap());
        pool.spawn_fifo(by_name);
        (0..3).for_each(|_| steal_as(2));
        seen.try_iter().collect()
    }

    let pool = Arc::new(pool(1));
    assert_eq!(pool.install(|| request(&pool)), [1; 3]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn every_part_of_a_chain_inherits_wherever_the_chain_is_run() {
    #[entry_context(init = Tenant(2))]
    fn made() -> impl ParallelIterator<Item = u32> {
        (0..4).into_par_iter().map(|_| tenant())
    }
    fn add(sum: u32, item: u32) -> u32 {
        sum + item * peek().unwrap()
    }

    let stored = (0..4_u32).into_par_iter().map(|item| item * tenant());
    assert_eq!(stored.filter(|_| tenant() == 1).reduce(|| tenant() - 1, add), 6);
    let nested = [[1, 2]; 2].par_iter().flat_map(|row| row.par_iter().map(|it| it * tenant()));
    assert_eq!(nested.sum::<u32>(), 6);
    let mut items: Vec<u32> = (0..5_000).rev().collect();
    items.par_sort_by_key(|item| item * tenant());
    assert!(items.is_sorted());
    assert_eq!(made().sum::<u32>(), 8);
    assert_eq!(pool(2).broadcast(|_| tenant()), [1, 1]);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_chain_goes_on_through_variables_and_branches() {
    let (items, rows) = ([1, 2, 3], [4, 5]);
    let rows = rows.par_iter();
    assert_eq!(items.chunks(2).map(|rows| rows.len()).max(), Some(2));
    assert_eq!(rows.map(|it| it * tenant()).sum::<u32>(), 9);

    let chosen: rayon::slice::Iter<'_, u32> =
        if tenant() == 1 { items.par_iter() } else { items[1..].par_iter() };
    assert_eq!(chosen.map(|it| it * tenant()).sum::<u32>(), 6);

    let serial = items.iter();
    {
        let serial = items.par_iter();
        assert_eq!(serial.count(), 3);
    }
    assert_eq!(serial.fold(1, |product, it| product * it + 1), 16);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_function_that_is_passed_by_name_may_take_a_short_borrow() {
    fn is_tenant(item: &u32) -> bool {
        peek() == Some(*item)
    }

    assert_eq!((0..100_u32).into_par_iter().filter(is_tenant).count(), 1);
    let mut words = ["bb", "a"].map(String::from);
    words.par_sort_by_key(String::len);
    assert_eq!(words, ["a", "bb"]);
}
