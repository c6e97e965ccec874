//! Buffers that a thread reuses, so that a log line need not allocate.

use std::cell::RefCell;

/// A buffer that one huge line grew beyond this is freed.
const MOST_BYTES_KEPT: usize = 64 * 1024;

thread_local! {
    /// More than one is in use when a value is formatted for a line, or logs as it is formatted.
    static SPARE: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Lends `work` an empty buffer.
pub(crate) fn with_scratch<R>(work: impl FnOnce(&mut String) -> R) -> R {
    // `try_with`, because the destructor of another thread-local may log after ours has run.
    let spare = SPARE.try_with(|spare| spare.borrow_mut().pop());
    let mut buffer = spare.ok().flatten().unwrap_or_default();
    let result = work(&mut buffer);
    if buffer.capacity() <= MOST_BYTES_KEPT {
        buffer.clear();
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(buffer));
    }
    result
}
