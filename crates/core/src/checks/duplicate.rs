//! Notes two running orders of the same substance or class. This is often intended, so it never holds a write.

use super::{CheckOutput, counterparts};
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Interval, Party, codes};

/// One order's last day is often the next one's first.
const HANDOVER_SECONDS: i64 = 86_400;

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let (support, formulary) = (case.support(), || case.context.formulary());
    let Some(taken) = support.write.taken().filter(|_| support.is_running() && !support.meaning.local) else { return };
    let mut running: Vec<_> = counterparts(case, placement)
        .filter(|fact| fact.primary().is_running() && !fact.meaning().local)
        .filter(|fact| fact.write().taken().is_some_and(|theirs| run_together(taken, theirs)))
        .collect();
    running.sort_by_key(|fact| std::cmp::Reverse(fact.id()));
    for ingredient in &support.meaning.ingredients {
        let shared = running.iter().find_map(|fact| {
            let has = |key: &&str| {
                fact.meaning().ingredients.iter().any(|theirs| formulary().therapy_keys(theirs).any(|own| own == *key))
            };
            Some((fact, formulary().therapy_keys(ingredient).find(has)?))
        });
        let Some((other, key)) = shared else { continue };
        // Skip the note if the two also interact, since that conflict says more.
        let partners = case.context.policy.partners(std::slice::from_ref(ingredient), formulary());
        if partners.into_iter().all(|pair| !other.parties().contains(&Party::Drug(pair.partner))) {
            let message = format!("fact {}, {}, runs at the same time (both are {key})", other.id(), other.content());
            found.findings.push(codes::DUPLICATE_THERAPY.says(message).on("drug"));
        }
    }
}

fn run_together(one: Interval, other: Interval) -> bool {
    one.overlap(other)
        .is_some_and(|both| both == one || both == other || both.to.saturating_sub(both.from) > HANDOVER_SECONDS)
}
