//! What the generated programs call. `generate/` writes them, and `tests/` judges them.

pub mod callers;
pub mod helpers;
pub mod log;
pub mod polling;
pub mod reads;
pub mod values;

#[derive(Debug)]
pub struct Tenant(pub u32);

/// Fails with the seeds of all failures, and the whole story of the shortest.
pub fn assert_none_failed(failures: &[(u64, String)]) {
    let seeds: Vec<String> = failures.iter().map(|(seed, _)| seed.to_string()).collect();
    if let Some((seed, story)) = failures.iter().min_by_key(|(_, story)| story.len()) {
        panic!("failed with TWINS_SEEDS={}\n\nSeed {seed}:\n{story}", seeds.join(","));
    }
}
