//! The names that are looked for in a body.
//!
//! Users may give their own functions these names. A name can withhold inheritance, which then
//! fails loudly, but it never chooses whose value code sees: what is given to a `spawn` gives way
//! to a scope that the callee opens, and the receiver's type decides for a pool's methods.

/// The start of the name of any function or method whose arguments inherit.
pub(super) const SPAWN: &str = "spawn";
/// The closure of one of these may take a parameter, as in rayon's and crossbeam's scopes. They are
/// also the spawns that rayon's pool and scopes have.
pub(super) const SCOPED_SPAWNS: &[&str] = &["spawn", "spawn_broadcast", "spawn_fifo"];
/// Calls that only wrap a closure. In `spawn(Box::new(|| ..))`, it is that closure which inherits.
pub(super) const HOLD_A_CLOSURE: &[&[&str]] = &[&["Arc", "new"], &["Box", "new"], &["poll_fn"]];

/// What these start serves every request, so it inherits from none.
#[rustfmt::skip]
pub(super) const RUN_ONCE: &[&[&str]] = &[
    &["call_once"], &["call_once_force"], &["get_or_init"], &["get_or_try_init"],
    &["Lazy", "new"], &["LazyCell", "new"], &["LazyLock", "new"],
];

pub(super) const RAYON: &[&str] = &["rayon", "rayon_core"];

/// For each argument of a call, how many parameters it takes, or `None` if it is no function.
pub(super) type Arguments = &'static [Option<usize>];

/// rayon's functions, most of which are methods of its pool too.
pub(super) fn pool_function(name: &str) -> Option<Arguments> {
    Some(match name {
        "install" | "spawn" | "spawn_fifo" => &[Some(0)],
        "join" => &[Some(0), Some(0)],
        "join_context" => &[Some(1), Some(1)],
        "broadcast" | "scope" | "scope_fifo" | "spawn_broadcast" => &[Some(1)],
        _ => return None,
    })
}

/// The methods that make a parallel iterator.
#[rustfmt::skip]
pub(super) const PARALLEL_SOURCES: &[&str] = &[
    "into_par_iter", "par_array_windows", "par_bridge", "par_bytes", "par_char_indices",
    "par_chars", "par_chunk_by", "par_chunk_by_mut", "par_chunks", "par_chunks_exact",
    "par_chunks_exact_mut", "par_chunks_mut", "par_drain", "par_encode_utf16", "par_iter",
    "par_iter_mut", "par_lines", "par_match_indices", "par_matches", "par_rchunks",
    "par_rchunks_exact", "par_rchunks_exact_mut", "par_rchunks_mut", "par_split",
    "par_split_ascii_whitespace", "par_split_inclusive", "par_split_inclusive_mut", "par_split_mut",
    "par_split_terminator", "par_split_whitespace", "par_windows",
];

pub(super) fn parallel_sort(name: &str) -> Option<Arguments> {
    Some(match name.strip_prefix("par_sort_")? {
        "by" | "unstable_by" => &[Some(2)],
        "by_cached_key" | "by_key" | "unstable_by_key" => &[Some(1)],
        _ => return None,
    })
}

/// A parallel iterator's methods that take functions and give another parallel iterator.
pub(super) fn adapter(name: &str) -> Option<Arguments> {
    Some(match name {
        "filter" | "filter_map" | "flat_map" | "flat_map_iter" | "inspect" | "map"
        | "positions" | "skip_any_while" | "take_any_while" | "update" => &[Some(1)],
        "fold" | "map_init" | "try_fold" => &[Some(0), Some(2)],
        "fold_with" | "map_with" | "try_fold_with" => &[None, Some(2)],
        "fold_chunks" => &[None, Some(0), Some(2)],
        "fold_chunks_with" => &[None, None, Some(2)],
        _ => return None,
    })
}

/// Those that run it, after which a chain of calls is no longer rayon's.
pub(super) fn consumer(name: &str) -> Option<Arguments> {
    Some(match name {
        "collect" | "collect_vec_list" | "count" | "max" | "min" | "product" | "sum" | "unzip" => {
            &[]
        }
        "all" | "any" | "find_any" | "find_first" | "find_last" | "find_map_any"
        | "find_map_first" | "find_map_last" | "for_each" | "max_by_key" | "min_by_key"
        | "partition" | "partition_map" | "position_any" | "position_first" | "position_last"
        | "try_for_each" => &[Some(1)],
        "max_by" | "min_by" | "reduce_with" | "try_reduce_with" => &[Some(2)],
        "for_each_init" | "reduce" | "try_for_each_init" | "try_reduce" => &[Some(0), Some(2)],
        "for_each_with" | "try_for_each_with" => &[None, Some(2)],
        _ => return None,
    })
}

/// Macros whose arguments are text, or code for another program.
pub(super) const NOT_CODE: &[&str] =
    &["cfg", "concat", "parse_quote", "parse_quote_spanned", "quote", "quote_spanned", "stringify"];
/// With no message these quote their condition. If that is rewritten, they are given this message,
/// with the condition as it was.
pub(super) const QUOTING: &[(&str, &str)] = &[
    ("assert", "assertion failed: {}"),
    ("debug_assert", "assertion failed: {}"),
    ("ensure", "Condition failed: `{}`"),
];

/// Whether a body with this word in it may need a change.
pub(super) fn is_sign(word: &str) -> bool {
    word.starts_with(SPAWN)
        || word.starts_with("par_")
        || word == "into_par_iter"
        || word == "unbound"
        || RAYON.contains(&word)
        || pool_function(word).is_some()
}
