//! Which values are logged, and under what names.

use std::fmt::{self, Display, Write};
use std::sync::Arc;

use context_runtime::{detached, try_get};

/// The keys that `tracing-subscriber` writes at the top of a JSON line.
const RESERVED: &[&str] = &[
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
#[must_use = "fields do nothing until their `text` or `json` layer is added to a subscriber"]
pub struct ContextFields {
    fields: Vec<(&'static str, Arc<Read>)>,
}

type Read = dyn Fn() -> Option<String> + Send + Sync;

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
    /// For a type that is `Display`, pass `T::to_string`. `show` runs for each event, with no
    /// context installed.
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
    pub fn field<T, V, F>(mut self, name: &'static str, show: F) -> Self
    where
        T: Send + Sync + 'static,
        V: Display,
        F: Fn(&T) -> V + Send + Sync + 'static,
    {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        assert!(
            !name.is_empty() && name.bytes().all(is_allowed),
            "{name:?} can't name a log field: use ASCII letters, digits, `_`, `-` and `.`"
        );
        assert!(
            !RESERVED.contains(&name) && self.names().all(|taken| taken != name),
            "a log line already has a field named {name:?}"
        );
        let read = move || {
            let value = try_get::<T>()?;
            let mut text = String::new();
            // Detached, so that a `show` that logs does not call itself again.
            detached(|| write!(text, "{}", show(&value))).ok()?;
            Some(text)
        };
        self.fields.push((name, Arc::new(read)));
        self
    }

    pub(crate) fn current(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.fields.iter().filter_map(|(name, read)| Some((*name, read()?)))
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|(name, _)| *name)
    }
}

impl fmt::Debug for ContextFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ContextFields").field(&self.names().collect::<Vec<_>>()).finish()
    }
}
