//! The smaller examples hold their own tests.

mod open_telemetry;
mod sentry;
mod server;
mod web_service;
