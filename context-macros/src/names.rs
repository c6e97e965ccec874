//! Every name from the language or a library that the attributes recognise, and what it affects.
//!
//! A macro sees spelling and no types, and users may give anything these names. So a name never
//! decides when something is dropped or what a program computes, and never shows code another
//! request's value. Each section says what a wrong match can cost.
//!
//! The shapes that `#[async_trait]` and the `main` macros expand to are in `expand/foreign.rs`.

// Attributes. They choose when ours expands, and which functions can have no caller. A wrong match
// is a compile error.

/// Attributes that are not macros, so ours need not wait for them.
#[rustfmt::skip]
pub(crate) const BUILT_IN_ATTRIBUTES: &[&str] = &[
    "allow", "automatically_derived", "cfg", "cold", "deny", "deprecated", "doc", "expect",
    "export_name", "forbid", "ignore", "inline", "macro_use", "must_use", "no_mangle", "path",
    "should_panic", "target_feature", "track_caller", "unsafe", "warn",
];
/// The same, for the first word of a longer path.
pub(crate) const TOOLS: &[&str] = &["clippy", "diagnostic", "rustfmt"];
/// These hide the function's own future or move its attributes elsewhere, so they can't go first.
pub(crate) const MUST_FOLLOW: &[&str] = &[
    "case",
    "debug_handler",
    "debug_middleware",
    "main",
    "rstest",
    "test",
    "test_case",
    "test_matrix",
];
/// These copy the body without the where-clause, so the body moves to an inner function.
pub(crate) const COPY_THE_BODY: &[&str] = &["debug_handler", "debug_middleware"];
/// These may write the signature anew, unless they are tokio's.
pub(crate) const RUNTIME_ATTRIBUTES: &[&str] = &["main", TEST];
pub(crate) const TEST: &str = "test";
/// A runtime or a test harness calls the function, so it can't demand context.
pub(crate) const ROOT_ATTRIBUTES: &[&str] =
    &["bench", "main", "rstest", "test", "test_case", "test_matrix"];
/// These have a `#[context]` of their own, for a parameter whose type is named `Context`.
pub(crate) const HAS_OWN_CONTEXT_PARAMETER: &[&str] = &["rstest"];
pub(crate) const TOKIO: &str = "tokio";
/// `#[sqlx::test]` moves the body to a nested function, which it runs through this trait.
pub(crate) const TEST_TRAIT: &str = "TestFn";
/// For a test without arguments, it gives this function the body as an async block.
pub(crate) const RUNS_TEST_BLOCK: &str = "test_block_on";

// Attributes that write impls of a trait. They choose what those macros see of it. A wrong match,
// or a missed one, is a compile error.

/// These copy each signature into an impl that forwards the call, so they are shown the proof.
pub(crate) const FORWARDING: &[&str] = &[FORWARDS_TO_POINTEE, FORWARDS_TO_ENUM, MAKES_VARIANT];
/// trait-variant's, which may declare a second trait.
pub(crate) const MAKES_VARIANT: &str = "make";
/// Its impls are for `Arc<T>` and the like, where `T` may be a `dyn`.
pub(crate) const FORWARDS_TO_POINTEE: &str = "auto_impl";
/// With one of these arguments it forwards to a closure, which can't take the proof.
pub(crate) const CLOSURE_PROXIES: &[&str] = &["Fn", "FnMut", "FnOnce"];
/// Its impls need `async fn` as written, and have the methods' attributes.
pub(crate) const FORWARDS_TO_ENUM: &str = "enum_dispatch";
/// It writes the signatures anew, so the proof is shown only after it.
pub(crate) const ASYNC_TRAIT: &str = "async_trait";
/// mockall copies attributes even to fields, where no macro can stand, unless it knows their last
/// name. So ours goes by the two below, which the runtime exports as aliases.
pub(crate) const MOCKING: &str = "automock";
/// mockall copies an attribute of this name only to the mock's impl of the trait.
pub(crate) const COPIED_TO_MOCK_IMPL: &str = "async_trait";
/// mockall copies an attribute of this name nowhere.
pub(crate) const NOT_COPIED_TO_MOCK: &str = "instrument";

// Macros that can't be left to handle a `#[context]` parameter, and the traces that they leave when
// they have expanded before ours. A wrong match is a compile error.

/// These remember a result by the function's arguments.
pub(crate) const CACHING: &[&str] =
    &["cached", "concurrent_cached", "io_cached", "memoize", "once"];
/// Their option that computes the key.
pub(crate) const KEY_OPTION: &str = "convert";
/// Variables in the bodies that `cached`'s macros write. `#[once]` has no key.
pub(crate) const CACHED_KEY: &str = "__cached_key";
pub(crate) const CACHED_RESULT: &str = "__cached_result";
/// Ends the name of the function to which they move the user's body.
pub(crate) const UNCACHED_SUFFIX: &str = "_no_cache";
/// Starts the name of the function to which `#[memoize]` moves it.
pub(crate) const MEMOIZED_PREFIX: &str = "memoized_original_";
/// bon allows both of these lints on a function for which it has written a builder.
pub(crate) const BUILDER_LINTS: &[&str] = &["fn_params_excessive_bools", "too_many_arguments"];
/// async-graphql writes its own name into a resolver's signature.
pub(crate) const GRAPHQL: &str = "async_graphql";

// Traits. A wrong match is a compile error.

/// Traits whose callers can't prove anything, so their impls need `check = runtime`.
#[rustfmt::skip]
pub(crate) const STANDARD_TRAITS: &[&str] = &[
    "AsMut", "AsRef", "Clone", "Debug", "Default", "Deref", "DerefMut", "Display", "From",
    "FromStr", "Future", "Hash", "IntoIterator", "Iterator", "Ord", "PartialEq", "PartialOrd",
    "TryFrom",
];
/// Supertraits that rule out `dyn`, so the trait gets no support for it.
#[rustfmt::skip]
pub(crate) const NOT_DYN: &[&str] = &[
    "Clone", "Copy", "Default", "Deserialize", "DeserializeOwned", "Eq", "From", "FromStr", "Hash",
    "Into", "Ord", "PartialEq", "PartialOrd", "Serialize", "Sized", "TryFrom",
];
/// Supertraits with an associated type, which `dyn` would have to name.
pub(crate) const WITH_ASSOCIATED_TYPE: &[&str] =
    &["Deref", "DerefMut", "Future", "Iterator", "Service", "Sink", "Stream"];
/// The wrapper for an entry's parameter has these if the parameter has, and a `dyn` can name them.
pub(crate) const AUTO_TRAITS: &[&str] = &["RefUnwindSafe", "Send", "Sync", "Unpin", "UnwindSafe"];
/// The other bounds that such a wrapper can meet.
pub(crate) const OTHER_MARKERS: &[&str] = &["Clone", "Copy", "Sized"];

// The type of an `init`, where none is stated. The compiler confirms it, or asks for the type.

/// Parameter types that stand for the value inside: the runtime's own, and the axum extractor.
pub(crate) const SHARING: &[&str] = &["Ctx", "Ref"];
/// Names whose type arguments can't be told, and traits, which are not types.
#[rustfmt::skip]
pub(crate) const UNTELLABLE: &[&str] = &[
    "Arc", "BTreeMap", "BTreeSet", "Box", "Cell", "Clone", "Cow", "Default", "Err", "From",
    "FromIterator", "FromStr", "HashMap", "HashSet", "Into", "LazyLock", "Mutex", "None", "Ok",
    "OnceCell", "OnceLock", "Option", "Rc", "RefCell", "Result", "RwLock", "Some", "TryFrom", "Vec",
    "VecDeque", "Weak",
];
#[rustfmt::skip]
pub(crate) const PRIMITIVES: &[&str] = &[
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize",
];
/// Functions whose result takes its type from where it is used.
pub(crate) const TYPED_BY_USE: &[&str] =
    &["collect", "default", "from", "from_str", "into", "new", "parse", "try_from", "try_into"];
/// Methods that are looked through, to the call that names the type.
pub(crate) const UNWRAPPING: &[&str] = &["expect", "unwrap"];

// Types of parameters. They nominate one for a wrapper, and its real type decides.

pub(crate) const POINTERS: &[&str] = &["Arc", "Box", "Rc"];
pub(crate) const BOXED_FUTURES: &[&str] = &["BoxFuture", "LocalBoxFuture"];

// Spawners. They decide whether work that has no attribute inherits. The types of the parameter and
// of the argument decide whether it can be wrapped.

/// An argument is bound as a whole if it is a future or a function. A closure there is a job.
#[rustfmt::skip]
pub(crate) const SPAWNERS: &[&str] = &[
    "spawn", "spawn_blocking", "spawn_blocking_on", "spawn_fifo", "spawn_local", "spawn_local_on",
    "spawn_on", "spawn_scoped",
];
/// Any name that starts with this binds its argument too.
pub(crate) const SPAWN_BLOCKING: &str = "spawn_blocking";
/// Its job is its second argument, after the scope.
pub(crate) const SPAWN_SCOPED: &str = "spawn_scoped";
/// The ends of paths that take an `FnOnce`, so that what it owns can be dropped in its context.
pub(crate) const THREAD_SPAWNERS: &[&[&str]] = &[&["rayon", "spawn"], &["thread", "spawn"]];
/// A spawned call of this has chosen its own context, and is left alone.
pub(crate) const DETACHED: &str = "detached";
/// When this is spawned, its closure is bound in its place.
pub(crate) const POLL_FN: &str = "poll_fn";

// Pools, whose threads run one job inside another. They only make a closure keep its own context.

pub(crate) const RAYON: &str = "rayon";
/// What rayon and its `ThreadPool` run on the pool, beside the spawners.
pub(crate) const RAYON_FUNCTIONS: &[&str] =
    &["broadcast", "install", "join", "join_context", "scope", "scope_fifo", "spawn_broadcast"];
/// Not rayon's `scope`.
pub(crate) const THREAD_SCOPE: &[&str] = &["thread", "scope"];
/// The start of the names that take two jobs, either of which may run inside the other.
pub(crate) const JOIN: &str = "join";
/// The starts of the names that make a parallel iterator.
pub(crate) const PARALLEL: &[&str] = &["into_par_iter", "par_"];

// Callees that tell whether a closure should own its capture or borrow it. Either way it runs under
// the same context and drops the same things, so a wrong match is a compile error.

/// A closure that is given to a name with this in it may outlive the function. So may one that is
/// given to the `new` of one of the `POINTERS`.
pub(crate) const SPAWN: &str = "spawn";
/// They ask for some `Fn` trait, as the iterator methods below do.
#[rustfmt::skip]
pub(crate) const COMBINATORS: &[&str] = &[
    "and_then", "for_each_concurrent", "from_fn", "get_or_init", "get_or_insert_with",
    "inspect_err", "is_some_and", "map_err", "map_ok", "map_or", "map_or_else", "ok_or_else",
    "or_else", "or_insert_with", "poll_fn", "repeat_with", "successors", "then", "unfold",
    "unwrap_or_else",
];
/// They take any type, so they tell the compiler nothing about a closure's kind.
pub(crate) const CONTAINERS: &[&str] =
    &["insert", "push", "push_back", "push_front", "replace", "send", "service_fn", "set"];

// Chains. They decide only speed: a closure needs no guard if the source's type is a standard one.

#[rustfmt::skip]
pub(crate) const ADAPTERS: &[&str] = &[
    "chain", "cloned", "copied", "enumerate", "filter", "filter_map", "flat_map", "flatten", "fuse",
    "inspect", "map", "map_while", "peekable", "rev", "scan", "skip", "skip_while", "step_by",
    "take", "take_while", "zip",
];
#[rustfmt::skip]
pub(crate) const CONSUMERS: &[&str] = &[
    "all", "any", "collect", "count", "find", "find_map", "fold", "for_each", "is_sorted_by",
    "is_sorted_by_key", "last", "max", "max_by", "max_by_key", "min", "min_by", "min_by_key",
    "next", "nth", "partition", "position", "product", "reduce", "rfind", "rfold", "rposition",
    "sum", "try_fold", "try_for_each", "unzip",
];
#[rustfmt::skip]
pub(crate) const SEQUENCE_METHODS: &[&str] = &[
    "binary_search_by", "binary_search_by_key", "dedup_by", "dedup_by_key", "fill_with",
    "partition_point", "resize_with", "retain", "retain_mut", "select_nth_unstable_by",
    "select_nth_unstable_by_key", "sort_by", "sort_by_cached_key", "sort_by_key",
    "sort_unstable_by", "sort_unstable_by_key",
];

// Returned values. They nominate one for a wrapper, so that work with no attribute inherits, and
// types decide.

pub(crate) const FUTURE: &str = "Future";
pub(crate) const STREAM: &str = "Stream";
/// The other bounds of an `impl Future` or `impl Stream` that a wrapper meets.
pub(crate) const WRAPPER_KEEPS: &[&str] = &["Send", "Sync", "Unpin"];
pub(crate) const BOX_PIN: &[&str] = &["Box", "pin"];
pub(crate) const BOXING_METHODS: &[&str] = &["boxed", "boxed_local"];
/// Macros whose body runs later, if it has a `yield`.
pub(crate) const STREAM_MACROS: &[&str] = &["stream", "try_stream"];

// Macros, unless the function defines one of the name.

/// They use only the variables in their arguments, and take expressions whole. So a closure with
/// one in it can still be known to capture nothing, and a closure in one can become a block.
#[rustfmt::skip]
pub(crate) const TRANSPARENT_MACROS: &[&str] = &[
    "anyhow", "assert", "assert_eq", "assert_ne", "bail", "cfg", "concat", "context", "dbg",
    "debug", "debug_assert", "debug_assert_eq", "debug_assert_ne", "ensure", "env", "eprint",
    "eprintln", "error", "format", "format_args", "info", "join", "json", "line", "matches",
    "panic", "pin", "print", "println", "ready", "select", "stringify", "todo", "trace", "try_join",
    "unimplemented", "unreachable", "vec", "warn", "write", "writeln",
];
/// Those of them that may leave the function, as any unknown macro may.
pub(crate) const LEAVING_MACROS: &[&str] =
    &["bail", "panic", "todo", "unimplemented", "unreachable"];
/// Their arguments are text or code for another program, and are left as they are.
pub(crate) const NOT_CODE: &[&str] =
    &["cfg", "concat", "parse_quote", "parse_quote_spanned", "quote", "quote_spanned", "stringify"];
/// They print their argument, so a closure that is given to an adapter there is left as it is.
pub(crate) const PRINTING: &[&str] = &["dbg", "ensure"];
/// With no message they quote their condition. If that is rewritten, they are given this message,
/// with the condition as it was.
pub(crate) const QUOTING: &[(&str, &str)] = &[
    ("assert", "assertion failed: {}"),
    ("debug_assert", "assertion failed: {}"),
    ("ensure", "Condition failed: `{}`"),
];
/// Its second argument is a pattern.
pub(crate) const MATCHES: &str = "matches";
/// Its elements are parts of its value, as an array's are.
pub(crate) const VEC: &str = "vec";
/// Ours, which gives its closure a capture itself.
pub(crate) const PINNING_MACRO: &str = "in_current_context";
