//! An attribute changes neither what a function computes nor when it drops anything.

use context_twins::log::{log, logged};
use context_twins::{Failure, assert_none_failed};

/// `None` if an async function was dropped before its end.
type Outcome = Option<Result<u32, u32>>;

/// Each twin takes the number of polls after which to drop it.
struct Program {
    plain: fn(usize) -> Outcome,
    annotated: fn(usize) -> Outcome,
}

#[allow(warnings, clippy::all)]
mod generated {
    use std::future::ready;

    use context_runtime::{entry_context, with_context};
    use context_twins::{Tenant, callers::*, log::*, lookalikes::*, polling::*, values::*};
    use futures_util::{StreamExt, stream};

    use super::{Outcome, Program};

    macro_rules! bail {
        ($error:expr) => {
            return Err($error)
        };
    }

    macro_rules! leave {
        ($value:expr) => {
            return $value
        };
    }

    // The user's own, and nothing to do with `async_stream`.
    macro_rules! stream {
        ($($item:expr),*) => {
            [$($item),*]
        };
    }

    include!(concat!(env!("OUT_DIR"), "/bodies.rs"));
}

/// Describes the first run in which the twins' logs differ.
fn difference(program: &Program) -> Option<String> {
    let to_the_end = (0..12).map(|input| (input, usize::MAX));
    let cancelled = (0..4).map(|polls| (polls as u64, polls));
    to_the_end.chain(cancelled).find_map(|(input, polls)| {
        let [plain, annotated] = [program.plain, program.annotated]
            .map(|twin| logged(input, || log(format!("result {:?}", twin(polls)))));
        let same = plain.iter().zip(&annotated).take_while(|(left, right)| left == right).count();
        let from = same.saturating_sub(3);
        (plain != annotated).then(|| {
            let [plain, annotated] =
                [plain, annotated].map(|log| log[from..log.len().min(same + 8)].join(", "));
            format!("from line {from} of the log:\n    plain: {plain}\nannotated: {annotated}")
        })
    })
}

#[test]
fn an_annotated_body_logs_what_its_plain_twin_does() {
    let failures: Vec<_> = generated::PROGRAMS
        .iter()
        .filter_map(|(seed, source, program)| {
            let (annotated_twin, _) = source.split_once("mod plain").unwrap();
            Some(Failure { seed: *seed, source: annotated_twin, fault: difference(program)? })
        })
        .collect();
    assert_none_failed(&failures);
}
