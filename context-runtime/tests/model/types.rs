//! Programs choose a context type by number, as they run.

pub const TYPES: usize = 4;

/// Evaluates `$body` with `$slot` as the constant `$type`.
macro_rules! for_type {
    ($type:ident = $slot:expr => $body:expr) => {
        for_type!(@each $type, $slot, $body, 0 1 2 3)
    };
    (@each $type:ident, $slot:expr, $body:expr, $($index:literal)*) => {
        match $slot {
            $($index => { const $type: usize = $index; $body })*
            other => unreachable!("there is no type {other}"),
        }
    };
}
pub(crate) use for_type;
