//! What the checks report, and the facts that the drug and allergy checks share.

use chartgate_evidence::Finding;

use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Conflict, Fact};

#[derive(Default)]
pub(crate) struct CheckOutput {
    pub findings: Vec<Finding>,
    pub conflicts: Vec<Conflict>,
}

/// The drugs and allergies to compare the write with, except the one that it replaces. A repeat gets none, because its
/// conflicts were found the first time.
pub(super) fn counterparts<'a>(
    case: &CheckInput<'a>,
    placement: Placement<'_>,
) -> impl Iterator<Item = &'a Fact> + use<'a> {
    let (repeat, replaced) = (matches!(placement, Placement::Repeats(_)), placement.replaced().map(Fact::id));
    case.chart.counterparts.iter().filter(move |fact| !repeat && Some(fact.id()) != replaced)
}
