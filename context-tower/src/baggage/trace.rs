//! Forwards W3C trace context without taking part in the trace.

use http::{HeaderMap, HeaderName, HeaderValue};

use super::header::MAX_BYTES;

const PARENT: HeaderName = HeaderName::from_static("traceparent");
const STATE: HeaderName = HeaderName::from_static("tracestate");
/// Both limits are the standard's. 32 entries of up to 128 bytes always fit in a header.
const MAX_ENTRIES: usize = 32;
const LONG_ENTRY: usize = 128;

pub(super) struct TraceHeaders {
    parent: HeaderValue,
    state: Vec<HeaderValue>,
}

impl TraceHeaders {
    pub(super) fn read(headers: &HeaderMap) -> Option<Self> {
        let mut parents = headers.get_all(PARENT).into_iter();
        let parent = parents.next().filter(|parent| is_traceparent(parent.as_bytes()))?;
        if parents.next().is_some() {
            return None;
        }
        let state = headers.get_all(STATE);
        let state_fits = state.iter().map(|line| line.len() + 1).sum::<usize>() <= MAX_BYTES;
        let state = match state_fits {
            true => state.iter().filter_map(copy).collect(),
            false => Vec::from_iter(cut(state.iter())),
        };
        Some(Self { parent: copy(parent)?, state })
    }

    /// A request that has a `traceparent` got it from a tracer, which knows better.
    pub(super) fn write(&self, headers: &mut HeaderMap) {
        if headers.contains_key(PARENT) {
            return;
        }
        headers.insert(PARENT, self.parent.clone());
        headers.remove(STATE);
        for line in &self.state {
            headers.append(STATE, line.clone());
        }
    }
}

/// Leaves out whole entries until the rest fit: long ones first, and the last, which is the oldest.
fn cut<'a>(lines: impl Iterator<Item = &'a HeaderValue>) -> Option<HeaderValue> {
    let entries = lines.filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(','));
    let entries = entries.map(str::trim).filter(|entry| !entry.is_empty());
    let mut entries = Vec::from_iter(entries.take(MAX_ENTRIES));
    while entries.iter().map(|entry| entry.len() + 1).sum::<usize>() > MAX_BYTES {
        let last_long = entries.iter().rposition(|entry| entry.len() > LONG_ENTRY)?;
        entries.remove(last_long);
    }
    HeaderValue::try_from(entries.join(",")).ok().filter(|joined| !joined.is_empty())
}

/// A clone would keep the connection's whole read buffer alive as long as the context.
fn copy(value: &HeaderValue) -> Option<HeaderValue> {
    HeaderValue::from_str(value.to_str().ok()?).ok()
}

/// `version-trace-parent-flags`. Versions after `00` may add fields.
fn is_traceparent(text: &[u8]) -> bool {
    let mut fields = text.split(|&byte| byte == b'-');
    let mut hex = |digits: usize| {
        let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        fields.next().filter(|field| field.len() == digits && field.iter().all(is_digit))
    };
    let (Some(version), Some(trace), Some(parent), Some(_)) = (hex(2), hex(32), hex(16), hex(2))
    else {
        return false;
    };
    let is_set = |id: &[u8]| id.iter().any(|&digit| digit != b'0');
    text.len() <= MAX_BYTES
        && version != b"ff"
        && (version != b"00" || fields.next().is_none())
        && is_set(trace)
        && is_set(parent)
}
