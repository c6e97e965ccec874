//! The names under which callees appear. The generator includes this file too.

/// Calls a macro with its own arguments, and then names that libraries give to spawners, pools and
/// adapters, and some everyday ones.
macro_rules! with_library_names {
    ($macro:ident! { $($argument:tt)* }) => {
        $macro! {
            $($argument)*
            spawn spawn_blocking spawn_local install join scope par_each
            map for_each then sort_by unwrap_or_else parse run
        }
    };
}
