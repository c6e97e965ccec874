//! axum. A router is followed as a value, from each route through its layers to where it is served.

use super::{Name, Role, standard};

pub(super) const VERSIONS: (&str, &str) = ("axum", "0.8");

pub(super) fn role(name: Name) -> Option<Role> {
    if name.defining_crate != "axum" {
        return None;
    }
    let path = name.short.trim_start_matches('<');
    let last = path.rsplit("::").next()?;
    if path.starts_with("axum::serve::") && last == "into_future" {
        return Some(Role::Serves(&[|name| {
            name.short.starts_with("<hyper_util::service::glue::TowerToHyperServiceFuture as ")
                && name.short.ends_with("::poll")
        }]));
    }
    if path.starts_with("axum::routing::route::RouteFuture as ") && last == "poll" {
        return Some(Role::Dispatches);
    }
    let is_router = [
        "axum::routing::Router",
        "axum::routing::method_routing::",
        "axum::routing::route::Route as ",
    ];
    if !is_router.iter().any(|prefix| path.starts_with(prefix)) || path.contains("::{") {
        return None;
    }
    Some(match last {
        "layer" | "handle_error" => Role::LayersRoutes { covers_fallback: true },
        "route_layer" => Role::LayersRoutes { covers_fallback: false },
        "merge" | "nest" | "route" => Role::PassesOn,
        _ if path.contains(" as ") || last == "with_state" => Role::KeepsSelf,
        _ => Role::MayAddRoute {
            is_fallback: last.contains("fallback"),
            has_self: name.short.starts_with('<'),
        },
    })
}

/// Boxes a handler's service, or a layer's. The box's `call` is where a request enters it.
pub fn boxes_route(name: Name) -> bool {
    name.short == "<axum::routing::route::Route>::new"
}

/// Whether the way from a router's method to [`boxes_route`] can lead through this function.
pub fn builds_routes(name: Name) -> bool {
    matches!(name.defining_crate, "" | "axum" | "hashbrown")
        || standard::is_standard(name.defining_crate)
}
