//! Which characters a log line must not hold as they are, and how text shows them.

use std::fmt::{self, Write};

/// Whether `character` could break a line, drive a terminal, reorder the text around it, or be
/// hidden in it.
///
/// Rust's `{:?}` escapes more: the combining marks, joiners and variation selectors that many
/// scripts and emoji are written with, and whatever is newer than its Unicode tables.
pub(crate) fn is_disruptive(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            // Line and paragraph separators.
            '\u{2028}' | '\u{2029}'
            // Marks, embeddings, overrides and isolates of direction.
            | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
            // Invisible, and part of no script's spelling.
            | '\u{2060}'..='\u{2064}' | '\u{206a}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}'
        )
}

/// Whether `text` is all printable ASCII, and has none of the bytes in `special`.
///
/// Most text is, and then need not be read one character at a time. With no early exit, the
/// compiler tests many bytes at once.
#[inline]
pub(crate) fn is_plain<const N: usize>(text: &str, special: [u8; N]) -> bool {
    let is_plain = |byte| matches!(byte, b' '..=b'~') & special.iter().all(|&it| it != byte);
    text.bytes().fold(true, |so_far, byte| so_far & is_plain(byte))
}

/// Writes `text`, with `escape` of each character that `must_escape` picks by its offset.
pub(crate) fn write_escaped<W: Write>(
    out: &mut W,
    text: &str,
    must_escape: impl Fn(usize, char) -> bool,
    escape: impl Fn(&mut W, char) -> fmt::Result,
) -> fmt::Result {
    let mut written = 0;
    for (at, character) in text.char_indices().filter(|&(at, c)| must_escape(at, c)) {
        out.write_str(&text[written..at])?;
        escape(out, character)?;
        written = at + character.len_utf8();
    }
    out.write_str(&text[written..])
}

/// Writes `character` as Rust does in a string literal.
pub(crate) fn rust_escape(out: &mut impl Write, character: char) -> fmt::Result {
    match character {
        '\0' => out.write_str("\\0"),
        _ => write!(out, "{}", character.escape_default()),
    }
}

/// Writes `text` as a Rust string literal.
pub(crate) fn write_quoted(out: &mut impl Write, text: &str) -> fmt::Result {
    out.write_char('"')?;
    if is_plain(text, *b"\"\\") {
        out.write_str(text)?;
    } else {
        write_escaped(out, text, |_, c| matches!(c, '"' | '\\') || is_disruptive(c), rust_escape)?;
    }
    out.write_char('"')
}

/// Whether `text`, written with no quotes, could pass for a field or disrupt the line.
pub(crate) fn has_syntax(text: &str) -> bool {
    !is_plain(text, *b"=\"") && text.chars().any(|c| matches!(c, '=' | '"') || is_disruptive(c))
}
