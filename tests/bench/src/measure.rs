//! Time from criterion, and instructions and allocations from valgrind.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::Criterion;

use crate::cases::Case;

/// Contenders take turns, so that a noisy spell does not fall on one of them.
const ROUNDS: usize = 15;

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// For each round, each contender's median.
pub fn nanoseconds(case: &Case) -> Vec<Vec<f64>> {
    let folder = scratch("criterion");
    let criterion = || {
        Criterion::default()
            .output_directory(&folder)
            .warm_up_time(Duration::from_millis(15))
            .measurement_time(Duration::from_millis(50))
            .sample_size(10)
            .nresamples(1001)
    };
    let mut rounds = vec![Vec::new(); ROUNDS];
    for round in &mut rounds {
        for (name, run) in &case.contenders {
            let _may_not_exist = std::fs::remove_dir_all(&folder);
            criterion().benchmark_group(&case.name).bench_function(*name, |bencher| {
                bencher.iter_custom(|times| {
                    let start = Instant::now();
                    run(times);
                    start.elapsed()
                });
            });
            let group = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
            let estimates = std::fs::read(group.join(name).join("new/estimates.json")).unwrap();
            let estimates: serde_json::Value = serde_json::from_slice(&estimates).unwrap();
            round.push(estimates["median"]["point_estimate"].as_f64().unwrap());
        }
    }
    rounds
}

/// Runs this program under a valgrind tool, and reads the number that follows `label`.
pub fn valgrind(tool: &str, arguments: &[&str], label: &str) -> f64 {
    let output = Command::new("valgrind")
        .args([format!("--tool={tool}"), format!("--{tool}-out-file={}", scratch(tool).display())])
        .arg(std::env::current_exe().unwrap())
        .args(arguments)
        .output()
        .expect("valgrind is installed");
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    let (_, after) = report.split_once(label).expect("valgrind's summary");
    after.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
}

/// For one operation: the difference between a run and one of twice the length.
pub fn instructions_and_allocations(case: &Case, contender: &str) -> (f64, f64) {
    let each = |tool, label| {
        let total = |times: u64| {
            valgrind(tool, &["--run", &case.name, contender, &times.to_string()], label)
        };
        (total(2 * case.counted_runs) - total(case.counted_runs)) / case.counted_runs as f64
    };
    (each("callgrind", "Collected :"), each("dhat", "bytes in").abs())
}
