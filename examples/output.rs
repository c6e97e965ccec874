//! Runs each example, and checks what it prints.

use std::process::Command;

fn lines_of(example: &str) -> Vec<String> {
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--example", example])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn requests_interleave_and_keep_their_ids() {
    let lines = lines_of("requests");
    let steps = [
        "starting",
        "fetching user",
        "getting permissions for ada",
        "permissions retrieved: read, write",
        "finished",
    ];
    for label in ["[req-A] ", "[req-B] "] {
        assert_eq!(
            lines.iter().filter_map(|line| line.strip_prefix(label)).collect::<Vec<_>>(),
            steps
        );
    }
    assert_eq!(lines.len(), 10);
    assert!(lines[..5].iter().any(|line| line.starts_with("[req-B]")));
}

#[test]
fn nesting_restores_the_outer_values() {
    assert_eq!(
        lines_of("nesting"),
        ["acting as ada", "acting as bob (support ticket)", "acting as ada"]
    );
}

#[test]
fn only_the_isolated_task_loses_the_request() {
    let mut lines = lines_of("fire_and_forget");
    lines.sort();
    assert_eq!(lines, ["[N/A] cache refreshed", "[req-A] receipt sent", "[req-A] responded"]);
}

#[test]
fn a_leaf_reads_through_plain_functions() {
    assert_eq!(lines_of("leaf"), ["[N/A] starting", "[acme] reading acme.orders"]);
}
