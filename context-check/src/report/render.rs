//! A finding in the two forms that rustc gives its own errors.

use std::collections::BTreeMap;

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use cargo_metadata::Artifact;
use serde_json::{Value, json};

use super::source::Sources;
use super::wording::Wording;
use crate::ir::Location;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Error,
    Warning,
}

pub fn text(wording: &Wording, level: Level, sources: &Sources, renderer: &Renderer) -> String {
    use annotate_snippets::Level as Shown;

    let shown = if level == Level::Error { Shown::ERROR } else { Shown::WARNING };
    let mut group = Group::with_title(shown.primary_title(&wording.title));
    let primary = &wording.labels[0].0;
    // The primary label's file goes first.
    let files: BTreeMap<_, _> = wording
        .labels
        .iter()
        .map(|(at, _)| ((at.file != primary.file, &at.file), sources.file(&at.file)))
        .collect();
    for ((_, path), file) in &files {
        let labels = wording.labels.iter().enumerate().filter(|(_, (at, _))| at.file == **path);
        let annotations: Vec<_> = labels
            .filter_map(|(index, (at, label))| {
                let kind =
                    if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                Some(kind.span(file.span(at)?).label(label))
            })
            .collect();
        group = if annotations.is_empty() {
            group.element(Origin::path(sources.name(path)))
        } else {
            group.element(
                Snippet::source(&file.text).path(sources.name(path)).annotations(annotations),
            )
        };
    }
    let notes = wording.notes.iter().map(|note| Shown::NOTE.message(note));
    renderer.render(&[group.elements(notes).element(Shown::HELP.message(&wording.help))]) + "\n\n"
}

pub fn record(
    wording: &Wording,
    level: Level,
    sources: &Sources,
    program: &Artifact,
    rendered: &str,
) -> Value {
    let child = |level, message| json!({ "message": message, "code": null, "level": level, "spans": [], "children": [], "rendered": null });
    let children: Vec<Value> = wording
        .notes
        .iter()
        .map(|note| child("note", note))
        .chain([child("help", &wording.help)])
        .collect();
    let spans: Vec<Value> = wording
        .labels
        .iter()
        .enumerate()
        .map(|(index, (at, label))| span(at, label, index == 0, sources))
        .collect();
    json!({
        "reason": "compiler-message",
        "package_id": program.package_id,
        "manifest_path": program.manifest_path,
        "target": program.target,
        "message": {
            "$message_type": "diagnostic",
            "message": wording.title,
            "code": null,
            "level": if level == Level::Error { "error" } else { "warning" },
            "spans": spans,
            "children": children,
            "rendered": rendered,
        },
    })
}

fn span(at: &Location, label: &str, is_primary: bool, sources: &Sources) -> Value {
    let file = sources.file(&at.file);
    let bytes = file.span(at).unwrap_or_default();
    let column =
        |byte: usize| file.text[..byte].chars().rev().take_while(|it| *it != '\n').count() + 1;
    let (start, end) = (column(bytes.start), column(bytes.end));
    json!({
        "file_name": sources.name(&at.file),
        "byte_start": bytes.start,
        "byte_end": bytes.end,
        "line_start": at.line,
        "line_end": at.line,
        "column_start": start,
        "column_end": end,
        "is_primary": is_primary,
        "text": [{ "text": file.line(at.line).unwrap_or_default(), "highlight_start": start, "highlight_end": end }],
        "label": label,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
