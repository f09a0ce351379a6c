//! Works out whether a write is a new fact, repeats a fact, or replaces one.

use crate::candidate::TrustLevel;
use crate::reissue::redated;
use crate::similarity::SameDraw;
use crate::stop::Stopped;
use crate::{Basis, Candidate, Chart, Content, Fact, Kind, Status, Support};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Placement<'a> {
    New,
    Repeats(&'a Fact),
    /// It would replace this fact. The transition check decides whether that is allowed.
    Follows(&'a Fact),
    /// It replaces this fact only if a reviewer agrees.
    MayFollow(&'a Fact),
}

impl<'a> Placement<'a> {
    pub fn replaced(self) -> Option<&'a Fact> {
        match self {
            Self::Follows(fact) | Self::MayFollow(fact) => Some(fact),
            Self::New | Self::Repeats(_) => None,
        }
    }
}

pub(crate) fn place<'a>(candidate: &Candidate, chart: &'a Chart) -> Placement<'a> {
    let support = &candidate.support;
    if let Some(named) = support.write.replaces.and_then(|id| chart.cited(id)) {
        return Placement::Follows(named);
    }
    if let Some(version) = &chart.same_record {
        let unchanged = version.supports().iter().any(|other| is_same_version(support, other));
        return if unchanged { Placement::Repeats(version) } else { Placement::Follows(version) };
    }
    if let Some(on_row) = chart.same_row.as_ref().filter(|fact| fact.is_current()) {
        let same = on_row.supports().iter().any(|other| other.write.content == support.write.content)
            || (support.same_value(on_row.primary()) && support.write.content.date().is_none());
        match candidate.trust {
            TrustLevel::Authority if !same && !support.same_statement(on_row.primary()) => {
                return Placement::Follows(on_row);
            }
            // A re-read row stays with its fact only if it is unchanged, or another support agrees with it.
            TrustLevel::Reread => {
                let agrees = |other: &Support| match other.shares_row(support) {
                    true => other.reads_as(support),
                    false => !other.is_undated_row() && support.same_statement(other),
                };
                if on_row.supports().iter().any(agrees) {
                    return Placement::Repeats(on_row);
                }
            }
            TrustLevel::Unproved => {}
            _ => return Placement::Repeats(on_row),
        }
    }
    let neighbours: Vec<&Fact> = current_neighbours(candidate, chart).collect();
    match support.write.kind() {
        Kind::Lab => place_result(candidate, &neighbours),
        _ => place_other(support, &neighbours),
    }
}

/// The current neighbours, except those that the source itself lists separately from the candidate.
pub(crate) fn current_neighbours<'a>(candidate: &Candidate, chart: &'a Chart) -> impl Iterator<Item = &'a Fact> {
    let support = &candidate.support;
    let rereading = chart.same_row.as_ref().map(Fact::id).filter(|_| candidate.trust == TrustLevel::Reread);
    chart.neighbours.iter().filter(move |fact| {
        fact.is_current()
            && Some(fact.id()) != rereading
            && !fact.supports().iter().any(|other| support.listed_apart(other))
    })
}

fn is_same_version(ours: &Support, theirs: &Support) -> bool {
    let original = |support: &'_ Support| support.write.original.as_ref().map(|json| json.get().to_owned());
    // Format 1 stored no codings, so adding them makes a new version only if they add allergen keys.
    let adds_only_codes = || {
        theirs.write.content == ours.write.content.uncoded()
            && ours.meaning.substance_keys().all(|key| theirs.meaning.allergens.contains(key))
    };
    (ours.write.content == theirs.write.content || adds_only_codes())
        && ours.write.status() == theirs.write.status()
        && original(ours) == original(theirs)
}

fn place_result<'a>(candidate: &Candidate, neighbours: &[&'a Fact]) -> Placement<'a> {
    let support = &candidate.support;
    let status = support.write.status();
    if let Some(equal) = neighbours.iter().find(|fact| support.same_statement(fact.primary())) {
        let was_preliminary = equal.write().status() == Status::Preliminary;
        let moves = match status {
            Status::EnteredInError => true,
            // A preliminary report that is filed late just repeats the final result that it agrees with.
            Status::Preliminary => !was_preliminary && support.basis != Basis::Document,
            Status::Amended if amends(support, equal) => true,
            _ => was_preliminary && !support.is_earlier(),
        };
        return if moves { Placement::Follows(equal) } else { Placement::Repeats(equal) };
    }
    let likeness = |fact: &Fact| support.same_draw(fact.primary());
    let closest = neighbours.iter().map(|fact| likeness(fact)).max().filter(|closest| *closest != SameDraw::No);
    let mut rivals = neighbours.iter().filter(|fact| Some(likeness(fact)) == closest);
    match (rivals.next(), rivals.next()) {
        // Two final results on one day are two draws, or a conflict. Any other pair is two versions of one result.
        (Some(only), None)
            if !support.is_earlier() && (status, only.write().status()) != (Status::Final, Status::Final) =>
        {
            Placement::Follows(only)
        }
        (None, _) => redated(candidate, neighbours).map_or(Placement::New, |found| match found.is_proved {
            true => Placement::Follows(found.fact),
            false => Placement::MayFollow(found.fact),
        }),
        _ => Placement::New,
    }
}

/// Whether an amendment with the same value changes the digits, unit, flag or range that its issuer gave before.
fn amends(amendment: &Support, fact: &Fact) -> bool {
    let given = |support: &Support| {
        let claim = support.write.content.lab()?.clone();
        Some([Some(claim.value), claim.unit, claim.flag, claim.ref_low, claim.ref_high])
    };
    let mut before =
        fact.supports().iter().filter(|other| amendment.same_issuer(other) && !other.is_earlier()).peekable();
    before.peek().is_some() && before.all(|other| given(other) != given(amendment))
}

fn place_other<'a>(support: &Support, neighbours: &[&'a Fact]) -> Placement<'a> {
    if let Some(equal) = neighbours.iter().find(|fact| support.same_statement(fact.primary())) {
        return Placement::Repeats(equal);
    }
    let follows = |earlier: &Support| match (&support.write.content, earlier.write.status(), support.write.status()) {
        (_, _, Status::EnteredInError) => true,
        (_, from, to) if from == to => false,
        // Hospitals cancel and re-enter an order with the same start, so that alone does not make two orders one.
        (Content::Medication(_), Status::Cancelled, _) | (Content::Medication(_), _, Status::Cancelled) => false,
        (Content::Medication(order), Status::Stopped | Status::Completed, _) => {
            order.end.is_none() && order.start.is_some()
        }
        _ => true,
    };
    let earlier = neighbours.iter().find(|fact| support.same_subject(fact.primary()) && follows(fact.primary()));
    if earlier.is_none() && support.stops_an_order() {
        if let Some(equal) = neighbours.iter().find(|fact| support.was_applied_to(fact.primary())) {
            return Placement::Repeats(equal);
        }
        if let Stopped::One(order) = support.stopped(neighbours.iter().copied()) {
            return Placement::Follows(order);
        }
    }
    earlier.map_or(Placement::New, |fact| Placement::Follows(fact))
}
