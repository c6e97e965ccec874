//! What is compared with what.

use crate::contenders::{opentelemetry, ours, parameter, tokio, tracing};

/// Does the operation this many times.
pub type Run = fn(u64);

pub struct Case {
    pub name: String,
    /// Ours is last.
    pub contenders: Vec<(&'static str, Run)>,
    /// How many times to run it under valgrind.
    pub counted_runs: u64,
}

impl Case {
    /// Ours over tokio's, or over the plain function where tokio has no part.
    pub fn ratio(&self, figures: &[f64]) -> f64 {
        let peer = self.contenders.iter().position(|(name, _)| *name == "tokio").unwrap_or(0);
        figures[figures.len() - 1] / figures[peer]
    }
}

macro_rules! everyone {
    ($name:literal, $run:ident) => {
        Case {
            name: $name.to_owned(),
            contenders: vec![
                ("parameter", parameter::$run),
                ("opentelemetry", opentelemetry::$run),
                ("tracing", tracing::$run),
                ("tokio", tokio::$run),
                ("ours", ours::$run),
            ],
            counted_runs: 20_000,
        }
    };
}

fn pair(name: impl Into<String>, peer: (&'static str, Run), ours: Run, counted_runs: u64) -> Case {
    Case { name: name.into(), contenders: vec![peer, ("ours", ours)], counted_runs }
}

pub fn operations() -> Vec<Case> {
    vec![
        everyone!("Read in a plain function", read),
        pair("Read with `context!`", ("tokio", tokio::read), ours::read_owned, 20_000),
        everyone!("Capture and drop", capture),
        everyone!("Capture, two threads sharing", capture_shared),
        everyone!("Resume a suspended entry", resume),
        everyone!("Enter, read once, leave", enter),
        everyone!("Async leaf, one suspension", leaf),
        everyone!("That leaf below five functions", chain),
        pair("Iterator sum, 1,000 items", ("parameter", parameter::sum), ours::sum, 200),
        pair("`sort_by`, 1,000 items", ("parameter", parameter::sort), ours::sort, 50),
    ]
}

pub fn by_number_of_types() -> Vec<Case> {
    macro_rules! rows {
        ($name:literal, $theirs:ident, $ours:ident) => {
            rows!(@ $name, $theirs, $ours, 1 4 16 64)
        };
        (@ $name:literal, $theirs:ident, $ours:ident, $($types:literal)*) => {
            [$(pair(format!("{}, {}", $name, $types), ("tokio", tokio::$theirs::<$types>), ours::$ours::<$types>, 20_000)),*]
        };
    }
    let rows = [
        rows!("Read the oldest", read_among, read_among),
        rows!("Read the oldest with `context!`", read_among, read_owned_among),
        rows!("Enter one more", enter_among, enter_among),
        rows!("Capture all", capture_among, capture_among),
        rows!("Resume", resume_among, resume_among),
    ];
    rows.into_iter().flatten().collect()
}

pub fn find(case: &str, contender: &str) -> Run {
    let case = operations().into_iter().find(|known| known.name == case).expect("a case's name");
    case.contenders.iter().find(|(name, _)| *name == contender).expect("a contender's name").1
}
