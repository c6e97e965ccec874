//! Runs the command on real projects. Those in the workspace share one build, and so do the others.

mod command;
mod fidelity;
mod generated;
mod map;
mod orders;
mod programs;
mod script;
mod support;
mod targets;
mod versions;
