//! Reads behind `try_get`.

use context_check_programs::{Tenant, User, read, tenant};
use context_runtime::{sync_scope, try_get, with_context};

#[test]
fn a_read_is_guarded_in_each_usual_way() {
    fn in_request() -> bool {
        try_get::<Tenant>().is_some()
    }
    fn early() -> Option<u8> {
        try_get::<Tenant>()?;
        Some(tenant() + read::<User>())
    }
    fn with_else() -> u8 {
        let Some(_tenant) = try_get::<Tenant>() else { return 0 };
        tenant()
    }
    #[with_context]
    fn optional(#[context] known: Option<&Tenant>) -> u8 {
        if known.is_none() { 0 } else { tenant() }
    }
    let matched = match try_get::<Tenant>() {
        Some(_) => tenant(),
        None => 0,
    };
    let mapped = try_get::<Tenant>().map_or(0, |_| tenant());
    let asked = if !in_request() { 0 } else { tenant() };
    assert_eq!(matched + mapped + asked + with_else() + optional() + early().unwrap_or(0), 0);
}

#[test]
fn a_scope_is_opened_only_if_there_is_none() {
    let read = if try_get::<Tenant>().is_some() { tenant() } else { sync_scope(Tenant, tenant) };
    assert_eq!(read, 1);
}

#[test]
#[should_panic = "missing context"]
fn a_guard_ends_with_its_branch() {
    if try_get::<Tenant>().is_some() {
        tenant();
    }
    tenant(); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn a_guard_is_for_its_own_type() {
    fn log() -> u8 {
        if try_get::<User>().is_some() { tenant() } else { 0 }
    }
    sync_scope(User, log); // error: Tenant
}

#[test]
#[should_panic = "missing context"]
fn one_of_two_conditions_is_no_guard() {
    let is_wanted = std::env::args().count() > 0 || try_get::<Tenant>().is_some();
    if is_wanted {
        tenant(); // error: Tenant
    }
}
