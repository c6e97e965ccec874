//! Writes each step's program as a reader would: new code is added, and a function replaces the one
//! of its name.

mod steps;

use std::path::PathBuf;
use std::{env, fs};

fn function_name(item: &str) -> Option<&str> {
    let (_, signature) = item.split_once("fn ")?;
    signature.split('(').next()
}

fn main() {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut items: Vec<&str> = Vec::new();
    for (step, number) in steps::steps().zip(1..) {
        for item in steps::blocks(step, "rust").flat_map(|block| block.split("\n\n")) {
            items.retain(|old| {
                function_name(old).is_none() || function_name(old) != function_name(item)
            });
            items.push(item);
        }
        fs::write(folder.join(format!("step{number}.rs")), items.join("\n\n"))
            .expect("it is writable");
    }
    context_check::build();
}
