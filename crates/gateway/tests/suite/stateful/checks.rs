//! What must be true of a record after every step.

use std::collections::BTreeSet;

use chartgate_core::{Caller, Kind, Purpose, Role};

use super::Run;
use super::model::{Entry, Kept, PEOPLE};
use super::said::{Said, Years};

impl Run<'_> {
    pub fn check(&mut self, record: usize, views: &[fn(&Self, usize)]) {
        if self.model.record(record) != record {
            (self.facts[record], self.queues[record]) = Default::default();
            return;
        }
        let patient = self.patient(record);
        self.facts[record] = self.gateway.all_facts(&self.operator, &patient, Purpose::Display).unwrap().facts;
        self.queues[record] = self.gateway.reviews().queue(&self.operator, Some(&patient), None, 999).unwrap().items;
        self.check_facts(record);
        self.check_identity(record);
        self.check_conflicts(record);
        views.iter().for_each(|view| view(self, record));
    }

    /// The facts are the model's, and what left unasked waits for a reviewer.
    fn check_facts(&mut self, record: usize) {
        let sorted = |said: Vec<Said>| {
            let mut lines = Vec::from_iter(said.iter().map(|said| format!("{said:?}")));
            lines.sort();
            lines
        };
        let shown = self.facts[record].iter().map(|view| Said::of(view.fact.content())).collect();
        let wanted = self.model.current(record).map(|(_, entry)| entry.said.clone()).collect();
        assert_eq!(sorted(shown), sorted(wanted), "the facts of p{record}, and the model's");
        let waiting =
            Vec::from_iter(self.queues[record].iter().filter_map(|item| Some(Said::of(&item.held()?.write.content))));
        let entries = &self.model.entries;
        for at in self.model.fallen.extract_if(.., |at| entries[*at].record == record) {
            let digits = |said: &Said| (said.name.clone(), said.detail.replace('.', ""));
            let said = &entries[at].said;
            assert!(waiting.iter().any(|held| digits(held) == digits(said)), "{said:?} left in silence: {waiting:?}");
        }
    }

    fn check_identity(&self, record: usize) {
        let known =
            self.gateway.patients().get(&self.operator, &self.patient(record)).unwrap().map(|known| known.details);
        let known = known.unwrap_or_default();
        let shown = Vec::from_iter(known.names.into_iter().chain(known.born.iter().map(ToString::to_string)));
        let owner = self.model.owner(record).map(|person| PEOPLE[person]);
        assert_eq!(shown, Vec::from_iter(owner.into_iter().flat_map(|(name, born)| [name, born])), "who p{record} is");
    }

    /// Every conflicting pair has an open or an accepted conflict, and every open one has both its sides.
    fn check_conflicts(&mut self, record: usize) {
        let items = |entry: &Entry| BTreeSet::from_iter(self.view_of(entry).conflicts.iter().map(|open| open.entry));
        let (clashes, mut borne_out, mut covered) = (self.model.clashes(record), BTreeSet::new(), Vec::new());
        for &([one, other], years) in &clashes {
            let open = &items(one) & &items(other);
            // An allergy does not conflict with a course that ended before it was known.
            let may_be_past = years.1 != u16::MAX && [one, other].iter().any(|it| it.said.kind == Kind::Allergy);
            if open.is_empty() && !may_be_past {
                let kept = self.keeping([one, other], years);
                covered.push(kept.unwrap_or_else(|| panic!("no conflict for {:?} and {:?}", one.said, other.said)));
            }
            borne_out.extend(open);
        }
        for item in &self.queues[record] {
            let Some(opened) = item.conflict() else { continue };
            let is_current = |id| self.facts[record].iter().any(|view| view.fact.id() == id);
            // A merge can bring together a stopped order and a running one that the stop may mean.
            let is_real = borne_out.remove(&item.entry) || opened.conflict.finding.code == "stop-unclear";
            assert!(is_real && opened.pair().all(is_current), "a side is missing: {opened:?}");
        }
        assert!(borne_out.is_empty(), "these conflicts are in no queue: {borne_out:?}");
        covered.retain(|new| !self.model.kept.iter().any(|old| (old.item, old.subjects) == (new.item, new.subjects)));
        self.model.kept.extend(covered);
    }

    /// The decision that covers a pair: one on that pair, or on other orders of its drugs that still run in its years.
    fn keeping(&self, pair: [&Entry; 2], years: Years) -> Option<Kept> {
        let (subjects, record) = (pair.map(|entry| entry.subject), pair[0].record);
        let is_own = |kept: &Kept| subjects.iter().all(|subject| kept.subjects.contains(subject));
        let hull = |all: Vec<Years>| all.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let holds = |seen: Option<Years>| seen.is_some_and(|seen| seen.0 <= years.0 && years.1 <= seen.1);
        if let Some(own) = self.model.kept.iter().find(|kept| is_own(kept) && holds(Some(kept.years))) {
            return Some(own.clone());
        }
        let is_alike = |other: &[&Entry; 2]| other.iter().any(|it| it.said.name == pair[0].said.name);
        let clashes = self.model.clashes(record).into_iter().filter(|(other, _)| is_alike(other));
        let (decisions, running): (Vec<_>, Vec<_>) = clashes
            .filter_map(|(other, years)| {
                let is_it = |kept: &&Kept| !is_own(kept) && other.iter().all(|it| kept.subjects.contains(&it.subject));
                Some((self.model.kept.iter().rfind(is_it)?, years))
            })
            .unzip();
        let decision = decisions.last().filter(|_| pair[0].said.kind != Kind::Lab && holds(hull(running)))?;
        Some(Kept { subjects, years, ..(*decision).clone() })
    }

    /// The patient can read nothing of a report that was recalled, and nobody of one that was moved or erased.
    pub fn check_privacy(&self, record: usize) {
        let (gateway, patient, model) = (self.gateway, self.patient(record), &self.model);
        let own = Caller { patient: Some(patient.clone()), ..Caller::new("patient", Role::Reviewer) };
        for (reader, sees_recalled) in [(&own, false), (&self.operator, true)] {
            let papers = model.papers.iter().filter(|paper| model.record(paper.home) == record);
            let (seen, gone): (Vec<_>, Vec<_>) =
                papers.partition(|it| !it.is_erased && (sees_recalled || !it.is_recalled));
            if gone.is_empty() {
                continue;
            }
            let readable = serde_json::to_string(&(
                gateway.documents().list(reader, &patient, 99).unwrap(),
                gateway.reviews().queue(reader, Some(&patient), None, 999).unwrap(),
                gateway.ledger().audit(reader, Some(&patient), None, 999).unwrap(),
            ))
            .unwrap();
            for paper in gone {
                assert!(gateway.documents().original(reader, paper.id).is_err(), "{} can be opened", paper.id);
                // Another report that it can read may give the same name or results.
                let is_known =
                    model.owner(record) == Some(paper.person) || seen.iter().any(|it| it.person == paper.person);
                let (name, born) = PEOPLE[paper.person];
                let mut traces = Vec::from_iter([name, born].map(String::from).into_iter().filter(|_| !is_known));
                for row in paper
                    .rows
                    .iter()
                    .filter(|row| !seen.iter().any(|it| it.rows.iter().any(|it| it.subject == row.subject)))
                {
                    traces.extend([format!("\"{}\"", row.said.detail), format!(" {} ", row.said.detail)]);
                }
                for trace in traces {
                    let found = readable.find(&trace).map(|at| readable.get(at.saturating_sub(400)..at + trace.len()));
                    assert!(found.is_none(), "{} reads {found:?} under p{record}", reader.source);
                }
            }
        }
    }
}
