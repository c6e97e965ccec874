//! Which values are logged, and under what names.

use std::cell::Cell;
use std::convert::Infallible;
use std::fmt::{self, Display, Write};
use std::sync::Arc;

use context_runtime::{Snapshot, try_get};

use crate::scratch::with_scratch;

/// The keys that `tracing-subscriber` writes at the top of a JSON line.
pub(crate) const RESERVED: &[&str] = &[
    "fields",
    "filename",
    "level",
    "line_number",
    "message",
    "span",
    "spans",
    "target",
    "threadId",
    "threadName",
    "timestamp",
];

/// The context values to put on every event. Nothing else in the context is logged.
///
/// ```
/// use context_tracing::ContextFields;
/// use tracing_subscriber::{filter::LevelFilter, prelude::*};
///
/// struct Tenant(String);
///
/// let fields = ContextFields::new().field("tenant", |tenant: &Tenant| tenant.0.clone());
/// tracing_subscriber::registry().with(LevelFilter::INFO).with(fields.text()).init();
/// ```
#[derive(Clone, Default)]
#[must_use = "fields do nothing until a layer or format that has them is added to a subscriber"]
pub struct ContextFields {
    fields: Vec<(&'static str, Arc<Read>)>,
}

/// Writes a field's value to an empty buffer, and says whether it has one.
type Read = dyn Fn(&mut String) -> bool + Send + Sync;

impl ContextFields {
    /// No fields.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// assert_eq!(format!("{:?}", ContextFields::new()), "ContextFields([])");
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Logs `show` of the current `T` as the string field `name`.
    ///
    /// `show` runs for each event, with no context installed. What it logs itself gets no context
    /// fields. To show a string without copying it, use [`field_ref`](Self::field_ref).
    ///
    /// # Panics
    ///
    /// If `name` is given twice, is one that a line already has (such as `level` or `message`), or
    /// is not made of ASCII letters, digits, `_`, `-` and `.`.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// use std::net::IpAddr;
    ///
    /// struct User { id: u64 }
    ///
    /// let fields = ContextFields::new()
    ///     .field("peer", IpAddr::to_string)
    ///     .field("user.id", |user: &User| user.id);
    /// ```
    #[track_caller]
    pub fn field<T, V, F>(self, name: &'static str, show: F) -> Self
    where
        T: Send + Sync + 'static,
        V: Display,
        F: Fn(&T) -> V + Send + Sync + 'static,
    {
        self.with(name, move |value, text| write!(text, "{}", show(value)))
    }

    /// Like [`field`](Self::field), for a `show` that borrows from the value.
    ///
    /// # Panics
    ///
    /// On the same names as `field`.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// use std::net::IpAddr;
    ///
    /// struct Tenant(String);
    ///
    /// let fields = ContextFields::new()
    ///     .field_ref("peer", |peer: &IpAddr| peer)
    ///     .field_ref("tenant", |tenant: &Tenant| &tenant.0);
    /// ```
    #[track_caller]
    pub fn field_ref<T, V, F>(self, name: &'static str, show: F) -> Self
    where
        T: Send + Sync + 'static,
        V: Display + ?Sized,
        F: Fn(&T) -> &V + Send + Sync + 'static,
    {
        self.with(name, move |value, text| write!(text, "{}", show(value)))
    }

    /// The name and text of each field whose value is present now, in the order they were added.
    ///
    /// This is how another layer, an exporter or an error reporter gets the fields. Call it from a
    /// hook that runs where the event happens, and not on a background thread. The text is not
    /// escaped.
    ///
    /// ```
    /// # use context_tracing::ContextFields;
    /// let fields = ContextFields::new().field("shard", u8::to_string);
    ///
    /// assert_eq!(context_runtime::sync_scope(7_u8, || fields.current()), [("shard", "7".into())]);
    /// assert_eq!(fields.current(), []);
    /// ```
    #[must_use]
    pub fn current(&self) -> Vec<(&'static str, String)> {
        let mut current = Vec::new();
        let Ok(()) = self.try_for_each(|name, text| {
            current.push((name, text.to_owned()));
            Ok::<_, Infallible>(())
        });
        current
    }

    #[track_caller]
    fn with<T: Send + Sync + 'static>(
        mut self,
        name: &'static str,
        show: impl Fn(&T, &mut String) -> fmt::Result + Send + Sync + 'static,
    ) -> Self {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        assert!(
            !name.is_empty() && name.bytes().all(is_allowed),
            "{name:?} can't name a log field: use ASCII letters, digits, `_`, `-` and `.`"
        );
        assert!(
            !RESERVED.contains(&name) && self.names().all(|taken| taken != name),
            "a log line already has a field named {name:?}"
        );
        let read = move |text: &mut String| {
            try_get::<T>().is_some_and(|value| Snapshot::empty().run(|| show(&value, text)).is_ok())
        };
        self.fields.push((name, Arc::new(read)));
        self
    }

    /// Visits what [`current`](Self::current) returns, without allocating.
    pub(crate) fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&'static str, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(_reading) = Reading::start() else { return Ok(()) };
        with_scratch(|text| {
            self.fields.iter().try_for_each(|(name, read)| {
                text.clear();
                if read(text) { visit(name, text) } else { Ok(()) }
            })
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|(name, _)| *name)
    }
}

impl fmt::Debug for ContextFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ContextFields").field(&self.names().collect::<Vec<_>>()).finish()
    }
}

/// Marks the thread as reading fields, so that a `show` that logs is not called again for its own
/// event. Running it `detached` is not enough: it would still find a process-wide default.
struct Reading;

thread_local! {
    static IS_READING: Cell<bool> = const { Cell::new(false) };
}

impl Reading {
    fn start() -> Option<Self> {
        if IS_READING.replace(true) { None } else { Some(Self) }
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        IS_READING.set(false);
    }
}
