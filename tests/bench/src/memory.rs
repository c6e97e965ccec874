//! The heap that suspended requests take: an entry that awaits a leaf which holds the value.

use std::pin::Pin;

use crate::contenders::{ours, parameter, tokio};
use crate::drive::poll;
use crate::measure::valgrind;

pub fn suspend(contender: &str, count: u64) {
    let start: fn(u64) -> Pin<Box<dyn Future<Output = u64>>> = match contender {
        "parameter" => |id| Box::pin(parameter::suspended(id)),
        "tokio" => |id| Box::pin(tokio::suspended(id)),
        _ => |id| Box::pin(ours::suspended(id)),
    };
    let mut requests: Vec<_> = (0..count).map(start).collect();
    assert!(requests.iter_mut().all(|request| poll(request.as_mut()).is_pending()));
    assert!(requests.iter_mut().zip(0..).all(|(request, id)| poll(request.as_mut()) == id.into()));
}

/// The plain future holds the value, so what it does not take is overhead.
pub fn report() {
    println!(
        "| Requests | parameter | tokio | ours | Ours beyond the value and the plain future |\n|---|---|---|---|---|"
    );
    for count in [100_000, 1_000_000] {
        let [plain, tokio, ours] = ["parameter", "tokio", "ours"].map(|contender| {
            valgrind("dhat", &["--suspend", contender, &count.to_string()], "At t-gmax:")
                / f64::from(count)
        });
        println!("| {count} | {plain:.0} | {tokio:.0} | {ours:.0} | {:.0} |", ours - plain);
    }
}
