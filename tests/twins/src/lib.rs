//! What the generated programs call. `generate/` writes them, and `tests/` judges them.

#[macro_use]
mod names;

pub mod callers;
pub mod helpers;
pub mod log;
pub mod lookalikes;
pub mod polling;
pub mod reads;
pub mod values;
pub mod wrappers;

#[derive(Debug)]
pub struct Tenant(pub u32);

#[derive(Debug)]
pub struct Failure {
    pub seed: u64,
    pub source: &'static str,
    pub fault: String,
}

/// Fails with each seed's fault, and the source of the shortest program that has one.
pub fn assert_none_failed(failures: &[Failure]) {
    let Some(shortest) = failures.iter().min_by_key(|failure| failure.source.len()) else { return };
    let describe = |Failure { seed, fault, .. }: &Failure| format!("Seed {seed}: {fault}\n");
    let seeds: Vec<String> = failures.iter().map(|failure| failure.seed.to_string()).collect();
    panic!(
        "{}\nThe shortest:\n{}\n{}\nRepeat these with TWINS_SEEDS={}",
        failures.iter().map(describe).collect::<String>(),
        shortest.source,
        describe(shortest),
        seeds.join(","),
    );
}
