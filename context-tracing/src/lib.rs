//! Context values as fields on every log line, with no span.
//!
//! Name the values in [`ContextFields`], and add its text or JSON layer to a subscriber. An event
//! gets the values that are current where it is logged, and no field for one that is absent.
//!
//! ```
//! use context_runtime::sync_scope;
//! use context_tracing::ContextFields;
//! use tracing_subscriber::{filter::LevelFilter, prelude::*};
//!
//! struct User { name: &'static str }
//!
//! let fields = ContextFields::new().field("user", |user: &User| user.name);
//! tracing_subscriber::registry().with(LevelFilter::INFO).with(fields.text()).init();
//!
//! sync_scope(User { name: "ada" }, || {
//!     tracing::info!("signed in"); // ... INFO app: signed in user="ada"
//!     log::info!("from a library"); // ... INFO app: from a library user="ada"
//! });
//! tracing::info!("idle"); // ... INFO app: idle
//! ```
//!
//! Both layers write one line for each event, and escape messages and values, so that text from a
//! user can't pass for another line or field.
//!
//! | To | Use |
//! |---|---|
//! | Keep one of `tracing-subscriber`'s formats as it is, and add the fields | [`ContextFields::add_to`] |
//! | Give the fields to another layer, an exporter or an error reporter | [`ContextFields::current`] |
//! | Keep the current span in tasks and jobs that inherit the context | [`carry_spans`] |
//!
//! # Features
//!
//! - `json` (default): JSON lines.
//! - `log` (default): a subscriber's `init` also collects records from the `log` crate.
//! - `pretty`: `add_to` takes the pretty format. This turns on `tracing-subscriber`'s colours.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod colours;
mod escape;
mod fields;
#[cfg(feature = "json")]
mod json;
mod layer;
mod scratch;
mod spans;
mod stock;
mod text;

pub use fields::ContextFields;
#[cfg(feature = "json")]
pub use json::JsonFormat;
pub use layer::FieldsLayer;
pub use spans::carry_spans;
pub use stock::{StockFormat, WithContextFields};
pub use text::{TextFields, TextFormat};

/// The bridge from the `log` crate gives every event this target, and puts the real one in a field.
fn is_from_log(event: &tracing_core::Event<'_>) -> bool {
    event.metadata().target() == "log"
}
