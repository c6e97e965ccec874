//! Ways for generated code to guide inference from branches that never run.

/// Tells the compiler a type from a branch that never runs.
pub fn unreachable<T>() -> T {
    unreachable!()
}

/// `drop`, without the lints about what is dropped.
pub fn consume<T>(_: T) {}

/// `!`, which can't be written outside return position.
pub type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}
impl<T> Returns for fn() -> T {
    type Output = T;
}
