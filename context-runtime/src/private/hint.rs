//! Ways for generated code to guide inference.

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

/// Calls a closure that is written in its argument as an `FnOnce`, which may return a borrow of
/// what it captured.
#[inline(always)]
pub fn call_with<A, R>(argument: A, body: impl FnOnce(A) -> R) -> R {
    body(argument)
}
