//! Where the token that is used at one site was made.
//!
//! Equal tokens are made in many places: every call of an annotated async function from outside any
//! scope makes the same one. Only the call whose result gets to the site is to blame.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::interned::Interned;
use super::trail::{Site, Trail, VisitId};
use super::value::{Token, Value};

/// A site, with the visit that it calls unless it is the maker.
type Call = (Site, Option<VisitId>);

/// Each chain starts at a maker, and goes up through the calls that returned the token.
pub fn makers(trail: &Trail, token: Interned<Token>, used_at: Site) -> Vec<Vec<Site>> {
    let all = trail.makers.get(&token).map_or(&[][..], Vec::as_slice);
    let mut holds = FxHashMap::default();
    let origins = origins(trail, used_at, |visit| {
        trail.visits[visit].arguments.iter().any(|value| contains(*value, token, &mut holds))
    });

    // Up from the makers, until each origin is met. `below` leads back down.
    let mut below: FxHashMap<VisitId, Call> = FxHashMap::default();
    let mut latest: BTreeMap<VisitId, Call> = BTreeMap::new();
    let mut queue: VecDeque<Call> = all.iter().map(|site| (*site, None)).collect();
    while let Some((site, callee)) = queue.pop_front() {
        if let Some(used) = origins.get(&site.visit) {
            // Of several such calls in one function, the last before the use is the likeliest.
            let is_later =
                latest.get(&site.visit).is_none_or(|(other, _)| other.order < site.order);
            if site.order <= *used && is_later {
                latest.insert(site.visit, (site, callee));
            }
        } else if let Entry::Vacant(first) = below.entry(site.visit) {
            first.insert((site, callee));
            let visit = &trail.visits[site.visit];
            if contains(visit.handed_back, token, &mut holds) {
                queue.extend(visit.callers.iter().map(|caller| (*caller, Some(site.visit))));
            }
        }
    }
    if latest.is_empty() {
        // It came through a channel or the like, so any may be meant.
        return all.iter().map(|site| vec![*site]).collect();
    }
    let chains = latest.into_values().map(|call| {
        let calls = std::iter::successors(Some(call), |(_, callee)| Some(below[&(*callee)?]));
        let mut chain: Vec<Site> = calls.map(|(site, _)| site).collect();
        chain.reverse();
        chain
    });
    chains.collect()
}

/// The visits above `site` that were not given the token, each with when it passed it down.
fn origins(
    trail: &Trail,
    site: Site,
    mut is_given: impl FnMut(VisitId) -> bool,
) -> FxHashMap<VisitId, u32> {
    let (mut origins, mut pending, mut seen) =
        (FxHashMap::default(), vec![site], FxHashSet::default());
    while let Some(site) = pending.pop() {
        if !is_given(site.visit) {
            origins.insert(site.visit, site.order);
        } else if seen.insert(site.visit) {
            pending.extend(&trail.visits[site.visit].callers);
        }
    }
    origins
}

/// At any depth.
fn contains(value: Value, token: Interned<Token>, known: &mut FxHashMap<Value, bool>) -> bool {
    if let Some(answer) = known.get(&value) {
        return *answer;
    }
    let answer =
        value.contains(token) || value.tokens().any(|outer| contains(outer.inner(), token, known));
    known.insert(value, answer);
    answer
}
