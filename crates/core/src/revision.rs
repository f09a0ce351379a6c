//! The ways in which an admitted fact can change. None alters what a source said.

use std::borrow::Cow;

use crate::{Basis, Context, Fact, FactId, State, Support};

/// More than this many sources of one result add nothing to it.
const SUPPORTS_MAX: usize = 64;

/// A fact's next version. Only this crate can make one.
#[must_use]
pub struct Revision(pub(crate) Fact);

impl Revision {
    pub fn fact(&self) -> &Fact {
        &self.0
    }
}

impl State {
    pub(crate) fn withdrawn(reason: String, by: Option<String>) -> Self {
        Self::Withdrawn { reason, by, unproved: false, undone: false }
    }
}

impl Fact {
    /// Drops the supports that `fallen` picks. With none left the fact is withdrawn, and keeps them for the history.
    pub fn without(&self, fallen: impl Fn(&Support) -> bool, reason: &str) -> Option<Revision> {
        let standing: Vec<_> = self.supports.iter().filter(|support| !fallen(support)).cloned().collect();
        if standing.len() == self.supports.len() || matches!(self.state, State::Withdrawn { unproved: false, .. }) {
            None
        } else if standing.is_empty() {
            Some(self.in_state(State::withdrawn(reason.to_owned(), None)))
        } else {
            Some(Revision(Self { supports: standing, ..self.clone() }))
        }
    }

    /// As [`Self::without`], for the supports on a row that no longer proves it. The row may prove it again.
    pub fn without_row(&self, on_row: &Support, reason: &str) -> Option<Revision> {
        let Revision(mut next) = self.without(|support| support.shares_row(on_row), reason)?;
        if let State::Withdrawn { unproved, .. } = &mut next.state {
            *unproved = true;
        }
        Some(Revision(next))
    }

    /// As [`Self::without`], for the support that one decision gave it.
    pub fn without_decision(&self, entry: u64, reason: &str) -> Option<Revision> {
        let Revision(mut next) = self.without(|support| support.entry == entry, reason)?;
        if let State::Withdrawn { undone, .. } = &mut next.state {
            *undone = true;
        }
        Some(Revision(next))
    }

    /// It fell with a document that is now accepted again, so it returns if its row proves it.
    pub fn awaiting_proof(&self) -> Revision {
        let mut next = self.clone();
        if let State::Withdrawn { by: None, unproved, .. } = &mut next.state {
            *unproved = true;
        }
        Revision(next)
    }

    /// It was withdrawn only because its row stopped proving it.
    pub fn is_unproved(&self) -> bool {
        matches!(self.state, State::Withdrawn { unproved: true, .. })
    }

    /// A row's new reading takes the place of its old one among the supports.
    pub(crate) fn with_reading(&self, support: Support) -> Revision {
        let mut next = self.clone();
        next.supports.retain(|other| !other.shares_row(&support));
        next.supports.push(support);
        next.rank_supports();
        Revision(next)
    }

    /// Makes it current again, if `successor` superseded it and has since been withdrawn.
    pub fn reinstated_after(&self, successor: &Self) -> Option<Revision> {
        let undone =
            self.state == State::Superseded { by: successor.id } && matches!(successor.state, State::Withdrawn { .. });
        undone.then(|| self.in_state(State::Current))
    }

    /// Takes it out of the record on a reviewer's word.
    pub fn withdrawn_by(&self, reviewer: &str, reason: &str) -> Revision {
        self.in_state(State::withdrawn(reason.to_owned(), Some(reviewer.to_owned())))
    }

    /// Undoes a withdrawal, with the supports that still stand. Nothing, if none does.
    pub fn restored(&self, stands: impl Fn(&Support) -> bool) -> Option<Revision> {
        let supports: Vec<_> = self.supports.iter().filter(|support| stands(support)).cloned().collect();
        (self.is_taken_back() && !supports.is_empty())
            .then(|| Revision(Self { supports, state: State::Current, ..self.clone() }))
    }

    /// A reviewer or a source said that it is wrong, which is more than its losing its support.
    pub fn is_taken_back(&self) -> bool {
        matches!(self.state, State::Withdrawn { by: Some(_), .. })
    }

    /// Forgets that a recalled source took it back, so that it is put before a reviewer only once.
    pub fn retraction_recalled(&self, source: &str) -> Option<Revision> {
        let State::Withdrawn { reason, by: Some(by), .. } = &self.state else { return None };
        (by == source).then(|| self.in_state(State::withdrawn(reason.clone(), None)))
    }

    /// Reads its words again under today's vocabulary and mappings, if that changes anything.
    pub fn reinterpreted(&self, context: Context<'_>) -> Option<Revision> {
        let mut next = self.clone();
        for support in &mut next.supports {
            let bad_dates = support.meaning.bad_dates;
            support.meaning = crate::Meaning { bad_dates, ..context.interpret(support) };
        }
        next.supports.iter().zip(&self.supports).any(|(new, old)| new.meaning != old.meaning).then_some(Revision(next))
    }

    /// Nothing, where the supports only repeat those that the fact has: repetition is not evidence.
    pub(crate) fn with_supports(&self, supports: impl Iterator<Item = Support>) -> Option<Revision> {
        let mut next = Cow::Borrowed(self);
        for support in supports {
            let is_outdated = |other: &Support| {
                other.is_undated_row() && !support.is_undated_row() && other.document() == support.document()
            };
            let is_repeat = next.supports.iter().any(|other| support.repeats(other) && !is_outdated(other));
            if !is_repeat && next.supports.len() < SUPPORTS_MAX {
                let fact = next.to_mut();
                fact.supports.retain(|other| !is_outdated(other));
                fact.supports.push(support);
                fact.rank_supports();
            }
        }
        if let Cow::Owned(next) = next { Some(Revision(next)) } else { None }
    }

    pub(crate) fn superseded_by(&self, by: FactId) -> Revision {
        self.in_state(State::Superseded { by })
    }

    pub(crate) fn retracted_by(&self, retraction: &Support) -> Revision {
        let reason = format!("{} says that it was entered in error", retraction.source);
        self.in_state(State::withdrawn(reason, Some(retraction.source.clone())))
    }

    fn in_state(&self, state: State) -> Revision {
        Revision(Self { state, ..self.clone() })
    }
}

impl Support {
    /// Under another identifier it is no repeat, so that it can go back if a merge is undone.
    fn repeats(&self, other: &Self) -> bool {
        (other.basis, other.document(), &other.write.record) == (self.basis, self.document(), &self.write.record)
            && (self.page.is_some() || other.write.patient == self.write.patient)
            && match self.basis {
                Basis::Document => !other.by_model || (self.by_model && other.source == self.source),
                Basis::Source | Basis::Review => other.source == self.source,
            }
    }
}
