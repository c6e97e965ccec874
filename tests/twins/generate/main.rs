//! Makes up programs from seeds, and writes them where the tests include them.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `TWINS_SEEDS=0..500` | The seeds, as ranges or numbers with commas between them |
//! | `TWINS_PLAIN=1` | Leaves every attribute off, which tells a fault here from one in the macros |

#[macro_use]
#[path = "../src/names.rs"]
mod names;

mod bodies;
mod callees;
mod text;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

const DEFAULT_SEEDS: &str = "0..100";

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn seeds(list: &str) -> BTreeSet<u64> {
    let number = |text: &str| text.parse::<u64>().expect("seeds look like `0..100,250`");
    let range = |part: &str| match part.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(part)..number(part) + 1,
    };
    list.split(',').flat_map(range).collect()
}

/// Each program gets a file named for its seed, so that a compile error names the seed too.
fn write_family(family: &str, seeds: &[u64], annotate: bool, program: fn(u64, bool) -> String) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let (mut modules, mut table) = (String::new(), String::new());
    for &seed in seeds {
        let path = folder.join(format!("{family}_seed_{seed}.rs"));
        fs::write(&path, text::indent(&program(seed, annotate))).unwrap();
        writeln!(modules, "mod seed_{seed} {{ use super::*; include!({path:?}); }}").unwrap();
        writeln!(table, "({seed}, include_str!({path:?}), seed_{seed}::PROGRAM),").unwrap();
    }
    let index = format!(
        "{modules}pub const ANNOTATED: bool = {annotate};\n\
         pub const PROGRAMS: &[(u64, &str, Program)] = &[\n{table}];\n"
    );
    fs::write(folder.join(format!("{family}.rs")), index).unwrap();
}

fn main() {
    let wanted = seeds(setting("TWINS_SEEDS").as_deref().unwrap_or(DEFAULT_SEEDS));
    let seeds: Vec<u64> = wanted.into_iter().collect();
    assert!(!seeds.is_empty(), "there is no seed to test");
    let annotate = setting("TWINS_PLAIN").is_none_or(|value| value == "0");
    write_family("bodies", &seeds, annotate, bodies::program);
    write_family("callees", &seeds, annotate, callees::program);
}
