//! Context that waits in a queue or a table, as text in the baggage format.

use std::any::type_name;
use std::error::Error;
use std::fmt::{self, Display};
use std::sync::Arc;

use context_runtime::{Snapshot, try_get};

use super::Keys;
use super::header::{self, Found, List, MAX_BYTES, MAX_MEMBERS};

/// Writes chosen values to a string and reads them back, for a message header or a jobs table.
///
/// The string is a `baggage` header's value: printable ASCII, of at most 8,192 bytes. Later releases
/// will read it. It is not signed, so decode only what your own services wrote.
///
/// ```
/// use context_runtime::{sync_scope, try_get};
/// use context_tower::BaggageCodec;
///
/// struct Tenant(String);
///
/// let codec = BaggageCodec::new()
///     .value("tenant", |tenant: &Tenant| tenant.0.clone(), |name| Some(Tenant(name.into())));
///
/// let stored = sync_scope(Tenant("a&b co".into()), || codec.encode())?;
/// assert_eq!(stored, "tenant=a&b%20co");
///
/// codec.decode(&stored)?.run(|| assert_eq!(try_get::<Tenant>().unwrap().0, "a&b co"));
/// # Ok::<(), context_tower::BaggageError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a codec does nothing until you `encode` or `decode` with it"]
pub struct BaggageCodec {
    keys: Keys<Conversion>,
}

struct Conversion {
    type_name: &'static str,
    is_required: bool,
    read: Box<super::Read>,
    install: Box<super::Install>,
}

impl BaggageCodec {
    /// A codec of no values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `show` of the current `T` as `key`, and reads it back with `parse`. A missing one is
    /// an error on both sides, so a job that was decoded has it.
    ///
    /// # Panics
    ///
    /// If `key` is already in use, is not an HTTP token, or contains `%`.
    #[track_caller]
    pub fn value<T, V, S, P>(self, key: &'static str, show: S, parse: P) -> Self
    where
        T: Send + Sync + 'static,
        V: Display,
        S: Fn(&T) -> V + Send + Sync + 'static,
        P: Fn(&str) -> Option<T> + Send + Sync + 'static,
    {
        mark!(adds_to_codec::<Self, T>);
        self.with(key, true, show, parse)
    }

    /// Like [`value`](Self::value), for one that may be missing. Use it too for a new key, while
    /// jobs without it are still stored.
    ///
    /// # Panics
    ///
    /// As `value` does.
    ///
    /// ```
    /// let codec = context_tower::BaggageCodec::new().optional("shard", u8::to_string, |n| n.parse().ok());
    /// assert!(codec.decode("").unwrap().get::<u8>().is_none());
    /// ```
    #[track_caller]
    pub fn optional<T, V, S, P>(self, key: &'static str, show: S, parse: P) -> Self
    where
        T: Send + Sync + 'static,
        V: Display,
        S: Fn(&T) -> V + Send + Sync + 'static,
        P: Fn(&str) -> Option<T> + Send + Sync + 'static,
    {
        mark!(may_add_to_codec::<Self, T>);
        self.with(key, false, show, parse)
    }

    #[track_caller]
    fn with<T: Send + Sync + 'static, V: Display>(
        mut self,
        key: &'static str,
        is_required: bool,
        show: impl Fn(&T) -> V + Send + Sync + 'static,
        parse: impl Fn(&str) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let conversion = Conversion {
            type_name: type_name::<T>(),
            is_required,
            read: Box::new(move || try_get::<T>().map(|value| show(&value).to_string())),
            install: Box::new(move |text, context| Some(context.with(parse(text)?))),
        };
        self.keys.add(key, Arc::new(conversion));
        self
    }

    /// The current values, as text.
    ///
    /// # Errors
    ///
    /// If a required value is missing, or the text would be over 8,192 bytes or 180 members.
    pub fn encode(&self) -> Result<String, BaggageError> {
        let mut list = List::default();
        for (key, conversion) in &self.keys.0 {
            match (conversion.read)() {
                Some(value) if !list.push_value(key, &value) => {
                    return Err(BaggageError(Cause::TooLarge));
                }
                None if conversion.is_required => {
                    return Err(BaggageError(Cause::NotInContext(conversion.type_name)));
                }
                _ => {}
            }
        }
        Ok(list.into_text())
    }

    /// A context of only the values in `text`. Keys that the codec does not know are ignored.
    ///
    /// # Errors
    ///
    /// If a required key is missing, a key's value is malformed, refused by its `parse` or given
    /// twice over, or `text` is over 8,192 bytes or 180 members.
    pub fn decode(&self, text: &str) -> Result<Snapshot, BaggageError> {
        mark!(decodes_snapshot::<Self>);
        if text.len() > MAX_BYTES || text.split(',').count() > MAX_MEMBERS {
            return Err(BaggageError(Cause::TooLarge));
        }
        let members = Vec::from_iter(header::split(text.trim()));
        self.keys.0.iter().try_fold(Snapshot::empty(), |context, (key, conversion)| {
            let unreadable = || BaggageError(Cause::Unreadable(key, conversion.type_name));
            match header::find(&members, key) {
                Found::One(value) => (conversion.install)(&value, &context).ok_or_else(unreadable),
                Found::Rivals => Err(BaggageError(Cause::Rivals(key))),
                Found::None if header::mentions(text, key) => {
                    Err(BaggageError(Cause::Malformed(key)))
                }
                Found::None if conversion.is_required => Err(BaggageError(Cause::NotInText(key))),
                Found::None => Ok(context),
            }
        })
    }
}

/// Why a [`BaggageCodec`] or a [`PropagateLayer`](crate::PropagateLayer) failed.
/// It names keys and types, and never shows a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaggageError(pub(super) Cause);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    TooLarge,
    NotInContext(&'static str),
    NothingToSend(&'static str),
    NotInText(&'static str),
    Malformed(&'static str),
    Rivals(&'static str),
    Unreadable(&'static str, &'static str),
}

impl Display for BaggageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cause::TooLarge => {
                write!(f, "the baggage is over {MAX_BYTES} bytes or {MAX_MEMBERS} members")
            }
            Cause::NotInContext(ty) => write!(f, "can't write the baggage: missing context `{ty}`"),
            Cause::NothingToSend(ty) => write!(
                f,
                "can't send the request: missing context `{ty}`. Make the call beneath the layer \
                 that installs it, in a task that inherits it, and with `PropagateLayer` outside any \
                 `Buffer`. For a value that may be absent, use `send_optional`."
            ),
            Cause::NotInText(key) => write!(f, "the baggage has no `{key}`"),
            Cause::Malformed(key) => {
                write!(
                    f,
                    "the baggage's `{key}` is in another letter case, or its value is not percent-encoded"
                )
            }
            Cause::Rivals(key) => write!(f, "the baggage has two different values for `{key}`"),
            Cause::Unreadable(key, ty) => write!(f, "the baggage's `{key}` is not a valid `{ty}`"),
        }
    }
}

impl Error for BaggageError {}
