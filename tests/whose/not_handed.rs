//! What an entry was not handed, it wins over only while it runs it itself.

use std::cell::RefCell;
use std::sync::OnceLock;

use context_runtime::entry_context;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use rayon::prelude::*;

use crate::support::*;

#[test]
#[entry_context(init = Tenant(1))]
fn a_stored_closure_keeps_its_own_on_the_entrys_thread() {
    static SUBSCRIBER: OnceLock<Job> = OnceLock::new();

    #[entry_context(init = Tenant(9))]
    fn publish(encode: impl FnOnce()) -> u32 {
        encode();
        std::thread::spawn(|| SUBSCRIBER.get().unwrap().0()).join().unwrap()
    }

    SUBSCRIBER.get_or_init(|| Job(Box::new(|| tenant() + 10)));
    assert_eq!(publish(|| ()), 11);
}

#[test]
#[entry_context(init = Tenant(1))]
fn a_generic_parameter_that_is_data_hands_nothing_over() {
    #[entry_context(init = Tenant(9))]
    fn publish(topic: impl AsRef<str>, to: Job<'static>) -> String {
        format!("{} {}", topic.as_ref(), std::thread::spawn(to.0).join().unwrap())
    }

    assert_eq!(publish("news", Job(Box::new(|| tenant() + 10))), "news 11");
}

#[test]
fn a_closure_in_a_struct_is_covered_in_place_and_never_in_a_job() {
    #[entry_context(init = Tenant(id))]
    fn in_place(id: u32, job: &Job) -> u32 {
        job.0()
    }
    #[entry_context(init = Tenant(2))]
    fn in_jobs(job: &Job) -> Vec<u32> {
        (0..50).into_par_iter().map(|_| job.0()).collect()
    }
    #[entry_context(init = Tenant(1))]
    fn request() {
        let job = Job(Box::new(|| {
            pause();
            tenant()
        }));
        assert!((2..40).into_par_iter().all(|id| in_place(id, &job) == id));
        assert_eq!(in_jobs(&job), [1; 50]);
    }

    pool(4).install(request);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn a_server_that_takes_a_future_does_not_lend_its_callers_to_requests() {
    type Refresh = Shared<BoxFuture<'static, u32>>;

    #[entry_context(init = Tenant(2))]
    async fn handle(refresh: Refresh) -> u32 {
        refresh.await
    }
    #[entry_context(init = Admin)]
    async fn serve(refresh: Refresh, shutdown: impl Future<Output = ()>) -> u32 {
        let seen = tokio::spawn(async move { handle(refresh).await }).await.unwrap();
        shutdown.await;
        seen
    }

    assert_eq!(serve(query().boxed().shared(), async {}).await, 1);
}

#[tokio::test]
#[entry_context(init = Tenant(0))]
async fn a_future_that_requests_poll_in_turn_never_runs_as_an_earlier_one() {
    let seen = RefCell::new(Vec::new());
    let mut connection = Box::pin(async {
        loop {
            seen.borrow_mut().push(tenant());
            context_tests::suspend().await;
        }
    });
    for id in 1..4 {
        assert!(await_as(id, async { futures::poll!(&mut connection) }).await.is_pending());
    }
    assert_eq!(*seen.borrow(), [1, 2, 3]);
}
