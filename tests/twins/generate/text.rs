//! Small tools for writing source.

use fastrand::Rng;

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn keyword(is_present: bool, word: &'static str) -> &'static str {
    if is_present { word } else { "" }
}

/// Indents by braces, so that a failing program can be read.
pub fn indent(source: &str) -> String {
    let (mut indented, mut depth) = (String::new(), 0);
    for line in source.lines().map(str::trim).filter(|line| !line.is_empty()) {
        indented += &"    ".repeat(depth - usize::from(line.starts_with('}')));
        indented += line;
        indented.push('\n');
        depth = depth + line.matches('{').count() - line.matches('}').count();
    }
    indented
}
