//! Finds the earlier version of a result that arrives in a message.
//!
//! A result is identified by its order, service, test, sub-id, parent, specimen and collection time. A final result is
//! replaced only by an explicit correction that identifies it.

use chartgate_evidence::{Claim, Finding};
use chartgate_terms::{Specimen, fold};

use crate::{Chart, Fact, ResultId, Status, Support, When, Write, codes};

/// The parts of a message result's `record` key, `ORDER|SERVICE|TEST|SUB-ID|COUNT`. Stores depend on this layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordName<'a> {
    /// The sender and its order number.
    pub order: &'a str,
    /// The ordered service or panel (OBR-4).
    pub service: &'a str,
    /// The result's own test (OBX-3).
    pub test: &'a str,
    /// Tells apart results with the same test (OBX-4).
    pub sub_id: &'a str,
    /// Counts the results with this test and sub-id in the message. It is weak evidence, since a later message may omit
    /// some.
    pub count: usize,
}

/// How well one detail of two results' identities matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Differs,
    /// One of them leaves it out, or is less exact.
    Open,
    Same,
}

impl<'a> RecordName<'a> {
    /// Parses a write's `record`, if it has this form.
    pub fn of(write: &'a Write) -> Option<Self> {
        let mut parts = write.record.as_ref()?.rsplitn(5, '|');
        let count = parts.next()?.parse().ok()?;
        Some(Self { count, sub_id: parts.next()?, test: parts.next()?, service: parts.next()?, order: parts.next()? })
    }
}

impl std::fmt::Display for RecordName<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}|{}|{}|{}|{}", self.order, self.service, self.test, self.sub_id, self.count)
    }
}

impl Chart {
    /// Picks the earlier version of `write` among the current facts that have its source, order and test.
    pub fn find_version(&mut self, write: &Write, facts: Vec<Fact>) {
        let family: Vec<(&Fact, &Write)> =
            facts.iter().filter_map(|fact| Some((fact, write_with_same_name(fact, write)?))).collect();
        let (version, doubt) = pick_version(write, &family);
        (self.same_record, self.version_doubt) = (version.cloned(), doubt);
    }

    /// If [`Self::find_version`] found nothing, looks for a result that `source` sent under another order number or
    /// test code.
    pub fn find_renamed_version(&mut self, source: &str, write: &Write) {
        if write.result_id.is_none() || self.same_record.is_some() || self.version_doubt.is_some() {
            return;
        }
        let renamed = self.neighbours.iter().filter(|fact| fact.is_current()).filter_map(|fact| {
            let mut own = fact.supports().iter().rev().filter(|support| support.comes_from(source));
            Some((fact, &own.find(|support| is_renamed(write, &support.write))?.write))
        });
        let (version, doubt) = pick_version(write, &renamed.collect::<Vec<_>>());
        (self.same_record, self.version_doubt) = (version.cloned(), doubt);
    }
}

impl Write {
    /// Whether it says that an earlier result was wrong.
    pub fn is_correction(&self) -> bool {
        matches!(self.status(), Status::Amended | Status::EnteredInError)
            || self.result_id.as_ref().is_some_and(|id| id.corrects)
    }

    /// Whether nothing says that they were collected at different times, or from different specimens.
    pub fn may_share_specimen(&self, other: &Self) -> bool {
        time_fit(self, other).min(specimen_fit(self, other)) != Match::Differs
    }

    /// Whether both state a sub-id or a parent, and these differ, as for two organisms of one culture.
    pub fn is_other_part(&self, other: &Self) -> bool {
        self.result_id.is_some() && part_fit(self, other) == Match::Differs
    }
}

impl Support {
    /// Whether the same source sent both, and identified them as different results.
    pub(crate) fn is_other_result(&self, other: &Self) -> bool {
        let sender = |support: &'_ Self| support.proposed_by.clone().unwrap_or_else(|| support.source.clone());
        self.write.result_id.is_some()
            && other.write.record.is_some()
            && (self.write.record != other.write.record || fit(&self.write, &other.write) == Match::Differs)
            && sender(self) == sender(other)
    }
}

/// The latest of the fact's writes that has the same order and test as `write`.
fn write_with_same_name<'a>(fact: &'a Fact, write: &Write) -> Option<&'a Write> {
    let ours = RecordName::of(write)?;
    let is_named =
        |other: &&Write| RecordName::of(other).is_some_and(|it| (it.order, it.test) == (ours.order, ours.test));
    fact.supports().iter().rev().map(|support| &support.write).find(is_named)
}

/// Whether the two share an order and a test only through the other number or code of one of them.
fn is_renamed(ours: &Write, theirs: &Write) -> bool {
    let Some((one, other)) = RecordName::of(ours).zip(RecordName::of(theirs)) else { return false };
    let is_alias = |write: &Write, alias: fn(&ResultId) -> &Option<String>, name: &str| {
        write.result_id.as_ref().is_some_and(|id| alias(id).as_deref() == Some(name))
    };
    let is_shared = |alias, ours_is: &str, theirs_is: &str| {
        ours_is == theirs_is || is_alias(ours, alias, theirs_is) || is_alias(theirs, alias, ours_is)
    };
    // Format 1 stored no `result_id`, so a look-up by order misses its results even when the numbers are equal.
    ((one.order, one.test) != (other.order, other.test) || theirs.result_id.is_none())
        && is_shared(|id| &id.other_order, one.order, other.order)
        && is_shared(|id| &id.other_test, one.test, other.test)
}

/// Picks the fact that `ours` replaces. The finding is set when a reviewer must confirm or make that choice.
fn pick_version<'a>(ours: &Write, family: &[(&'a Fact, &Write)]) -> (Option<&'a Fact>, Option<Finding>) {
    let doubt = |facts: &[(&'a Fact, &Write)], why: &str| {
        let shown: Vec<_> = facts.iter().map(|(fact, _)| format!("fact {}, {}", fact.id(), fact.content())).collect();
        let finding = codes::UNCLEAR_CORRECTION.says(format!("{why}: {}", shown.join("; ")));
        (facts.first().filter(|_| facts.len() == 1).map(|(fact, _)| *fact), Some(finding))
    };
    let best = family.iter().map(|(_, theirs)| fit(ours, theirs)).max().filter(|best| *best != Match::Differs);
    let fitting: Vec<_> = family.iter().filter(|(_, theirs)| Some(fit(ours, theirs)) == best).copied().collect();
    if fitting.is_empty() {
        let near: Vec<_> = family.iter().filter(|(_, theirs)| !ours.is_other_part(theirs)).copied().collect();
        let only_time_changed = |theirs: &Write| {
            ours.status() == Status::Amended && same_value(ours, theirs) && specimen_fit(ours, theirs) == Match::Same
        };
        return match near[..] {
            _ if near.is_empty() || !ours.is_correction() => (None, None),
            [(fact, theirs)] if only_time_changed(theirs) => (Some(fact), None),
            _ => doubt(&near, "it corrects a result, and its time, specimen or service is not that of"),
        };
    }
    let among = |write: &Write| write.result_id.as_ref().map(|id| id.among.unwrap_or((1, 1)));
    let (place, total) = among(ours).unwrap_or((1, 1));
    let listed = fitting.iter().filter_map(|(_, theirs)| among(theirs)).map(|(_, total)| total).max();
    let only = |is_it: &dyn Fn(&Write) -> bool| {
        let mut found = fitting.iter().filter(|(_, theirs)| is_it(theirs));
        found.next().filter(|_| found.next().is_none()).copied()
    };
    let (fact, theirs) = if total < listed.unwrap_or(1).max(fitting.len()) {
        // The message omits some of the results, so their positions cannot be compared.
        match only(&|theirs| same_value(ours, theirs)) {
            Some(equal) => equal,
            None => return doubt(&fitting, "nothing says which of its order's results it is"),
        }
    } else {
        let in_place = |theirs: &Write| among(theirs).map_or(ours.record == theirs.record, |(at, _)| at == place);
        match only(&|theirs| total == 1 || in_place(theirs)) {
            Some(found) => found,
            None => return (None, None),
        }
    };
    let is_settled = fact.write().status() != Status::Preliminary && ours.status() == Status::Final;
    let loses_specimen = specimen(ours).is_none()
        && ours.status() != Status::EnteredInError
        && specimen(theirs).is_some_and(|stated| !Specimen::parse(stated).is_some_and(Specimen::is_blood))
        && ours.content.lab().is_some_and(|claim| claim.loinc.is_none());
    if is_settled && !ours.is_correction() && !same_value(ours, theirs) {
        doubt(&[(fact, theirs)], "it is not marked as a correction, and differs from the final result")
    } else if loses_specimen {
        doubt(&[(fact, theirs)], "it does not state the specimen of")
    } else {
        (Some(fact), None)
    }
}

fn fit(ours: &Write, theirs: &Write) -> Match {
    let service = |write| RecordName::of(write).map(|name| name.service);
    let is_renumbered = ours.result_id.as_ref().zip(theirs.result_id.as_ref()).is_some_and(|(one, other)| {
        one.numbers.iter().any(|(field, number)| other.numbers.get(field).is_some_and(|theirs| theirs != number))
    });
    match (service(ours) == service(theirs) && !is_renumbered, part_fit(ours, theirs)) {
        (true, Match::Same) => time_fit(ours, theirs).min(specimen_fit(ours, theirs)).min(instance_fit(ours, theirs)),
        _ => Match::Differs,
    }
}

fn instance_fit(ours: &Write, theirs: &Write) -> Match {
    let instances = [ours, theirs].map(|write| write.result_id.as_ref()?.instance.as_ref());
    let may_follow = theirs.status() == Status::Preliminary && ours.status() != Status::Preliminary;
    match instances {
        [Some(one), Some(other)] if one != other && (may_follow || same_value(ours, theirs)) => Match::Open,
        [Some(one), Some(other)] if one != other => Match::Differs,
        _ => Match::Same,
    }
}

fn part_fit(ours: &Write, theirs: &Write) -> Match {
    let stated = |one: &str, other: &str| match one == other {
        true => Match::Same,
        false if one.is_empty() || other.is_empty() => Match::Open,
        false => Match::Differs,
    };
    let sub_ids = match [ours, theirs].map(|write| RecordName::of(write).map_or("", |name| name.sub_id)) {
        ["" | "1", "" | "1"] => Match::Same,
        [one, other] => stated(one, other),
    };
    // Format 1 kept no parent.
    let parents = ours.result_id.as_ref().zip(theirs.result_id.as_ref());
    sub_ids.min(parents.map_or(Match::Same, |(one, other)| stated(&one.parent, &other.parent)))
}

fn time_fit(ours: &Write, theirs: &Write) -> Match {
    let clock = |when: When| (when.date, when.time);
    match (ours.content.when(), theirs.content.when()) {
        (None, None) => Match::Same,
        // One of them may lack its zone.
        (Some(one), Some(other)) if clock(one) == clock(other) => Match::Same,
        (Some(one), Some(other)) if one.time.is_some() && other.time.is_some() => {
            if one.earliest() == other.earliest() { Match::Same } else { Match::Differs }
        }
        (Some(one), Some(other)) if one.date != other.date => Match::Differs,
        _ => Match::Open,
    }
}

fn specimen_fit(ours: &Write, theirs: &Write) -> Match {
    let agree = |one: &str, other: &str| match Specimen::parse_whole(one).zip(Specimen::parse_whole(other)) {
        Some((one, other)) => one.agrees_with(other),
        None => fold(one) == fold(other),
    };
    match (specimen(ours), specimen(theirs)) {
        (one, other) if one == other => Match::Same,
        (Some(one), Some(other)) if !agree(one, other) => Match::Differs,
        _ => Match::Open,
    }
}

fn specimen(write: &Write) -> Option<&str> {
    write.content.lab()?.specimen.as_deref()
}

fn same_value(ours: &Write, theirs: &Write) -> bool {
    let number = |claim: &Claim| chartgate_terms::Number::parse(&claim.value);
    ours.content.lab().zip(theirs.content.lab()).is_some_and(|(one, other)| {
        one.comparator == other.comparator
            && (one.value == other.value || number(one).is_some() && number(one) == number(other))
            && one.unit.as_ref().zip(other.unit.as_ref()).is_none_or(|(one, other)| one == other)
    })
}
