//! The ways to run a whole program.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use context_runtime::detached;
use futures_util::future::join_all;
use tokio::runtime::Builder;

use super::executor::{block_on, poll_next_task, Executor};
use super::program::Program;
use super::run::{as_bystander, Reads};
use super::{closures, futures};

const MOMENT: Duration = Duration::from_micros(50);

/// Only those with two threads can differ from one run to the next.
#[derive(Clone, Copy, Debug)]
pub enum Schedule {
    ClosuresInPlace,
    ClosuresOnThreads,
    /// With one thread, every pause steals a job if there is one.
    RayonPool {
        threads: usize,
    },
    FuturesInPlace,
    FuturesOnThreads,
    TokioOnTwoThreads,
    TokioInsideBystander,
    NestedLocalSets,
    NestedBareTasks,
}

impl Schedule {
    pub const ALL: [Self; 10] = [
        Self::ClosuresInPlace,
        Self::ClosuresOnThreads,
        Self::RayonPool { threads: 1 },
        Self::RayonPool { threads: 2 },
        Self::FuturesInPlace,
        Self::FuturesOnThreads,
        Self::TokioOnTwoThreads,
        Self::TokioInsideBystander,
        Self::NestedLocalSets,
        Self::NestedBareTasks,
    ];

    /// Every thread that this starts has ended when it returns.
    pub fn run(self, program: &Program) -> Reads {
        match self {
            Self::ClosuresInPlace => one_by_one(program, closures::Spawner::InPlace),
            Self::ClosuresOnThreads => one_by_one(program, closures::Spawner::Threads),
            Self::RayonPool { threads } => on_pool(program, threads),
            Self::FuturesInPlace => taking_turns(program, futures::Spawner::InPlace),
            Self::FuturesOnThreads => taking_turns(program, futures::Spawner::Threads),
            Self::TokioOnTwoThreads => {
                on_tokio(program, Builder::new_multi_thread().worker_threads(2))
            }
            Self::TokioInsideBystander => on_tokio(program, &mut Builder::new_current_thread()),
            Self::NestedLocalSets => nested(program, Executor::LocalSets),
            Self::NestedBareTasks => nested(program, Executor::Queue),
        }
    }
}

fn one_by_one(program: &Program, spawner: closures::Spawner) -> Reads {
    let run = closures::Run::new(spawner);
    program.requests.iter().for_each(|request| closures::make(run.clone(), request.clone())());
    run.reads()
}

fn on_pool(program: &Program, threads: usize) -> Reads {
    let mut workers = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
        workers.push(thread::spawn(|| worker.run()));
        Ok(())
    });
    let pool = Arc::new(pool.build().unwrap());
    let run = closures::Run::new(closures::Spawner::Pool(pool.clone()));
    // From within the pool, so that a lone thread finds all of the requests waiting.
    pool.install(|| {
        for request in &program.requests {
            let (run, request) = (run.clone(), request.clone());
            // With no attribute at the spawn, a stolen request would inherit from the thief.
            pool.spawn(|| detached(|| closures::make(run, request)()));
        }
    });
    while !run.is_over() {
        thread::sleep(MOMENT);
    }
    let reads = run.reads();
    drop((run, pool));
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    reads
}

fn taking_turns(program: &Program, spawner: futures::Spawner) -> Reads {
    let run = futures::Run::new(spawner);
    let requests = program.requests.iter().map(|it| futures::make(run.clone(), it.clone()));
    block_on(join_all(requests));
    run.reads()
}

fn on_tokio(program: &Program, builder: &mut Builder) -> Reads {
    let (runtime, run) = (builder.build().unwrap(), futures::Run::new(futures::Spawner::Tokio));
    for request in &program.requests {
        runtime.spawn(futures::make(run.clone(), request.clone()));
    }
    as_bystander(|| {
        while !run.is_over() {
            runtime.block_on(tokio::task::yield_now());
            thread::sleep(MOMENT);
        }
    });
    run.reads()
}

fn nested(program: &Program, executor: Executor) -> Reads {
    let run = futures::Run::new(futures::Spawner::Nesting(executor));
    for request in &program.requests {
        let make = || futures::make(run.clone(), request.clone());
        executor.spawn(match executor {
            Executor::LocalSets => make(),
            // With no attribute at the spawn, it would inherit from a request made beside it.
            Executor::Queue => detached(make),
        });
    }
    as_bystander(|| while poll_next_task() {});
    run.reads()
}
