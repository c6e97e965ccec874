//! A type that the compiler proved stays there, unless you choose a context.

use context_runtime::{ContextExt, Snapshot, context, detached, entry_context};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use rayon::prelude::*;
use tokio::task::LocalSet;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
#[entry_context(init = Tenant(1), init = 'r')]
async fn under_an_isolate_entry_wherever_that_runs_its_work() {
    type Seen = (u32, char);

    #[entry_context(isolate, init = 'j')]
    fn on_a_pool(work: impl Fn() -> Seen + Sync) -> Vec<Seen> {
        (0..20).into_par_iter().map(|_| (pause(), work()).1).collect()
    }
    #[entry_context(isolate, init = 'j')]
    async fn in_a_task(work: impl Future<Output = Seen> + Send + 'static) -> Seen {
        assert_eq!(peek(), None);
        tokio::spawn(async { work.in_current_context().await }).await.unwrap()
    }
    #[entry_context(isolate, init = 'j')]
    async fn bound_in_place(work: impl Future<Output = Seen>) -> Seen {
        work.in_current_context().await
    }

    assert_eq!(on_a_pool(|| (tenant(), *context!(char))), [(1, 'j'); 20]);
    assert_eq!(in_a_task(async { (query().await, *context!(char)) }).await, (1, 'j'));
    assert_eq!(bound_in_place(async { (query().await, *context!(char)) }).await, (1, 'j'));
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn in_a_local_task_of_an_isolate_entry_even_inside_a_struct() {
    struct Work(LocalBoxFuture<'static, u32>);

    #[entry_context(isolate, init = 'j')]
    async fn run(work: Work) -> u32 {
        let tasks = LocalSet::new();
        let task = tasks.spawn_local(async move { work.0.await + 10 });
        tasks.run_until(task).await.unwrap()
    }

    assert_eq!(run(Work(query().boxed_local())).await, 11);
}

#[test]
#[entry_context(init = Tenant(1), init = Admin)]
fn a_type_that_you_hide_stays_hidden() {
    #[entry_context(init = Tenant(2))]
    fn restricted(work: impl Fn() -> bool) -> [bool; 4] {
        let narrow = Snapshot::current().without::<Admin>();
        [work(), narrow.run(&work), narrow.run(|| run_as(3, &work)), detached(&work)]
    }
    #[entry_context(isolate, init = 'j')]
    fn isolated(work: impl Fn() -> bool) -> [bool; 2] {
        [work(), detached(&work)]
    }

    let work = || is_admin();
    assert_eq!(restricted(&work), [true, false, false, false]);
    assert_eq!(isolated(&work), [true, false]);
    assert!(!detached(|| run_as(2, &work)));
}

#[test]
fn a_snapshot_from_below_does_not_take_a_closures_types_away() {
    #[entry_context(init = 'r')]
    fn narrowed() -> Snapshot {
        Snapshot::current().without::<Tenant>()
    }
    #[entry_context(init = Tenant(1))]
    fn request() -> (Snapshot, Job<'static>) {
        (narrowed(), Job(Box::new(|| tenant() + 10)))
    }

    let (snapshot, job) = request();
    assert_eq!(snapshot.run(job.0), 11);
}

#[test]
#[entry_context(init = Tenant(1), init = 'r')]
fn debug_lists_only_the_users_types_while_merged_work_is_dropped() {
    struct Lists(std::sync::mpsc::Sender<String>);
    impl Drop for Lists {
        fn drop(&mut self) {
            self.0.send(format!("{:?}", Snapshot::current())).unwrap();
        }
    }
    #[entry_context(isolate, init = 'j')]
    fn discard<T>(work: T) {
        drop(work);
    }

    let (sender, listed) = std::sync::mpsc::channel();
    let lists = Lists(sender);
    discard(async move { drop(lists) });
    assert_eq!(listed.recv().unwrap(), r#"Snapshot(["char", "whose::support::Tenant"])"#);
}
