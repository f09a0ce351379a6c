//! Lists of current facts: in the order of admission, or by series.

use chartgate_core::{Caller, Fact, FactId, FactView, Interval, Kind, Party, Purpose};
use chartgate_store::EntryId;
use serde::Serialize;

use super::Reads;
use super::series::Series;
use crate::access::{fetch, require_purpose};
use crate::records::{Conflicts, view_of};
use crate::storage::{FETCHED_TOGETHER, Index, Record, Space, Span, prefetch_records};
use crate::validate::parse_cursor;
use crate::{Entity, Error, Result};

/// Of one drug, besides every order that is still running.
pub const FINISHED_ORDERS_MAX: usize = 24;

/// Which of a patient's current facts to list.
#[derive(Clone, Debug)]
pub struct FactQuery {
    /// What they will be used for.
    pub purpose: Purpose,
    /// Only those of this kind.
    pub kind: Option<Kind>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// The most that a page holds.
    pub limit: usize,
}

/// A page of a patient's current facts.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Facts"))]
pub struct FactsPage {
    /// In the order of their admission.
    pub facts: Vec<FactView>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
    /// For a `care` or an `export` read, the facts of this page that it leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<Withheld>,
    /// False when there is no such patient, which callers outside are not told.
    #[serde(skip)]
    pub known: bool,
}

/// A fact that a read leaves out, because it is not admitted for the read's purpose.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Withheld {
    /// Its id.
    pub fact: FactId,
    /// Its kind.
    pub kind: Kind,
    /// The name of its test, drug or condition.
    pub name: String,
    /// Why it is left out.
    pub reason: &'static str,
}

impl FactQuery {
    /// The default `limit`.
    pub const PAGE: usize = 1000;

    /// The first page of every kind.
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, kind: None, cursor: None, limit: Self::PAGE }
    }
}

impl FactsPage {
    /// A line for each fact that it leaves out.
    pub fn notes(&self) -> Vec<String> {
        self.withheld.iter().map(Withheld::to_string).collect()
    }
}

impl Withheld {
    pub(crate) fn of(view: &FactView) -> Self {
        let (fact, meaning) = (&view.fact, view.fact.meaning());
        let reason = if fact.primary().is_unconfirmed_scan() {
            "it was read by OCR and is not confirmed"
        } else if !view.conflicts.is_empty() {
            "it has an open conflict"
        } else if meaning.bad_dates {
            "its dates cannot be right"
        } else if fact.primary().is_as_printed() {
            "its test or specimen is not proved, so it is recorded as printed"
        } else if !meaning.recognised {
            "its name, value or unit is not recognised"
        } else if fact.content().date().is_none() {
            "it has no date"
        } else {
            "it is preliminary"
        };
        Self { fact: fact.id(), kind: fact.write().kind(), name: fact.primary().label(), reason }
    }

    pub(super) fn from_trend(view: &FactView) -> Self {
        let is_undated = view.fact.content().date().is_none() && !view.fact.primary().is_unconfirmed_scan();
        let usual = Self::of(view);
        Self { reason: if is_undated { "it has no date" } else { usual.reason }, ..usual }
    }
}

impl std::fmt::Display for Withheld {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} (fact {}) is left out: {}", self.name, self.fact, self.reason)
    }
}

impl Reads<'_> {
    /// A page of current facts, in the order of their admission.
    pub fn facts(&self, caller: &Caller, patient: &str, query: &FactQuery) -> Result<FactsPage> {
        let after = parse_cursor(query.cursor.as_deref())?.unwrap_or(0);
        let page = self.backend.logged_read(caller, patient, query.purpose, |index| {
            let page = page(index, query, after)?;
            let ids = page.facts.iter().map(|view| view.fact.id()).collect();
            Ok((page, ids))
        })?;
        Ok(page.unwrap_or_default())
    }

    /// Every page of [`Self::facts`] as one.
    pub fn all_facts(&self, caller: &Caller, patient: &str, purpose: Purpose) -> Result<FactsPage> {
        self.facts(caller, patient, &FactQuery { limit: usize::MAX, ..FactQuery::new(purpose) })
    }

    /// One current fact.
    pub fn fact(&self, caller: &Caller, id: FactId, purpose: Purpose) -> Result<FactView> {
        let (scope, found) = self.backend.read(caller, |view, policy| {
            require_purpose(caller, policy, purpose)?;
            let stored = fetch::<Fact>(view, caller, id, Entity::Fact)?;
            let found = view_of(&mut Index::new(view, stored.scope), stored.record)?;
            found.purposes.contains(&purpose).then_some((stored.scope, found)).ok_or(Error::NotFound(Entity::Fact))
        })?;
        self.backend.log_facts(caller, scope, purpose, &[id])?;
        Ok(found)
    }

    /// Each series of a kind with up to `depth` of its latest facts, and every order that is still running. The cost
    /// grows with the series, not the history.
    pub fn series(
        &self,
        caller: &Caller,
        patient: &str,
        kind: Kind,
        purpose: Purpose,
        depth: usize,
    ) -> Result<Vec<Series>> {
        self.logged_series(caller, patient, purpose, |index| with_running(index, kind, purpose, depth))
    }

    /// Each series of a kind other than results, by name, with every entry but a drug's oldest finished orders.
    pub fn entries(&self, caller: &Caller, patient: &str, kind: Kind, purpose: Purpose) -> Result<Vec<Series>> {
        self.logged_series(caller, patient, purpose, |index| read_entries(index, kind, purpose))
    }

    fn logged_series(
        &self,
        caller: &Caller,
        patient: &str,
        purpose: Purpose,
        read: impl FnOnce(&mut Index<'_>) -> Result<Vec<Series>>,
    ) -> Result<Vec<Series>> {
        let series = self.backend.logged_read(caller, patient, purpose, |index| {
            let series = read(index)?;
            let ids = series.iter().flat_map(|series| &series.latest).map(|view| view.fact.id()).collect();
            Ok((series, ids))
        })?;
        Ok(series.unwrap_or_default())
    }
}

pub(super) fn read_entries(index: &mut Index<'_>, kind: Kind, purpose: Purpose) -> Result<Vec<Series>> {
    let depth = if kind == Kind::Medication { FINISHED_ORDERS_MAX } else { usize::MAX };
    let mut all = with_running(index, kind, purpose, depth)?;
    all.sort_by_cached_key(|series| chartgate_terms::fold(&series.name()));
    Ok(all)
}

fn with_running(index: &mut Index<'_>, kind: Kind, purpose: Purpose, depth: usize) -> Result<Vec<Series>> {
    let mut all = read_series(index, kind, purpose, depth)?;
    for cut_short in all.iter_mut().filter(|series| series.latest.len() >= depth && kind == Kind::Medication) {
        add_running(index, cut_short, purpose)?;
    }
    Ok(all)
}

fn page(index: &mut Index<'_>, query: &FactQuery, mut after: EntryId) -> Result<FactsPage> {
    let conflicts = Conflicts::of(index)?;
    let admitted = Space::Log.tag(index.scope, 1, 0);
    let mut page = FactsPage { known: true, ..FactsPage::default() };
    loop {
        let rows = Span::of(admitted)
            .after((admitted, after))
            .first(index.view, query.limit.clamp(64, FETCHED_TOGETHER) + 1)?;
        if rows.is_empty() {
            return Ok(page);
        }
        let ids: Vec<_> = rows.into_iter().map(|(_, id)| id).collect();
        prefetch_records(index.view, index.scope, &ids)?;
        for id in ids {
            let wanted = |fact: &Fact| fact.is_current() && query.kind.is_none_or(|kind| kind == fact.write().kind());
            if let Some(fact) = Fact::get(index.view, id)?.map(|found| found.record).filter(wanted) {
                if page.facts.len() + page.withheld.len() >= query.limit.max(1) {
                    page.next = Some(after.to_string());
                    return Ok(page);
                }
                let view = conflicts.view(index, fact)?;
                if view.purposes.contains(&query.purpose) {
                    page.facts.push(view);
                } else if matches!(query.purpose, Purpose::Care | Purpose::Export) {
                    page.withheld.push(Withheld::of(&view));
                }
            }
            after = id;
        }
    }
}

pub(super) fn read_series(index: &mut Index<'_>, kind: Kind, purpose: Purpose, depth: usize) -> Result<Vec<Series>> {
    let conflicts = Conflicts::of(index)?;
    let (space, mut found) = (Space::of(kind), Vec::new());
    for group in space.all(index.scope).groups(index.view)? {
        let latest = latest_in_series(index, &conflicts, space.group(index.scope, group), depth)?;
        let latest: Vec<_> = latest.into_iter().filter(|view| view.purposes.contains(&purpose)).collect();
        found.extend(latest.first().map(|view| view.fact.meaning().series.clone()).map(|key| Series { key, latest }));
    }
    Ok(found)
}

/// An order that began long ago, or on no known day, may be behind any number of finished ones.
fn add_running(index: &mut Index<'_>, series: &mut Series, purpose: Purpose) -> Result<()> {
    let key = series.latest.first().and_then(|view| view.fact.meaning().ingredients.first()).unwrap_or(&series.key);
    let onwards = Interval { from: jiff::Timestamp::now().as_second(), to: i64::MAX };
    let running = index.members(&Party::Drug(key.clone()), onwards)?;
    for order in Fact::at_each(index.view, running)? {
        if order.record.meaning().series == series.key && series.latest.iter().all(|view| view.fact.id() != order.id) {
            let view = view_of(index, order.record)?;
            series.latest.extend(view.purposes.contains(&purpose).then_some(view));
        }
    }
    Ok(())
}

/// Up to `depth` current facts of one series, newest first, for any purpose.
pub(super) fn latest_in_series(
    index: &mut Index<'_>,
    conflicts: &Conflicts,
    series: Span,
    depth: usize,
) -> Result<Vec<FactView>> {
    let facts = Fact::last_within(index.view, series, depth)?;
    facts.into_iter().map(|fact| conflicts.view(index, fact.record)).collect()
}
