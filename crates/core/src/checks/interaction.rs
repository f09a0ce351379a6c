//! Two interacting ingredients must not be taken at the same time.

use super::{CheckOutput, counterparts};
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Conflict, Party, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let (write, meaning) = (&case.support().write, &case.support().meaning);
    found.findings.extend(case.support().order().and_then(|_| case.support().unchecked()));
    let Some(taken) = write.taken().filter(|_| !meaning.local && !case.chart.counterparts.is_empty()) else { return };
    for pair in case.context.policy.partners(&meaning.ingredients, case.context.formulary()) {
        let orders = counterparts(case, placement)
            .filter(|fact| !fact.meaning().local && fact.meaning().ingredients.contains(&pair.partner));
        let overlaps = orders.filter_map(|fact| Some((fact.id(), fact.write().taken()?.overlap(taken)?)));
        if let Some((other, during)) = overlaps.reduce(|(a, first), (b, second)| (a.min(b), first.hull(second))) {
            let message =
                format!("{} interacts with {}, taken at the same time ({})", pair.ingredient, pair.partner, pair.rule);
            let parties = [Party::Drug(pair.ingredient), Party::Drug(pair.partner)];
            found.conflicts.push(Conflict {
                during,
                ..Conflict::new(codes::DRUG_CONFLICT.says(message).on("drug"), parties, Some(other))
            });
        }
    }
}
