//! What is compared with what.

use crate::apps::parts;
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

fn against_tokio(name: &str, tokio: Run, ours: Run) -> Case {
    pair(name, ("tokio", tokio), ours, 20_000)
}

pub fn operations() -> Vec<Case> {
    vec![
        everyone!("Read in a plain function", read),
        against_tokio("Read the oldest of 4", tokio::read, ours::read_among::<4>),
        against_tokio("Read the oldest of 16", tokio::read, ours::read_among::<16>),
        against_tokio("Read each of 4", tokio::read_each, ours::read_each),
        against_tokio("`context!` among 4", tokio::read, ours::read_owned_among::<4>),
        against_tokio("`try_get` among 4", tokio::read, ours::try_get_among::<4>),
        everyone!("Capture and drop", capture),
        everyone!("Capture, two threads sharing", capture_shared),
        everyone!("Resume a suspended entry", resume),
        everyone!("Enter, read once, leave", enter),
        against_tokio("Enter over 4 values", tokio::enter, ours::enter_among::<5>),
        against_tokio("Replace one of 4 values", tokio::replace, ours::replace),
        against_tokio("Handler, five untouched functions, leaf", tokio::request, ours::request),
        everyone!("Async leaf, one suspension", leaf),
        everyone!("That leaf below five functions", chain),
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
        rows!("Enter one more", enter_among, enter_among),
        rows!("Capture all", capture_among, capture_among),
        rows!("Resume", resume_among, resume_among),
    ];
    rows.into_iter().flatten().collect()
}

/// Each row of layers includes the one before it.
pub fn layers_and_lines() -> Vec<Case> {
    use parts::{bare, our_layers, our_line, usual_layers, usual_line};
    let row = |name, usual: Run, ours| pair(name, ("usual", usual), ours, 2_000);
    vec![
        row("A request with no layer", bare, bare),
        row("With a request id", usual_layers::<1>, our_layers::<1>),
        row("And a tenant", usual_layers::<2>, our_layers::<2>),
        row("And a user", usual_layers::<3>, our_layers::<3>),
        row("One JSON line", usual_line, our_line),
    ]
}

pub fn find(case: &str, contender: &str) -> Run {
    let mut cases = operations().into_iter().chain(layers_and_lines());
    let case = cases.find(|known| known.name == case).expect("a case's name");
    case.contenders.iter().find(|(name, _)| *name == contender).expect("a contender's name").1
}
