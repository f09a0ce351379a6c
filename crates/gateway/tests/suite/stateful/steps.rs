//! What filers, feeds and operators do. Each step is done to the gateway and to the model.

use chartgate_core::{Basis, Caller, Decision, DocumentId, FactView, Kind, Person, Purpose, Role, Verdict};
use chartgate_evidence::DecimalMark;
use chartgate_gateway::{Error, FilingOptions, Recall, Settlement, Upload};
use serde_json::{Value, json};

use super::Run;
use super::model::{DUPLICATE, Entry, KEEPER, PEOPLE, Paper, Row, State, Support};
use super::said::Said;
use crate::clinic::{report, with, write};

/// It does nothing if there is nothing to do it to.
type Step<'a> = fn(&mut Run<'a>) -> Option<()>;

impl<'a> Run<'a> {
    pub fn any_step(&mut self, theme: usize) {
        // How often in a sequence about documents, about orders, and about everything.
        let steps: [([usize; 3], Step<'a>); 20] = [
            ([9, 0, 5], Self::file),
            ([5, 0, 2], Self::file_copy),
            ([2, 0, 1], Self::file_again),
            ([7, 0, 3], Self::answer),
            ([2, 0, 1], Self::accept),
            ([0, 18, 7], Self::send),
            ([0, 2, 1], Self::send_again),
            ([2, 1, 2], Self::derive),
            ([0, 1, 2], Self::propose),
            ([0, 5, 2], Self::stop),
            ([8, 7, 5], Self::amend),
            ([8, 14, 9], Self::review),
            ([7, 9, 6], Self::undo),
            ([4, 0, 2], Self::recall_document),
            ([1, 2, 2], Self::recall_source),
            ([1, 0, 1], Self::recheck),
            ([4, 0, 2], Self::move_document),
            ([3, 2, 3], Self::merge),
            ([2, 0, 1], Self::erase_document),
            ([0, 0, 1], Self::erase_patient),
        ];
        let weighted =
            Vec::from_iter(steps.iter().flat_map(|(weights, step)| std::iter::repeat_n(*step, weights[theme])));
        self.pick(weighted).unwrap()(self);
    }

    pub fn pick<T>(&mut self, choices: Vec<T>) -> Option<T> {
        self.rng.choice(choices)
    }

    pub fn register(&mut self) {
        self.model.registered = [self.rng.bool().then_some(0), None, Some(1)];
        for (home, person) in self.model.registered.into_iter().enumerate() {
            let Some((name, born)) = person.map(|person| PEOPLE[person]) else { continue };
            let person = Person { name: Some(name.into()), born: vec![born.parse().unwrap()], ..Person::default() };
            self.gateway.patients().register(&self.operator, &self.patient(home), &person).unwrap();
        }
    }

    /// A current entry, with its fact.
    pub fn any_entry(&mut self, fits: impl Fn(&Entry) -> bool) -> Option<(usize, Entry, FactView)> {
        let entries = self.model.entries.iter().cloned().enumerate();
        let (at, entry) = self.pick(entries.filter(|(_, entry)| entry.is_current() && fits(entry)).collect())?;
        let view = self.view_of(&entry).clone();
        Some((at, entry, view))
    }

    pub fn view_of(&self, entry: &Entry) -> &FactView {
        self.facts[entry.record].iter().find(|view| Said::of(view.fact.content()) == entry.said).unwrap()
    }

    pub fn home_of(&self, patient: &str) -> usize {
        (0..3).find(|home| self.patient(*home) == patient).unwrap()
    }

    /// By any number that it has had.
    pub fn paper_of(&self, document: DocumentId) -> usize {
        let now = self.gateway.documents().details(&self.operator, document).unwrap().id;
        self.model.papers.iter().position(|paper| !paper.is_erased && paper.id == now).unwrap()
    }

    fn any_home(&mut self) -> usize {
        [0, 0, 0, 0, 0, 1, 1, 2][self.rng.usize(..8)]
    }

    fn any_paper(&mut self, fits: impl Fn(&Paper) -> bool) -> Option<(usize, Paper)> {
        let papers = self.model.papers.iter().cloned().enumerate();
        self.pick(papers.filter(|(_, paper)| !paper.is_erased && fits(paper)).collect())
    }

    fn file(&mut self) -> Option<()> {
        let (home, serial, form) = (self.any_home(), self.next_serial(), self.rng.usize(..5));
        let person = usize::from((home == 2) != (self.rng.u8(..4) == 0));
        let date = (form != 0).then(|| day(2024, serial));
        let tests = if form == 1 { &["Ferritin"][..] } else { &["Sodium", "Potassium"][..self.rng.usize(1..=2)] };
        let rows = Vec::from_iter(tests.iter().map(|test| {
            let subject = self.next_serial();
            Row {
                said: Said::new(Kind::Lab, test, subject, date.clone()),
                subject,
                was_admitted: false,
                is_struck: false,
            }
        }));
        let cells = rows.iter().map(|Row { said, .. }| {
            let range = [("Sodium", "135 - 145"), ("Potassium", "3.5 - 5.1")].into_iter().find(|it| it.0 == said.name);
            [said.name.as_str(), &said.detail, said.unit(), range.map_or("", |it| it.1)]
        });
        let text = report(&date.map_or(String::new(), |date| format!("Collected: {date}")), &Vec::from_iter(cells));
        let text = text.replace(PEOPLE[0].0, PEOPLE[person].0).replace(PEOPLE[0].1, PEOPLE[person].1);
        let (id, is_dated, is_ambiguous) = (DocumentId(0), form != 0, form == 1);
        let ([is_held, is_recalled, is_erased], answered_by, fell) = Default::default();
        self.file_new(
            "file",
            Paper {
                id,
                text,
                person,
                home,
                rows,
                is_dated,
                is_ambiguous,
                answered_by,
                fell,
                is_held,
                is_recalled,
                is_erased,
            },
        )
    }

    /// The same report, saved again.
    fn file_copy(&mut self) -> Option<()> {
        let (_, mut copy) = self.any_paper(|paper| paper.is_dated && paper.rows[0].said.name != "Ferritin")?;
        copy.text = copy.text.trim_end().to_owned() + &"\n".repeat(self.next_serial());
        copy.home = if self.rng.u8(..4) == 0 { self.any_home() } else { copy.home };
        copy.rows.iter_mut().for_each(|row| row.is_struck = false);
        self.file_new("copy", copy)
    }

    fn file_new(&mut self, operation: &str, paper: Paper) -> Option<()> {
        let said = Vec::from_iter(paper.rows.iter().map(|row| &row.said));
        self.tell(
            paper.home,
            format!("{operation} #{}, {}: {said:?}", self.model.papers.len(), PEOPLE[paper.person].0),
        );
        let id = self.upload(&paper);
        self.arrive(Paper { id, ..paper })
    }

    fn upload(&self, paper: &Paper) -> DocumentId {
        let prepared = self.gateway.prepare(Upload { bytes: paper.text.clone().into(), ..Upload::default() }).unwrap();
        self.gateway
            .file(&self.operator, &self.patient(paper.home), &prepared, FilingOptions::default())
            .unwrap()
            .document
    }

    fn arrive(&mut self, mut paper: Paper) -> Option<()> {
        let record = self.model.record(paper.home);
        let is_rival = |other: &Paper| other.is_held && !other.is_recalled && other.person != paper.person;
        let is_held = match self.model.owner(record) {
            Some(owner) => owner != paper.person,
            None => self.model.papers_in(record).any(|(_, other)| is_rival(other)),
        };
        paper.rows.iter_mut().for_each(|row| row.was_admitted = false);
        self.model.papers.push(Paper { is_held, is_recalled: false, fell: Vec::new(), ..paper });
        self.read(self.model.papers.len() - 1)
    }

    /// Reads a report in the model, and any that was held for naming the person whose record it now is.
    pub fn read(&mut self, at: usize) -> Option<()> {
        let record = self.model.record(self.model.papers[at].home);
        let owner = self.model.owner(record);
        let freed =
            self.model.papers_in(record).filter(|(_, it)| it.is_held && !it.is_recalled && Some(it.person) == owner);
        let freed = Vec::from_iter(freed.map(|(at, _)| at));
        freed.iter().for_each(|at| self.model.papers[*at].is_held = false);
        let (gateway, operator, patient) = (self.gateway, &self.operator, self.patient(record));
        let entered = |document, said: &Said| {
            let facts = gateway.all_facts(operator, &patient, Purpose::Display).unwrap().facts;
            let mut supports = facts
                .iter()
                .filter(|view| Said::of(view.fact.content()) == *said)
                .flat_map(|view| view.fact.supports());
            supports.any(|support| support.document() == Some(document) && support.basis == Basis::Document)
        };
        [at].into_iter().chain(freed).for_each(|at| self.model.read(at, entered));
        Some(())
    }

    fn file_again(&mut self) -> Option<()> {
        let (at, paper) = self.any_paper(|_| true)?;
        self.tell(paper.home, format!("refile #{at}"));
        assert_eq!(self.upload(&paper), paper.id);
        self.read(at)
    }

    /// Gives or changes a report's date or its decimal mark.
    fn answer(&mut self) -> Option<()> {
        let (at, paper) =
            self.any_paper(|it| !it.is_recalled && (!it.is_dated || it.rows[0].said.name == "Ferritin"))?;
        let (is_first, reviewer) = (self.rng.bool(), self.rng.usize(..2));
        let date = day(if is_first { 2021 } else { 2022 }, paper.rows[0].subject);
        let value = format!("1{}2{}", if is_first { "." } else { "" }, paper.rows[0].subject);
        let mark = if is_first { DecimalMark::Dot } else { DecimalMark::Comma };
        self.tell(paper.home, format!("answer #{at}: {}", if paper.is_dated { &value } else { &date }));
        let answer = match paper.is_dated {
            true => Settlement { decimal_mark: Some(mark), ..Settlement::default() },
            false => Settlement { date: date.parse().ok(), ..Settlement::default() },
        };
        self.gateway.documents().settle(&self.reviewers[reviewer], paper.id, &answer).unwrap();
        self.model.papers[at].is_ambiguous = false;
        self.model.papers[at].answered_by = Some(self.reviewers[reviewer].source.clone());
        self.model.reword(at, |said| match paper.is_dated {
            true if said.detail.replace('.', "") == value.replace('.', "") => {
                Said { detail: value.clone(), ..said.clone() }
            }
            true => said.clone(),
            false => Said { from: Some(date.clone()), ..said.clone() },
        });
        self.read(at)
    }

    /// Takes back the recall of a report that is the patient's after all.
    fn accept(&mut self) -> Option<()> {
        let (at, paper) = self.any_paper(|paper| paper.is_recalled)?;
        self.model.owner(self.model.record(paper.home)).is_none_or(|owner| owner == paper.person).then_some(())?;
        self.tell(paper.home, format!("accept #{at}"));
        self.gateway
            .documents()
            .settle(&self.reviewers[0], paper.id, &Settlement { accept: true, ..Settlement::default() })
            .unwrap();
        (self.model.papers[at].is_recalled, self.model.papers[at].is_held) = (false, false);
        let withdrawn = self.model.entries.iter_mut().filter(|it| matches!(it.state, State::Withdrawn { .. }));
        for support in withdrawn.flat_map(|entry| &mut entry.supports).filter(|it| it.paper == Some(at)) {
            support.stands = support.by == "reader" || self.reviewers.iter().any(|it| it.source == support.by);
        }
        let facts = self.gateway.all_facts(&self.operator, &self.patient(paper.home), Purpose::Display).unwrap().facts;
        for Entry { said, subject, supports, replaces, .. } in
            Vec::from_iter(paper.fell.iter().map(|at| self.model.entries[*at].clone()))
        {
            let from = paper.rows.iter().find(|row| row.subject == subject)?.said.from.clone();
            let (said, mut support) = (Said { from, ..said }, supports.into_iter().max_by_key(|it| it.by != "reader")?);
            let is_back = facts.iter().any(|view| view.fact.cites(paper.id) && Said::of(view.fact.content()) == said);
            assert!(is_back || paper.is_ambiguous || !self.model.is_plain(subject), "{said:?} did not return");
            if is_back {
                (support.stands, support.paper) = (true, Some(at));
                let back = self.model.add(&said, subject, support);
                self.model.entries[back].replaces = replaces;
            }
        }
        self.read(at)
    }

    fn any_statement(&mut self) -> (Said, usize) {
        let (serial, year) = (self.next_serial(), 2018 + 2 * self.rng.u16(..3));
        // A sequence keeps to one pair of things, mostly.
        let pairs = [["warfarin", "apixaban"], ["amoxicillin", "Penicillin"], ["warfarin", "apixaban"], ["Sodium"; 2]];
        let pair = if self.rng.u8(..5) == 0 { self.rng.usize(..4) } else { self.seed as usize % 4 };
        let said = match pairs[pair][self.rng.usize(..2)] {
            "Sodium" => Said::new(Kind::Lab, "Sodium", serial, Some(format!("2023-05-01T0{}:00Z", self.rng.u8(7..9)))),
            "Penicillin" => Said::new(Kind::Allergy, "Penicillin", serial, None),
            drug => Said {
                to: (self.rng.u8(..3) == 0).then(|| format!("{}-12-01", year + 2 * self.rng.u16(..2))),
                ..Said::new(Kind::Medication, drug, serial, Some(format!("{year}-01-10")))
            },
        };
        (said, serial)
    }

    fn submit(&self, caller: &Caller, home: usize, fields: Value, verdict: Verdict) -> Decision {
        let write = write(with(fields, json!({"patient": self.patient(home)})));
        let decision = self.gateway.submit_one(caller, &write).unwrap();
        assert_eq!(decision.verdict, verdict, "{decision:?}");
        decision
    }

    /// Has either feed send a statement, and returns the support that this gives it.
    fn feed(&mut self, operation: &str, home: usize, said: &Said, more: Value) -> Support {
        let feed = self.feeds[self.rng.usize(..2)].clone();
        self.tell(home, format!("{operation} {said:?} from {}", feed.source));
        self.submit(&feed, home, with(said.fields(), more), Verdict::Admit);
        Support::new(&feed.source, None, home)
    }

    fn send(&mut self) -> Option<()> {
        let (home, (said, subject)) = (self.any_home(), self.any_statement());
        let support = self.feed("send", home, &said, json!({}));
        self.model.add(&said, subject, support);
        Some(())
    }

    fn send_again(&mut self) -> Option<()> {
        let (_, entry, view) =
            self.any_entry(|it| it.supports[0].paper.is_none() && it.said.kind != Kind::Diagnosis)?;
        let support = self.feed("resend", entry.record, &entry.said, json!({"status": view.fact.write().status}));
        self.model.add(&entry.said, entry.subject, support);
        Some(())
    }

    fn derive(&mut self) -> Option<()> {
        let (_, premise, view) = self.any_entry(|entry| entry.said.kind == Kind::Lab)?;
        let subject = self.next_serial();
        let said = Said::new(Kind::Diagnosis, &format!("Finding {subject} of {}", premise.subject), subject, None);
        let support = self.feed("derive", premise.supports[0].home, &said, json!({"derived_from": [view.fact.id()]}));
        let at = self.model.add(&said, subject, support);
        self.model.entries[at].premise = Some(premise.subject);
        Some(())
    }

    fn propose(&mut self) -> Option<()> {
        let (home, (said, _)) = (self.any_home(), self.any_statement());
        self.tell(home, format!("propose {said:?}"));
        let agent = Caller { patient: Some(self.patient(home)), ..Caller::new("agent", Role::Untrusted) };
        self.submit(&agent, home, said.fields(), Verdict::Hold);
        Some(())
    }

    fn stop(&mut self) -> Option<()> {
        let (at, order, view) = self.any_entry(|it| it.said.kind == Kind::Medication && it.said.to.is_none())?;
        let said = Said { to: Some(format!("{}-12-01", &order.said.from.as_ref()?[..4])), ..order.said };
        let more = json!({"status": "stopped", "replaces": view.fact.id()});
        let support = self.feed("stop", order.supports[0].home, &said, more);
        self.model.replace(at, &said, support);
        Some(())
    }

    fn recall_document(&mut self) -> Option<()> {
        let (at, paper) = self.any_paper(|paper| !paper.is_recalled)?;
        self.tell(paper.home, format!("recall-document #{at}"));
        self.gateway.removals().recall(&self.reviewers[0], &Recall::Document(paper.id), true).unwrap();
        self.model.papers[at].is_recalled = true;
        self.model.recall(|support| support.paper == Some(at));
        self.model.papers[at].fell =
            self.model.fallen.iter().copied().filter(|it| self.model.entries[*it].cites(at)).collect();
        self.check_privacy(self.model.record(paper.home));
        Some(())
    }

    /// A feed or a reviewer. Someone else takes their place.
    fn recall_source(&mut self) -> Option<()> {
        (self.story.len() > 3).then_some(())?;
        let (serial, at) = (self.next_serial(), self.rng.usize(..2));
        let caller = if self.rng.bool() { &mut self.feeds[at] } else { &mut self.reviewers[at] };
        let name = caller.source.clone();
        caller.source = format!("{name}-{serial}");
        self.tell(KEEPER, format!("recall-source {name}"));
        self.changed.extend(0..3);
        self.gateway
            .removals()
            .recall(&self.operator, &Recall::Source { name: name.clone(), since: None }, true)
            .unwrap();
        self.model.recall(|support| support.by == name);
        self.model.kept.retain(|kept| kept.by != name);
        for (at, entry) in self.model.entries.iter_mut().enumerate() {
            if matches!(&entry.state, State::Withdrawn { by } if *by == name)
                && entry.supports.iter().any(|it| it.by != name)
            {
                entry.state = State::Gone;
                self.model.fallen.push(at);
            }
        }
        for at in 0..self.model.papers.len() {
            let paper = &mut self.model.papers[at];
            if paper.is_erased || paper.answered_by.take_if(|by| *by == name).is_none() {
                continue;
            } else if paper.is_dated {
                paper.is_ambiguous = true;
                self.model.recall(|support| support.paper == Some(at) && support.by == "reader");
            } else {
                self.model.reword(at, |said| Said { from: None, ..said.clone() });
                self.read(at);
            }
        }
        Some(())
    }

    fn recheck(&mut self) -> Option<()> {
        let (_, paper) = self.any_paper(|_| true)?;
        self.tell(paper.home, "recheck".into());
        assert!(
            self.gateway
                .documents()
                .recheck(&self.operator, Some(&self.patient(paper.home)), true)
                .unwrap()
                .1
                .is_empty()
        );
        let papers = Vec::from_iter(self.model.papers_in(self.model.record(paper.home)).map(|(at, _)| at));
        papers.into_iter().try_for_each(|at| self.read(at))
    }

    fn move_document(&mut self) -> Option<()> {
        let ((at, paper), home) = (self.any_paper(|_| true)?, self.rng.usize(..3));
        (self.model.record(home) != self.model.record(paper.home)).then_some(())?;
        self.tell(home, format!("move #{at}, which becomes #{}", self.model.papers.len()));
        self.changed.insert(self.model.record(paper.home));
        let id = self
            .gateway
            .removals()
            .move_document(&self.reviewers[1], paper.id, &self.patient(home), None)
            .unwrap()
            .document;
        self.model.strike_rows(at);
        let moved = Paper { id, home, ..self.model.papers[at].clone() };
        self.model.erase(at);
        self.check_privacy(self.model.record(paper.home));
        self.arrive(moved)
    }

    /// Merges the duplicate, or parts it again.
    fn merge(&mut self) -> Option<()> {
        let (duplicate, keeper, was_merged) = (self.patient(DUPLICATE), self.patient(KEEPER), self.model.is_merged);
        let is_used = |home| self.model.papers_in(home).next().is_some() || self.model.current(home).next().is_some();
        (was_merged || is_used(KEEPER) && is_used(DUPLICATE)).then_some(())?;
        // The model has no opinion on which record's decision prevails about a thing that both have.
        let is_theirs = |subject, home| {
            let mut rows = self.model.papers.iter().filter(|it| it.home == home).flat_map(|it| &it.rows);
            let mut entries = self.model.entries.iter().filter(|it| it.subject == subject);
            rows.any(|row| row.subject == subject) || entries.any(|it| it.supports.iter().any(|it| it.home == home))
        };
        let changed =
            self.model.entries.iter().flat_map(|it| it.replaces.map(|_| it.subject).into_iter().chain(it.premise));
        let mut changed = changed.chain(self.model.decided.iter().copied());
        (!changed.any(|subject| is_theirs(subject, KEEPER) && is_theirs(subject, DUPLICATE))).then_some(())?;

        let owners = self.model.owner(KEEPER).zip(self.model.owner(DUPLICATE));
        let outcome = match was_merged {
            true => self.gateway.patients().unmerge(&self.reviewers[0], &duplicate, "two people"),
            false => self.gateway.patients().merge(&self.reviewers[0], &duplicate, &keeper, "one person"),
        };
        self.changed.extend([KEEPER, DUPLICATE]);
        let is_held = self.queues[self.model.record(DUPLICATE)].iter().any(|item| item.held().is_some());
        match outcome {
            Err(Error::Invalid(_)) if owners.is_some_and(|(ours, theirs)| ours != theirs) => return None,
            Err(Error::Stale(_)) if is_held => return None,
            outcome => {
                self.tell(KEEPER, if was_merged { "unmerge" } else { "merge" }.into());
                assert!(outcome.unwrap().stayed.is_empty());
            }
        }
        self.model.set_merged(!was_merged);
        for paper in self.model.papers.iter_mut().filter(|paper| paper.home == DUPLICATE && !paper.is_erased) {
            paper.id = self.gateway.documents().details(&self.operator, paper.id).unwrap().id;
        }
        let held = self.model.papers.iter().enumerate().filter(|(_, it)| it.is_held && !it.is_erased && it.home != 2);
        Vec::from_iter(held.map(|(at, _)| at)).into_iter().try_for_each(|at| self.read(at))
    }

    fn erase_document(&mut self) -> Option<()> {
        let (at, paper) = self.any_paper(|_| true)?;
        self.tell(paper.home, format!("erase-document #{at}"));
        self.gateway.removals().erase_document(&self.reviewers[0], paper.id, None).unwrap();
        self.model.erase(at);
        self.check_privacy(self.model.record(paper.home));
        Some(())
    }

    fn erase_patient(&mut self) -> Option<()> {
        let (_, Entry { record, .. }, _) = self.any_entry(|_| true).filter(|_| self.story.len() > 8)?;
        self.tell(record, "erase-patient".into());
        self.gateway.removals().erase_patient(&self.operator, &self.patient(record)).unwrap();
        for paper in Vec::from_iter(self.model.papers_in(record).map(|(at, _)| at)) {
            self.model.erase(paper);
        }
        self.model.entries.iter_mut().filter(|it| it.record == record).for_each(|it| it.state = State::Gone);
        self.model.fallen.clear();
        self.model.registered[record] = None;
        self.model.is_merged &= record != KEEPER;
        Some(())
    }
}

/// Another day for each serial number.
fn day(year: u16, serial: usize) -> String {
    format!("{year}-{:02}-{:02}", 1 + serial / 28, 1 + serial % 28)
}
