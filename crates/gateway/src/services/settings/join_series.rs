//! Joins the results of an unrecognised test name to a known test, by adding a mapping for each of their sources.

use chartgate_core::{Caller, Context, Fact, Kind, MappedField, Mapping, Purpose, Support};
use chartgate_terms::{Number, fold};

use super::Settings;
use crate::storage::Record;
use crate::{Entity, Error, Invalid, Result, Stale};

impl Settings<'_> {
    /// Reads the results of a patient's `series` as `test`, a known name or LOINC code, and gives the series that they
    /// are then in. It does the same for every patient's results that have that name from the same source.
    pub fn join_series(&self, caller: &Caller, patient: &str, series: &str, test: &str) -> Result<String> {
        let planned = self.backend.logged_read(caller, patient, Purpose::Display, |index| {
            let span = index.series(Kind::Lab, series)?;
            let facts = Vec::from_iter(Fact::within(index.view, span)?.into_iter().map(|found| found.record));
            let settings = self.backend.settings(index.view)?;
            Ok((plan(&facts, test, settings.context(jiff::Timestamp::now()))?, facts.iter().map(Fact::id).collect()))
        })?;
        let (mappings, joined) = planned.ok_or(Error::NotFound(Entity::Patient))?;
        mappings.iter().try_for_each(|mapping| self.map(caller, mapping).map(drop))?;
        Ok(joined)
    }
}

/// Tries the mappings on every result first, so that a join which would not work changes nothing.
fn plan(facts: &[Fact], test: &str, context: Context<'_>) -> Result<(Vec<Mapping>, String)> {
    let gone = || Error::Stale(Stale::SeriesChanged);
    if facts.first().ok_or_else(gone)?.meaning().test.is_some() {
        return Err(Invalid::AlreadyRecognised.into());
    }
    let mut mappings = Vec::from_iter(facts.iter().flat_map(Fact::supports).map(|support| mapping(support, test)));
    mappings.sort_by_cached_key(|mapping| (mapping.source.clone(), fold(&mapping.from)));
    mappings.dedup_by_key(|mapping| (mapping.source.clone(), fold(&mapping.from)));
    mappings.iter().try_for_each(Mapping::validate).map_err(Invalid::Mapping)?;
    let (all, mut joined) = ([&mappings[..], context.mappings].concat(), String::new());
    for fact in facts {
        let revision = fact.reinterpreted(Context { mappings: &all, ..context });
        let meaning = revision.as_ref().map_or(fact.meaning(), |revision| revision.fact().meaning());
        let is_number = fact.content().lab().is_some_and(|claim| Number::parse(&claim.value).is_some());
        if meaning.test.is_none() && fact.primary().is_as_printed() {
            return Err(Invalid::RecordedAsPrinted { result: fact.content().to_string() }.into());
        } else if meaning.test.is_none() || (is_number && !meaning.recognised) {
            return Err(Invalid::DoesNotFitTest { result: fact.content().to_string(), test: test.to_owned() }.into());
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
