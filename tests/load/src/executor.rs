//! One interface to the executors under test.

use std::panic::AssertUnwindSafe;
use std::thread;

use smol::future::FutureExt;
use tokio::runtime::Builder;
use tokio::task::{JoinHandle, LocalSet};

const THREADS: usize = 4;

static SMOL: smol::Executor<'static> = smol::Executor::new();

#[derive(Clone, Copy, Debug)]
pub enum Executor {
    TokioMultiThread,
    TokioCurrentThread,
    TokioLocalSet,
    Smol,
}

pub enum Task {
    Tokio(JoinHandle<()>),
    Smol(smol::Task<()>),
}

impl Executor {
    pub const ALL: [Self; 4] =
        [Self::TokioMultiThread, Self::TokioCurrentThread, Self::TokioLocalSet, Self::Smol];

    pub fn block_on(self, main: impl Future<Output = ()>) {
        let one_thread = || Builder::new_current_thread().build().unwrap();
        match self {
            Self::TokioMultiThread => {
                Builder::new_multi_thread().worker_threads(THREADS).build().unwrap().block_on(main);
            }
            Self::TokioCurrentThread => one_thread().block_on(main),
            Self::TokioLocalSet => LocalSet::new().block_on(&one_thread(), main),
            Self::Smol => thread::scope(|threads| {
                let (_stop_on_drop, stopped) = smol::channel::bounded::<()>(1);
                for stopped in [(); THREADS].map(|()| stopped.clone()) {
                    threads.spawn(move || smol::block_on(SMOL.run(stopped.recv())));
                }
                smol::block_on(main);
            }),
        }
    }

    pub fn spawn(self, task: impl Future<Output = ()> + Send + 'static) -> Task {
        match self {
            Self::TokioMultiThread | Self::TokioCurrentThread => Task::Tokio(tokio::spawn(task)),
            Self::TokioLocalSet => Task::Tokio(tokio::task::spawn_local(task)),
            Self::Smol => Task::Smol(SMOL.spawn(task)),
        }
    }
}

impl Task {
    /// Whether the task ran to its end without a panic.
    pub async fn join(self) -> bool {
        match self {
            Self::Tokio(task) => task.await.is_ok(),
            Self::Smol(task) => AssertUnwindSafe(task).catch_unwind().await.is_ok(),
        }
    }

    pub fn abort(self) {
        match self {
            Self::Tokio(task) => task.abort(),
            Self::Smol(task) => drop(task),
        }
    }

    pub fn detach(self) {
        match self {
            Self::Tokio(task) => drop(task),
            Self::Smol(task) => task.detach(),
        }
    }
}
