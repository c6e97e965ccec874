//! The lines that both layers write.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use context_runtime::{sync_scope, try_get};
use context_tracing::ContextFields;
use tracing_subscriber::fmt::format;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

struct User(&'static str);

const FORGERY: &str =
    "x\" admin=\"true\"}\r\n INFO lines: {\"user\":\"root\"}\u{2028}\u{85}\x1b[2J\\";

fn fields() -> ContextFields {
    ContextFields::new().field("user", |user: &User| user.0).field("shard", u8::to_string)
}

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output {
    fn writer(&self) -> impl Fn() -> Self + use<> {
        let output = self.clone();
        move || output.clone()
    }

    fn record(self, layer: impl Layer<Registry> + Send + Sync, log: impl FnOnce()) -> String {
        let _subscribed = tracing_subscriber::registry().with(layer).set_default();
        log();
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

mod text {
    use super::*;

    fn text_of(fields: ContextFields, log: impl FnOnce()) -> String {
        let output = Output::default();
        let layer = fields.text_with(format().without_time().with_target(false));
        output.clone().record(layer.with_ansi(false).with_writer(output.writer()), log)
    }

    #[test]
    fn present_values_end_the_line_and_absent_ones_are_left_out() {
        let text = text_of(fields(), || {
            sync_scope(User("ada"), || {
                tracing::info!(rows = 3, table = "users", "it's saved");
                sync_scope(7_u8, || sync_scope(User("bob"), || tracing::info!("nested")));
            });
            sync_scope('c', || tracing::info!("idle"));
        });
        let expected = [
            r#" INFO it's saved rows=3 table="users" user="ada""#,
            r#" INFO nested user="bob" shard="7""#,
            " INFO idle",
        ];
        assert_eq!(text.lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn no_value_can_forge_a_line_or_a_field() {
        let text = text_of(fields(), || {
            let _span = tracing::info_span!("job", name = %FORGERY).entered();
            sync_scope(User(FORGERY), || tracing::info!(shown = %FORGERY, "{FORGERY}"));
        });
        let q =
            r#""x\" admin=\"true\"}\r\n INFO lines: {\"user\":\"root\"}\u{2028}\u{85}\u{1b}[2J\\""#;
        assert_eq!(text, format!(" INFO job{{name={q}}}: {q} shown={q} user={q}\n"));
    }

    #[test]
    fn a_message_that_looks_like_a_field_is_quoted() {
        let text = text_of(fields(), || tracing::info!("hello {}", "x user=root"));
        assert_eq!(text, " INFO \"hello x user=root\"\n");
    }

    #[test]
    fn an_error_shows_its_sources() {
        #[derive(Debug)]
        struct Save(io::Error);
        impl std::fmt::Display for Save {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("can't save")
            }
        }
        impl std::error::Error for Save {
            fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
                Some(&self.0)
            }
        }
        let error: &dyn std::error::Error = &Save(io::Error::other("disk\nfull"));
        let text = text_of(fields(), || tracing::info!(error));
        assert_eq!(text, " INFO error=\"can't save: disk\\nfull\"\n");
    }

    #[test]
    #[cfg(feature = "log")]
    fn records_from_log_get_the_fields() {
        let text = text_of(fields(), || sync_scope(User("ada"), || log::warn!("slow")));
        assert_eq!(text, " WARN slow user=\"ada\"\n");
    }

    #[test]
    fn colours_follow_the_layers_setting() {
        let output = Output::default();
        let layer = fields().text().with_ansi(true).with_writer(output.writer());
        assert!(output.record(layer, || tracing::info!("hello")).contains("\x1b[32m INFO"));
    }

    /// Otherwise one that logs would call itself for ever.
    #[test]
    fn a_field_is_shown_with_no_context_installed() {
        let peeking = ContextFields::new().field("nested", |_: &User| try_get::<User>().is_some());
        let text = text_of(peeking, || sync_scope(User("ada"), || tracing::info!("hello")));
        assert_eq!(text, " INFO hello nested=\"false\"\n");
    }
}

#[cfg(feature = "json")]
mod json {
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
        let text =
            json_of(|| sync_scope(User(FORGERY), || tracing::info!(target: "app", "{FORGERY}")));
        let line = text.strip_suffix('\n').unwrap();
        assert!(line.chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{line}");
        let expected =
            json!({"level": "INFO", "target": "app", "message": FORGERY, "user": FORGERY});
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
}

#[test]
fn a_name_that_is_unsafe_reserved_or_taken_is_refused() {
    for name in ["", "a b", "a\"", "a=b", "level", "message", "user"] {
        assert!(std::panic::catch_unwind(|| fields().field(name, char::to_string)).is_err());
    }
}
