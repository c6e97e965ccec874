//! Ways for generated code to state a type that it can't write.

/// Tells the compiler a type from a branch that never runs.
pub fn unreachable<T>() -> T {
    unreachable!()
}

/// `!`, which can't be written outside return position.
pub type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}
impl<T> Returns for fn() -> T {
    type Output = T;
}
