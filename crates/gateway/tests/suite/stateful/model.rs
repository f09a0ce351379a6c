//! What should be in each record: plain lists of documents, statements and decisions, with no index and no gateway.

use chartgate_core::DocumentId;

use super::said::{Said, Years};

/// Three identifiers. A merge gives the second one's record to the first.
pub const KEEPER: usize = 0;
pub const DUPLICATE: usize = 1;
/// Names and birth dates.
pub const PEOPLE: [(&str, &str); 2] = [("Ana Example", "1984-06-21"), ("Bruno Stranger", "1951-02-17")];

#[derive(Default)]
pub struct Model {
    /// The person whom each identifier was registered for.
    pub registered: [Option<usize>; 3],
    pub is_merged: bool,
    pub papers: Vec<Paper>,
    pub entries: Vec<Entry>,
    pub kept: Vec<Kept>,
    /// One subject for each standing decision about it.
    pub decided: Vec<usize>,
    /// Entries that the last step took out of the record unasked, so that a reviewer must be told.
    pub fallen: Vec<usize>,
}

#[derive(Clone)]
pub struct Paper {
    pub id: DocumentId,
    pub text: String,
    pub person: usize,
    /// The identifier that it was filed under.
    pub home: usize,
    pub rows: Vec<Row>,
    pub is_dated: bool,
    /// Its decimal mark is not settled.
    pub is_ambiguous: bool,
    /// Who gave its date or its decimal mark.
    pub answered_by: Option<String>,
    /// The entries that left the record when it was recalled.
    pub fell: Vec<usize>,
    pub is_held: bool,
    pub is_recalled: bool,
    pub is_erased: bool,
}

#[derive(Clone)]
pub struct Row {
    pub said: Said,
    pub subject: usize,
    pub was_admitted: bool,
    /// A reviewer withdrew or corrected it in a record that it has left.
    pub is_struck: bool,
}

#[derive(Clone)]
pub struct Entry {
    pub said: Said,
    /// The same for all versions and copies of one thing.
    pub subject: usize,
    pub record: usize,
    pub supports: Vec<Support>,
    pub state: State,
    pub replaces: Option<usize>,
    /// The subject that it was derived from.
    pub premise: Option<usize>,
}

#[derive(Clone, PartialEq)]
pub struct Support {
    pub by: String,
    pub paper: Option<usize>,
    pub home: usize,
    pub stands: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Current,
    Replaced,
    Withdrawn { by: String },
    Gone,
}

/// Two subjects that a reviewer kept, in the years in which they then conflicted.
#[derive(Clone)]
pub struct Kept {
    pub item: u64,
    pub by: String,
    pub subjects: [usize; 2],
    pub years: Years,
}

impl Paper {
    pub fn stands(&self) -> bool {
        !(self.is_held || self.is_recalled || self.is_erased)
    }
}

impl Entry {
    pub fn is_current(&self) -> bool {
        self.state == State::Current
    }

    pub fn cites(&self, paper: usize) -> bool {
        self.supports.iter().any(|support| support.paper == Some(paper))
    }
}

impl Support {
    pub fn new(by: &str, paper: Option<usize>, home: usize) -> Self {
        Self { by: by.to_owned(), paper, home, stands: true }
    }
}

impl Model {
    pub fn record(&self, home: usize) -> usize {
        if self.is_merged && home == DUPLICATE { KEEPER } else { home }
    }

    pub fn current(&self, record: usize) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().filter(move |(_, entry)| entry.is_current() && entry.record == record)
    }

    pub fn papers_in(&self, record: usize) -> impl Iterator<Item = (usize, &Paper)> {
        self.papers.iter().enumerate().filter(move |(_, paper)| !paper.is_erased && self.record(paper.home) == record)
    }

    /// Whose record it is: the registered person's, or else that of its standing reports.
    pub fn owner(&self, record: usize) -> Option<usize> {
        let registered = (0..3).filter(|home| self.record(*home) == record).find_map(|home| self.registered[home]);
        registered.or_else(|| self.papers_in(record).find(|(_, paper)| paper.stands()).map(|(_, paper)| paper.person))
    }

    /// The current entries that conflict, and when.
    pub fn clashes(&self, record: usize) -> Vec<([&Entry; 2], Years)> {
        let pairs = self.current(record).flat_map(|(at, one)| {
            self.current(record).filter(move |(later, _)| *later > at).map(move |(_, other)| [one, other])
        });
        pairs.filter_map(|pair| Some((pair, pair[0].said.clash(&pair[1].said)?))).collect()
    }

    /// Adds a statement, or a support to the current one that says the same.
    pub fn add(&mut self, said: &Said, subject: usize, support: Support) -> usize {
        let record = self.record(support.home);
        let same = self.current(record).find(|(_, entry)| entry.said == *said).map(|(at, _)| at);
        let at = same.unwrap_or_else(|| {
            let (said, supports, state) = (said.clone(), Vec::new(), State::Current);
            self.entries.push(Entry { said, subject, record, supports, state, replaces: None, premise: None });
            self.entries.len() - 1
        });
        if let Some(paper) = support.paper {
            self.papers[paper].rows.iter_mut().for_each(|row| row.was_admitted |= row.subject == subject);
        }
        if !self.entries[at].supports.contains(&support) {
            self.entries[at].supports.push(support);
        }
        at
    }

    pub fn replace(&mut self, old: usize, said: &Said, support: Support) -> usize {
        self.end(old, State::Replaced);
        let new = self.add(said, self.entries[old].subject, support);
        self.entries[new].replaces = Some(old);
        new
    }

    /// Takes an entry out of the record, with what was derived from it.
    pub fn end(&mut self, at: usize, state: State) {
        if std::mem::replace(&mut self.entries[at].state, state) == State::Current {
            self.drop_derived(at);
        }
    }

    pub fn drop_derived(&mut self, at: usize) {
        let Entry { record, subject, .. } = self.entries[at];
        let derived = self.current(record).filter(|(_, entry)| entry.premise == Some(subject));
        for at in Vec::from_iter(derived.map(|(at, _)| at)) {
            self.end(at, State::Gone);
            self.fallen.push(at);
        }
    }

    /// What has no other support leaves the record. A withdrawal outlasts what it withdrew.
    pub fn recall(&mut self, falls: impl Fn(&Support) -> bool) {
        for at in 0..self.entries.len() {
            let entry = &mut self.entries[at];
            entry.supports.iter_mut().for_each(|support| support.stands &= !falls(support));
            if matches!(entry.state, State::Withdrawn { .. }) {
                continue;
            } else if entry.supports.iter().any(|support| support.stands) {
                entry.supports.retain(|support| support.stands);
            } else {
                self.fallen.extend(entry.is_current().then_some(at));
                self.end(at, State::Gone);
            }
        }
    }

    /// An answer changes what a report says, and so its entries.
    pub fn reword(&mut self, paper: usize, answered: impl Fn(&Said) -> Said) {
        self.papers[paper].rows.iter_mut().for_each(|row| row.said = answered(&row.said));
        for at in 0..self.entries.len() {
            let entry = &mut self.entries[at];
            if entry.is_current() && entry.cites(paper) {
                let was = entry.said.clone();
                entry.said = answered(&was);
                if was != entry.said && was.from.is_some() {
                    self.drop_derived(at);
                }
            }
        }
    }

    /// No reviewer's decision about it stands, and it has had only one version.
    pub fn is_plain(&self, subject: usize) -> bool {
        !self.decided.contains(&subject) && self.entries.iter().all(|it| it.subject != subject || it.replaces.is_none())
    }

    pub fn erase(&mut self, paper: usize) {
        self.recall(|support| support.paper == Some(paper));
        self.papers[paper].is_erased = true;
        self.fallen.retain(|at| !self.entries[*at].cites(paper));
        for entry in &mut self.entries {
            entry.supports.retain(|support| support.paper != Some(paper));
            entry.state = if entry.supports.is_empty() { State::Gone } else { entry.state.clone() };
        }
    }

    /// Admits the rows of a standing report. One that was withdrawn or corrected stays out, of any copy too. After other
    /// decisions and recalls it may either enter or wait for a reviewer, and `entered` tells which.
    pub fn read(&mut self, at: usize, entered: impl Fn(DocumentId, &Said) -> bool) {
        let (paper, record) = (self.papers[at].clone(), self.record(self.papers[at].home));
        for row in paper.rows.iter().filter(|_| paper.stands() && !paper.is_ambiguous) {
            let versions = || self.entries.iter().filter(|it| it.record == record && it.subject == row.subject);
            let copies = || self.papers_in(record).flat_map(|(_, paper)| &paper.rows);
            let is_out = copies().any(|copy| copy.subject == row.subject && copy.is_struck)
                || versions().any(|it| matches!(it.state, State::Withdrawn { .. } | State::Replaced));
            let is_in = versions().any(|it| it.is_current() && it.said == row.said);
            let is_plain = !row.was_admitted && !row.is_struck && !self.decided.contains(&row.subject);
            let own = Support::new("reader", Some(at), paper.home);
            let is_cited = versions().any(|it| it.is_current() && it.supports.contains(&own));
            if !is_cited && (is_in || !is_out) && (is_plain && !is_out || entered(paper.id, &row.said)) {
                self.add(&row.said, row.subject, own);
            }
        }
    }

    /// Before a report leaves its record: marks the rows that a reviewer withdrew or corrected.
    pub fn strike_rows(&mut self, paper: usize) {
        let record = self.record(self.papers[paper].home);
        for row in &mut self.papers[paper].rows {
            let mut own =
                self.entries.iter().filter(|it| it.record == record && it.subject == row.subject && it.cites(paper));
            row.is_struck = match own.clone().find(|it| it.is_current()).or(own.next_back()) {
                Some(latest) if latest.is_current() => latest.said != row.said,
                latest => row.is_struck || latest.is_some_and(|it| matches!(it.state, State::Withdrawn { .. })),
            };
        }
    }

    /// Merges the duplicate or parts it again. Each current support goes where its identifier now leads.
    pub fn set_merged(&mut self, is_merged: bool) {
        let (from, before) = (self.record(DUPLICATE), self.entries.len());
        for paper in Vec::from_iter((0..self.papers.len()).filter(|at| self.papers[*at].home == DUPLICATE)) {
            self.strike_rows(paper);
        }
        self.is_merged = is_merged;
        for at in 0..before {
            let entry = self.entries[at].clone();
            let (theirs, others): (Vec<_>, _) = entry.supports.iter().cloned().partition(|it| it.home == DUPLICATE);
            if entry.record != from || theirs.is_empty() || !entry.is_current() {
                continue;
            }
            if others.is_empty() {
                self.entries[at].state = State::Gone;
            } else {
                self.entries[at].supports = others;
            }
            for support in theirs {
                let new = self.add(&entry.said, entry.subject, support);
                self.entries[new].premise = entry.premise;
            }
        }
    }
}
