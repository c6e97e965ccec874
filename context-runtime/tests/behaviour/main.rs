//! What code sees, and when values are freed. One binary, so that checkers build it once.

mod deadlines;
mod envelopes;
mod hidden_items;
mod lifetime;
mod locks;
mod node_scopes;
mod node_tasks;
mod owned;
mod python;
mod races;
mod reentry;
mod rule;
mod spawning;
mod support;
mod tokio_task_local;
mod unwinding;
mod values;
mod workers;
