//! tower's `ServiceBuilder`, whose order tells one `ContextLayer` from another.

use super::{Name, Role};

pub(super) fn role(name: Name) -> Option<Role> {
    let method = name.short.strip_prefix("<tower::builder::ServiceBuilder>::")?;
    matches!(method, "layer" | "option_layer" | "service" | "service_fn")
        .then_some(Role::StacksLayers)
}
