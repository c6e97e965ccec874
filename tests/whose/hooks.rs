//! A closure that an entry was handed, and that other requests call, sees those requests.

use std::sync::OnceLock;

use context_runtime::{Snapshot, entry_context, scope, sync_scope};
use rayon::prelude::*;

use crate::support::*;

type Hook = Box<dyn Fn() -> Option<u32> + Send + Sync>;

#[test]
fn a_hook_that_the_first_request_builds() {
    static HOOK: OnceLock<Hook> = OnceLock::new();

    #[entry_context(init = Admin)]
    fn build(hook: impl Fn() -> Option<u32> + Send + Sync + 'static) -> Hook {
        Box::new(hook)
    }
    #[entry_context(init = Tenant(id))]
    fn request(id: u32) -> [Option<u32>; 2] {
        let hook = HOOK.get_or_init(|| build(peek));
        [hook(), (0..1).into_par_iter().find_map_any(|_| hook())]
    }

    assert_eq!([request(1), request(2)], [[Some(1); 2], [Some(2); 2]]);
}

#[test]
fn a_box_that_goes_from_one_request_to_the_next() {
    #[entry_context(init = Tenant(id))]
    fn tick(id: u32, hook: Box<dyn Fn() -> Option<u32> + Send + Sync>, queue: &mut Vec<Hook>) {
        assert_eq!([hook(), elsewhere(&hook)], [Some(id); 2]);
        queue.push(hook);
    }

    let mut queue: Vec<Hook> = vec![Box::new(peek)];
    for id in 1..4 {
        tick(id, queue.pop().unwrap(), &mut queue);
    }
}

#[test]
fn the_handler_of_a_server_that_an_entry_starts() {
    #[entry_context(init = Tenant(0))]
    fn serve(handler: impl Fn() -> Option<u32> + Sync) -> [Option<u32>; 3] {
        accept(&handler)
    }
    fn accept(handler: &(impl Fn() -> Option<u32> + Sync)) -> [Option<u32>; 3] {
        [
            elsewhere(|| sync_scope(Tenant(1), handler)),
            elsewhere(|| Snapshot::empty().with(Tenant(2)).run(handler)),
            elsewhere(handler),
        ]
    }

    assert_eq!(serve(peek), [Some(1), Some(2), Some(0)]);
}

#[tokio::test]
#[entry_context(init = Tenant(1))]
async fn but_the_entrys_own_scopes_and_tasks_are_not_other_requests() {
    #[entry_context(init = Tenant(2))]
    async fn retry(work: impl Fn() -> (u32, bool) + Send + 'static) -> (u32, bool) {
        scope(Admin, async move { tokio::spawn(async move { work() }).await.unwrap() }).await
    }

    assert_eq!(retry(|| (tenant(), is_admin())).await, (2, true));
}
