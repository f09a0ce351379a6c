//! Detects a result that was issued again with a corrected collection date.

use crate::candidate::TrustLevel;
use crate::similarity::SameDraw;
use crate::{Basis, Candidate, Fact, Status, Support, when};

/// Without accession numbers, an amendment is linked only to results within this many days of it.
const NEAR_DAYS: i64 = 31;

/// A fact that the candidate may be another version of, although their dates differ.
#[derive(Clone, Copy)]
pub(crate) struct Redated<'a> {
    pub fact: &'a Fact,
    /// If false, only a reviewer may replace the fact.
    pub is_proved: bool,
}

pub(crate) fn redated<'a>(candidate: &Candidate, neighbours: &[&'a Fact]) -> Option<Redated<'a>> {
    let support = &candidate.support;
    let mut versions: Vec<&Fact> = neighbours.iter().copied().filter(|fact| may_be_versions(support, fact)).collect();
    if versions.iter().any(|fact| support.same_value(fact.primary())) {
        versions.retain(|fact| support.same_value(fact.primary()));
    }
    let fact = versions.iter().copied().max_by_key(|fact| (support.same_accession(fact.primary()), fact.id()))?;
    // A feed's accession number identifies a specimen. A printed one may cover a whole order or patient, so the value
    // must match too.
    let is_proved = versions.len() == 1
        && !are_both_final(support, fact.primary())
        && support.same_accession(fact.primary())
        && ((support.page.is_none() && support.same_issuer(fact.primary())) || support.same_value(fact.primary()));
    let is_unattended = candidate.trust == TrustLevel::Authority && support.basis != Basis::Review;
    (is_proved || !is_unattended).then_some(Redated { fact, is_proved })
}

fn may_be_versions(support: &Support, fact: &Fact) -> bool {
    let other = fact.primary();
    let (first, later) = match (support.write.status(), other.write.status()) {
        (Status::Amended, Status::Amended) if support.issue_order(other).is_some_and(|order| order.is_lt()) => {
            (support, other)
        }
        (Status::Amended, _) | (Status::Final, Status::Preliminary) => (other, support),
        (Status::Final | Status::Preliminary, Status::Amended) | (Status::Preliminary, Status::Final) => {
            (support, other)
        }
        // A laboratory may reissue a report without marking it amended. This does not apply to reviewers: marking the
        // row final is how they say that it is another draw.
        (Status::Final, Status::Final) if support.basis == Basis::Document && support.same_accession(other) => {
            if support.issue_order(other).is_some_and(|order| order.is_lt()) {
                (support, other)
            } else {
                (other, support)
            }
        }
        _ => return false,
    };
    let printed = first.page.as_ref().and_then(|page| page.issued);
    let was_printed_before_the_draw = printed.zip(later.when()).is_some_and(|(printed, drawn)| printed < drawn.date);
    let is_linked = match first.write.accession.is_some() && later.write.accession.is_some() {
        // One order can cover a draw on each day, so a shared accession number is not enough.
        true if are_both_final(first, later) => {
            let follows_both_draws = printed.zip(later.when()).is_some_and(|(printed, drawn)| printed > drawn.date);
            let is_reprint = follows_both_draws && later.issue_order(first).is_some_and(|order| order.is_gt());
            first.same_laboratory(later) && (first.same_value(later) || is_reprint)
        }
        true => first.same_accession(later),
        false => {
            later.write.status() == Status::Amended
                && first.same_laboratory(later)
                && (first.same_value(later) || are_near(first, later))
        }
    };
    let is_on_this_page =
        support.page.is_some() && fact.supports().iter().any(|it| it.document() == support.document());
    let is_separate_result =
        support.is_earlier() || other.is_earlier() || is_on_this_page || was_printed_before_the_draw;
    is_linked && support.same_test(other) && support.same_draw(other) == SameDraw::No && !is_separate_result
}

fn are_both_final(one: &Support, other: &Support) -> bool {
    (one.write.status(), other.write.status()) == (Status::Final, Status::Final)
}

/// Whether the two were collected close together, and the first no later than the amendment was printed.
fn are_near(first: &Support, amendment: &Support) -> bool {
    let printed = amendment.page.as_ref().and_then(|page| page.issued);
    first.when().zip(amendment.when()).is_some_and(|(was, now)| {
        (when::days(was.date) - when::days(now.date)).abs() <= NEAR_DAYS
            && printed.is_none_or(|printed| was.date <= printed)
    })
}
