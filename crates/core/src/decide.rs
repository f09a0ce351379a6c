//! The verdict. This file has no child modules, so only it can make an `Admitted`.

use chartgate_evidence::{Effect, Finding};

use crate::candidate::Standing;
use crate::chart::Case;
use crate::checks::{self, Check, Found};
use crate::placement::{Placement, place};
use crate::{
    Candidate, Chart, CitedRow, Conflict, Context, Fact, FactId, Patient, Revision, State, Status, Support, Verdict,
    Write, codes,
};

pub enum Outcome {
    Admit(Admitted),
    /// The findings say whether it is held or rejected.
    Refuse(Box<Refused>),
}

/// Permission to change the record, in exactly this way.
///
/// No other crate can make one, or copy one:
///
/// ```compile_fail,E0451
/// fn forge(effects: chartgate_core::Effects) -> chartgate_core::Admitted {
///     chartgate_core::Admitted { effects }
/// }
/// ```
///
/// ```compile_fail,E0599
/// fn copy(admitted: chartgate_core::Admitted) -> chartgate_core::Admitted {
///     admitted.clone()
/// }
/// ```
///
/// ```compile_fail,E0277
/// let admitted: chartgate_core::Admitted = serde_json::from_str("{}").unwrap();
/// ```
///
/// It can only be spent:
///
/// ```
/// fn spend(admitted: chartgate_core::Admitted) -> chartgate_core::Effects {
///     admitted.into_effects()
/// }
/// ```
#[must_use]
pub struct Admitted {
    effects: Effects,
}

pub struct Effects {
    pub findings: Vec<Finding>,
    pub change: Change,
    /// The facts that it supersedes.
    pub superseded: Vec<Revision>,
    pub conflicts: Vec<Conflict>,
}

pub enum Change {
    Add(Fact),
    /// A fact gains a support, or is taken back.
    Revise(Revision),
    /// The record has this already, from the same source.
    None(Fact),
}

pub struct Refused {
    /// As it was sent.
    pub write: Write,
    pub findings: Vec<Finding>,
    /// The row of the cited document that agrees with it, or comes nearest.
    pub row: Option<usize>,
    /// The row that it is about, if it names that row's test.
    pub cited_row: Option<CitedRow>,
    /// The facts that it conflicts with or would replace.
    pub against: Vec<FactId>,
    /// Its row has been admitted or retired already, so no one need look at it.
    pub moot: bool,
}

impl Admitted {
    /// The record has this already, from the same source.
    pub fn changes_nothing(&self) -> bool {
        matches!(self.effects.change, Change::None(_)) && self.effects.superseded.is_empty()
    }

    /// It is a new fact, and takes no other's place.
    pub fn only_adds(&self) -> bool {
        matches!(&self.effects.change, Change::Add(fact) if fact.replaces().is_none())
    }

    pub fn into_effects(self) -> Effects {
        self.effects
    }
}

/// Judges a candidate against a patient's record. `entry` is the ledger entry that will hold the decision.
pub fn decide(candidate: Candidate, patient: &Patient, chart: &Chart, context: Context<'_>, entry: u64) -> Outcome {
    decide_by(&checks::ALL, candidate, patient, chart, context, entry)
}

pub(crate) fn decide_by(
    checks: &[Check],
    mut candidate: Candidate,
    patient: &Patient,
    chart: &Chart,
    context: Context<'_>,
    entry: u64,
) -> Outcome {
    candidate.support.entry = entry;
    let placement = place(&candidate, chart);
    if let Some(order) = placement.replaced().filter(|order| candidate.support.ends(order.primary())) {
        candidate.sent.get_or_insert_with(|| Box::new(candidate.support.write.clone()));
        candidate.support.continue_from(order.primary());
    }
    let case = Case { candidate: &candidate, patient, chart, context };
    let mut found = Found::default();
    for check in checks {
        check(&case, placement, &mut found);
    }
    let Found { mut findings, mut conflicts } = found;
    let replaced = placement.replaced().map(Fact::id);

    conflicts.sort_by(|a, b| (&a.parties, &a.finding, a.against).cmp(&(&b.parties, &b.finding, b.against)));
    conflicts.dedup_by(|later, first| {
        let same = later.parties == first.parties && later.finding.code == first.finding.code;
        first.during = if same { first.during.hull(later.during) } else { first.during };
        same
    });
    // A record that hides what its source reports is the greater danger, so authority admits with the conflict open.
    let effect = if candidate.standing == Standing::Authority { Effect::Note } else { Effect::Hold };
    findings.extend(conflicts.iter().map(|conflict| Finding { effect, ..conflict.finding.clone() }));
    findings.append(&mut candidate.findings);
    findings.sort_by(|a, b| b.effect.cmp(&a.effect).then_with(|| a.cmp(b)));
    findings.dedup();

    let verdict = Verdict::of(&findings);
    if verdict == Verdict::Admit {
        return Outcome::Admit(Admitted { effects: admit(candidate, placement, chart, findings, conflicts) });
    }
    if verdict == Verdict::Reject {
        findings.retain(|finding| finding.effect == Effect::Reject);
    }
    let on_admitted_row = chart.same_row.as_ref().is_some_and(Fact::is_current);
    let on_retired_row = findings.iter().any(|finding| finding.is(&codes::ROW_RETIRED));
    Outcome::Refuse(Box::new(Refused {
        findings,
        row: candidate.row,
        cited_row: candidate.support.row().cloned(),
        against: conflicts.iter().filter_map(|conflict| conflict.against).chain(replaced).collect(),
        moot: on_retired_row
            || (on_admitted_row && candidate.support.by_model && candidate.support.write.replaces.is_none()),
        write: candidate.sent.map_or(candidate.support.write, |sent| *sent),
    }))
}

fn admit(
    candidate: Candidate,
    placement: Placement<'_>,
    chart: &Chart,
    mut findings: Vec<Finding>,
    conflicts: Vec<Conflict>,
) -> Effects {
    let Candidate { mut support, standing, .. } = candidate;
    support.meaning.bad_dates |= findings.iter().any(|finding| finding.is(&codes::IMPOSSIBLE_DATE));
    let misread = chart.same_row.as_ref().filter(|fact| standing == Standing::Reread && fact.is_current());
    let document = support.document();
    // Undated copies of the row go where its new reading does.
    let is_copy =
        |other: &&Support| other.is_undated_row() && other.document() != document && support.same_statement(other);
    let copies: Vec<Support> = misread.iter().flat_map(|fact| fact.supports()).filter(is_copy).cloned().collect();
    let gives_way =
        |other: &Support| other.document() == document || copies.iter().any(|copy| copy.entry == other.entry);
    let (change, replaced) = match placement {
        Placement::Repeats(fact) if misread.is_some_and(|misread| misread.id() == fact.id()) => {
            (Change::Revise(fact.with_reading(support)), None)
        }
        Placement::Repeats(fact) => {
            findings.push(codes::DUPLICATE.says(format!("the record already has this, as fact {}", fact.id())));
            let supports = [support].into_iter().chain(copies.clone()).filter(|_| standing != Standing::Echo);
            (fact.with_supports(supports).map_or_else(|| Change::None(fact.clone()), Change::Revise), None)
        }
        Placement::Follows(fact) if support.write.status() == Status::EnteredInError => {
            (Change::Revise(fact.retracted_by(&support)), None)
        }
        Placement::Follows(_) | Placement::MayFollow(_) | Placement::New => {
            let (id, replaces) = (support.entry, placement.replaced().or(misread).map(Fact::id));
            let mut supports = vec![support];
            supports.extend_from_slice(&copies);
            (Change::Add(Fact { id, state: State::Current, supports, replaces }), placement.replaced())
        }
    };
    let id = change.fact().id();
    let mut superseded: Vec<_> = replaced.map(|fact| fact.superseded_by(id)).into_iter().collect();
    // The old reading gives way, unless something else vouches for it too.
    superseded.extend(misread.filter(|fact| fact.id() != id).and_then(
        |fact| match fact.supports().iter().all(gives_way) {
            true => Some(fact.superseded_by(id)),
            false => fact.without(gives_way, "read again"),
        },
    ));
    Effects { findings, change, superseded, conflicts }
}

/// The conflicts of a fact that is in the record already, for when its words have come to mean something else.
pub fn conflicts_of(candidate: &Candidate, patient: &Patient, chart: &Chart, context: Context<'_>) -> Vec<Conflict> {
    let case = Case { candidate, patient, chart, context };
    let mut found = Found::default();
    checks::ALL.iter().for_each(|check| check(&case, Placement::New, &mut found));
    found.conflicts
}

impl Change {
    /// The fact as it stands afterwards.
    pub fn fact(&self) -> &Fact {
        match self {
            Self::Add(fact) | Self::None(fact) => fact,
            Self::Revise(revision) => revision.fact(),
        }
    }
}
