//! The same verdicts for other platforms, each with its own `cfg`s. `.ci/targets` runs this.

use std::collections::BTreeSet;

use crate::support::{Project, is_error};

/// A line that ends with a comment has a fault, on all targets or on those with that word in them.
const PROGRAM: &str = r#"
use context_runtime::{scope, sync_scope, with_context};
struct Tenant;
#[with_context(check = runtime)]
fn leaf(#[context] _tenant: &Tenant) {}

trait Store: Send { fn load(&self); }
struct Shared;
impl Store for Shared { fn load(&self) {} }
impl Store for Tenant { fn load(&self) { leaf() } }
struct Guard;
impl Drop for Guard { fn drop(&mut self) { leaf() } }

fn through_a_channel<T>(value: T) -> T {
    let (sender, receiver) = std::sync::mpsc::channel();
    sender.send(value).ok();
    receiver.recv().unwrap()
}

fn block_on(work: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

#[test] fn right() {
    sync_scope(Tenant, || (&Tenant as &dyn Store).load());
    (&Shared as &dyn Store).load();
    through_a_channel(Box::new(|_: u8| ()) as Box<dyn Fn(u8)>)(1);
    block_on(scope(Tenant, async { context_runtime::spawn(async { leaf() }); }));
}
#[test] fn by_its_type() { through_a_channel(Box::new(Tenant) as Box<dyn Store>).load() } // all
#[test] fn by_a_pointer() { through_a_channel(leaf as fn())() } // all
#[test] fn in_a_destructor() { drop(Box::new(Guard) as Box<dyn Send>) } // all
#[test] fn on_a_thread() { sync_scope(Tenant, || std::thread::spawn(leaf)); } // all
#[test] fn in_a_task() { block_on(scope(Tenant, async { tokio::spawn(async { leaf() }); })) } // all
#[cfg(target_os = "macos")] #[test] fn on_macos() { leaf() } // darwin
#[cfg(all(windows, target_env = "msvc"))] #[test] fn on_windows() { leaf() } // msvc
#[cfg(all(target_env = "musl", target_feature = "crt-static"))] #[test] fn on_musl() { leaf() } // musl
"#;

#[test]
#[ignore = "it needs the standard library of each target in `CHECK_TARGETS`"]
fn each_target_has_its_own_faults() {
    let project = Project::new("targets");
    project.write("src/lib.rs", PROGRAM);
    for target in std::env::var("CHECK_TARGETS").unwrap().split(' ') {
        let is_faulty = |line: &str| {
            line.rsplit_once("// ").is_some_and(|(_, word)| word == "all" || target.contains(word))
        };
        let lines = PROGRAM.lines().zip(1..).filter(|(line, _)| is_faulty(line));
        let expected = BTreeSet::from_iter(lines.map(|(_, number)| number));

        let run = project.check(&["--tests", "--message-format=json", "--target", target]);
        run.assert(1, "Searched 1 program");
        let errors = run.messages().into_iter().filter(|record| is_error(&record.message));
        let spans =
            Vec::from_iter(errors.flat_map(|it| it.message.spans).filter(|it| it.is_primary));
        assert_eq!(BTreeSet::from_iter(spans.iter().map(|it| it.line_start)), expected, "{target}");
        assert!(spans.iter().all(|span| span.column_start > 1), "{target} has no columns");
    }
}
