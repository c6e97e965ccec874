//! The callees that run work, and the ways to name them.

use super::Writer;
use crate::text::{LIBRARY_NAMES, pick, spell};

pub struct Runner {
    /// Statements, with `WORK` where the closure or future goes.
    pub source: String,
    /// The parameters of the closure that it takes.
    pub parameters: &'static str,
    pub needs_static: bool,
    pub needs_fn: bool,
    /// Whether work sees the context without being bound: it is spawned, or runs in place.
    pub inherits: bool,
    /// The tenant that it installs around the work.
    pub installs: Option<u32>,
}

impl Runner {
    fn new(source: impl Into<String>, inherits: bool) -> Runner {
        Runner {
            source: source.into(),
            parameters: "",
            needs_static: false,
            needs_fn: false,
            inherits,
            installs: None,
        }
    }

    fn spawner(source: impl Into<String>) -> Runner {
        Runner { needs_static: true, ..Runner::new(source, true) }
    }

    fn adapter(source: impl Into<String>, inherits: bool) -> Runner {
        Runner { parameters: "_: u8", needs_fn: true, ..Runner::new(source, inherits) }
    }
}

impl Writer {
    pub(super) fn job_runner(&mut self, can_await: bool) -> Runner {
        match self.rng.u32(..18) {
            0..3 => self.library_spawner("std::thread::spawn", ".join().unwrap()"),
            3 => Runner::spawner("thread::Builder::new().spawn(WORK).unwrap().join().unwrap();"),
            4 if can_await => {
                self.library_spawner("tokio::task::spawn_blocking", ".await.unwrap()")
            }
            4 | 5 => self.helper("threaded_jobs", |name| name.starts_with("spawn"), ""),
            6 => self.helper("inline_jobs", |_| true, ""),
            7 | 8 => self.helper("foreign_jobs", |_| false, ""),
            9..12 => self.pool(),
            12..15 => self.adapter(),
            15 => self.library_wrapper("context_runtime::sync_scope", ""),
            _ => self.wrapper(&["inline_job_entries", "threaded_job_entries"], ""),
        }
    }

    pub(super) fn task_runner(&mut self, can_await: bool) -> Runner {
        match self.rng.u32(if can_await { 0..13 } else { 10..13 }) {
            0 | 1 => self.library_spawner("tokio::task::spawn", ".await.unwrap()"),
            2 => self.library_spawner("tokio::spawn", ".await.unwrap()"),
            3 | 4 => {
                let call = pick(&mut self.rng, &["set.spawn(", "JoinSet::spawn(&mut set, "]);
                Runner::spawner(format!(
                    "let mut set = JoinSet::new();\n{call}WORK);\nset.join_all().await;"
                ))
            }
            5 => {
                let call = pick(&mut self.rng, &["handle.spawn(", "Handle::spawn(&handle, "]);
                Runner::spawner(format!(
                    "let handle = Handle::current();\n{call}WORK).await.unwrap();"
                ))
            }
            6 => self.helper("inline_tasks", |_| true, ".await"),
            7 => self.library_wrapper("context_runtime::scope", ".await"),
            8 | 9 => self.wrapper(&["task_entries"], ".await"),
            10 => self.helper("threaded_tasks", |name| name.starts_with("spawn"), ""),
            _ => self.helper("foreign_tasks", |_| false, ""),
        }
    }

    fn library_spawner(&mut self, path: &'static str, end: &str) -> Runner {
        let callee = spell(&mut self.rng, path, LIBRARY_NAMES);
        let source = format!("{}{}(WORK){end};", callee.import, callee.path);
        Runner {
            inherits: callee.path.rsplit("::").next().is_some_and(|name| name.starts_with("spawn")),
            ..Runner::spawner(source)
        }
    }

    fn pool(&mut self) -> Runner {
        let any = |source: &str| Runner::new(source, true);
        match self.rng.u32(..5) {
            0 => any("RAYON.install(WORK);"),
            1 => any("thread::scope(|threads| { threads.spawn(WORK); });"),
            2 => Runner {
                parameters: "_: &rayon::Scope<'_>",
                ..any("rayon::scope(|jobs| jobs.spawn(WORK));")
            },
            // Two items, since rayon runs a single one on the caller's thread.
            3 => Runner::adapter(
                "(0..2_u8).into_par_iter().filter(|it| *it == 1).for_each(WORK);",
                true,
            ),
            _ => {
                let callee = spell(&mut self.rng, "rayon::join", LIBRARY_NAMES);
                let source = format!("{}{}(|| (), WORK);", callee.import, callee.path);
                Runner::new(source, callee.path.ends_with("rayon::join"))
            }
        }
    }

    fn adapter(&mut self) -> Runner {
        let source = pick(
            &mut self.rng,
            &[
                "Some(0).map(WORK);",
                "[0].into_iter().for_each(WORK);",
                "[0].into_iter().map(WORK).count();",
                "foreign_count([0].into_iter().map(WORK));",
                "foreign_tasks::run(ready(0).map(WORK));",
                "ForeignItems.iter().for_each(WORK);",
                "ForeignItems.iter().map(WORK).count();",
            ],
        );
        Runner::adapter(source, !source.contains("oreign"))
    }

    /// One of the user's own, as a function or as a method.
    fn call_in(&mut self, module: &str, arguments: &str) -> (String, &'static str) {
        let name =
            if self.rng.u32(..4) == 0 { "spawn" } else { pick(&mut self.rng, LIBRARY_NAMES) };
        let source = match self.rng.u32(..3) {
            0 => format!("{module}::{name}({arguments})"),
            1 => format!("use {module}::{name};\n{name}({arguments})"),
            _ => format!("{module}::Pool.{name}({arguments})"),
        };
        (source, name)
    }

    fn helper(&mut self, module: &str, inherits: fn(&str) -> bool, end: &str) -> Runner {
        let (call, name) = self.call_in(module, "WORK");
        Runner::new(format!("{call}{end};"), inherits(name))
    }

    /// An entry is the scope of the work that it runs, whatever its name.
    fn wrapper(&mut self, modules: &[&str], end: &str) -> Runner {
        let (module, tenant) = (pick(&mut self.rng, modules), self.new_tenant());
        let (call, _) = self.call_in(module, &format!("{tenant}, WORK"));
        Runner { installs: Some(tenant), ..Runner::new(format!("{call}{end};"), true) }
    }

    fn library_wrapper(&mut self, path: &'static str, end: &str) -> Runner {
        let (callee, tenant) = (spell(&mut self.rng, path, LIBRARY_NAMES), self.new_tenant());
        let source = format!("{}{}(Tenant({tenant}), WORK){end};", callee.import, callee.path);
        Runner { installs: Some(tenant), ..Runner::new(source, true) }
    }
}
