//! What is handed to a new task or thread, including futures and functions with no attribute.

use syn::Expr;
use syn::visit_mut::VisitMut;

use super::Carrier;
use super::calls::{arguments_mut, is_closure};
use super::closures::Site;
use super::pools::{Pool, TASK_SPAWNERS};
use crate::syntax::{
    as_variable, callee_names, ends_with, first_span, generate, generate_at, mentions,
    plain_expr_mut, starts_uppercase,
};

/// Calls whose type depends on what is expected of them, or that choose their own context.
const LEFT_ALONE: &[&str] = &["collect", "default", "detached", "from", "into", "parse"];

#[derive(Clone, Copy, PartialEq)]
enum Spawned {
    /// A future, as the path says.
    Task,
    /// An `FnOnce`, as the path says.
    Job,
    /// The name suggests one, and the argument's type must confirm it.
    MaybeTask,
    MaybeJob,
}

fn spawned_by(call: &Expr) -> Option<Spawned> {
    let callee = callee_names(call);
    let name = callee.last()?.as_str();
    let is_tokio = callee.len() > 1 && callee[0] == "tokio";
    let is_thread_builder = matches!(call, Expr::MethodCall(call) if mentions(&call.receiver, &["thread"]) && mentions(&call.receiver, &["Builder"]));
    if ends_with(&callee, &["thread", "spawn"])
        || callee == ["rayon", "spawn"]
        || (name == "spawn_blocking" && is_tokio)
    {
        Some(Spawned::Job)
    } else if name.starts_with("spawn_blocking") || (name == "spawn" && is_thread_builder) {
        Some(Spawned::MaybeJob)
    } else if TASK_SPAWNERS.contains(&name) {
        Some(if is_tokio { Spawned::Task } else { Spawned::MaybeTask })
    } else {
        None
    }
}

impl Carrier<'_> {
    /// Binds the first argument as a whole, if `call` spawns it.
    pub(super) fn bind_spawned(&mut self, call: &mut Expr) {
        let Some(spawned) = spawned_by(call) else { return };
        let Some(argument) = arguments_mut(call).and_then(|arguments| arguments.first_mut()) else {
            return;
        };
        if self.leave_if_unbound(argument) {
            return;
        }
        let (private, span) = (self.private, first_span(argument));
        let callee = callee_names(argument);
        let is_job = matches!(spawned, Spawned::Job | Spawned::MaybeJob);
        let bound = match (plain_expr_mut(argument), spawned) {
            _ if ends_with(&callee, &["detached"]) => return,
            (Expr::Async(future), _) if !is_job => {
                self.visit_async_block(&mut future.block);
                generate_at!(span=> #private::bind_task(#future))
            }
            (Expr::Closure(job), Spawned::Job)
                if job.asyncness.is_none() && job.inputs.is_empty() =>
            {
                self.visit_closure_body(job);
                generate_at!(span=> #private::bind_job(#job))
            }
            (Expr::Closure(_), _) => return,
            // The closure is all that it runs. A wrapper's destructor would lengthen its borrows.
            (Expr::Call(future), Spawned::MaybeTask)
                if ends_with(&callee, &["poll_fn"]) && future.args.iter().all(is_closure) =>
            {
                for closure in &mut future.args {
                    if !self.leave_if_unbound(closure) {
                        self.bind_closure_in_block(
                            closure,
                            Site::Job.on(Some(Pool::NamedLikeSpawn)),
                        );
                    }
                }
                return;
            }
            (argument, Spawned::Task | Spawned::Job) => {
                self.visit_expr_mut(argument);
                let bind = if is_job {
                    generate_at!(span=> bind_job)
                } else {
                    generate_at!(span=> bind_task)
                };
                generate_at!(span=> #private::#bind(#argument))
            }
            (argument, _) if self.can_be_probed(argument, &callee) => {
                self.visit_expr_mut(argument);
                let question = if is_job { generate!(job) } else { generate!(task) };
                generate_at!(span=> match #argument { __spawned => #private::probe(&__spawned).#question().apply(__spawned) })
            }
            _ => return,
        };
        self.replace(argument, bound);
    }

    /// A probe needs the argument's type up front, and would move a `&mut` that is reborrowed.
    fn can_be_probed(&self, argument: &Expr, callee: &[String]) -> bool {
        match (argument, callee) {
            (Expr::Path(path), _) => {
                !starts_uppercase(&crate::syntax::last_name(&path.path))
                    && !as_variable(argument).is_some_and(|name| self.variables.is_reference(name))
            }
            (_, [.., owner, _]) if ["Arc", "Box", "Rc"].contains(&owner.as_str()) => false,
            (_, [.., name]) => !starts_uppercase(name) && !LEFT_ALONE.contains(&name.as_str()),
            _ => false,
        }
    }
}
