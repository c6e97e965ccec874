//! Cells, maps, caches, channels and spawns, as far as one request can reach another through them.
//!
//! These are not models that stand in for a function. They watch the calls that the user's code
//! makes, note each as an [`Access`], and label its result.

mod roles;

use self::roles::{Role, role_of};
use super::{Subject, argument, from, standard};
use crate::domain::{Atom, Base, Label, Record, Type, Value, WORD};
use crate::engine::{Access, Container, Fill, Filling, Frame, Storage};
use crate::graph::FunctionId;
use crate::ir::{UNBOUNDED, names};

/// What is known of one of a library's functions.
pub struct Watcher {
    function: FunctionId,
    role: Role,
    /// The type that it is a method of, or that its lock holds.
    ty: Type,
    /// How many words its key is passed in, or the value that it installs.
    key_words: usize,
    /// The closure or function that it is given to call.
    callback: Option<FunctionId>,
    /// Whether its result leads into the storage.
    returns_contents: bool,
}

/// Runs the call as the search otherwise would.
type Call<'c> = &'c dyn Fn(&mut Frame<'_, '_>, &[Value]) -> Record;

/// The function that is named in the generic arguments of `function`, and that it leads to.
pub fn callback_of(function: Subject<'_>) -> Option<FunctionId> {
    let name = function.full_name();
    let method = function.name.short.trim_end_matches("::{closure#0}").rsplit("::").next()?;
    let (_, given) = name.rsplit_once(&format!("::{method}::<"))?;
    let given = names::split_types(given.trim_end_matches("::{closure#0}").strip_suffix('>')?);
    let is_given = |it: Subject<'_>| {
        if standard::is_standard(it.name.defining_crate) && it.name.last() != "poll" {
            return false;
        }
        let name = it.full_name();
        let future = name.strip_suffix(" as core::future::future::Future>::poll");
        given.contains(&future.map_or(&name[..], |it| &it[1..]))
    };
    let krate = function.name.defining_crate;
    let passes = |it: crate::graph::Name<'_>| {
        ["", "futures_util", krate].contains(&it.defining_crate)
            || standard::is_standard(it.defining_crate)
    };
    function.nearest(is_given, passes).map(|it| it.id)
}

/// `T`, from `<T>::method` or `<T as Trait>::method`.
fn self_type(name: &str) -> &str {
    let (mut depth, mut previous) = (0, ' ');
    for (index, character) in name.char_indices() {
        depth += i32::from(character == '<') - i32::from(character == '>' && previous != '-');
        if index > 0 && (depth == 0 || (depth == 1 && name[index..].starts_with(" as "))) {
            return &name[1..index];
        }
        previous = character;
    }
    name
}

/// A guard's last generic argument is what its lock holds.
fn guarded_type(guard: &str) -> &str {
    let arguments = guard.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
    arguments.and_then(|list| names::split_types(list).pop()).unwrap_or(guard)
}

impl Watcher {
    pub fn of(function: Subject<'_>) -> Self {
        let role = role_of(function.name);
        let ty = match role {
            Role::LooksUp | Role::Fills { .. } => self_type(&function.full_name()).to_owned(),
            Role::Unlocks { .. } | Role::Lends => {
                let name = function.full_name();
                let held = guarded_type(self_type(&name));
                if function.name.last().starts_with("with_borrow") {
                    guarded_type(held)
                } else {
                    held
                }
                .to_owned()
            }
            _ => String::new(),
        };
        let key_words = match role {
            Role::Fills { has_key: true, .. } => key_words(&function.header()),
            Role::Installs => {
                parameters(&function.header()).take_while(|it| it.starts_with("value")).count()
            }
            _ => 0,
        };
        let is_async = || {
            function.full_name().starts_with("<moka::future")
                || function.name.defining_crate == "tokio"
        };
        let calls_back =
            matches!(role, Role::Lends | Role::Fills { how: Fill::Once | Fill::Entry, .. })
                && !is_async();
        Self {
            function: function.id,
            role,
            ty: ty.into(),
            key_words,
            callback: calls_back.then(|| callback_of(function)).flatten(),
            returns_contents: !function.name.last().starts_with("insert"),
        }
    }

    pub fn watch(&self, frame: &mut Frame<'_, '_>, arguments: &[Value], call: Call<'_>) -> Record {
        if frame.flows().is_none() {
            if matches!(
                self.role,
                Role::Fills { .. }
                    | Role::Unlocks { writes: true }
                    | Role::Receives
                    | Role::Spawns { .. }
                    | Role::Lends
            ) {
                frame.note_access(if let Role::Spawns { .. } = self.role {
                    Access::Spawns(Value::NONE)
                } else {
                    Access::Touches
                });
            }
            return call(frame, arguments);
        }
        let receiver = argument(arguments, 0);
        match self.role {
            Role::LooksUp => return self.look_up(frame, arguments),
            Role::Fills { how, .. } => return self.fill(frame, how, arguments, call),
            Role::Unlocks { .. } => {
                return call(frame, arguments).with(Record::filled(self.contents()));
            }
            Role::Lends => return self.lend(frame, arguments, call),
            // A span that names the tenant does not make the work inside it the tenant's.
            Role::Logs => return call(frame, arguments).map(Value::without_flows),
            Role::Spawns { is_set } => return spawn(frame, is_set, arguments, call),
            Role::Installs => {
                // The installed value is only ever seen through a read. If it kept its labels here,
                // they would spread to the scope's result.
                let (value, work) = arguments.split_at(self.key_words.min(arguments.len()));
                let value = vec![frame.everything(value).without_flows(); value.len()];
                return call(frame, &[&value, work].concat());
            }
            Role::Makes => frame.note_access(Access::Makes(self.function)),
            Role::Clones => frame.note_access(Access::Clones(self.function, receiver)),
            Role::Compares => {
                let (one, other) = arguments.split_at(arguments.len() / 2);
                frame.observe_comparison(contents_of(frame, one), contents_of(frame, other));
                note_use(frame, arguments);
            }
            Role::Receives => {
                let queue = frame.read(receiver, 2 * WORD).all();
                frame.note_access(Access::Receives(frame.flattened(queue)));
            }
            Role::Signals { is_reply } => {
                frame.note_access(Access::Signals { is_reply });
                note_use(frame, arguments);
            }
            Role::Listens => {
                frame.note_access(Access::Listens);
                // std's receiver is passed in two words, of which the second is the channel.
                let second = argument(arguments, 1).only(
                    |atom| matches!(atom, Atom::Pointer(it) if matches!(it.base, Base::Shared(_))),
                );
                return call(frame, arguments).with(Record::filled(second));
            }
            Role::Acts => note_use(frame, arguments),
            Role::Computes if is_guarded(receiver) => note_use(frame, from(arguments, 1)),
            Role::Computes => {}
        }
        call(frame, arguments)
    }

    fn contents(&self) -> Value {
        // To lock a `Mutex<Option<T>>` counts as looking its value up. For a map, only `get` and
        // the like do.
        let found = if is_map(self.ty) { Value::NONE } else { Label::Found(self.ty).into() };
        found.join(Label::Guarded(self.ty).into())
    }

    fn look_up(&self, frame: &mut Frame<'_, '_>, arguments: &[Value]) -> Record {
        let storage = Storage { ty: self.ty, at: argument(arguments, 0) };
        let key = contents_of(frame, from(arguments, 1));
        frame.note_access(Access::LooksUp { storage, key });
        let found = key.join(storage.at).weakened().join(Label::Found(self.ty).into());
        without_flows(frame, arguments).with(Record::filled(found))
    }

    fn fill(
        &self,
        frame: &mut Frame<'_, '_>,
        how: Fill,
        arguments: &[Value],
        call: Call<'_>,
    ) -> Record {
        let receiver = argument(arguments, 0);
        let mut given = from(arguments, 1 + self.key_words);
        let mut storage = Storage { ty: self.ty, at: receiver };
        let mut key = contents_of(frame, arguments.get(1..=self.key_words).unwrap_or_default());
        if how == Fill::Entry {
            let entry = contents_of(frame, &[receiver]);
            let Some(looked_up) = frame.last_look_up(entry) else { return call(frame, arguments) };
            (storage, key) = looked_up;
            // A small entry is passed in two words.
            if given.first().is_some_and(|it| it.has_label(Label::Found(storage.ty))) {
                given = from(given, 1);
            }
        }
        let mut value = contents_of(frame, given);
        if let Some(callback) = self.callback {
            let computed = frame.call(callback, given).all();
            value = frame.flattened(computed);
        }
        if is_guarded(storage.at) || how == Fill::Insert {
            frame.note_access(Access::Uses(value.only(|atom| matches!(atom, Atom::Derived(_)))));
        }
        frame.note_access(Access::Fills(Filling {
            how,
            storage,
            key,
            value,
            by: Some(self.function),
        }));
        let result = match how {
            Fill::Insert | Fill::Entry => {
                without_flows(frame, &[&[receiver], &[value][..]].concat())
            }
            _ => call(frame, arguments),
        };
        if !self.returns_contents || how == Fill::Insert {
            return result.map(Value::without_flows);
        }
        let found =
            key.join(storage.at).join(value).weakened().join(Label::Found(storage.ty).into());
        result.with(Record::filled(found))
    }

    fn lend(&self, frame: &mut Frame<'_, '_>, arguments: &[Value], call: Call<'_>) -> Record {
        let result = call(frame, arguments);
        let Some(callback) = self.callback else { return result };
        let contents = self.contents().join(Label::OfThread.into());
        result.with(frame.call(callback, &[from(arguments, 1), &[contents]].concat()))
    }
}

/// The names of a function's parameters, without the one for its result.
pub fn parameters(header: &str) -> impl Iterator<Item = &str> {
    let names = header.split('%').skip(1 + usize::from(header.contains("sret(")));
    names.map(|rest| rest.split([',', ')']).next().unwrap_or_default())
}

/// A pair is passed as two parameters, whose names end in `.0` and `.1`.
fn key_words(header: &str) -> usize {
    1 + usize::from(parameters(header).nth(1).is_some_and(|name| name.ends_with(".0")))
}

/// Whether storage of this type has keys.
pub fn is_map(ty: Type) -> bool {
    ty.split('<').next().is_some_and(|name| name.ends_with("Map") || name.ends_with("Cache"))
}

fn is_guarded(pointer: Value) -> bool {
    pointer.labels().any(|label| matches!(label, Label::Guarded(_)))
}

/// All that the arguments lead to. A field of a size that is not known is taken to be small, or one
/// local of an async block would seem to hold all the others.
fn contents_of(frame: &Frame<'_, '_>, arguments: &[Value]) -> Value {
    let narrowed = arguments.iter().map(|argument| {
        argument.map_pointers(|it| {
            if it.size == UNBOUNDED && it.offset > 0 { it.narrowed(3 * WORD) } else { it }.into()
        })
    });
    frame.flattened(narrowed.collect())
}

/// Calls a map's method so that the map keeps no labels. They would come back with every look-up.
fn without_flows(frame: &mut Frame<'_, '_>, arguments: &[Value]) -> Record {
    let given = contents_of(frame, from(arguments, 1)).without_flows();
    let container = Container { size: Some(3 * WORD), is_handle: false };
    let result = frame.call_opaque(Some(container), &[argument(arguments, 0), given]);
    let stays = |atom: Atom| {
        !atom.is_flow() || matches!(atom, Atom::Label(Label::Guarded(_) | Label::OfThread))
    };
    result.map(|value| value.only(stays))
}

fn note_use(frame: &mut Frame<'_, '_>, arguments: &[Value]) {
    let used = contents_of(frame, arguments).only(Atom::is_flow);
    if !used.is_empty() {
        frame.note_access(Access::Uses(used));
    }
}

fn spawn(frame: &mut Frame<'_, '_>, is_set: bool, arguments: &[Value], call: Call<'_>) -> Record {
    frame.note_access(Access::Spawns(contents_of(frame, arguments)));
    let handle = Value::from(Label::Handle(frame.origin()));
    let result = call(frame, arguments);
    if is_set {
        frame.label(argument(arguments, 0), handle);
        return result;
    }
    result.with(Record::filled(handle))
}
