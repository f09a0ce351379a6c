//! Joining an unrecognised name to a test, from the results that bear it. It maps the name for each source.

use chartgate_core::{Caller, Context, Fact, Kind, MappedField, Mapping, Purpose, Support};
use chartgate_terms::{Number, fold};

use crate::storage::Record;
use crate::{Error, Gateway, Result, Trend};

impl Gateway {
    /// Reads the results of a patient's `series` as `test`, a known name or LOINC code, and gives the series that they
    /// are then in. It does the same for every patient's results that have that name from the same source.
    pub fn join(&self, caller: &Caller, patient: &str, series: &str, test: &str) -> Result<String> {
        let planned = self.logged_read(caller, patient, Purpose::Display, |index| {
            let span = index.series(Kind::Lab, series)?;
            let facts = Vec::from_iter(Fact::within(index.view, span)?.into_iter().map(|found| found.record));
            let settings = self.settings(index.view)?;
            Ok((plan(&facts, test, settings.context(jiff::Timestamp::now()))?, facts.iter().map(Fact::id).collect()))
        })?;
        let (mappings, joined) = planned.ok_or(Error::NotFound("patient"))?;
        mappings.iter().try_for_each(|mapping| self.map(caller, mapping).map(drop))?;
        Ok(joined)
    }
}

impl Trend {
    /// Whether a result is in it because of this mapping of a name.
    pub fn follows(&self, mapping: &Mapping) -> bool {
        self.points.iter().map(|point| point.printed.fact.primary()).any(|support| {
            support.comes_from(&mapping.source) && mapping.covers(MappedField::Name, Some(support.write.content.name()))
        })
    }
}

/// Tries the mappings on every result first, so that a join which would not work changes nothing.
fn plan(facts: &[Fact], test: &str, context: Context<'_>) -> Result<(Vec<Mapping>, String)> {
    let gone = || Error::Stale("no result has that name now: someone has joined or changed it; look again".into());
    if facts.first().ok_or_else(gone)?.meaning().test.is_some() {
        return Err(Error::invalid("that name is already recognised, as a test of its own"));
    }
    let mut mappings = Vec::from_iter(facts.iter().flat_map(Fact::supports).map(|support| mapping(support, test)));
    mappings.sort_by_cached_key(|mapping| (mapping.source.clone(), fold(&mapping.from)));
    mappings.dedup_by_key(|mapping| (mapping.source.clone(), fold(&mapping.from)));
    if let Some(fault) = mappings.iter().find_map(Mapping::fault) {
        return Err(Error::invalid(fault));
    }
    let (all, mut joined) = ([&mappings[..], context.mappings].concat(), String::new());
    for fact in facts {
        let revision = fact.reinterpreted(Context { mappings: &all, ..context });
        let meaning = revision.as_ref().map_or(fact.meaning(), |revision| revision.fact().meaning());
        let is_number = fact.content().lab().is_some_and(|claim| Number::parse(&claim.value).is_some());
        if meaning.test.is_none() && fact.primary().is_as_printed() {
            let remedy = "its specimen or section is in doubt, not its name; correct that result with a LOINC code";
            return Err(Error::Invalid(format!("{} is recorded as printed: {remedy}", fact.content())));
        } else if meaning.test.is_none() || (is_number && !meaning.recognised) {
            return Err(Error::Invalid(format!("the unit or specimen of {} does not fit {test}", fact.content())));
        }
        joined.clone_from(&meaning.series);
    }
    Ok((mappings, joined))
}

/// For the narrowest source that is known: the laboratory on the letterhead, before whoever filed the report.
fn mapping(support: &Support, test: &str) -> Mapping {
    let source = match &support.page {
        Some(page) => page.laboratory.as_ref().unwrap_or(&page.filed_by),
        None => support.proposed_by.as_ref().unwrap_or(&support.source),
    };
    let from = support.write.content.name().to_owned();
    Mapping { source: source.clone(), field: MappedField::Name, from, to: test.to_owned() }
}
