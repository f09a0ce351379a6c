//! Facts change only along their kind's declared transitions, whoever asks.

use std::cmp::Ordering;

use super::CheckOutput;
use crate::candidate::TrustLevel;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Basis, Fact, Kind, State, Status, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    let retracts = support.write.status() == Status::EnteredInError;
    if let Some(doubt) = case.chart.version_doubt.as_ref().filter(|_| support.basis != Basis::Review)
        && support.write.replaces.is_none()
        && !matches!(placement, Placement::Repeats(_))
    {
        return found.findings.push(doubt.clone());
    }
    match placement {
        Placement::Follows(earlier) => follow(case, earlier, found),
        Placement::MayFollow(earlier) => {
            follow(case, earlier, found);
            if support.basis != Basis::Review {
                let (id, content) = (earlier.id(), earlier.content());
                let date = content.date().unwrap_or("no date");
                let message = format!("it may be another issue of fact {id}, {content}, which has {date}");
                found.findings.retain(|finding| !finding.is(&codes::SUPERSEDES));
                found.findings.push(codes::MAY_CORRECT_DATE.says(message).on("collected"));
            }
        }
        Placement::New if retracts => {
            found.findings.push(codes::NOTHING_TO_RETRACT.says("the record has no such fact to take back"));
        }
        Placement::New | Placement::Repeats(_) => {}
    }
    // An amendment may return to an old value; a copy of the old version may not.
    let is_later = |current: &Fact| support.issue_order(current.primary()) == Some(Ordering::Greater);
    let is_news = support.basis == Basis::Source || placement.replaced().is_some_and(is_later);
    let may_return = support.basis == Basis::Review || (support.write.status() == Status::Amended && is_news);
    if matches!(placement, Placement::Repeats(_))
        || may_return
        || support.write.replaces.is_some()
        || support.write.kind() != Kind::Lab
    {
        return;
    }
    // Changing an answer back, here or during a merge, may return a row to its own earlier reading. That is allowed.
    let is_carried = case.candidate.trust == TrustLevel::Authority && support.basis == Basis::Document;
    let is_own_reading = |fact: &&Fact| {
        (is_carried
            || case.candidate.trust == TrustLevel::Reread
            || case.chart.same_row.as_ref().is_some_and(Fact::is_unproved))
            && fact.supports().iter().any(|other| other.shares_row(support))
    };
    for fact in case.chart.neighbours.iter().filter(|fact| !is_own_reading(fact)) {
        if let State::Superseded { by } = fact.state()
            && support.same_statement(fact.primary())
            && (fact.write().status() != Status::Preliminary || support.write.status() == Status::Preliminary)
        {
            let message = format!("this result is fact {}, which fact {by} has superseded", fact.id());
            found.findings.push(codes::ILLEGAL_TRANSITION.says(message));
        }
    }
}

fn follow(case: &CheckInput<'_>, earlier: &Fact, found: &mut CheckOutput) {
    let (write, id) = (&case.support().write, earlier.id());
    let (kind, from) = (write.kind(), earlier.write().status());
    // Naming the result that a write replaces makes it an amendment, unless it says otherwise.
    let names_it =
        write.replaces.is_some() || case.chart.same_record.is_some() || case.support().basis == Basis::Review;
    let to = match (write.status, from) {
        (None | Some(Status::Final), Status::Final) | (None, Status::Amended) if names_it && kind == Kind::Lab => {
            Status::Amended
        }
        _ => write.status(),
    };
    let illegal = if earlier.write().kind() != kind {
        Some(format!("fact {id} is of another kind"))
    } else if !earlier.is_current() {
        Some(format!("fact {id} is no longer current"))
    } else if case.support().basis == Basis::Document
        && case.support().issue_order(earlier.primary()) == Some(Ordering::Less)
    {
        Some(format!("fact {id} is from a later report than this one"))
    } else {
        (!from.may_become(to, kind))
            .then(|| format!("fact {id} is {}, and cannot become {}", from.as_str(), to.as_str()))
    };
    let entitled = match case.candidate.trust {
        TrustLevel::Authority => true,
        // A report may amend a result, but a claim may not choose which one. OCR is too unreliable to amend anything.
        TrustLevel::Read | TrustLevel::Reread => write.replaces.is_none() && !case.support().is_unconfirmed_scan(),
        TrustLevel::Unproved | TrustLevel::OwnExport | TrustLevel::ConfirmedByClaim => false,
    };
    if !entitled {
        found.findings.push(codes::CLAIM_CANNOT_SUPERSEDE.says(format!("it would replace fact {id}")));
    }
    match illegal {
        Some(message) => found.findings.push(codes::ILLEGAL_TRANSITION.says(message).on("status")),
        None if !entitled => {}
        None if to == Status::EnteredInError => {
            found.findings.push(codes::RETRACTS.says(format!("it takes back fact {id}")))
        }
        None => found.findings.push(codes::SUPERSEDES.says(format!("it supersedes fact {id}, {}", earlier.content()))),
    }
}
