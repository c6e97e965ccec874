//! tower's `ServiceBuilder`, whose order tells one `ContextLayer` from another, and its `Buffer`.

use super::{Name, Role};

pub(super) fn role(name: Name) -> Option<Role> {
    // Its future comes back through a channel, from the task that calls the inner service.
    if name.short == "<tower::buffer::service::Buffer as tower_service::Service>::call" {
        return Some(Role::KeepsSelf);
    }
    let method = name.short.strip_prefix("<tower::builder::ServiceBuilder>::")?;
    matches!(method, "layer" | "option_layer" | "service" | "service_fn")
        .then_some(Role::StacksLayers)
}
