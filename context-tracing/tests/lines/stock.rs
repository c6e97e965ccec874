//! `add_to`, compared byte for byte with the format that it adds to.

use context_tracing::StockFormat;
use tracing_subscriber::fmt::format::{DefaultFields, FmtSpan, Format, Pretty, Writer};
use tracing_subscriber::fmt::{FormatEvent, FormatFields, layer};

use super::*;

type Clock = fn(&mut Writer<'_>) -> std::fmt::Result;

/// What was written for each event.
fn events<N, E>(ansi: bool, field_format: N, event_format: E, log: impl FnOnce()) -> Vec<String>
where
    N: for<'a> FormatFields<'a> + Send + Sync + 'static,
    E: FormatEvent<Registry, N> + Send + Sync + 'static,
{
    let output = Output::default();
    let writer = output.writer();
    let after_a_separator = move || {
        writer().write_all(b"\0").unwrap();
        writer()
    };
    let layer = layer().with_ansi(ansi).with_span_events(FmtSpan::NEW);
    let layer = layer.fmt_fields(field_format).event_format(event_format);
    let text = output.record(layer.with_writer(after_a_separator), log);
    text.split('\0').skip(1).map(String::from).collect()
}

/// Checks that each event gains `added` before its `end`, and outside a context gains nothing.
fn compare<F, N>(
    choose: fn(Format<format::Full, Clock>) -> Format<F, Clock>,
    field_format: fn() -> N,
    added: &str,
    end: &str,
) where
    F: StockFormat + Send + Sync + 'static,
    N: for<'a> FormatFields<'a> + Send + Sync + 'static,
    Format<F, Clock>: FormatEvent<Registry, N>,
{
    let usual = choose(format().with_timer::<Clock>(|writer| writer.write_str("noon")));
    let formats = [
        usual.clone().with_ansi(true),
        usual.clone().with_ansi(false),
        usual.clone().with_source_location(true).with_thread_ids(true),
        usual.clone().with_source_location(false).with_target(false).with_level(false),
        usual,
    ];
    let in_context = || sync_scope(User("é\"\n\u{2028}"), || sync_scope(7_u8, log_samples));
    for (format, ansi) in formats.iter().flat_map(|format| [(format, false), (format, true)]) {
        let stock = events(ansi, field_format(), format.clone(), log_samples);
        let stock = Vec::from_iter(stock.iter().map(|event| event.replace("a\nb", "a\\nb")));
        assert!(stock.len() >= 10);
        let ours = || fields().add_to(format.clone());
        assert_eq!(events(ansi, field_format(), ours(), log_samples), stock);

        let add = |event: &String| format!("{}{added}{end}", event.strip_suffix(end).unwrap());
        let expected: Vec<_> = stock.iter().map(add).collect();
        assert_eq!(events(ansi, field_format(), ours(), in_context), expected);
    }
}

const AS_TEXT: &str = r#" user="é\"\n\u{2028}" shard="7""#;

#[test]
fn full() {
    compare(|format| format, DefaultFields::new, AS_TEXT, "\n");
}

#[test]
fn compact() {
    compare(Format::compact, DefaultFields::new, AS_TEXT, "\n");
}

#[test]
fn pretty() {
    let added = concat!(r#"    with user: "é\"\n\u{2028}", shard: "7""#, "\n");
    compare(Format::pretty, Pretty::default, added, "\n");
}

#[test]
#[cfg(feature = "json")]
fn json() {
    let added = r#","user":"é\"\n\u2028","shard":"7""#;
    compare(Format::json, format::JsonFields::new, added, "}\n");
    compare(|format| format.json().flatten_event(true), format::JsonFields::new, added, "}\n");
}

#[test]
#[cfg(feature = "json")]
fn flattened_json_changes_only_a_key_that_the_context_has() {
    let flat = fields().add_to(format().without_time().json().flatten_event(true));
    let log = || tracing::info!(target: "app", user = 1, shard = 2, level = "\u{2028}");
    let events = events(false, format::JsonFields::new(), flat, || sync_scope(User("ada"), log));
    let expected = concat!(
        "{\"level\":\"INFO\",\"event.user\":1,\"shard\":2,\"level\":\"\\u2028\",",
        "\"target\":\"app\",\"user\":\"ada\"}\n",
    );
    assert_eq!(events, [expected]);
}

#[test]
fn adding_to_a_text_format_allocates_nothing() {
    assert_no_allocations(|it| layer().event_format(it.add_to(format())).with_writer(io::sink));
}

/// Checks that `text` in a message, a field and a span gives as many lines as "x" does.
fn assert_starts_no_line<F, N>(format: Format<F, ()>, field_format: fn() -> N)
where
    F: StockFormat + Send + Sync + 'static,
    N: for<'a> FormatFields<'a> + Send + Sync + 'static,
    Format<F, ()>: FormatEvent<Registry, N>,
{
    let formats = [
        format.clone().with_source_location(false),
        format.clone().with_source_location(false).with_thread_ids(true),
        format.with_source_location(true),
    ];
    for (format, ansi) in formats.iter().flat_map(|format| [(format, false), (format, true)]) {
        let written = |text: &str| {
            let log = || {
                let _span = tracing::info_span!("job", name = %text).entered();
                tracing::info!(shown = %text, "{text}");
                log::info!(target: text, "{text}");
            };
            events(ansi, field_format(), fields().add_to(format.clone()), log).concat()
        };
        for text in [FORGERY, "\n", "x\n    at main.rs:1"] {
            let forged = written(text);
            assert_eq!(forged.lines().count(), written("x").lines().count(), "{forged}");
            assert!(!forged.contains(['\r', '\u{2028}', '\u{85}']), "{forged}");
        }
    }
}

#[test]
fn no_text_starts_a_line_in_any_format() {
    assert_starts_no_line(format().without_time(), DefaultFields::new);
    assert_starts_no_line(format().without_time().compact(), DefaultFields::new);
    assert_starts_no_line(format().without_time().pretty(), Pretty::default);
    #[cfg(feature = "json")]
    assert_starts_no_line(format().without_time().json(), format::JsonFields::new);
}

#[test]
fn no_text_closes_a_spans_braces_and_a_struct_keeps_its_own() {
    for (text, shown) in [
        ("a}:admin{b", r"a\x7d:admin\x7bb"),
        ("{}:admin{}", r"\x7b\x7d:admin\x7b\x7d"),
        ("User { id: 1 }", "User { id: 1 }"),
    ] {
        let format = fields().add_to(format().without_time().with_target(false));
        let log = || tracing::info_span!("job", n = %text).in_scope(|| tracing::info!("sent"));
        let events = events(false, DefaultFields::new(), format, log);
        assert_eq!(events[1], format!(" INFO job{{n={shown}}}: sent\n"));
    }
}
