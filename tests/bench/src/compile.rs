//! Seconds for `cargo check` of a generated crate, with its dependencies already built.

use std::fmt::Write;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use crate::measure::scratch;

const MANIFEST: &str = r#"
[package]
name = "generated"
edition = "2024"

[dependencies]
context-runtime = { path = 'RUNTIME' }
tracing = "0.1"

[workspace]
"#;

/// Chains of ten functions. Every other chain is async, and every function has a closure.
fn source(attribute: &str, functions: usize) -> String {
    let mut source = "pub struct Request;\n".to_owned();
    for index in 0..functions {
        let (keyword, wait) = if index / 10 % 2 == 0 { ("async", ".await") } else { ("", "") };
        let below = if index % 10 == 0 {
            "0".to_owned()
        } else {
            format!("f{}(id, name){wait}", index - 1)
        };
        let body = format!(
            "let extra = name.find('a').map_or(id, |at| id.max(at as u64)); {below} + extra"
        );
        writeln!(
            source,
            "{attribute} pub {keyword} fn f{index}(id: u64, name: &str) -> u64 {{ {body} }}"
        )
        .unwrap();
    }
    source
}

fn seconds(attribute: &str, functions: usize) -> f64 {
    let folder = scratch("generated");
    fs::create_dir_all(folder.join("src")).unwrap();
    let runtime = concat!(env!("CARGO_MANIFEST_DIR"), "/../../context-runtime");
    fs::write(folder.join("Cargo.toml"), MANIFEST.replace("RUNTIME", runtime)).unwrap();
    fs::write(folder.join("src/lib.rs"), source(attribute, functions)).unwrap();

    let start = Instant::now();
    let mut check = Command::new(env!("CARGO"));
    let status =
        check.args(["check", "--quiet"]).env("CARGO_INCREMENTAL", "0").current_dir(folder).status();
    assert!(status.unwrap().success());
    start.elapsed().as_secs_f64()
}

pub fn report() {
    seconds("", 1);
    println!("| Functions | plain | `#[instrument]` | ours | Ratio |\n|---|---|---|---|---|");
    for (functions, rounds) in [(1_000, 3), (10_000, 1)] {
        let [plain, peer, ours] =
            ["", "#[tracing::instrument]", "#[context_runtime::with_context(Request)]"].map(
                |attribute| {
                    (0..rounds).map(|_| seconds(attribute, functions)).fold(f64::INFINITY, f64::min)
                },
            );
        println!("| {functions} | {plain:.2} | {peer:.2} | {ours:.2} | {:.2} |", ours / peer);
    }
}
