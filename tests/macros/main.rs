#![forbid(unsafe_code)]

mod builders;
mod caches;
mod data_loader;
mod database;
mod graphql;
mod refusals;
