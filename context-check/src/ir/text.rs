//! Small pieces of the IR's syntax.

/// The name after an `@` or a `%`, and what follows it.
pub fn split_name(text: &str) -> (&str, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').unwrap_or((quoted, ""));
    }
    let is_part =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
    text.split_at(text.bytes().position(|byte| !is_part(byte)).unwrap_or(text.len()))
}

/// Each name that follows `sigil`, with what follows it.
pub fn names_after(sigil: char, mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (name, rest) = split_name(&text[text.find(sigil)? + 1..]);
        text = rest;
        Some((name, rest))
    })
}

/// Like `str::find`, which takes longer to set up than to search one line.
pub fn find(text: &str, label: &str) -> Option<usize> {
    let first = *label.as_bytes().first()?;
    memchr::memchr_iter(first, text.as_bytes())
        .find(|at| text.as_bytes()[*at..].starts_with(label.as_bytes()))
}

/// The number that follows the first `label`.
pub fn number_after<N: std::str::FromStr>(text: &str, label: &str) -> Option<N> {
    number_at(&text[find(text, label)? + label.len()..])
}

pub fn number_at<N: std::str::FromStr>(rest: &str) -> Option<N> {
    let end = rest.find(|it: char| !it.is_ascii_digit() && it != '-').unwrap_or(rest.len());
    rest[..end].parse().ok()
}

/// Splits at the commas that are in no brackets, and ends at a bracket that closes nothing.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut is_quoted) =
        (Vec::with_capacity(4), 0, 0_usize, false);
    let mut end = text.len();
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => {
                end = index;
                break;
            }
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => {
                items.push(text[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(text[start..end].trim()).filter(|last| !last.is_empty()));
    items
}

/// The size in bytes of the type that `text` starts with.
pub fn size_of_type(text: &str) -> u32 {
    if text.starts_with('[') && find(text, "x i8]").is_some() {
        return number_after(text, "[").unwrap_or(0);
    }
    match text.strip_prefix('i').and_then(number_at::<u32>) {
        Some(bits) => bits.div_ceil(8),
        None if text.starts_with(['[', '{']) => 16,
        None => 8,
    }
}

/// Whether a value of the type that `text` ends or starts with can hold a pointer.
pub fn can_hold_pointer(text: &str) -> bool {
    ["ptr", "i128", "x i64]"].iter().any(|ty| find(text, ty).is_some())
}
