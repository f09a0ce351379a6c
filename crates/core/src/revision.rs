//! The ways in which an admitted fact can change. None alters what a source said.

use std::borrow::Cow;

use crate::{Basis, Context, Fact, FactId, State, Support};

/// More than this many sources of one result add nothing to it.
const SUPPORTS_MAX: usize = 64;

/// A fact's next version. Only this crate can make one.
#[must_use]
pub struct Revision(pub(crate) Fact);

impl Revision {
    /// The fact after the change.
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
    /// Drops the supports that `is_dropped` selects, or returns `None` if that changes nothing. If none would be left, the
    /// fact is withdrawn and keeps them as history.
    pub fn without(&self, is_dropped: impl Fn(&Support) -> bool, reason: &str) -> Option<Revision> {
        let remaining: Vec<_> = self.supports.iter().filter(|support| !is_dropped(support)).cloned().collect();
        if remaining.len() == self.supports.len() || matches!(self.state, State::Withdrawn { unproved: false, .. }) {
            None
        } else if remaining.is_empty() {
            Some(self.with_state(State::withdrawn(reason.to_owned(), None)))
        } else {
            Some(Revision(Self { supports: remaining, ..self.clone() }))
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

    /// Marks a withdrawn fact to return if its row proves it. This is for when its recalled document is accepted again.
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
        undone.then(|| self.with_state(State::Current))
    }

    /// Withdraws it at a reviewer's request.
    pub fn withdrawn_by(&self, reviewer: &str, reason: &str) -> Revision {
        self.with_state(State::withdrawn(reason.to_owned(), Some(reviewer.to_owned())))
    }

    /// Undoes a withdrawal, keeping the supports that `is_kept` selects. Returns `None` if there are none, or nobody
    /// withdrew it.
    pub fn restored(&self, is_kept: impl Fn(&Support) -> bool) -> Option<Revision> {
        let supports: Vec<_> = self.supports.iter().filter(|support| is_kept(support)).cloned().collect();
        (self.is_taken_back() && !supports.is_empty())
            .then(|| Revision(Self { supports, state: State::Current, ..self.clone() }))
    }

    /// Whether a reviewer or a source withdrew it as wrong, as opposed to its merely losing its supports.
    pub fn is_taken_back(&self) -> bool {
        matches!(self.state, State::Withdrawn { by: Some(_), .. })
    }

    /// Clears the record that the recalled `source` withdrew it, so that it is queued for review only once.
    pub fn retraction_recalled(&self, source: &str) -> Option<Revision> {
        let State::Withdrawn { reason, by: Some(by), .. } = &self.state else { return None };
        (by == source).then(|| self.with_state(State::withdrawn(reason.clone(), None)))
    }

    /// Resolves its meaning again with the current vocabulary and mappings. Returns `None` if nothing changes.
    pub fn reinterpreted(&self, context: Context<'_>) -> Option<Revision> {
        let mut next = self.clone();
        for support in &mut next.supports {
            let bad_dates = support.meaning.bad_dates;
            support.meaning = crate::Meaning { bad_dates, ..context.interpret(support) };
        }
        next.supports.iter().zip(&self.supports).any(|(new, old)| new.meaning != old.meaning).then_some(Revision(next))
    }

    /// Adds supports. Returns `None` if they all repeat existing ones, since repetition is not evidence.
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
        self.with_state(State::Superseded { by })
    }

    pub(crate) fn retracted_by(&self, retraction: &Support) -> Revision {
        let reason = format!("{} says that it was entered in error", retraction.source);
        self.with_state(State::withdrawn(reason, Some(retraction.source.clone())))
    }

    fn with_state(&self, state: State) -> Revision {
        Revision(Self { state, ..self.clone() })
    }
}

impl Support {
    /// The same statement under another patient identifier is not a repeat: undoing a merge must be able to hand it
    /// back.
    fn repeats(&self, other: &Self) -> bool {
        (other.basis, other.document(), &other.write.record) == (self.basis, self.document(), &self.write.record)
            && (self.page.is_some() || other.write.patient == self.write.patient)
            && match self.basis {
                Basis::Document => !other.by_model || (self.by_model && other.source == self.source),
                Basis::Source | Basis::Review => other.source == self.source,
            }
    }
}
