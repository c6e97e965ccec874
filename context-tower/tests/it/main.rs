//! One binary, because linking a server for each topic is slow.

mod baggage;
mod bodies;
mod closures;
mod extractor;
mod layers;
mod load;
mod request_id;
mod sockets;
mod support;
