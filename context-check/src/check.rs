//! The steps that the command and the build script share.

use std::thread;

use anyhow::{Result, anyhow};

use crate::build::{Built, Listener, Project, Selection, Wrapper};
use crate::canary;

/// The search recurses as deeply as the program's calls do. Only what is used is ever mapped.
const STACK_SIZE: usize = 1 << 30;

pub fn on_a_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)?;
        worker
            .join()
            .map_err(|_| anyhow!("the check broke down, which is a fault in `context-check`"))?
    })
}

/// Builds each selection, with a compiler whose output is known to be understood.
pub fn build(
    project: &Project,
    selections: &[Selection],
    listener: &mut dyn Listener,
) -> Result<Vec<Built>> {
    let wrapper = Wrapper::prepare(project)?;
    canary::confirm(project, &wrapper)?;
    project.build(selections, &wrapper, listener)
}
