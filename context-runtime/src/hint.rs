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

/// Gives a closure the signature of a `dyn Fn`, lifetimes and all, and leaves it its own type:
/// `let _: &mut dyn Fn(&str) -> &str = signature.of(|text| text); signature.into_closure()`.
#[derive(Debug)]
pub struct Signature<F>(Option<F>);

impl<F> Signature<F> {
    pub const UNKNOWN: Self = Self(None);

    #[inline]
    pub fn of(&mut self, closure: F) -> &mut F {
        self.0.insert(closure)
    }

    #[inline]
    pub fn into_closure(self) -> F {
        self.0.expect("`of` was called first")
    }
}
