//! The facts that a write cites must be this patient's, and those that it is derived from must be current.

use super::CheckOutput;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Basis, codes};

pub(super) fn check(case: &CheckInput<'_>, _: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    let unknown = |id, field| codes::FACT_UNKNOWN.says(format!("this patient has no fact {id}")).on(field);
    if let Some(id) = support.write.replaces.filter(|id| case.chart.cited(*id).is_none()) {
        found.findings.push(unknown(id, "replaces"));
    }
    for &id in &support.write.derived_from {
        match case.chart.cited(id) {
            None => found.findings.push(unknown(id, "derived_from")),
            Some(premise) if !premise.is_current() && support.basis != Basis::Review => {
                found
                    .findings
                    .push(codes::PREMISE_RETIRED.says(format!("fact {id} is no longer current")).on("derived_from"));
            }
            Some(_) => {}
        }
    }
}
