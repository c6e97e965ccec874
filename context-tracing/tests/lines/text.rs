//! The lines of `text` and `text_with`.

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
    let q = r#""x\" admin=\"true\"}\r\n INFO lines: {\"user\":\"root\"}\u{2028}\u{85}\u{1b}[2J\\""#;
    let in_span = q.replace('{', r"\x7b").replace('}', r"\x7d");
    assert_eq!(text, format!(" INFO job{{name={in_span}}}: {q} shown={q} user={q}\n"));
}

#[test]
fn a_message_that_looks_like_a_field_is_quoted() {
    let text = text_of(fields(), || tracing::info!("hello {}", "x user=root"));
    assert_eq!(text, " INFO \"hello x user=root\"\n");
}

#[test]
fn an_error_shows_its_sources() {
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

#[test]
fn a_field_is_shown_with_no_context_installed() {
    let peeking = ContextFields::new().field("nested", |_: &User| try_get::<User>().is_some());
    let text = text_of(peeking, || sync_scope(User("ada"), || tracing::info!("hello")));
    assert_eq!(text, " INFO hello nested=\"false\"\n");
}

#[test]
fn a_formats_own_choice_of_colours_wins_over_the_layers() {
    for (of_format, of_layer) in [(false, true), (true, false)] {
        let output = Output::default();
        let layer = fields().text_with(format().with_ansi(of_format)).with_ansi(of_layer);
        let layer = layer.with_writer(output.writer());
        let text = output.record(layer, || tracing::info!("hello"));
        assert_eq!(text.contains("\x1b[32m INFO"), of_format);
        assert_eq!(text.contains('\x1b'), of_format);
    }
}

#[test]
fn scripts_and_emoji_stay_readable_with_or_without_quotes() {
    for word in SCRIPTS {
        let text = text_of(fields(), || {
            let _span = tracing::info_span!("job", word).entered();
            sync_scope(User(word), || tracing::info!(shown = %word, "{word}"));
        });
        let expected =
            format!(" INFO job{{word=\"{word}\"}}: {word} shown={word} user=\"{word}\"\n");
        assert_eq!(text, expected);
    }
}

#[test]
fn invisible_and_reordering_characters_are_shown() {
    let text = text_of(fields(), || tracing::info!("{}", "a\u{202e}b\u{2066}\u{feff}\u{9b}\0\t'"));
    assert_eq!(text.trim_end(), r#" INFO "a\u{202e}b\u{2066}\u{feff}\u{9b}\0\t'""#);
}

#[test]
fn a_second_message_is_a_field() {
    let text = text_of(fields(), || tracing::error!(message = "or not", "failed"));
    assert_eq!(text, "ERROR failed message=\"or not\"\n");
}

fn with_names(ansi: bool, log: impl FnOnce()) -> String {
    let output = Output::default();
    let layer = fields().text_with(format().without_time().with_file(true)).with_ansi(ansi);
    output.clone().record(layer.with_writer(output.writer()), log)
}

#[test]
fn no_name_can_forge_a_line_or_a_field() {
    let log = || {
        let _span = tracing::info_span!("a\nb", "c\nd" = 1).entered();
        tracing::info!(target: "e\r\n\x1b[8m", { "user=\"root\" f" = 2 }, "hello");
    };
    let (span, target) = (r#""a\nb""#, r#""e\r\n\u{1b}[8m""#);
    let (file, field) = (file!(), r#""user=\"root\" f"=2"#);
    let expected = format!(" INFO {span}{{\"c\\nd\"=1}}: {target}: {file}: hello {field}\n");
    assert_eq!(with_names(false, log), expected);
    let coloured = with_names(true, log);
    assert!(coloured.contains(span) && coloured.contains(target), "{coloured}");
}

#[test]
#[cfg(feature = "log")]
fn nor_can_a_log_records_target_or_file() {
    let mut record = log::Record::builder();
    let record = record.target("user=root").file(Some("a\n.rs")).args(format_args!("hi")).build();
    let text = with_names(false, || log::logger().log(&record));
    assert_eq!(text, " INFO \"user=root\": \"a\\n.rs\": hi\n");
}

#[test]
fn a_threads_name_cannot_start_a_line() {
    let log = || {
        let output = Output::default();
        let layer = fields().text_with(format().with_thread_names(true));
        output.clone().record(layer.with_writer(output.writer()), || tracing::info!("hello"))
    };
    let thread = std::thread::Builder::new().name("a\nb\x1b[2J".into()).spawn(log);
    let text = thread.unwrap().join().unwrap();
    assert!(text.contains(r"a\nb\u{1b}[2J") && text.lines().count() == 1, "{text}");
}

#[test]
fn a_line_allocates_nothing_once_the_thread_has_logged() {
    assert_no_allocations(|fields| fields.text().with_ansi(false).with_writer(io::sink));
    assert_no_allocations(|fields| fields.text().with_ansi(true).with_writer(io::sink));
}

#[test]
fn every_ascii_control_is_escaped_in_text_that_is_otherwise_plain() {
    let fields = || ContextFields::new().field_ref("name", |name: &String| name);
    for control in (0..=127).map(char::from).filter(char::is_ascii_control) {
        let value = format!("a{control}b");
        let text = text_of(fields(), || sync_scope(value.clone(), || tracing::info!("{value}")));
        assert_eq!(text, format!(" INFO {value:?} name={value:?}\n"));
    }
}

#[test]
fn a_spans_message_cannot_close_its_braces() {
    let span = || tracing::info_span!("chat", message = "a}:admin{b");
    let text = text_of(fields(), || span().in_scope(|| tracing::info!("sent")));
    assert_eq!(text, " INFO chat{a\\x7d:admin\\x7bb}: sent\n");
}
