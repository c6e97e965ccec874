//! The lines of `json` and `json_with`.

use serde_json::{Value, json};

use super::*;

fn json_of(log: impl FnOnce()) -> String {
    let output = Output::default();
    output.clone().record(fields().json().with_writer(output.writer()), log)
}

fn parse(line: &str) -> Value {
    let mut object: Value = serde_json::from_str(line).unwrap();
    assert!(object.as_object_mut().unwrap().remove("timestamp").unwrap().is_string());
    object
}

#[test]
fn present_values_are_top_level_and_absent_ones_are_left_out() {
    let text = json_of(|| {
        sync_scope(User("ada"), || tracing::info!(target: "app", rows = 3, "saved"));
        tracing::info!(target: "app", "idle");
    });
    let expected = [
        json!({"level": "INFO", "target": "app", "message": "saved", "rows": 3, "user": "ada"}),
        json!({"level": "INFO", "target": "app", "message": "idle"}),
    ];
    assert_eq!(text.lines().map(parse).collect::<Vec<_>>(), expected);
}

#[test]
fn no_value_can_forge_a_line_or_a_field() {
    let text = json_of(|| sync_scope(User(FORGERY), || tracing::info!(target: "app", "{FORGERY}")));
    let line = text.strip_suffix('\n').unwrap();
    assert!(line.chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{line}");
    let expected = json!({"level": "INFO", "target": "app", "message": FORGERY, "user": FORGERY});
    assert_eq!(parse(line), expected);
}

#[test]
fn an_events_field_does_not_displace_the_contexts() {
    let text = json_of(|| {
        sync_scope(7_u8, || sync_scope(User("ada"), || tracing::info!(user = "bob", "banned")));
    });
    assert_eq!(text.matches("\"user\":").count(), 1);
    let line = parse(&text);
    assert_eq!([&line["user"], &line["event.user"], &line["shard"]], ["ada", "bob", "7"]);
}

#[test]
fn spans_are_kept() {
    let log = || tracing::info_span!("job", n = 1).in_scope(|| tracing::info!("ran"));
    let line = parse(&json_of(|| sync_scope(User("ada"), log)));
    assert_eq!((&line["span"]["n"], &line["user"]), (&json!(1), &json!("ada")));
}

#[test]
fn a_line_with_no_other_member_is_still_json() {
    let output = Output::default();
    let bare = format().json().flatten_event(true).without_time();
    let layer = fields().json_with(bare.with_level(false).with_target(false));
    let log = || sync_scope(7_u8, || tracing::info!(unset = tracing::field::Empty));
    let text = output.clone().record(layer.with_writer(output.writer()), log);
    assert_eq!(text, "{\"shard\":\"7\"}\n");
}

#[test]
#[cfg(feature = "log")]
fn records_from_log_get_the_fields() {
    let line = parse(&json_of(|| sync_scope(User("ada"), || log::warn!(target: "db", "slow"))));
    assert_eq!([&line["target"], &line["message"], &line["user"]], ["db", "slow", "ada"]);
}

/// Every line without its timestamp, which must come first.
fn untimed(text: &str) -> Vec<&str> {
    let start = r#"{"timestamp":"2026-01-05T09:30:00.000000Z","#.len();
    assert!(text.lines().all(|line| line.starts_with(r#"{"timestamp":"2"#)), "{text}");
    text.lines().map(|line| &line[start..]).collect()
}

#[test]
fn the_default_line_is_the_stock_formats_flattened() {
    let output = Output::default();
    let stock = tracing_subscriber::fmt::layer().json().flatten_event(true);
    let stock = output.clone().record(stock.with_writer(output.writer()), log_samples);
    assert_eq!(untimed(&json_of(log_samples)), untimed(&stock));
}

#[test]
fn scripts_and_emoji_stay_readable() {
    for word in SCRIPTS {
        let text = json_of(|| sync_scope(User(word), || tracing::info!("{word}")));
        assert_eq!(text.matches(word).count(), 2, "{text}");
    }
}

#[test]
fn a_target_or_a_span_cannot_break_the_line() {
    let text = json_of(|| {
        let _span = tracing::info_span!("a\u{2028}", forged = FORGERY).entered();
        tracing::info!(target: "b\n\u{85}\u{9b}\u{7f}", "hello");
    });
    assert!(text.trim_end().chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{text}");
    let line = parse(&text);
    assert_eq!(line["span"], json!({"name": "a\u{2028}", "forged": FORGERY}));
    assert_eq!(line["target"], "b\n\u{85}\u{9b}\u{7f}");
}

#[test]
fn an_events_field_displaces_none_of_the_lines_keys() {
    let log = || {
        let _span = tracing::info_span!("job").entered();
        tracing::error!(
            target: "app",
            timestamp = 1, level = 2, message = 3, target = 4, filename = 5, line_number = 6,
            span = 7, spans = 8, threadName = 9, threadId = 10,
            "failed"
        );
    };
    let output = Output::default();
    let all = format().with_source_location(true).with_thread_names(true).with_thread_ids(true);
    let layer = fields().json_with(all.json().flatten_event(true)).with_writer(output.writer());
    let line = parse(&output.record(layer, log));
    let keys = "timestamp level message target filename line_number span spans threadName threadId";
    for (key, number) in keys.split(' ').zip(1..) {
        assert_eq!(line[format!("event.{key}")], number, "{line}");
        assert_ne!(line[key], number, "{line}");
    }

    // Keys that this format does not write are free.
    let expected = concat!(
        r#""level":"ERROR","message":"failed","event.timestamp":1,"event.level":2,"#,
        r#""event.message":3,"event.target":4,"filename":5,"line_number":6,"event.span":7,"#,
        r#""event.spans":8,"threadName":9,"threadId":10,"target":"app","span":{"name":"job"},"#,
        r#""spans":[{"name":"job"}]}"#,
    );
    assert_eq!(untimed(&json_of(log)), [expected]);
}

#[test]
fn a_field_that_moves_changes_no_other_value() {
    let log = || {
        let tricky = r#"","user":{\"#;
        tracing::info!(target: "app", user = 1, event.user = 2, user = 3, n = f64::MAX, n = tricky);
    };
    let expected = concat!(
        r#""level":"INFO","event.event.user":1,"event.user":2,"event.event.event.user":3,"#,
        r#""n":1.7976931348623157e+308,"event.n":"\",\"user\":{\\","target":"app","user":"ada"}"#,
    );
    let expected = expected.replace("1.7976931348623157e+308", &json!(f64::MAX).to_string());
    assert_eq!(untimed(&json_of(|| sync_scope(User("ada"), log))), [expected]);
}

#[test]
fn a_format_that_does_not_flatten_keeps_its_message_too() {
    let output = Output::default();
    let layer = fields().json_with(format().json()).with_writer(output.writer());
    let log = || tracing::error!(message = "typed", level = 1, user = 2, "failed");
    let line = parse(&output.record(layer, || sync_scope(User("ada"), log)));
    let expected = json!({"message": "failed", "event.message": "typed", "level": 1, "user": 2});
    assert_eq!([&line["fields"], &line["user"]], [&expected, &json!("ada")]);
}

#[test]
fn a_line_allocates_nothing_once_the_thread_has_logged() {
    assert_no_allocations(|fields| fields.json().with_writer(io::sink));
}
