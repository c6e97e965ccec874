//! One binary, because linking a server for each topic is slow.

mod access_log;
mod auth;
mod baggage;
mod bodies;
mod closures;
mod codec;
mod database;
mod deadlines;
mod extractor;
mod grpc;
mod layers;
mod load;
mod not_clone;
mod owned;
mod redirects;
mod request_id;
mod sockets;
mod support;
mod transactions;
