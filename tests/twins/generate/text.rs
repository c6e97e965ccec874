//! Small tools for writing source.

use fastrand::Rng;

macro_rules! names {
    ($($name:ident)*) => { &[$(stringify!($name)),*] };
}

/// Names that an attribute might read something into.
pub const LIBRARY_NAMES: &[&str] = with_library_names!(names! {});

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn keyword(is_present: bool, word: &'static str) -> &'static str {
    if is_present { word } else { "" }
}

/// One way to name a function.
pub struct Spelling {
    /// The `use` that it needs, if any.
    pub import: String,
    pub path: &'static str,
}

/// Names a function by its whole path, through its module, imported, or as one of `aliases`.
pub fn spell(rng: &mut Rng, whole: &'static str, aliases: &[&'static str]) -> Spelling {
    let (module, name) = whole.rsplit_once("::").unwrap();
    let (import, path) = match (rng.u32(..4), module.rfind("::")) {
        (0, Some(at)) => (format!("use {module};\n"), &whole[at + "::".len()..]),
        (0 | 1, _) => (String::new(), whole),
        (2, _) => (format!("use {whole};\n"), name),
        _ => {
            let alias = pick(rng, aliases);
            (format!("use {whole} as {alias};\n"), alias)
        }
    };
    Spelling { import, path }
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
