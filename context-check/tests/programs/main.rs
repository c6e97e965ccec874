//! Each line on which `cargo context check` must report ends with `error` or `warning` and the
//! types. It must report nothing else. Running the tests shows that the labels are true: those
//! with an error panic, and the others don't.

mod actix;
mod calls;
mod carried;
mod defaults;
mod escapes;
mod grpc;
mod guards;
mod layers;
mod messages;
mod owned;
mod routes;
mod scopes;
mod serving;
mod tasks;
mod values;
