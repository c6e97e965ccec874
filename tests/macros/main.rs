#![forbid(unsafe_code)]

mod builders;
mod caches;
mod database;
mod graphql;
mod refusals;
