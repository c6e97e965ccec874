//! Reads the tutorial's steps. Both the build script and the test include this file.

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// The text of each step, in order.
pub fn steps() -> impl Iterator<Item = &'static str> {
    TUTORIAL.split("\n## ").filter(|section| section.starts_with("Step "))
}

/// The content of each code block in that language.
pub fn blocks<'a>(step: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = step.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}
