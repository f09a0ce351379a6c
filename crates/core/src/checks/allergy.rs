//! Flags a drug that matches an allergy by ingredient or class, and an allergy that contradicts "no known allergies".

use super::{CheckOutput, counterparts};
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Conflict, Fact, Interval, Party, Support, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    found.findings.extend(support.is_live_allergy().then(|| support.unchecked()).flatten());
    for fact in counterparts(case, placement) {
        let other = fact.primary();
        if support.is_running() && other.is_live_allergy() && other.unchecked().is_some() {
            let message = format!("it was not checked in full against the allergy \"{}\"", other.write.content.name());
            found.findings.push(codes::ALLERGY_UNCHECKED.says(message).on("drug"));
        }
        if other.is_live_allergy() && support.is_live_allergy() {
            if support.meaning.contradicting_keys().any(|key| other.meaning.allergens.contains(&key)) {
                let message = format!(
                    "\"{}\" contradicts the recorded \"{}\"",
                    support.write.content.name(),
                    other.write.content.name()
                );
                let parties = [support, other].map(|side| Party::Allergy(side.meaning.series.clone()));
                found.conflicts.push(Conflict::new(
                    codes::ALLERGY_CONFLICT.says(message).on("substance"),
                    parties,
                    Some(fact.id()),
                ));
            }
        } else if other.is_live_allergy() {
            found.conflicts.extend(allergy_conflict(case, support, other, Interval::ALWAYS, fact));
        } else if support.is_live_allergy() {
            // Ignore courses that have ended: they are how many allergies are discovered.
            found.conflicts.extend(allergy_conflict(case, other, support, case.context.now_and_later(), fact));
        }
    }
}

fn allergy_conflict(
    case: &CheckInput<'_>,
    order: &Support,
    allergy: &Support,
    within: Interval,
    other: &Fact,
) -> Option<Conflict> {
    let during = order.write.taken()?.overlap(within).filter(|_| case.context.policy.conflicts.allergies)?;
    let key = allergy.meaning.substance_keys().find(|key| order.meaning.allergens.contains(key))?;
    let formulary = case.context.formulary();
    let culprit = order
        .meaning
        .ingredients
        .iter()
        .find(|name| formulary.allergen_keys(name).contains(key))
        .or(order.meaning.ingredients.first())
        .unwrap_or(&order.meaning.series);
    let message = format!("{culprit} meets the allergy to {} (through {key})", allergy.write.content.name());
    let parties = [Party::Drug(culprit.clone()), Party::Allergy(allergy.meaning.series.clone())];
    Some(Conflict { during, ..Conflict::new(codes::ALLERGY_CONFLICT.says(message), parties, Some(other.id())) })
}
