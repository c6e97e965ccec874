//! Seconds for `cargo check` of generated crates, with their dependencies already built.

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

const OURS: &str = "#[context_runtime::with_context(Request)]";

/// As `timeout` spells it.
const NO_LIMIT: u32 = 0;

/// Chains of ten functions. Every other chain is async, and every function has a closure.
fn many_functions(attribute: &str, functions: usize) -> String {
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

/// Bodies whose expansion would be slow if it looked at any part more than a few times.
fn large_bodies() -> [(&'static str, String); 3] {
    let threads = "std::thread::spawn(move || step(id));\n".repeat(1_000);
    let futures = format!(
        "fn spawn(_: impl Future) {{}}\n{}",
        "spawn(std::future::ready(id));\n".repeat(1_000)
    );
    let chain = format!("id = Some(id){}.unwrap();\n", "\n.map(|x| step(x))".repeat(1_000));
    [
        ("1,000 threads", threads),
        ("1,000 futures for a `spawn` that takes any", futures),
        ("A method chain with 1,000 closures, and a thread", chain + "std::thread::spawn(|| ());"),
    ]
}

fn one_function(attribute: &str, body: &str) -> String {
    format!(
        "pub struct Request;\nfn step(x: u64) -> u64 {{ x + 1 }}\n\
         {attribute} #[allow(unused_mut)] pub fn large(mut id: u64) -> u64 {{\n{body}\nid }}"
    )
}

/// `None` if the check was stopped after `limit` seconds.
fn seconds(source: &str, limit: u32) -> Option<f64> {
    /// The status of `timeout`, which unlike `Child::kill` stops the compiler as well as cargo.
    const TIMED_OUT: i32 = 124;

    let folder = scratch("generated");
    fs::create_dir_all(folder.join("src")).unwrap();
    let runtime = concat!(env!("CARGO_MANIFEST_DIR"), "/../../context-runtime");
    fs::write(folder.join("Cargo.toml"), MANIFEST.replace("RUNTIME", runtime)).unwrap();
    fs::write(folder.join("src/lib.rs"), source).unwrap();

    let start = Instant::now();
    let status = Command::new("timeout")
        .args([&limit.to_string(), env!("CARGO"), "check", "--quiet"])
        .env("CARGO_INCREMENTAL", "0")
        .current_dir(folder)
        .status()
        .expect("`timeout` is installed");
    (status.code() != Some(TIMED_OUT)).then(|| {
        assert!(status.success());
        start.elapsed().as_secs_f64()
    })
}

/// The least of some rounds. It gives up at the first that reaches the limit.
fn best(source: &str, rounds: usize, limit: u32) -> Option<f64> {
    (0..rounds).try_fold(f64::INFINITY, |least, _| Some(least.min(seconds(source, limit)?)))
}

fn build_dependencies() {
    seconds("", NO_LIMIT);
}

pub fn report() {
    build_dependencies();
    println!(
        "| Functions | plain | `#[instrument]` | ours | Ours over plain |\n|---|---|---|---|---|"
    );
    let [plain, peer, ours] = ["", "#[tracing::instrument]", OURS]
        .map(|attribute| best(&many_functions(attribute, 1_000), 3, NO_LIMIT).unwrap());
    println!("| 1,000 | {plain:.2} | {peer:.2} | {ours:.2} | {:.2} |", ours / plain);
}

pub fn report_large_bodies() {
    const LIMIT: u32 = 30;
    build_dependencies();
    println!("| Body | plain | ours | Aim |\n|---|---|---|---|");
    for (name, body) in large_bodies() {
        let plain = best(&one_function("", &body), 3, NO_LIMIT).unwrap();
        let ours = best(&one_function(OURS, &body), 3, LIMIT);
        let aim = 5.0 * plain + 1.0;
        let verdict = if ours.is_some_and(|ours| ours <= aim) { "" } else { ", missed" };
        let ours = ours.map_or_else(|| format!("over {LIMIT}"), |ours| format!("{ours:.2}"));
        println!("| {name} | {plain:.2} | {ours} | {aim:.2}{verdict} |");
    }
}
