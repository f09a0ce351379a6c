//! The checks against the record. Each is a pure function; all run, and their order changes nothing.

mod allergy;
mod common;
mod duplicate;
mod identity;
mod interaction;
mod lineage;
mod not_understood;
mod plausibility;
mod row;
mod specimen;
mod stop;
mod support;
#[cfg(test)]
mod tests;
mod transition;

pub(crate) use common::CheckOutput;
use common::counterparts;

use crate::chart::CheckInput;
use crate::placement::Placement;

pub(crate) type Check = fn(&CheckInput<'_>, Placement<'_>, &mut CheckOutput);

pub(crate) const ALL: [Check; 12] = [
    support::check,
    not_understood::check,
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
