//! A fact and its corrections, as the numbered versions of one item. Views and the outbox both show facts this way.

use chartgate_core::{Fact, FactId, FactView, State};
use chartgate_formats::fhir::{Exporter, Object, type_of};

use super::conflicts::view_of;
use crate::storage::{Index, Record, Span, Stored, components_tag, source_resource};
use crate::{Entity, Error, Result};

pub(crate) struct FactVersions {
    /// The first fact, whose id the item keeps through every correction.
    pub root: FactId,
    /// Oldest first, each current or withdrawn. Never empty.
    pub versions: Vec<Stored<Fact>>,
}

/// One version of a history, as an item.
pub(crate) struct Rendered {
    /// The item's id. Facts that are shown together take the lowest of their roots.
    pub id: FactId,
    pub body: Object,
    /// The facts that it shows.
    pub facts: Vec<FactView>,
}

impl FactVersions {
    /// The history that a fact is part of.
    pub fn of(index: &mut Index<'_>, fact: FactId) -> Result<Self> {
        let mut own = stored_versions(index, fact)?;
        while let Some(earlier) = predecessor(index, &own)? {
            own = earlier;
        }
        Self::from_root(index, own)
    }

    pub fn latest(&self) -> &Stored<Fact> {
        &self.versions[self.versions.len() - 1]
    }

    /// Renders one of its versions, together with the facts that came in the same original where that is possible.
    pub fn render(&self, index: &mut Index<'_>, exporter: Exporter<'_>, version: &Stored<Fact>) -> Result<Rendered> {
        let (fact, is_latest) = (&version.record, version.entry == self.latest().entry);
        let (mut lowest_root, mut facts) = (None, Vec::new());
        for history in if fact.is_current() { Self::siblings(index, fact)? } else { Vec::new() } {
            let candidates = history.versions.into_iter().rev().take(if is_latest { 1 } else { usize::MAX });
            let mut candidates = candidates.map(|version| version.record);
            if let Some(sibling) =
                candidates.find(|other| other.is_current() && source_resource(other) == source_resource(fact))
            {
                lowest_root.get_or_insert(history.root);
                facts.push(view_of(index, sibling)?);
            }
        }
        if let Some((id, body)) = lowest_root.zip(exporter.original(&Vec::from_iter(&facts))) {
            return Ok(Rendered { id, body, facts });
        }
        let view = view_of(index, fact.clone())?;
        Ok(Rendered { id: self.root, body: exporter.fact(&view), facts: vec![view] })
    }

    /// The histories of all the facts that came in one original with this one, in the order of their roots.
    pub fn siblings(index: &mut Index<'_>, fact: &Fact) -> Result<Vec<Self>> {
        let Some(tag) = components_tag(index, fact)? else { return Ok(Vec::new()) };
        let facts = Fact::within(index.view, Span::of(tag))?;
        let mut histories = facts.iter().map(|fact| Self::of(index, fact.id)).collect::<Result<Vec<_>>>()?;
        histories.sort_by_key(|history| history.root);
        histories.dedup_by_key(|history| history.root);
        Ok(histories)
    }

    fn from_root(index: &mut Index<'_>, root: Vec<Stored<Fact>>) -> Result<Self> {
        let mut history = Self { root: root[0].id, versions: Vec::new() };
        let mut facts = vec![root];
        while let Some(own) = facts.pop() {
            // A change to a fact that is no longer current makes no new version of the item.
            let mut is_current = true;
            for version in &own {
                let was_current = std::mem::replace(&mut is_current, version.record.is_current());
                match version.record.state() {
                    State::Current => history.versions.push(version.clone()),
                    _ if !was_current => {}
                    State::Withdrawn { .. } => history.versions.push(version.clone()),
                    State::Superseded { by } => match stored_versions(index, *by)? {
                        later if is_next_version(&own, &later) => facts.push(later),
                        _ => history.versions.push(Stored { record: as_withdrawn(&version.record), ..version.clone() }),
                    },
                }
            }
        }
        history.versions.sort_by_key(|version| version.entry);
        Ok(history)
    }
}

/// A fact as it is shown once its item no longer stands.
pub(crate) fn as_withdrawn(fact: &Fact) -> Fact {
    fact.without(|_| true, "replaced").map_or_else(|| fact.clone(), |revision| revision.fact().clone())
}

/// Oldest first, and never empty.
fn stored_versions(index: &mut Index<'_>, id: FactId) -> Result<Vec<Stored<Fact>>> {
    let first = Fact::at(index.view, id)?.filter(|first| first.id == id && first.scope == index.scope);
    let mut versions = vec![first.ok_or(Error::NotFound(Entity::Resource))?];
    versions.extend(Fact::within(index.view, Span::later_versions(index.scope, id))?);
    Ok(versions)
}

fn predecessor(index: &mut Index<'_>, own: &[Stored<Fact>]) -> Result<Option<Vec<Stored<Fact>>>> {
    let earlier = own[0].record.replaces().map(|id| stored_versions(index, id)).transpose()?;
    Ok(earlier.filter(|earlier| is_next_version(earlier, own)))
}

/// An item cannot change its type, nor become another that exists already.
fn is_next_version(earlier: &[Stored<Fact>], later: &[Stored<Fact>]) -> bool {
    let (first, next) = (&earlier[0].record, &later[0].record);
    next.replaces() == Some(first.id())
        && type_of(first) == type_of(next)
        && earlier.iter().any(|version| *version.record.state() == State::Superseded { by: next.id() })
}
