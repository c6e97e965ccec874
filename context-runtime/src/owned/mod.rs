//! Values that end with the scope that installed them, whoever still holds the context.

mod guard;
mod handle;
mod owner;

pub use guard::OwnedGuard;
pub use handle::{Gone, Owned};
pub use owner::{
    install_owned, scope_owned, sync_scope_owned, IsGuessedOwn, IsOwned, OwnedScope, Owner,
    SingleDefaultToOwn,
};
