//! Long lines of scopes, each made inside the one before.

use std::pin::Pin;

use context_runtime::{entry_context, scope, with_context};
use smol::channel::{self, Sender};
use smol::future::yield_now;

use crate::executor::Executor;
use crate::tally::{Counted, Memory};

type Root = Counted<0>;
type Generation = Counted<1>;

/// Returns the memory in use after a tenth of the generations, and in the last one.
pub async fn respawn(executor: Executor, generations: u64) -> (Memory, Memory) {
    let (samples, received) = channel::bounded(2);
    let line = Line { executor, last: generations, samples };
    context_runtime::sync_scope(Root::new(0), || line.spawn(1));
    (received.recv().await.unwrap(), received.recv().await.unwrap())
}

struct Line {
    executor: Executor,
    last: u64,
    samples: Sender<Memory>,
}

impl Line {
    #[with_context(Root, check = runtime)]
    fn spawn(self, number: u64) {
        self.executor.spawn(self.generation(number)).detach();
    }

    #[entry_context(init: Generation = Generation::new(number))]
    async fn generation(self, number: u64) {
        Root::expect(Some(0));
        Generation::expect(Some(number));
        if number == self.last / 10 || number == self.last {
            self.samples.try_send(Memory::now()).unwrap();
        }
        if number < self.last {
            self.spawn(number + 1);
        }
    }
}

/// Nests on a task, and so on the executor's own stack.
pub async fn nest(executor: Executor, depth: u64) {
    fn descend(levels: u64) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(scope(Generation::new(levels), async move {
            match levels {
                1 => yield_now().await,
                _ => descend(levels - 1).await,
            }
            Generation::expect(Some(levels));
        }))
    }

    assert!(executor.spawn(descend(depth)).join().await, "the nested scopes panicked");
}
