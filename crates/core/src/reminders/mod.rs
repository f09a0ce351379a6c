//! Preventive-care reminders: rules kept as data, applied to the facts that are admitted for `care`.

mod mention;
mod rules;
mod subjects;
#[cfg(test)]
mod tests;
mod wording;

use jiff::Span;
use jiff::civil::Date;
use serde::Serialize;

use crate::{Kind, Patient, Status};
pub use mention::Mention;
use rules::{Criterion, RULES, Rule};

/// One preventive-care rule as it applies to one patient.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reminder {
    /// The rule's id.
    pub rule: &'static str,
    /// The rule's name, for people.
    pub title: &'static str,
    /// Whether it is due.
    pub state: ReminderState,
    /// When the latest test or procedure stops counting.
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::Date>"))]
    pub due: Option<Date>,
    /// What the guideline recommends.
    pub advice: &'static str,
    /// A condition of the guideline that the record cannot confirm.
    pub assumes: Option<&'static str>,
    /// The guideline that the rule comes from.
    pub guideline: &'static str,
    /// The facts that the answer rests on.
    pub used: Vec<Mention>,
    /// Held writes, and facts that are not admitted for `care`, which might change the answer.
    pub might_change: Vec<Mention>,
}

/// Whether a reminder is due. The variants sort from most to least urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ReminderState"))]
pub enum ReminderState {
    /// The last test or procedure no longer counts.
    Due,
    /// The record has nothing that meets the rule.
    NoRecord,
    /// The rule applies only if something that is not yet admitted for `care` is true.
    MightApply,
    /// A test or procedure in the record still counts.
    UpToDate,
}

/// The rules that apply to a patient. One that depends on age needs a birth date.
pub fn remind(patient: &Patient, record: &[Mention], today: Date) -> Vec<Reminder> {
    let mut reminders: Vec<_> = RULES.rule.iter().filter_map(|rule| apply(rule, patient, record, today)).collect();
    reminders.sort_by_key(|reminder| (reminder.state, reminder.due));
    reminders
}

fn apply(rule: &'static Rule, patient: &Patient, record: &[Mention], today: Date) -> Option<Reminder> {
    let in_ages = |(from, to)| patient.born.iter().any(|born| (from..=to).contains(&age(*born, today)));
    if !rule.ages.is_none_or(in_ages) || rule.sex.zip(patient.sex).is_some_and(|(asked, known)| asked != known) {
        return None;
    }
    let (needed, excluding) = (Diagnosed::with(&rule.needs, record), Diagnosed::with(&rule.unless, record));
    let lacks_condition = rule.needs.is_some() && needed.certain.is_none();
    if (lacks_condition && needed.doubtful.is_empty()) || (excluding.certain.is_some() && excluding.doubtful.is_empty())
    {
        return None;
    }

    let meeting = || {
        let pairs = rule.met_by.iter().flat_map(|way| record.iter().map(move |mention| (way, mention)));
        pairs
            .filter(|(way, mention)| way.is(mention))
            .map(|(way, mention)| (covered_until(way, mention, patient), mention))
    };
    let best = meeting()
        .filter_map(|(until, mention)| until.zip(mention.is_usable().then_some(mention)))
        .max_by_key(|(until, mention)| (*until, mention.date));
    let until = best.map(|(until, _)| until);
    // An undated fact could be recent, so it might change any rule that is not already met for life.
    let could_extend = |(other, mention): &(Option<Date>, &Mention)| match other {
        Some(_) => !mention.is_usable() && *other > until,
        None => mention.date.is_none() && until != Some(Date::MAX),
    };
    let unsure = meeting()
        .filter(could_extend)
        .map(|(_, mention)| Mention { withheld: mention.withheld.or(Some("it has no date")), ..mention.clone() });
    let state = match until {
        _ if lacks_condition || excluding.certain.is_some() => ReminderState::MightApply,
        None => ReminderState::NoRecord,
        Some(until) if until <= today => ReminderState::Due,
        Some(_) => ReminderState::UpToDate,
    };
    Some(Reminder {
        rule: &rule.id,
        title: &rule.title,
        state,
        due: until.filter(|until| *until != Date::MAX),
        advice: &rule.advice,
        assumes: rule.assumes.as_deref(),
        guideline: &rule.guideline,
        used: [needed.certain, excluding.certain, best.map(|(_, mention)| mention)]
            .into_iter()
            .flatten()
            .cloned()
            .collect(),
        might_change: needed.doubtful.into_iter().chain(excluding.doubtful).cloned().chain(unsure).collect(),
    })
}

/// What the record says about one condition.
struct Diagnosed<'a> {
    certain: Option<&'a Mention>,
    /// Unusable statements that say the opposite of the usable ones.
    doubtful: Vec<&'a Mention>,
}

impl<'a> Diagnosed<'a> {
    fn with(condition: &Option<String>, record: &'a [Mention]) -> Self {
        let is_it =
            |mention: &&Mention| mention.kind == Kind::Diagnosis && condition.as_deref() == Some(mention.subject);
        let (usable, mut doubtful): (Vec<_>, Vec<_>) =
            record.iter().filter(is_it).partition(|mention| mention.is_usable());
        let certain = usable.into_iter().find(|mention| mention.status == Status::Active);
        doubtful.retain(|mention| (mention.status == Status::Active) != certain.is_some());
        Self { certain, doubtful }
    }
}

/// The date until which `mention` meets the rule. `None` if it is undated, or was done too young to count.
fn covered_until(way: &Criterion, mention: &Mention, patient: &Patient) -> Option<Date> {
    let done = mention.date.filter(|done| patient.born.iter().all(|born| age(*born, *done) >= way.from_age))?;
    Some(way.months.map_or(Date::MAX, |months| done.saturating_add(Span::new().months(months))))
}

/// In completed years.
pub fn age(born: Date, on: Date) -> i16 {
    on.year() - born.year() - i16::from((on.month(), on.day()) < (born.month(), born.day()))
}
