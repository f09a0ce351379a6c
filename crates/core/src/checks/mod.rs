//! The checks against the record. Each is a pure function; all run, and their order changes nothing.

mod allergy;
mod duplicate;
mod identity;
mod interaction;
mod lineage;
#[cfg(test)]
mod order;
mod plausibility;
mod row;
mod specimen;
mod statement;
mod stop;
mod support;
mod transition;

use chartgate_evidence::Finding;

use crate::chart::Case;
use crate::placement::Placement;
use crate::{Conflict, Fact};

pub(crate) type Check = fn(&Case<'_>, Placement<'_>, &mut Found);

pub(crate) const ALL: [Check; 12] = [
    support::check,
    statement::check,
    identity::check,
    lineage::check,
    row::check,
    transition::check,
    specimen::check,
    plausibility::check,
    interaction::check,
    allergy::check,
    duplicate::check,
    stop::check,
];

#[derive(Default)]
pub(crate) struct Found {
    pub findings: Vec<Finding>,
    pub conflicts: Vec<Conflict>,
}

/// The facts that stay beside the write. A repeat has none: its conflicts were found when it first came.
fn counterparts<'a>(case: &Case<'a>, placement: Placement<'_>) -> impl Iterator<Item = &'a Fact> + use<'a> {
    let (repeat, replaced) = (matches!(placement, Placement::Repeats(_)), placement.replaced().map(Fact::id));
    case.chart.counterparts.iter().filter(move |fact| !repeat && Some(fact.id()) != replaced)
}
