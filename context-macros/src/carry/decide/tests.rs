use proc_macro2::TokenStream;
use quote::quote;

use crate::carry::decisions::{Decisions, Hold, Pool, Source, Step, Wrapper};
use crate::carry::pieces;
use crate::carry::surroundings::{Role, Surroundings};

fn decide(body: TokenStream) -> Decisions {
    let sig = syn::parse_quote!(fn function(owned: String, borrowed: &str) -> Reply);
    super::decide(&pieces::statements(body), &Surroundings::new(&sig, quote!(), Role::Body))
}

/// Of the first closure.
macro_rules! hold {
    ($($body:tt)*) => { decide(quote!($($body)*)).bodies[1].carry.map(|carry| carry.hold) };
}

fn wrappers(body: TokenStream) -> Vec<Wrapper> {
    let steps = decide(body).steps.into_values().flatten();
    steps.filter_map(|step| if let Step::Wrap(it) = step { Some(it) } else { None }).collect()
}

#[test]
fn only_a_closure_that_surely_captures_nothing_is_made_move() {
    assert_eq!(hold!(run(|owned| load(owned))), Some(Hold::Move));
    assert_eq!(hold!(run(|| load(owned))), Some(Hold::Consume));
    assert_eq!(hold!(run(|| load(borrowed))), Some(Hold::Borrow));
    assert_eq!(hold!(run(|| println!("{owned}"))), Some(Hold::Borrow));
    assert_eq!(hold!(run(|| unknown!())), Some(Hold::Consume));
    assert_eq!(hold!(declare!(step); run(|| step())), Some(Hold::Consume));
}

#[test]
fn what_needs_no_context_or_is_marked_is_left_alone() {
    assert_eq!(hold!(run(|a, b| a + b)), None);
    assert_eq!(
        hold!(run(
            #[unbound]
            || load()
        )),
        None
    );
    assert_eq!(hold!(let pointer: fn() = || load();), None);
}

#[test]
fn a_variables_uses_decide_its_hold() {
    assert_eq!(hold!(let f = || load(); f(); f();), Some(Hold::Borrow));
    assert_eq!(hold!(let f = || load(); run(f);), Some(Hold::Move));
    assert_eq!(hold!(let f = || load(); if c { run(f) } else { run(f) }), Some(Hold::Move));
    assert_eq!(hold!(let f = || load(); loop { run(f); break; }), Some(Hold::Move));
    assert_eq!(hold!(let f = || load(); run(f); run(f);), Some(Hold::Borrow));
    assert_eq!(hold!(let f = || load(); loop { spawn(f); }), Some(Hold::Separate));
    assert_eq!(hold!(let f = || load(); if c { run(f); quit!(); } run(f);), Some(Hold::Separate));
    assert_eq!(hold!(let f = || load(); spawn(f); for f in all { spawn(f); }), Some(Hold::Move));
}

#[test]
fn a_pools_name_makes_a_job_and_keeps_a_chain_from_running_in_place() {
    let carry = |body| {
        decide(body).bodies[1].carry.map(|it| (it.entrance.pool, it.source != Source::Thread))
    };
    assert_eq!(carry(quote!(all.iter().map(|n| load(n)).sum())), Some((None, true)));
    assert_eq!(carry(quote!(all.iter().map(|n| load(n)))), Some((None, false)));
    assert_eq!(
        carry(quote!(all.par_iter().map(|n| load(n)).sum())),
        Some((Some(Pool::Certain), false))
    );
}

#[test]
fn a_name_only_nominates_a_value_for_a_probe() {
    let main = Wrapper::MaybeWork { binds_functions: true };
    assert_eq!(wrappers(quote!(set.spawn("name", parse());)), [main]);
    assert_eq!(wrappers(quote!(tokio::spawn(load());)), [Wrapper::MaybeTask]);
    assert_eq!(wrappers(quote!(Ok(Box::pin(load())))), [Wrapper::Pinned]);
    assert_eq!(wrappers(quote!(Box::pin(load());)), []);
}
