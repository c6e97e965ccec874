//! What a finding says.

use super::finding::{Finding, Read};
use super::source::Sources;
use crate::findings::{Cause, Server};
use crate::ir::{Location, names};

/// How many of the other routes are named.
const MOST_OTHERS: usize = 4;

#[derive(Debug)]
pub struct Wording {
    pub is_undecided: bool,
    pub title: String,
    /// The first is the primary one.
    pub labels: Vec<(Location, String)>,
    pub notes: Vec<String>,
    pub help: String,
}

impl Wording {
    pub fn of(finding: &Finding, sources: &Sources) -> Self {
        let short: Vec<String> =
            finding.types.iter().map(|ty| names::without_modules(ty)).collect();
        let types = listed(short.iter().map(|ty| format!("`{ty}`")).collect());
        let is_undecided = finding.is_undecided();
        let (label, help) = explain(finding.cause, &types, &short);
        let place = |at: &Location| format!("{}:{}", sources.name(&at.file), at.line);

        let (mut labels, mut notes) = (vec![(finding.at.clone(), label)], Vec::new());
        let captures =
            finding.path.iter().filter(|frame| frame.is_capture && frame.location != finding.at);
        labels.extend(
            captures
                .map(|frame| (frame.location.clone(), "the context is taken here".to_owned()))
                .take(1),
        );
        labels.extend(
            finding.related.iter().map(|at| (at.clone(), related_label(finding.cause, &types))),
        );
        match &finding.read {
            None => {}
            Some(Read::At(at, _)) if *at == finding.at => {}
            Some(Read::At(at, ty)) => {
                labels.push((at.clone(), format!("`{}` is read here", names::without_modules(ty))))
            }
            Some(Read::InExtractor) => {
                notes.push(format!("it is read by the extractor `Ctx<{}>`", short[0]))
            }
            Some(Read::InLibrary(function)) => notes.push(format!("it is read in `{function}`")),
        }
        if finding.path.len() > 1 {
            let width =
                finding.path.iter().map(|frame| frame.function.chars().count()).max().unwrap_or(0);
            let lines = finding
                .path
                .iter()
                .map(|frame| format!("\n  {:width$}  {}", frame.function, place(&frame.location)));
            notes.push(format!("the path to the read:{}", String::from_iter(lines)));
        }
        notes.extend(finding.late_entry.iter().map(|entry| {
            format!("`{entry}` installs it, but not yet at this point: its `init`s run in the order written")
        }));
        if !finding.others.is_empty() {
            let mut others: Vec<String> = finding.others.iter().map(place).collect();
            others.dedup();
            let rest = others.split_off(others.len().min(MOST_OTHERS)).len();
            others.extend((rest > 0).then(|| format!("{rest} more")));
            notes.push(format!("the same goes for {}", listed(others)));
        }
        let title = match finding.cause {
            Cause::UnusedAllow => format!("this comment accepts no finding about {types}"),
            Cause::AllowWithoutReason => format!("this comment gives no reason to accept {types}"),
            Cause::Escaped | Cause::Leak(_, None) => format!("leaked context {types}"),
            Cause::Leak(..) | Cause::LeaksUnchecked => {
                format!("can't tell whether context {types} is leaked")
            }
            _ if is_undecided => format!("can't tell whether there is a context {types}"),
            _ => format!("missing context {types}"),
        };
        Self { is_undecided, title, labels, notes, help }
    }
}

pub fn listed(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

fn related_label(cause: Cause, types: &str) -> String {
    match cause {
        Cause::LayerOrder => format!("this installs {types}, but runs later"),
        Cause::OutsideEntry(_) => {
            format!("this entry installs {types} only for the handler's body")
        }
        Cause::Leak(..) => format!("each request gets its own {types} here"),
        _ => format!("the work is made under this {types}, and returned"),
    }
}

/// The label for the line where the context is lost, and the fix.
fn explain(cause: Cause, types: &str, short: &[String]) -> (String, String) {
    let accept = format!(
        "if it is always there, say why: `// context-check: allow({}): reason`",
        short.join(", ")
    );
    let is_owned = short.iter().any(|ty| ty.starts_with("Owned<"));
    let option = |ty: &String| match ty.starts_with("Owned<") {
        true => "own = ...".to_owned(),
        false => format!("init: {ty} = ..."),
    };
    let inits = short.iter().map(option).collect::<Vec<_>>().join(", ");
    let mut layers = Vec::from_iter(short.iter().map(|ty| layer_for(ty).to_owned()));
    layers.sort();
    layers.dedup();
    let layer = listed(layers);
    let (label, help): (&str, &str) = match cause {
        Cause::NoEntry => (
            &format!("nothing on the path from here installs {types}"),
            &format!("put `#[entry_context({inits})]` on a function on this path"),
        ),
        Cause::Leak(leak, doubt) => return super::leaks::explain(leak, doubt, types, short),
        Cause::LeaksUnchecked => (
            "the check gave up on following data through this program",
            &format!(
                "look over its caches and workers yourself, and then say so: `// context-check: allow({}): reason`",
                short.join(", ")
            ),
        ),
        Cause::Loader => (
            &format!("this loader's batches run with no {types}"),
            &super::leaks::for_loader(types),
        ),
        Cause::Spawn(what @ ("task" | "thread")) if is_owned => {
            (&format!("this {what} does not inherit {types}"), super::leaks::FOR_OWNED)
        }
        Cause::Spawn(what @ "task") => (
            &format!("this {what} does not inherit {types}"),
            "use `context_runtime::spawn` or `spawn_blocking`, or `.in_current_context()` from `ContextExt` on the future\nif the task also works for other requests, send it each job in an `Envelope` instead",
        ),
        Cause::Spawn("buffer") | Cause::Worker("buffer") => (
            &format!("`Buffer` calls the service beneath it on a task that has no {types}"),
            "put `ContextLayer::restore()` directly beneath the buffer",
        ),
        Cause::Spawn(what) => (
            &format!("this {what} does not inherit {types}"),
            "put `in_current_context!` around the closure, or `#[with_context]` on this function",
        ),
        Cause::Worker(what) => (
            &format!("this {what} has no {types}, and nor has the code that starts it"),
            &format!(
                "give it an entry of its own, `#[entry_context({inits})]`,\nor send it work that has its sender's context: an `Envelope`, or `.in_current_context()`"
            ),
        ),
        Cause::MissingLayer(Server::Actix) => (
            &format!("no middleware around this installs {types}"),
            &format!(
                "put `#[entry_context({inits})]` on the handler, or on a `from_fn` middleware\nthe last `.wrap` runs first, so it must come after each middleware that reads the value"
            ),
        ),
        Cause::MissingLayer(Server::Tower) => (
            &format!("no layer around this installs {types}"),
            &format!(
                "a layer covers only the routes before it, so move this route above the layers that it needs\nif there is no such layer, add {layer} after the routes,\nor put `#[entry_context({inits})]` on the handler\na server's tasks don't inherit from `main`, unless its entry is `global`"
            ),
        ),
        Cause::LayerOrder => (
            &format!("this layer needs {types} before the layer that installs it has run"),
            "swap these two: the last `.layer` or `.wrap` runs first, but in a `ServiceBuilder` or a tuple the first does",
        ),
        Cause::BeforeFirstLayer => (
            &format!(
                "a request starts with no context at its first `ContextLayer`, so the {types} outside that is not seen"
            ),
            "install it with a `ContextLayer` or beneath one, or add `ContextLayer::inherit()`",
        ),
        Cause::OutsideEntry(server) => (
            &format!(
                "this route reads {types} outside its handler, in an extractor or in its response"
            ),
            &format!(
                "install it with {} around the route, which covers those too,\nor do that work in the handler's body",
                if server == Server::Actix { "a `from_fn` middleware" } else { &layer }
            ),
        ),
        Cause::UnknownServer => (
            &format!("a server runs this with no {types}"),
            &format!(
                "put `#[entry_context({inits})]` on the handler\nthe check has no model of this server, so it can't tell which middleware covers which route\n{accept}"
            ),
        ),
        Cause::Escaped => (
            &format!("work from another scope runs here, and reads this scope's {types}"),
            "bind it where it is made: `.in_current_context()` on a future, stream or iterator,\nor `in_current_context!` around a closure",
        ),
        Cause::Envelope if is_owned => (
            &format!(
                "work that is sent on from here does not get {types}, which ends with its request"
            ),
            &format!("give the work a value of its own, with `#[entry_context({inits})]`"),
        ),
        Cause::Envelope => (
            &format!("this envelope leaves {types} behind"),
            "install a value where it is opened, or name the type in `only`\nan envelope never carries a `Deadline`",
        ),
        Cause::UnusedAllow => ("nothing is reported through this line", "remove it"),
        Cause::AllowWithoutReason => ("so it accepts nothing", &accept),
        Cause::StreamedBody => (
            "this runs while the server sends the body, after the handler has returned",
            "put `.in_current_context()` on the stream, or install the value with a `ContextLayer`",
        ),
        Cause::Isolate => (
            &format!("`isolate` hides {types}"),
            &format!(
                "keep it: add `#[with_context({})]` to this function\nif this is a worker for many requests, send it each job in an `Envelope` instead",
                short.join(", ")
            ),
        ),
        Cause::Detached => (
            "this runs with no context",
            "read the value before, and move it in, or install one inside",
        ),
        Cause::Snapshot => (
            &format!("this snapshot has no {types}"),
            "add it with `Snapshot::with`, or start from `Snapshot::current()`",
        ),
        Cause::Decoded => (
            &format!("this codec does not read {types}"),
            "give it a key with `BaggageCodec::value`, or add the value with `Snapshot::with`",
        ),
        Cause::LateDefault => (
            "this starts before the process-wide default is set",
            &format!("set the default first, or\n{accept}"),
        ),
        Cause::Sometimes => (
            "from here it is there only some of the time",
            &format!(
                "an optional layer, a conditional default or only some snapshots give it\nread it with `try_get` or as an `Option`, or\n{accept}"
            ),
        ),
        Cause::Unfollowed => ("the check can't tell what context this runs under", &accept),
        Cause::Unreached => ("the check can't tell what calls this", &accept),
        Cause::GaveUp => (
            "this program has too many ways to combine scopes and `dyn` values, so the check gave up on part of it",
            &accept,
        ),
    };
    let warns_of_own = is_owned && help.contains("own = ...");
    (
        label.to_owned(),
        if warns_of_own { format!("{help}\n{OWN_NEVER_COMMITS}") } else { help.to_owned() },
    )
}

const OWN_NEVER_COMMITS: &str = "`own` drops its value and never commits, so for a transaction use `Transactions`, as a layer or with `run`";

/// The layer that installs a type, and does whatever else it stands for.
fn layer_for(ty: &str) -> &'static str {
    match ty {
        "Deadline" => "a `DeadlineLayer`",
        "RequestId" => "`ContextLayer::request_id()`",
        _ if ty.starts_with("Owned<") => "`Transactions` or an `OwnLayer`",
        _ => "a `ContextLayer`",
    }
}
