//! tonic's server. It keeps its layers in a `ServiceBuilder` and its services in an axum router.

use super::{Name, Role};

pub(super) const VERSIONS: (&str, &str) = ("tonic", "0.14");

pub(super) fn role(name: Name) -> Option<Role> {
    (name.short == "<tonic::transport::server::Server>::serve_internal::{closure#0}").then_some(
        Role::Serves(&[
            |name| {
                name.short.starts_with("<tonic::transport::server::Svc as ")
                    && name.short.ends_with("::call")
            },
            |name| {
                name.short.starts_with("<tonic::transport::server::SvcFuture as ")
                    && name.short.ends_with("::poll")
            },
        ]),
    )
}
