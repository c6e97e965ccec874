//! `context-runtime` and `context-tower`, which say for themselves what their functions do.
//!
//! Built with [`CFG`], each such function calls an empty one in `context_runtime::marks`, where the
//! marks are described. Their type arguments name the context type or the wrapper.

use super::{Name, Role};

pub const CFG: &str = "context_check";
pub const CRATE: &str = "context_runtime";
pub const MARKED_CRATES: [&str; 2] = [CRATE, "context_tower"];

/// Only a runtime that has this function has the marks below.
pub const PROTOCOL: &str = "context_runtime::marks::protocol_2";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Mark {
    Reads,
    Probes,
    Installs,
    Isolates,
    SetsDefault,
    StartsMain,
    Enters,
    EntersJob,
    Restores,
    FreesValue,
    Captures,
    CapturesForCall,
    Wraps,
    WrapsAdding,
    WrapsWithCapture,
    WrapsReturned,
    WrapsExactly,
    WrapsPinned,
    WrapsWithSnapshot,
    WrapsMessage,
    NarrowsMessage,
    RemovesFromMessage,
    AddsToCodec,
    MayAddToCodec,
    DecodesSnapshot,
    Resumes,
    HandsOver,
    RunsHanded,
    RunsAdding,
    RunsDetached,
    RunsSnapshot,
    Snapshot(SnapshotChange),
    MakesLayer(LayerKind),
    RunsLayer,
    CallsInner,
    ResumesLayer,
    WrapsBody,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum SnapshotChange {
    Takes,
    Empties,
    Adds,
    Removes,
    Joins,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum LayerKind {
    Installs,
    MayInstall,
    Inherits,
    Restores,
}

impl Mark {
    pub fn named(short_name: &str) -> Option<Self> {
        Some(match short_name.strip_prefix("context_runtime::marks::")? {
            "reads" => Self::Reads,
            "probes" => Self::Probes,
            "installs" => Self::Installs,
            "isolates" => Self::Isolates,
            "sets_default" => Self::SetsDefault,
            "starts_main" => Self::StartsMain,
            "enters" => Self::Enters,
            "enters_job" => Self::EntersJob,
            "restores" => Self::Restores,
            "frees_value" => Self::FreesValue,
            "wraps_body" => Self::WrapsBody,
            "captures" => Self::Captures,
            "captures_for_call" => Self::CapturesForCall,
            "wraps" => Self::Wraps,
            "wraps_adding" => Self::WrapsAdding,
            "wraps_with_capture" => Self::WrapsWithCapture,
            "wraps_returned" => Self::WrapsReturned,
            "wraps_exactly" => Self::WrapsExactly,
            "wraps_pinned" => Self::WrapsPinned,
            "wraps_with_snapshot" => Self::WrapsWithSnapshot,
            "wraps_message" => Self::WrapsMessage,
            "narrows_message" => Self::NarrowsMessage,
            "removes_from_message" => Self::RemovesFromMessage,
            "adds_to_codec" => Self::AddsToCodec,
            "may_add_to_codec" => Self::MayAddToCodec,
            "decodes_snapshot" => Self::DecodesSnapshot,
            "resumes" => Self::Resumes,
            "hands_over" => Self::HandsOver,
            "runs_handed" => Self::RunsHanded,
            "runs_adding" => Self::RunsAdding,
            "runs_detached" => Self::RunsDetached,
            "runs_snapshot" => Self::RunsSnapshot,
            "runs_layer" => Self::RunsLayer,
            "calls_inner" => Self::CallsInner,
            "resumes_layer" => Self::ResumesLayer,
            "takes_snapshot" => Self::Snapshot(SnapshotChange::Takes),
            "empties_snapshot" => Self::Snapshot(SnapshotChange::Empties),
            "adds_to_snapshot" => Self::Snapshot(SnapshotChange::Adds),
            "removes_from_snapshot" => Self::Snapshot(SnapshotChange::Removes),
            "joins_snapshots" => Self::Snapshot(SnapshotChange::Joins),
            "makes_layer" => Self::MakesLayer(LayerKind::Installs),
            "makes_optional_layer" => Self::MakesLayer(LayerKind::MayInstall),
            "makes_inheriting_layer" => Self::MakesLayer(LayerKind::Inherits),
            "makes_restoring_layer" => Self::MakesLayer(LayerKind::Restores),
            _ => return None,
        })
    }
}

/// Their own uses of snapshots are accounted for by the marks of the functions around them.
pub fn is_ours(name: &str) -> bool {
    MARKED_CRATES.contains(&name) || name == "context_tracing"
}

/// The type that `RunsLayer` names has this in it if another layer is beneath.
pub const SERVICE_TYPE: &str = "context_tower::service::ContextService<";

pub(super) fn role(name: Name) -> Option<Role> {
    (name.defining_crate == "context_tower"
        && name.short.ends_with(" as tower_layer::Layer>::layer"))
    .then_some(Role::StacksLayers)
}
