//! Summarises each crate as cargo finishes it, while the others still compile.

use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::{Result, ensure};

use super::wrapper::COMPILED;
use crate::files;
use crate::ir::Store;

/// Gives `work` a function to announce crates with. The second result is whether all of those
/// have their IR and its summaries.
pub fn alongside<T>(work: impl FnOnce(&dyn Fn(Store)) -> T) -> (T, Result<()>) {
    let (sender, receiver) = mpsc::channel();
    let receiver = Mutex::new(receiver);
    let next = || receiver.lock().ok()?.recv().ok();
    let take_all = || std::iter::from_fn(next).try_for_each(|store| take(&store));
    let threads = thread::available_parallelism().map_or(1, usize::from).min(8);

    thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(take_all)));
        let result = work(&move |store| sender.send(store).expect("the receiver outlives this"));
        let outcomes = workers.into_iter().map(|worker| worker.join());
        let outcomes = outcomes.map(|it| it.unwrap_or_else(|it| std::panic::resume_unwind(it)));
        (result, outcomes.collect())
    })
}

fn take(store: &Store) -> Result<()> {
    let marker = store.file(COMPILED);
    if marker.exists() {
        return store.update(|| files::remove(&marker));
    }
    ensure!(store.is_intact(), "what was kept of `{}` is damaged", store.crate_name());
    Ok(())
}
