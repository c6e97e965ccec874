//! Names from the language, and the few from other libraries that parsing must know.
//!
//! A macro sees spelling and no types, and users may give anything these names. So a wrong match
//! here is a compile error, and never changes what a program computes. The names of other macros
//! are in `interop`, and those that are looked for in a body are in `spawns/names.rs`.

// Attributes.

/// A runtime or a test harness calls the function, so it can't demand context.
pub(crate) const ROOT_ATTRIBUTES: &[&str] =
    &["bench", "main", "rstest", "test", "test_case", "test_matrix"];
/// These have a `#[context]` of their own, for a parameter whose type is named `Context`.
pub(crate) const HAS_OWN_CONTEXT_PARAMETER: &[&str] = &["rstest"];
pub(crate) const ASYNC_TRAIT: &str = "async_trait";
/// mockall copies an attribute of this name only to the mock's impl of the trait.
pub(crate) const COPIED_TO_MOCK_IMPL: &str = "async_trait";
/// mockall copies an attribute of this name nowhere.
pub(crate) const NOT_COPIED_TO_MOCK: &str = "instrument";

// Traits.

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

// Results of a plain entry, which are wrapped if they are *work*: a future, stream or iterator.
// These names only pick the results to try, and the real type then decides.

pub(crate) const FUTURES: &[&str] =
    &["BoxFuture", "FusedFuture", "Future", "IntoFuture", "LocalBoxFuture", "TryFuture"];
pub(crate) const STREAMS: &[&str] =
    &["BoxStream", "FusedStream", "LocalBoxStream", "Stream", "TryStream"];
pub(crate) const ITERATORS: &[&str] =
    &["DoubleEndedIterator", "ExactSizeIterator", "FusedIterator", "IntoIterator", "Iterator"];
/// The other bounds of an `impl Trait` that a wrapper meets if what it wraps does.
pub(crate) const WRAPPER_KEEPS: &[&str] = &["Clone", "Debug", "Send", "Sized", "Sync", "Unpin"];
/// The work may be the first argument of these.
pub(crate) const FALLIBLE: &[&str] = &["Option", "Result"];
/// These are no work, so the entry's body stays where it is.
pub(crate) const NOT_WORK: &[&str] = &["Self", "String", "Vec"];
