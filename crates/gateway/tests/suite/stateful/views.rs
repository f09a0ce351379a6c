//! Every view has the same facts, or says which it leaves out.

use std::collections::BTreeSet;
use std::io::BufRead;

use chartgate_core::{FactId, FactView, Kind, Purpose};
use chartgate_formats::fhir::Exporter;
use chartgate_gateway::Error;
use chartgate_gateway::views::{Item, Selection};

use super::Run;

const RESOURCES: [(Kind, &str); 4] = [
    (Kind::Lab, "Observation"),
    (Kind::Medication, "MedicationStatement"),
    (Kind::Allergy, "AllergyIntolerance"),
    (Kind::Diagnosis, "Condition"),
];

impl<'a> Run<'a> {
    /// Each compares one view of a record with its list of facts.
    pub const VIEWS: [fn(&Run<'a>, usize); 6] =
        [Self::care, Self::history, Self::view_search, Self::trends, Self::table, Self::document_pages];

    fn wanted(&self, record: usize, fits: impl Fn(&FactView) -> bool) -> BTreeSet<FactId> {
        ids(self.facts[record].iter().filter(|view| fits(view)))
    }

    /// The kinds that the record has ever had, with its present facts of each.
    fn kinds(&self, record: usize) -> impl Iterator<Item = (Kind, &'static str, BTreeSet<FactId>)> {
        let had = move |kind| self.model.entries.iter().any(|entry| entry.record == record && entry.said.kind == kind);
        let kinds = RESOURCES.into_iter().filter(move |(kind, _)| had(*kind));
        kinds.map(move |(kind, name)| (kind, name, self.wanted(record, |view| view.fact.write().kind() == kind)))
    }

    fn care(&self, record: usize) {
        let care = self.gateway.all_facts(&self.operator, &self.patient(record), Purpose::Care).unwrap();
        let is_usable = |view: &FactView| {
            view.conflicts.is_empty() && (view.fact.write().kind() != Kind::Lab || view.fact.content().date().is_some())
        };
        assert_eq!(ids(&care.facts), self.wanted(record, is_usable), "care");
        let withheld = BTreeSet::from_iter(care.withheld.iter().map(|it| it.fact));
        assert_eq!(withheld, self.wanted(record, |view| !is_usable(view)), "what care withholds");
    }

    fn history(&self, record: usize) {
        for (kind, _, wanted) in self.kinds(record) {
            let all =
                self.gateway.reads().series(&self.operator, &self.patient(record), kind, Purpose::Display, 99).unwrap();
            assert_eq!(ids(all.iter().flat_map(|series| &series.latest)), wanted, "the history of {kind:?}");
        }
    }

    fn view_search(&self, record: usize) {
        for (kind, name, wanted) in self.kinds(record) {
            let found = self.gateway.views().read(&self.operator, |mut reader| {
                let Some(patient) = reader.find_patient(&self.patient(record))? else { return Ok(Default::default()) };
                let candidates = reader.candidates(patient, Selection::Facts(kind))?;
                let items = reader.load(patient, &candidates, Exporter { store: "store", patient: "p" }, |_| true)?;
                let shown = items.into_iter().flat_map(|(_, item)| match item {
                    Item::Facts(group) if group.type_name == name && group.version.content.is_some() => group.facts,
                    item => panic!("{item:?}"),
                });
                Ok::<_, Error>((Vec::from_iter(shown), Vec::new()))
            });
            let mut found = found.unwrap();
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(wanted), "the search for {name}");
        }
    }

    fn trends(&self, record: usize) {
        let results = self.facts[record].iter().filter(|view| view.fact.write().kind() == Kind::Lab);
        for series in BTreeSet::from_iter(results.map(|view| &view.fact.meaning().series)) {
            let trend =
                self.gateway.reads().trends(&self.operator, &self.patient(record), series, None, 99).unwrap().remove(0);
            let points = trend.points.iter().map(|point| point.printed.fact.id());
            let told = BTreeSet::from_iter(points.chain(trend.withheld.iter().map(|it| it.fact)));
            assert_eq!(
                told,
                self.wanted(record, |view| view.fact.meaning().series == *series),
                "the trend of {series}"
            );
        }
    }

    fn table(&self, record: usize) {
        let (patient, facts, mut table) = (self.patient(record), &self.facts[record], Vec::new());
        let exported = self.gateway.all_facts(&self.operator, &patient, Purpose::Export).unwrap().facts;
        chartgate_formats::write_csv(&mut table, "store", &patient, &exported, &[]).unwrap();
        assert_eq!((ids(&exported), table.lines().count()), (ids(facts), 1 + facts.len()), "the table");
    }

    fn document_pages(&self, record: usize) {
        for (_, paper) in self.model.papers_in(record) {
            let rows = self.gateway.documents().get(&self.operator, paper.id).unwrap().facts;
            let current = ids(rows.iter().filter(|view| view.fact.is_current()));
            assert_eq!(current, self.wanted(record, |view| view.fact.cites(paper.id)), "the page of {}", paper.id);
        }
    }
}

fn ids<'a>(views: impl IntoIterator<Item = &'a FactView>) -> BTreeSet<FactId> {
    views.into_iter().map(|view| view.fact.id()).collect()
}
