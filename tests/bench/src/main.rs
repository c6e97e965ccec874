//! `cargo bench -p context-bench [-- SECTION...]` prints the figures behind `docs/performance.md`.

mod apps;
mod cases;
mod check;
mod compile;
mod contenders;
mod drive;
mod measure;
mod memory;
mod server;

use cases::Case;

const SECTIONS: [(&str, fn()); 9] = [
    ("operations", || compare(&cases::operations())),
    ("types", || compare(&cases::by_number_of_types())),
    ("instructions", || count(&cases::operations())),
    ("memory", memory::report),
    ("layers", || count(&cases::layers_and_lines())),
    ("server", server::report),
    ("compile", compile::report),
    ("expansion", compile::report_large_bodies),
    ("check", check::report),
];

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["--run", case, contender, times] => cases::find(case, contender)(times.parse().unwrap()),
        ["--suspend", contender, count] => memory::suspend(contender, count.parse().unwrap()),
        ["--serve", app] => server::serve(app),
        wanted => {
            let is_known = |name: &&str| SECTIONS.iter().any(|(known, _)| known == name);
            assert!(
                wanted.iter().all(is_known),
                "the sections are {:?}",
                SECTIONS.map(|(name, _)| name)
            );
            for (name, report) in SECTIONS {
                if wanted.is_empty() || wanted.contains(&name) {
                    println!("\n## {name}\n");
                    report();
                }
            }
        }
    }
}

/// Prints a table with a row for each case and a column for each contender.
fn table(cases: &[Case], last_column: &str, mut row: impl FnMut(&Case) -> (Vec<String>, String)) {
    let rows: Vec<_> = cases.iter().map(&mut row).collect();
    let columns: Vec<&str> = cases[0].contenders.iter().map(|(name, _)| *name).collect();
    println!(
        "| Case | {} | {last_column} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len() + 2)
    );
    for (case, (cells, last)) in cases.iter().zip(rows) {
        let cell = |column: &&str| {
            let index = case.contenders.iter().position(|(name, _)| name == column);
            index.map_or("", |index| &cells[index])
        };
        println!(
            "| {} | {} | {last} |",
            case.name,
            columns.iter().map(cell).collect::<Vec<_>>().join(" | ")
        );
    }
}

fn compare(cases: &[Case]) {
    table(cases, "Ratio", |case| {
        let rounds = measure::nanoseconds(case);
        let over_rounds = |figure: &dyn Fn(&[f64]) -> f64| {
            measure::median(rounds.iter().map(|round| figure(round)).collect())
        };
        let times = (0..case.contenders.len())
            .map(|index| format!("{:.1}", over_rounds(&|round| round[index])));
        (times.collect(), format!("{:.2}", over_rounds(&|round| case.ratio(round))))
    });
}

fn count(cases: &[Case]) {
    table(cases, "Ratio", |case| {
        let (instructions, allocations): (Vec<f64>, Vec<f64>) = case
            .contenders
            .iter()
            .map(|(contender, _)| measure::instructions_and_allocations(case, contender))
            .unzip();
        let cells = instructions
            .iter()
            .zip(allocations)
            .map(|(instructions, allocations)| format!("{instructions:.0} ({allocations:.0})"));
        (cells.collect(), format!("{:.2}", case.ratio(&instructions)))
    });
}
