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
pub(crate) const MUST_FOLLOW: &[&str] =
    &["debug_handler", "debug_middleware", "main", "rstest", "test"];
/// These copy the body without the where-clause, so the body moves to an inner function.
pub(crate) const COPY_THE_BODY: &[&str] = &["debug_handler", "debug_middleware"];
/// These may write the signature anew, unless they are tokio's.
pub(crate) const RUNTIME_ATTRIBUTES: &[&str] = &["main", "test"];
/// A runtime or a test harness calls the function, so it can't demand context.
pub(crate) const ROOT_ATTRIBUTES: &[&str] = &["bench", "main", "rstest", "test", "test_case"];
/// These have a `#[context]` of their own, for a parameter whose type is named `Context`.
pub(crate) const HAS_OWN_CONTEXT_PARAMETER: &[&str] = &["rstest"];
pub(crate) const TOKIO: &str = "tokio";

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

// Spawners and pools.

pub(crate) const SPAWN: &str = "spawn";
