//! Tests that each count aborts the process before it can wrap.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::frame::{acquire, Frame};
use super::reference::Ref;

const SIGABRT: i32 = 6;

/// Runs `overflow` in a second copy of the test named `name`.
fn assert_aborts(name: &str, overflow: fn(&Frame)) {
    if std::env::var_os("OVERFLOW_A_COUNT").is_some() {
        return overflow(&Frame::EMPTY.with(1_u8));
    }
    let child = Command::new(std::env::current_exe().unwrap())
        .arg(name)
        .env("OVERFLOW_A_COUNT", "1")
        .output();
    assert_eq!(child.unwrap().status.signal(), Some(SIGABRT));
}

#[test]
fn a_frame_count_aborts_before_it_wraps() {
    assert_aborts("a_frame_count_aborts_before_it_wraps", |frame| {
        // SAFETY: `frame` is a count.
        unsafe { acquire(frame.node().unwrap(), u64::MAX / 2) };
        drop(frame.clone());
    });
}

#[test]
fn a_value_count_aborts_before_it_wraps() {
    assert_aborts("a_value_count_aborts_before_it_wraps", |frame| {
        let value = frame.newest().unwrap();
        value.header().value_count.set(1 << 31, 0);
        drop(value.clone());
    });
}

#[test]
fn a_count_of_refs_aborts_before_it_wraps() {
    assert_aborts("a_count_of_refs_aborts_before_it_wraps", |frame| {
        frame.newest().unwrap().header().value_count.set(1, 1 << 30);
        drop(Ref::<u8>::from_frame(frame));
    });
}

#[test]
fn too_many_uncounted_loans_abort() {
    assert_aborts("too_many_uncounted_loans_abort", |frame| {
        let held = Ref::<u8>::from_frame(frame);
        frame.newest().unwrap().header().value_count.set(1, -(1 << 30) - 1);
        drop(held);
    });
}
