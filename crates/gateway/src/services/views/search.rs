//! Searching one patient's record in two steps: list candidates from the index, then load only as many as are needed.

use std::collections::BTreeSet;

use chartgate_core::{Document, Fact, FactId, Interval, Kind, When};
use chartgate_formats::fhir::Exporter;
use chartgate_store::{EntryId, Scope, Tag};

use super::items::{Described, FactGroup, Verbatim};
use super::reader::{PatientKey, RecordReader, Version};
use crate::Result;
use crate::records::{FactVersions, Filing, VerbatimKind, VerbatimRecord};
use crate::storage::{Index, Record, Slot, Space, Span, Stored, components_tag};
use crate::txn::prefetch;

const DAY_SECONDS: i64 = 86_400;
/// No time zone moves a moment this far from the day that it is written on.
const OFFSET_SECONDS_MAX: i64 = 2 * DAY_SECONDS;
/// The index keeps the order of days only this far from 1970.
const DAYS_INDEXED: u64 = 90_000;

/// What the index can list. It may list more than was asked for, and never less.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    /// Every document.
    Documents,
    /// Every report, or every panel.
    Verbatim(VerbatimKind),
    /// Every current fact of one kind.
    Facts(Kind),
    /// The latest versions of these facts.
    FactsById(&'a [FactId]),
    /// The current facts to which their source gave one of these identifiers.
    FactsByIdentifier(&'a [&'a str]),
    /// Current results, each with a bound on its time.
    Results {
        /// Only those that have one of these codes.
        loinc_codes: Option<&'a [&'a str]>,
        /// Only dated ones, and of those only where this accepts the interval in which the result starts.
        starts: Option<&'a dyn Fn(Interval) -> bool>,
    },
}

/// An index row that may lead to a match.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// The ledger entry of the item's last change.
    pub entry: u64,
    /// When its result starts, as closely as the index tells.
    pub starts: Interval,
}

/// The latest version of what a candidate leads to.
#[derive(Clone, Debug)]
pub enum Item {
    /// One or more current facts.
    Facts(FactGroup),
    /// A document.
    Document(Box<Described<Document>>),
    /// A report or a panel.
    Verbatim(Version<Verbatim>),
}

impl RecordReader<'_> {
    /// Lists candidates without reading them.
    pub fn candidates(&mut self, patient: PatientKey, selection: Selection<'_>) -> Result<Vec<Candidate>> {
        let scope = self.scope(patient)?;
        let entries = match selection {
            Selection::Documents => Space::Documents.all(scope).entries(self.view)?,
            Selection::Verbatim(kind) => Space::Reports.group(scope, kind.index_group()).entries(self.view)?,
            Selection::Facts(kind) => Space::of(kind).all(scope).entries(self.view)?,
            Selection::FactsById(ids) => {
                let facts = ids.iter().filter_map(|id| Fact::get_in(self.view, scope, *id).transpose());
                facts.map(|fact| Ok(fact?.entry)).collect::<Result<_>>()?
            }
            Selection::FactsByIdentifier(values) => {
                Vec::from_iter(keyed(&mut self.index(scope), Space::ResourceIdentifiers, values)?)
            }
            Selection::Results { loinc_codes, starts } => return results(&mut self.index(scope), loinc_codes, starts),
        };
        Ok(entries.into_iter().map(|entry| Candidate { entry, starts: Interval::ALWAYS }).collect())
    }

    /// The items at some candidates, each with its candidate's entry. Facts that are shown together come once, at the
    /// first one's entry. `is_wanted` saves rendering facts that cannot match.
    pub fn load(
        &mut self,
        patient: PatientKey,
        candidates: &[Candidate],
        exporter: Exporter<'_>,
        is_wanted: impl Fn(&Fact) -> bool,
    ) -> Result<Vec<(u64, Item)>> {
        let (scope, mut items) = (self.scope(patient)?, Vec::new());
        let mut facts: Vec<Stored<Fact>> = self.stored(scope, candidates.iter().map(|it| it.entry))?;
        let rest =
            &BTreeSet::from_iter(candidates.iter().map(|it| it.entry)) - &facts.iter().map(|it| it.entry).collect();
        facts.retain(|fact| fact.record.is_current() && is_wanted(&fact.record));
        prefetch_facts(&mut self.index(scope), &facts)?;
        let mut rendered = BTreeSet::new();
        for fact in &facts {
            if !rendered.contains(&fact.id) {
                let history = FactVersions::of(&mut self.index(scope), fact.id)?;
                let group = self.latest_group(&history, exporter)?;
                if group.version.id == history.root {
                    rendered.extend(group.facts.iter().copied());
                    items.push((fact.entry, Item::Facts(group)));
                }
            }
        }
        let filings: Vec<Stored<Filing>> = self.stored(scope, rest.iter().copied())?;
        let records: Vec<Stored<VerbatimRecord>> = self.stored(scope, rest)?;
        let descriptions = filings.iter().map(|filing| Space::Descriptions.tag(scope, 0, filing.id));
        let versions = records.iter().map(|record| Space::Versions.tag(scope, record.id, 0));
        prefetch(self.view, &Vec::from_iter(descriptions.chain(versions)))?;
        for filing in &filings {
            items.push((filing.entry, Item::Document(Box::new(self.described_document(filing, 1)?))));
        }
        for record in &records {
            items.extend(self.verbatim_versions(record, 1)?.pop().map(|latest| (record.entry, Item::Verbatim(latest))));
        }
        Ok(items)
    }

    /// The current facts at some candidates, each with its candidate's entry, ready to be read one by one.
    pub fn load_fact_ids(&mut self, patient: PatientKey, candidates: &[Candidate]) -> Result<Vec<(u64, FactId)>> {
        let scope = self.scope(patient)?;
        let mut facts: Vec<Stored<Fact>> = self.stored(scope, candidates.iter().map(|it| it.entry))?;
        facts.retain(|fact| fact.record.is_current());
        prefetch_facts(&mut self.index(scope), &facts)?;
        Ok(facts.iter().map(|fact| (fact.entry, fact.id)).collect())
    }

    /// The records of one kind, and of one patient, among these entries.
    fn stored<R: Record>(
        &mut self,
        scope: Scope,
        entries: impl IntoIterator<Item = EntryId>,
    ) -> Result<Vec<Stored<R>>> {
        prefetch(self.view, &[Space::Patients.tag(scope, 0, 0)])?;
        Ok(R::at_each(self.view, entries)?.into_iter().filter(|stored| stored.scope == scope).collect())
    }
}

/// Makes rendering these facts cost a few round trips in all, and not several each.
fn prefetch_facts(index: &mut Index<'_>, facts: &[Stored<Fact>]) -> Result<()> {
    let ids: Vec<_> = facts.iter().flat_map(|fact| fact.record.replaces().into_iter().chain([fact.id])).collect();
    let mut tags: Vec<_> = ids.iter().map(|id| Space::Versions.tag(index.scope, *id, 0)).collect();
    for Stored { record: fact, .. } in facts {
        tags.extend(components_tag(index, fact)?);
        for party in fact.parties() {
            tags.push(index.party(&party)?);
        }
    }
    prefetch(index.view, &tags)?;
    Ok(index.view.prefetch_entries(&ids)?)
}

fn keyed(index: &mut Index<'_>, space: Space, keys: &[&str]) -> Result<BTreeSet<EntryId>> {
    let mut entries = BTreeSet::new();
    for key in keys {
        let tag = index.key(space, &[key.as_bytes()])?;
        entries.extend(index.view.tagged(tag)?);
    }
    Ok(entries)
}

/// Index rows hide their series and day, so one fact of each series is read to learn what its rows mean.
fn results(
    index: &mut Index<'_>,
    codes: Option<&[&str]>,
    accepts: Option<&dyn Fn(Interval) -> bool>,
) -> Result<Vec<Candidate>> {
    let rows = Space::Labs.all(index.scope).rows(index.view)?;
    let coded = keyed(index, Space::OtherCodes, codes.unwrap_or_default())?;
    let lasting = BTreeSet::from_iter(Span::of(Space::LastingLabs.tag(index.scope, 0, 0)).entries(index.view)?);
    let series: Vec<_> = rows.chunk_by(|(one, _), (other, _)| one.group == other.group).collect();
    let samples = Fact::at_each(index.view, series.iter().map(|rows| rows[0].1))?;
    let mut candidates = Vec::new();
    for (rows, sample) in series.into_iter().zip(samples) {
        let is_wanted = codes.is_none_or(|codes| codes.iter().any(|code| is_series_of(&sample.record, code)));
        let epoch = Slot::of(index.slot_at(sample.record.primary(), When::parse("1970-01-01"))?).day;
        for &(tag, entry) in rows.iter().filter(|(_, entry)| is_wanted || coded.contains(entry)) {
            let starts = start_of(tag, epoch);
            if lasting.contains(&entry) || accepts.is_none_or(|accepts| starts.is_some_and(accepts)) {
                candidates.push(Candidate { entry, starts: starts.unwrap_or(Interval::ALWAYS) });
            }
        }
    }
    Ok(candidates)
}

fn is_series_of(fact: &Fact, code: &str) -> bool {
    let meaning = fact.meaning();
    meaning.loinc.as_deref() == Some(code)
        || chartgate_terms::by_loinc(code).is_some_and(|test| meaning.series.split('|').next() == Some(test.key()))
        || meaning.series.split('|').next() == Some(code)
}

/// When the result at an index row starts, given its series' day number for 1970-01-01. `None` if it is undated.
fn start_of(tag: Tag, epoch: u64) -> Option<Interval> {
    let day = Some(Slot::of(tag).day).filter(|day| *day != 0)?;
    let midnight = (day.cast_signed() - epoch.cast_signed()) * DAY_SECONDS;
    let near = Interval { from: midnight - OFFSET_SECONDS_MAX, to: midnight + DAY_SECONDS + OFFSET_SECONDS_MAX };
    Some(if day.abs_diff(epoch) < DAYS_INDEXED { near } else { Interval::ALWAYS })
}
