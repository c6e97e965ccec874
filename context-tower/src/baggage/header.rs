//! The grammar of the `baggage` header: <https://www.w3.org/TR/baggage/>.
//!
//! OpenTelemetry's `BaggagePropagator` is not used, because it changes values: it cuts them at `=`,
//! trims them, and does not escape `%`.

use std::borrow::Cow;

use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

pub(super) const BAGGAGE: HeaderName = HeaderName::from_static("baggage");
pub(super) const MAX_BYTES: usize = 8192;
pub(super) const MAX_MEMBERS: usize = 180;

/// Besides what the grammar forbids: `%`, and the `=` and `+` that some receivers misread.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\').add(b'%').add(b'=').add(b'+');

/// One well-formed `key=value;properties`.
pub(super) struct Member<'a> {
    pub(super) text: &'a str,
    pub(super) key: &'a str,
    encoded_value: &'a str,
}

impl<'a> Member<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let text = trim(text);
        let mut parts = text.split(';');
        let (key, encoded_value) = pair(parts.next()?)?;
        parts.all(|property| is_token(trim(property)) || pair(property).is_some()).then_some(Self {
            text,
            key,
            encoded_value,
        })
    }

    pub(super) fn value(&self) -> Cow<'a, str> {
        percent_decode_str(self.encoded_value).decode_utf8_lossy()
    }

    /// Whether a lenient receiver, which decodes keys or ignores their case, could read it as `key`.
    pub(super) fn could_pass_for(&self, key: &str) -> bool {
        could_pass_for(self.key, key)
    }
}

fn could_pass_for(sent: &str, key: &str) -> bool {
    percent_decode_str(sent).decode_utf8_lossy().trim().eq_ignore_ascii_case(key)
}

/// Whether anything in `list`, well-formed or not, is meant as `key`.
pub(super) fn mentions(list: &str, key: &str) -> bool {
    let mut keys = list.split(',').filter_map(|member| member.split(['=', ';']).next());
    keys.any(|sent| could_pass_for(sent, key))
}

pub(super) enum Found<'a> {
    None,
    One(Cow<'a, str>),
    /// The key comes with different values.
    Rivals,
}

pub(super) fn find<'a>(members: &[Member<'a>], key: &str) -> Found<'a> {
    let mut values = members.iter().filter(|member| member.key == key).map(Member::value);
    match values.next() {
        None => Found::None,
        Some(first) if values.all(|value| value == first) => Found::One(first),
        Some(_) => Found::Rivals,
    }
}

/// The well-formed members of all `baggage` headers, or none if together they are over a limit.
pub(super) fn read(headers: &HeaderMap) -> Vec<Member<'_>> {
    let lines = || headers.get_all(BAGGAGE).into_iter().map(HeaderValue::as_bytes);
    let members = || lines().flat_map(|line| line.split(|&byte| byte == b','));
    let bytes_when_joined = lines().map(|line| line.len() + 1).sum::<usize>().saturating_sub(1);
    if bytes_when_joined > MAX_BYTES || members().count() > MAX_MEMBERS {
        return Vec::new();
    }
    members().filter_map(|member| Member::parse(std::str::from_utf8(member).ok()?)).collect()
}

pub(super) fn split(list: &str) -> impl Iterator<Item = Member<'_>> {
    list.split(',').filter_map(Member::parse)
}

/// A header being written. A member that would take it over a limit is left out whole.
#[derive(Default)]
pub(super) struct List {
    text: String,
    members: usize,
}

impl List {
    /// Returns whether it fitted.
    pub(super) fn push_value(&mut self, key: &str, value: &str) -> bool {
        self.push_text(&format!("{key}={}", utf8_percent_encode(value, ESCAPED)))
    }

    pub(super) fn push_member(&mut self, member: &Member<'_>) {
        self.push_text(&member.text.replace('\\', "%5C"));
    }

    fn push_text(&mut self, member: &str) -> bool {
        let separator = if self.members == 0 { "" } else { "," };
        let fits = self.members < MAX_MEMBERS
            && self.text.len() + separator.len() + member.len() <= MAX_BYTES;
        if fits {
            self.text.extend([separator, member]);
            self.members += 1;
        }
        fits
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    pub(super) fn replace_in(self, headers: &mut HeaderMap) {
        if self.members == 0 {
            headers.remove(BAGGAGE);
        } else {
            let value = HeaderValue::try_from(self.text).expect("members are printable ASCII");
            headers.insert(BAGGAGE, value);
        }
    }
}

fn pair(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once('=')?;
    let (key, value) = (trim(key), trim(value));
    // The grammar forbids a backslash too, but OpenTelemetry sends one as it is.
    let is_octet = |byte: u8| byte.is_ascii_graphic() && !b"\",;".contains(&byte);
    (is_token(key) && value.bytes().all(is_octet)).then_some((key, value))
}

pub(super) fn is_token(text: &str) -> bool {
    let is_token_byte = |b: u8| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b);
    !text.is_empty() && text.bytes().all(is_token_byte)
}

fn trim(text: &str) -> &str {
    text.trim_matches([' ', '\t'])
}
