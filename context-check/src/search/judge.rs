//! What the search must be told about the user's code.

use crate::ir::Location;
use crate::libraries::Name;

pub trait Judge: std::fmt::Debug {
    fn is_users(&self, function: Name<'_>) -> bool;
    /// Whether the source accepts that `ty` is missing on the paths through this line.
    fn accepts(&self, location: &Location, ty: &str) -> bool;
}
