//! The order in which a transaction's interactions are carried out.

use std::collections::{BTreeSet, HashMap};

use super::model::{Draft, Interaction};
use super::refusal::{Cause, Refusal};

/// Writes come before reads, and each after the entries that it refers to.
pub(super) fn order(all: &[Interaction]) -> Result<Vec<usize>, Refusal> {
    let (mut urls, mut updated) = (HashMap::new(), BTreeSet::new());
    for (at, interaction) in all.iter().enumerate() {
        let url = interaction.draft().and_then(|draft| draft.full_url.as_deref());
        let is_repeated = url.is_some_and(|url| urls.insert(url, at).is_some())
            || matches!(interaction, Interaction::Update { draft, id, .. } if !updated.insert((draft.of.name, id)));
        if is_repeated {
            return Err(Cause::Malformed("the transaction writes this resource twice".into()).at(at));
        }
    }
    let needs = |draft: &Draft| draft.references.iter().filter_map(|url| urls.get(url.as_str()).copied()).collect();
    let needs: Vec<Vec<usize>> = all.iter().map(|it| it.draft().map(needs).unwrap_or_default()).collect();
    let (mut waiting, reads): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(|at| all[*at].draft().is_some());
    // Conditional references name patients too.
    waiting.sort_by_key(|at| all[*at].draft().is_some_and(|draft| draft.of.name != "Patient"));
    let (mut order, mut is_done) = (Vec::new(), vec![false; all.len()]);
    while let Some(&first) = waiting.first() {
        let before = order.len();
        waiting.retain(|&at| {
            is_done[at] = needs[at].iter().all(|&other| other == at || is_done[other]);
            order.extend(is_done[at].then_some(at));
            !is_done[at]
        });
        if order.len() == before {
            return Err(Cause::Malformed("its references to other entries run in a circle".into()).at(first));
        }
    }
    order.extend(reads);
    Ok(order)
}
