//! New keys for an event's fields whose names are already on the line.
//!
//! Of two members with one key, most readers keep the last and some refuse the line.

use serde_json::Deserializer;
use serde_json::value::RawValue;
use tracing_core::Event;

use crate::ContextFields;
use crate::fields::RESERVED;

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
    if may_clash {
        *line = with_unique_keys(line, protect, &|key| match protect {
            _ if is_context(key) => Keeper::Last,
            Protect::ContextFields => Keeper::All,
            Protect::EveryKey if RESERVED.contains(&key) && !LEADING.contains(&key) => Keeper::Last,
            Protect::EveryKey => Keeper::First,
        })?;
    }
    Some(())
}

/// Which of the members that share a key keeps it.
enum Keeper {
    First,
    Last,
    All,
}

fn with_unique_keys(
    object: &str,
    protect: Protect,
    keeper: &dyn Fn(&str) -> Keeper,
) -> Option<String> {
    let members = members(object)?;
    let mut taken: Vec<String> = members.iter().map(|(key, _)| key.to_string()).collect();
    let mut written = Vec::new();
    for (index, &(key, value)) in members.iter().enumerate() {
        let rivals = match keeper(key) {
            Keeper::First => &members[..index],
            Keeper::Last => &members[index + 1..],
            Keeper::All => &[],
        };
        let mut key = key.to_owned();
        if rivals.iter().any(|(rival, _)| *rival == key) {
            while taken.contains(&key) {
                key.insert_str(0, "event.");
            }
            taken.push(key.clone());
        }
        // A format that does not flatten has the message and the event's fields in here.
        let value = if key == "fields" && value.starts_with('{') && protect == Protect::EveryKey {
            &with_unique_keys(value, protect, &|_| Keeper::First)?
        } else {
            value
        };
        written.push(format!("\"{key}\":{value}"));
    }
    Some(format!("{{{}}}", written.join(",")))
}

/// Each key, less its quotes, and each value, as they are written. A map would lose the repeats.
fn members(object: &str) -> Option<Vec<(&str, &str)>> {
    let (mut rest, mut members) = (object, Vec::new());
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
