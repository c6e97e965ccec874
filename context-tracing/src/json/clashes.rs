//! New keys for an event's fields whose names are already on the line.
//!
//! Of two members with one key, most readers keep the last and some refuse the line.

use std::mem;

use serde_json::Deserializer;
use serde_json::value::RawValue;
use tracing_core::Event;

use crate::ContextFields;
use crate::fields::RESERVED;
use crate::scratch::with_scratch;

/// The keys that an event's field may not repeat.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Protect {
    ContextFields,
    EveryKey,
}

/// The line's own keys that come before an event's fields. The rest come after them.
const LEADING: [&str; 3] = ["timestamp", "level", "message"];

/// Puts `event.` before each key that repeats a protected one, as often as it takes to make it
/// unique. All else stays as it is. Returns `None` if `line` is not a compact JSON object.
pub(super) fn settle(
    line: &mut String,
    event: &Event<'_>,
    fields: &ContextFields,
    protect: Protect,
) -> Option<()> {
    let is_context = |key: &str| fields.names().any(|name| name == key);
    let names = || event.fields().map(|field| field.name());
    let may_repeat = |(index, name): (usize, &str)| {
        (name != "message" && RESERVED.contains(&name))
            || names().take(index).any(|earlier| earlier == name)
    };
    // An error's field also writes `<name>.sources`.
    let may_clash = names().any(is_context)
        || names().chain(fields.names()).any(|name| name.ends_with(".sources"))
        || (protect == Protect::EveryKey && names().enumerate().any(may_repeat));
    if !may_clash {
        return Some(());
    }
    let keeper = |key: &str| match protect {
        _ if is_context(key) => Keeper::Last,
        Protect::ContextFields => Keeper::All,
        Protect::EveryKey if RESERVED.contains(&key) && !LEADING.contains(&key) => Keeper::Last,
        Protect::EveryKey => Keeper::First,
    };
    with_scratch(|settled| {
        write_with_unique_keys(settled, line, protect, &keeper)?;
        mem::swap(line, settled);
        Some(())
    })
}

/// Which of the members that share a key keeps it.
enum Keeper {
    First,
    Last,
    All,
}

fn write_with_unique_keys(
    out: &mut String,
    object: &str,
    protect: Protect,
    keeper: &dyn Fn(&str) -> Keeper,
) -> Option<()> {
    let members = members(object)?;
    let mut new_keys = Vec::new();
    out.push('{');
    for (index, &(key, value)) in members.iter().enumerate() {
        let rivals = match keeper(key) {
            Keeper::First => &members[..index],
            Keeper::Last => &members[index + 1..],
            Keeper::All => &[],
        };
        out.push_str(if index == 0 { "\"" } else { ",\"" });
        if has_key(rivals, key) {
            let mut key = key.to_owned();
            while has_key(&members, &key) || new_keys.contains(&key) {
                key.insert_str(0, "event.");
            }
            out.push_str(&key);
            new_keys.push(key);
        } else {
            out.push_str(key);
        }
        out.push_str("\":");
        // A format that does not flatten has the message and the event's fields in here.
        if key == "fields" && value.starts_with('{') && protect == Protect::EveryKey {
            write_with_unique_keys(out, value, protect, &|_| Keeper::First)?;
        } else {
            out.push_str(value);
        }
    }
    out.push('}');
    Some(())
}

fn has_key(members: &[(&str, &str)], key: &str) -> bool {
    members.iter().any(|(known, _)| *known == key)
}

/// Each key, less its quotes, and each value, as they are written. A map would lose the repeats.
fn members(object: &str) -> Option<Vec<(&str, &str)>> {
    let (mut rest, mut members) = (object, Vec::with_capacity(16));
    // Skips one of `{`, `:` and `,`, and reads what follows.
    let mut next = || {
        rest = rest.strip_prefix(['{', ':', ','])?;
        let json = Deserializer::from_str(rest).into_iter::<&RawValue>().next()?.ok()?.get();
        rest = rest.strip_prefix(json)?;
        Some(json)
    };
    while let Some(key) = next() {
        members.push((key.strip_prefix('"')?.strip_suffix('"')?, next()?));
    }
    (rest == "}").then_some(members)
}
