//! Runs the checks and gives the verdict. This file has no child modules, so only it can make an `Admitted`.

use chartgate_evidence::{Effect, Finding};

use crate::candidate::TrustLevel;
use crate::chart::CheckInput;
use crate::checks::{self, Check, CheckOutput};
use crate::placement::{Placement, place};
use crate::{
    Candidate, Chart, CitedRow, Conflict, Context, Fact, FactId, Patient, Revision, State, Status, Support, Verdict,
    Write, codes,
};

/// The result of [`decide`].
pub enum Outcome {
    /// The write may be stored.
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

/// Everything that storing an admitted write changes.
pub struct Effects {
    /// Notes for the sender. None of them blocks the write.
    pub findings: Vec<Finding>,
    /// What happens to the write's own fact.
    pub change: Change,
    /// The facts that it supersedes.
    pub superseded: Vec<Revision>,
    /// The conflicts to open.
    pub conflicts: Vec<Conflict>,
}

/// What an admitted write does to its fact.
pub enum Change {
    /// It creates a new fact.
    Add(Fact),
    /// A fact gains a support, or is taken back.
    Revise(Revision),
    /// The record has this already, from the same source.
    None(Fact),
}

/// A write that was held or rejected.
pub struct Refused {
    /// As it was sent.
    pub write: Write,
    /// The reasons, gravest first.
    pub findings: Vec<Finding>,
    /// The row of the cited document that agrees with it, or comes nearest.
    pub row: Option<usize>,
    /// The row that it is about, if it names that row's test.
    pub cited_row: Option<CitedRow>,
    /// The facts that it conflicts with or would replace.
    pub against: Vec<FactId>,
    /// Its row has already been admitted or retired, so it need not be queued.
    pub needs_no_review: bool,
}

impl Admitted {
    /// Whether the record already has this fact from the same source.
    pub fn changes_nothing(&self) -> bool {
        matches!(self.effects.change, Change::None(_)) && self.effects.superseded.is_empty()
    }

    /// Whether it is a new fact that replaces none.
    pub fn only_adds(&self) -> bool {
        matches!(&self.effects.change, Change::Add(fact) if fact.replaces().is_none())
    }

    /// Uses up the permission, and returns the changes to store.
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
        candidate.support.fill_from_order(order.primary());
    }
    let case = CheckInput { candidate: &candidate, patient, chart, context };
    let mut found = CheckOutput::default();
    for check in checks {
        check(&case, placement, &mut found);
    }
    let CheckOutput { mut findings, mut conflicts } = found;
    let replaced = placement.replaced().map(Fact::id);

    conflicts.sort_by(|a, b| (&a.parties, &a.finding, a.against).cmp(&(&b.parties, &b.finding, b.against)));
    conflicts.dedup_by(|later, first| {
        let same = later.parties == first.parties && later.finding.code == first.finding.code;
        first.during = if same { first.during.hull(later.during) } else { first.during };
        same
    });
    // Hiding what an authoritative source reports is worse than showing a conflict, so its write is admitted and the
    // conflict stays open.
    let effect = if candidate.trust == TrustLevel::Authority { Effect::Note } else { Effect::Hold };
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
        needs_no_review: on_retired_row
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
    let Candidate { mut support, trust, .. } = candidate;
    support.meaning.bad_dates |= findings.iter().any(|finding| finding.is(&codes::IMPOSSIBLE_DATE));
    let misread = chart.same_row.as_ref().filter(|fact| trust == TrustLevel::Reread && fact.is_current());
    let document = support.document();
    // Undated copies of the row, from other documents, move to the new reading.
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
            let supports = [support].into_iter().chain(copies.clone()).filter(|_| trust != TrustLevel::OwnExport);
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
    // The old reading is superseded, unless another source also supports it.
    superseded.extend(misread.filter(|fact| fact.id() != id).and_then(
        |fact| match fact.supports().iter().all(gives_way) {
            true => Some(fact.superseded_by(id)),
            false => fact.without(gives_way, "read again"),
        },
    ));
    Effects { findings, change, superseded, conflicts }
}

/// Finds the conflicts of a stored fact again, after a change of vocabulary or mappings has changed its meaning.
pub fn conflicts_of(candidate: &Candidate, patient: &Patient, chart: &Chart, context: Context<'_>) -> Vec<Conflict> {
    let case = CheckInput { candidate, patient, chart, context };
    let mut found = CheckOutput::default();
    checks::ALL.iter().for_each(|check| check(&case, Placement::New, &mut found));
    found.conflicts
}

impl Change {
    /// The fact after the change.
    pub fn fact(&self) -> &Fact {
        match self {
            Self::Add(fact) | Self::None(fact) => fact,
            Self::Revise(revision) => revision.fact(),
        }
    }
}
