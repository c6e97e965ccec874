//! A scope never wins over a pool's job. On a pool of one thread, `steal_as` is sure to run one.

use std::sync::mpsc::{Receiver, channel};

use context_runtime::{Snapshot, entry_context, sync_scope};
use rayon::prelude::*;
use rayon::{ThreadPool, join};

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
            join(|| steal_as(2), || tenant()).1,
            join(|| run_as(2, || rayon::yield_now()), || tenant()).1,
            join(|| steal_as(2), sibling).1,
            join(steal_as_two, || tenant()).1,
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
fn a_job_that_was_spawned_earlier_is_not_taken_for_handed_work() {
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
fn a_job_that_came_through_a_helper_is_not_covered_by_the_job_that_steals_it() {
    fn submit(pool: &ThreadPool, job: impl FnOnce() + Send + 'static) {
        pool.spawn(job);
    }
    #[entry_context(init = Tenant(2))]
    fn child(pool: &ThreadPool, first: impl FnOnce() + Send + 'static, then: Receiver<()>) {
        pool.spawn(move || {
            first();
            then.recv().unwrap();
            rayon::yield_now();
        });
    }
    #[entry_context(init = Tenant(1))]
    fn request(pool: &ThreadPool) -> u32 {
        let ((go, wait), (reply, seen)) = (channel(), channel());
        child(pool, || assert_eq!(tenant(), 2), wait);
        submit(pool, move || reply.send(tenant()).unwrap());
        go.send(()).unwrap();
        seen.recv().unwrap()
    }

    assert_eq!(request(&pool(1)), 1);
}

#[test]
fn a_helper_whose_name_starts_with_par_takes_jobs() {
    fn par_submit<'a>(jobs: &rayon::Scope<'a>, job: impl FnOnce() + Send + 'a) {
        jobs.spawn(move |_| job());
    }
    #[entry_context(init = Tenant(1))]
    fn request() {
        rayon::scope(|jobs| {
            par_submit(jobs, || assert_eq!(tenant(), 1));
            par_submit(jobs, || assert!(run_as(2, || rayon::yield_now()).is_some()));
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

    assert_eq!([pool(1).install(request), pool(4).install(request), request()], [[1; 50]; 3]);
}

#[test]
fn handed_work_that_is_itself_the_job() {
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
