//! What each function does to the context, said so that `cargo context check` can read it.
//!
//! The command builds this crate with `--cfg context_check`, and takes a function that calls one of
//! these empty ones to be that operation. Normal builds have none of them. `T` is a context type,
//! and `W` is a wrapper's type, which pairs the function that makes it with those that run it.

macro_rules! marks {
    ($($(#[$doc:meta])* $name:ident $(<$($parameter:ident),*>)?;)*) => {
        $($(#[$doc])* #[inline(never)] pub const fn $name $(<$($parameter),*>)? () {})*
    };
}

marks! {
    /// Names this list. Rename it when a mark is added or changes its meaning.
    protocol_3;

    /// Fails without a `T`.
    reads<T>;
    /// Returns an `Option` that is `Some` if there is a `T`.
    probes<T>;

    // These change the context for the rest of the function that calls the marked one.

    installs<T>;
    /// Keeps only the types in the list `(A, (B, ()))`.
    isolates<List>;
    sets_default<T>;
    /// Switches to the context of the snapshot, or of what holds one, that it is given.
    enters_snapshot;
    /// The same, unless a scope of the running task is around it.
    enters_inherited;
    /// Undoes the above, or ends a plain entry.
    restores;

    /// Drops a context value. Only a pointer to it is ever called.
    frees_value;

    /// Returns its argument wrapped. That starts from the context of whoever runs it.
    wraps<W>;
    /// The same, with a `T` added.
    wraps_adding<W, T>;
    /// The same, with the types in the list `(A, (B, ()))` added from the snapshot that it is given.
    wraps_returned<W, List>;
    /// Wrapped with the current context, unless a scope of its own task is around it.
    wraps_inherited<W>;
    /// Wrapped with exactly the context of the snapshot that it is given.
    wraps_with_snapshot<W>;
    /// Wrapped with the current context but for `T`, for a value that is opened far from where it is made.
    wraps_message<W, T>;
    /// Returns that wrapper with only the types in the list `(A, (B, ()))`.
    narrows_message<W, List>;
    /// Returns that wrapper without its `T`.
    removes_from_message<W, T>;
    /// Runs its body under the context of the wrapper that it is given.
    resumes<W>;

    // These run their own bodies under another context.

    runs_adding<T>;
    runs_detached;
    runs_snapshot;

    takes_snapshot;
    empties_snapshot;
    adds_to_snapshot<T>;
    removes_from_snapshot<T>;
    joins_snapshots;
    /// Returns a codec like the `C` that it is called on, whose snapshots have a `T` too.
    adds_to_codec<C, T>;
    may_add_to_codec<C, T>;
    /// Returns a snapshot with the types of the `C` that it is called on.
    decodes_snapshot<C>;

    makes_layer<T>;
    /// The layer installs a `T` for some requests only.
    makes_optional_layer<T>;
    makes_inheriting_layer;
    makes_restoring_layer;
    /// Runs a layer's builder, and then its callee that `calls_inner`. `W` is the future.
    runs_layer<W>;
    calls_inner;
    /// Polls that future.
    resumes_layer<W>;
    /// Wraps a response's body exactly.
    wraps_body<W>;
}
