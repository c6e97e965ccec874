//! A user's own ways to run work, each under every name that might be taken for a library's.

use std::thread;

use context_runtime::entry_context;

use crate::Tenant;
use crate::reads::other_tenant;

/// Writes a module in which each name is a function, and a method of `Pool`.
macro_rules! helpers {
    ($module:ident, $work:ident: $bound:path => $output:ty, $body:expr) => {
        with_library_names!(helpers! { $module, $work, $bound, $output, $body, });
    };
    ($module:ident, $work:ident, $bound:path, $output:ty, $body:expr, $($name:ident)*) => {
        pub mod $module {
            #[derive(Debug)]
            pub struct Pool;

            $(pub fn $name<W: $bound + Send>($work: W) -> $output {
                $body
            })*

            impl Pool {
                $(pub fn $name<W: $bound + Send>(&self, work: W) -> $output {
                    $name(work)
                })*
            }
        }
    };
}

helpers!(inline_jobs, work: FnOnce() => (), work());
helpers!(threaded_jobs, work: FnOnce() => (), super::on_thread(Box::new(work)));
helpers!(foreign_jobs, work: FnOnce() => (), super::on_foreign_thread(Box::new(work)));
helpers!(inline_tasks, work: Future<Output = ()> => W, work);
helpers!(threaded_tasks, work: Future<Output = ()> => (), super::on_runtime(Box::pin(work)));
helpers!(foreign_tasks, work: Future<Output = ()> => (), super::on_foreign_runtime(Box::pin(work)));

pub fn foreign_count(items: impl Iterator + Send) {
    foreign_jobs::run(|| items.for_each(drop));
}

/// Its chains read like an iterator's, but it runs their closures in the other tenant's request.
#[derive(Debug)]
pub struct ForeignItems;

#[derive(Debug)]
pub struct ForeignMap<W>(W);

impl ForeignItems {
    pub fn iter(self) -> Self {
        self
    }

    pub fn map<W: Fn(u8) + Send>(self, work: W) -> ForeignMap<W> {
        ForeignMap(work)
    }

    pub fn for_each(self, work: impl Fn(u8) + Send) {
        self.map(work).count();
    }
}

impl<W: Fn(u8) + Send> ForeignMap<W> {
    pub fn count(self) {
        foreign_count([0].into_iter().map(self.0));
    }
}

// Boxed, so that threads and runtimes are compiled once and not for each piece of work.
type Job<'a> = Box<dyn FnOnce() + Send + 'a>;
type Task<'a> = std::pin::Pin<Box<dyn Future<Output = ()> + Send + 'a>>;

fn on_thread(job: Job<'_>) {
    thread::scope(|scope| scope.spawn(job).join().unwrap());
}

fn on_foreign_thread(job: Job<'_>) {
    #[entry_context(init = Tenant(other_tenant()))]
    fn foreign(job: impl FnOnce()) {
        job();
    }
    on_thread(Box::new(|| foreign(job)));
}

/// A runtime of its own, since the caller blocks the one that it is on.
fn on_runtime(task: Task<'_>) {
    let runtime = || tokio::runtime::Builder::new_current_thread().build().unwrap();
    on_thread(Box::new(|| runtime().block_on(task)));
}

fn on_foreign_runtime(task: Task<'_>) {
    #[entry_context(init = Tenant(other_tenant()))]
    async fn foreign(task: impl Future<Output = ()>) {
        task.await;
    }
    on_runtime(Box::pin(foreign(task)));
}
