//! Runs each load on each executor, and fails on a wrong read, a leak or growing memory.
//!
//! `cargo run --release -p context-load [-- COUNT]`, where `COUNT` defaults to a million.

mod chains;
mod executor;
mod requests;
mod tally;

use std::time::Instant;

use executor::Executor;
use tally::{Memory, Tally};

/// Below this, the executors' own queues would look like growth.
const LEAST_COUNT: u64 = 100_000;

fn main() {
    let count = std::env::args().nth(1).map_or(Ok(1_000_000), |count| count.parse());
    let Some(count) = count.ok().filter(|&count| count >= LEAST_COUNT) else {
        eprintln!("usage: context-load [COUNT], where COUNT is at least {LEAST_COUNT}");
        std::process::exit(2);
    };
    for executor in Executor::ALL {
        println!("{executor:?}");
        executor.block_on(async {
            let first = phase(format!("{count} requests"), requests::serve(executor, 0..count));
            let first = first.await;
            let rest = requests::serve(executor, count..10 * count);
            assert_flat(first, phase(format!("{} more", 9 * count), rest).await, 9 * count);

            let respawns = async {
                let (early, late) = chains::respawn(executor, count).await;
                println!("  after a tenth of the respawns: {early}; at the last: {late}");
                assert_flat(early, late, count);
            };
            phase(format!("{count} respawns"), respawns).await;
            phase("1000 nested scopes".into(), chains::nest(executor, 1000)).await;
        });
    }
}

async fn phase(name: String, load: impl Future<Output = ()>) -> Memory {
    let start = Instant::now();
    load.await;
    let tally = Tally::take_when_idle().await;
    let memory = Memory::now();
    println!("  {name} in {:.1?}: {tally}; {memory}", start.elapsed());
    assert!(tally.is_clean(), "{name} went wrong");
    memory
}

/// A leak costs at least one allocation each time, which is more than a byte.
fn assert_flat(before: Memory, after: Memory, repeats: u64) {
    let growth = after.heap_bytes.saturating_sub(before.heap_bytes);
    assert!(growth < repeats, "the heap grew by {growth} bytes in {repeats} repeats");
}
