//! Writes a request that gives nested work to callees under many names.
//!
//! Each read has a number, and runs once. `own(..)` is a read by annotated code, and `stray(..)`
//! one by work that has no attribute. Only what `docs/proof.md` promises is written.

use fastrand::Rng;

use crate::text::{keyword, pick};

/// Names that libraries use too, so that an attribute might read something into them.
const HELPERS: &[&str] = &["spawn", "map", "install", "parse", "for_each", "run"];
const DEEPEST: usize = 3;

/// A call, with `WORK` where the closure or future goes.
struct Callee {
    source: String,
    name: &'static str,
    needs_static: bool,
    /// It runs the work inside the other tenant's entry, which is all that stray work could see.
    is_foreign: bool,
}

struct Writer {
    rng: Rng,
    attribute: &'static str,
    /// The functions that the body names.
    items: String,
    reads: u32,
    depth: usize,
}

impl Writer {
    fn read(&mut self) -> u32 {
        self.reads += 1;
        self.reads - 1
    }

    fn statements(&mut self, is_async: bool) -> String {
        self.depth += 1;
        let count = match self.depth {
            1 => self.rng.usize(2..4),
            DEEPEST => 0,
            _ => self.rng.usize(..2),
        };
        let mut source: String = (0..count)
            .map(|_| if self.rng.bool() { self.job(is_async) } else { self.task(is_async) })
            .collect();
        self.depth -= 1;
        if is_async && self.rng.bool() {
            source += "task::yield_now().await;\n";
        }
        source + &format!("own({});\n", self.read())
    }

    /// A library's function: by its whole path, through its module, imported or renamed.
    fn spell(&mut self, root: &str, module: &str, name: &'static str, end: &str) -> Callee {
        let path = format!("{root}::{module}::{name}");
        let (source, name) = match self.rng.u32(..4) {
            0 => (format!("{path}(WORK){end};"), name),
            1 => (format!("{module}::{name}(WORK){end};"), name),
            2 => (format!("use {path};\n{name}(WORK){end};"), name),
            _ => {
                let alias = pick(&mut self.rng, &["go", "go", "map", "install", "parse"]);
                (format!("use {path} as {alias};\n{alias}(WORK){end};"), alias)
            }
        };
        Callee { source, name, needs_static: true, is_foreign: false }
    }

    /// One of the user's own, as a function or as a method.
    fn helper(&mut self, module: &str, end: &str) -> Callee {
        let name = if self.rng.u32(..4) == 0 { "spawn" } else { pick(&mut self.rng, HELPERS) };
        let source = match self.rng.u32(..3) {
            0 => format!("{module}::{name}(WORK){end};"),
            1 => format!("use {module}::{name};\n{name}(WORK){end};"),
            _ => format!("{module}::Pool.{name}(WORK){end};"),
        };
        Callee { source, name, needs_static: false, is_foreign: module.starts_with("foreign") }
    }

    fn job_callee(&mut self, can_await: bool) -> Callee {
        match self.rng.u32(..9) {
            0..3 => self.spell("std", "thread", "spawn", ".join().unwrap()"),
            3 => spawner("thread::Builder::new().spawn(WORK).unwrap().join().unwrap();"),
            4 if can_await => self.spell("tokio", "task", "spawn_blocking", ".await.unwrap()"),
            4 | 5 => self.helper("threaded_jobs", ""),
            6 => self.helper("inline_jobs", ""),
            _ => self.helper("foreign_jobs", ""),
        }
    }

    fn task_callee(&mut self, can_await: bool) -> Callee {
        match self.rng.u32(if can_await { 0..10 } else { 7..10 }) {
            0 | 1 => self.spell("tokio", "task", "spawn", ".await.unwrap()"),
            2 => spawner("tokio::spawn(WORK).await.unwrap();"),
            3 | 4 => {
                let call = pick(&mut self.rng, &["set.spawn(", "JoinSet::spawn(&mut set, "]);
                spawner(&format!(
                    "let mut set = JoinSet::new();\n{call}WORK);\nset.join_all().await;"
                ))
            }
            5 => {
                let call = pick(&mut self.rng, &["handle.spawn(", "Handle::spawn(&handle, "]);
                spawner(&format!("let handle = Handle::current();\n{call}WORK).await.unwrap();"))
            }
            6 => self.helper("inline_tasks", ".await"),
            7 => self.helper("threaded_tasks", ""),
            _ => self.helper("foreign_tasks", ""),
        }
    }

    fn job(&mut self, can_await: bool) -> String {
        let callee = self.job_callee(can_await);
        match self.rng.u32(..5) {
            0 | 1 if callee.name.starts_with("spawn") => {
                let name = self.function(self.attribute, "", "own");
                give(&callee, "", &name, false)
            }
            2 if !callee.is_foreign => {
                let name = self.function("", "", "stray");
                give(&callee, "", &name, false)
            }
            _ => {
                let (before, head) = self.captures(&callee);
                let closure = format!("{}|| {{\n{before}{}}}", head, self.statements(false));
                give(&callee, keyword(!before.is_empty(), LABEL), &closure, self.rng.bool())
            }
        }
    }

    fn task(&mut self, can_await: bool) -> String {
        let callee = self.task_callee(can_await);
        let (setup, future) = match self.rng.u32(..5) {
            0 => ("", self.function(self.attribute, "async ", "own") + "()"),
            1 | 2 if !callee.is_foreign => {
                let name = pick(&mut self.rng, &["parse", "decode", "collect"]);
                ("", format!("plain::{name}({})", self.read()))
            }
            _ => {
                let (before, head) = self.captures(&callee);
                let block = format!("async {head}{{\n{before}{}}}", self.statements(true));
                (keyword(!before.is_empty(), LABEL), block)
            }
        };
        let future = match self.rng.u32(..4) {
            0 => format!("{future}.boxed()"),
            1 => format!("Box::pin({future})"),
            _ => future,
        };
        give(&callee, setup, &future, self.rng.u32(..3) == 0)
    }

    /// The work's use of a variable, if any, and its `move`, if any.
    fn captures(&mut self, callee: &Callee) -> (&'static str, &'static str) {
        let used = pick(&mut self.rng, &["", "", "label.len();\n", "drop(label);\n"]);
        (used, keyword(callee.needs_static || self.rng.bool(), "move "))
    }

    /// Declares a function that makes one read, and returns its name.
    fn function(&mut self, attribute: &str, asyncness: &str, reader: &str) -> String {
        let read = self.read();
        self.items += &format!("{attribute}\n{asyncness}fn load{read}() {{ {reader}({read}) }}\n");
        format!("load{read}")
    }
}

const LABEL: &str = "let label = String::new();\n";

fn spawner(source: &str) -> Callee {
    Callee { source: source.to_owned(), name: "spawn", needs_static: true, is_foreign: false }
}

/// In a block of its own, which keeps its imports from the statements after it.
fn give(callee: &Callee, setup: &str, work: &str, through_variable: bool) -> String {
    if through_variable {
        format!("{{\n{setup}let work = {work};\n{}\n}}\n", callee.source.replace("WORK", "work"))
    } else {
        format!("{{\n{setup}{}\n}}\n", callee.source.replace("WORK", work))
    }
}

pub fn program(seed: u64, annotate: bool) -> String {
    let attribute = keyword(annotate, "#[with_context(Tenant)]");
    let entry = keyword(annotate, "#[entry_context(init = Tenant(tenant))]");
    let rng = Rng::with_seed(seed);
    let mut writer = Writer { rng, attribute, items: String::new(), reads: 0, depth: 0 };
    let (is_async, is_entry) = (writer.rng.u32(..4) > 0, writer.rng.bool());
    let body = writer.statements(is_async);
    let (asyncness, wait) = (keyword(is_async, "async "), keyword(is_async, ".await"));
    let request = if is_entry {
        format!("{entry}\n{asyncness}fn request(tenant: u32) {{\n{body}}}")
    } else {
        format!(
            "{attribute}\n{asyncness}fn body() {{\n{body}}}\n\
             {entry}\n{asyncness}fn request(tenant: u32) {{ body(){wait} }}"
        )
    };
    let Writer { items, reads, .. } = writer;
    format!(
        "{request}\n{items}{attribute}\nfn own(read: u32) {{ record(read, Reader::Annotated) }}\n\
         pub const PROGRAM: Program = Program {{\nreads: {reads},\n\
         request: |tenant| Box::pin(async move {{ request(tenant){wait} }}),\n}};"
    )
}
