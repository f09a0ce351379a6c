//! A fact and those that superseded it, as the versions of one resource. It is named after the first of them.

use chartgate_core::{Fact, FactId, FactView, State};
use chartgate_formats::fhir::{Exporter, Object, type_of};

use crate::records::view_of;
use crate::storage::{Index, Record, Space, Span, Stored, components_tag, source_resource};
use crate::txn::prefetch;
use crate::{Entity, Error, Result};

pub(crate) struct Line {
    pub root: FactId,
    /// Oldest first, each current or withdrawn. Never empty.
    pub versions: Vec<Stored<Fact>>,
}

/// One version as a resource.
pub(crate) struct Shown {
    /// The root that the resource is named after: another line's, for all but the first component of an Observation.
    pub lead: FactId,
    pub body: Object,
    /// The facts that it shows, with the root of each.
    pub members: Vec<(FactId, FactView)>,
}

impl Line {
    /// The line that a fact is on.
    pub fn of(index: &mut Index<'_>, fact: FactId) -> Result<Self> {
        let mut own = stored_versions(index, fact)?;
        while let Some(earlier) = predecessor(index, &own)? {
            own = earlier;
        }
        Self::descend(index, own)
    }

    /// Makes showing these facts cost a few round trips in all, and not several each.
    pub fn expect(index: &mut Index<'_>, facts: &[Stored<Fact>]) -> Result<()> {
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

    pub fn latest(&self) -> &Stored<Fact> {
        &self.versions[self.versions.len() - 1]
    }

    pub fn show(&self, index: &mut Index<'_>, exporter: Exporter<'_>, version: &Stored<Fact>) -> Result<Shown> {
        let (fact, is_latest) = (&version.record, version.entry == self.latest().entry);
        let mut members = Vec::new();
        for line in if fact.is_current() { Self::siblings(index, fact)? } else { Vec::new() } {
            let candidates = line.versions.into_iter().rev().take(if is_latest { 1 } else { usize::MAX });
            let mut candidates = candidates.map(|version| version.record);
            if let Some(sibling) =
                candidates.find(|other| other.is_current() && source_resource(other) == source_resource(fact))
            {
                members.push((line.root, view_of(index, sibling)?));
            }
        }
        let whole = exporter.original(&members.iter().map(|(_, view)| view).collect::<Vec<_>>());
        if let Some((body, (lead, _))) = whole.zip(members.first()) {
            return Ok(Shown { lead: *lead, body, members });
        }
        let view = view_of(index, fact.clone())?;
        Ok(Shown { lead: self.root, body: exporter.fact(&view), members: vec![(self.root, view)] })
    }

    /// The lines of all the components that came in one Observation with this fact, by their roots.
    pub fn siblings(index: &mut Index<'_>, fact: &Fact) -> Result<Vec<Self>> {
        let Some(tag) = components_tag(index, fact)? else { return Ok(Vec::new()) };
        let facts = Fact::within(index.view, Span::of(tag))?;
        let mut lines = facts.iter().map(|fact| Self::of(index, fact.id)).collect::<Result<Vec<_>>>()?;
        lines.sort_by_key(|line| line.root);
        lines.dedup_by_key(|line| line.root);
        Ok(lines)
    }

    fn descend(index: &mut Index<'_>, first: Vec<Stored<Fact>>) -> Result<Self> {
        let mut line = Self { root: first[0].id, versions: Vec::new() };
        let mut facts = vec![first];
        while let Some(own) = facts.pop() {
            // While a fact is not current, what happens to it is no news about the resource.
            let mut is_current = true;
            for version in &own {
                let was_current = std::mem::replace(&mut is_current, version.record.is_current());
                match version.record.state() {
                    State::Current => line.versions.push(version.clone()),
                    _ if !was_current => {}
                    State::Withdrawn { .. } => line.versions.push(version.clone()),
                    State::Superseded { by } => match stored_versions(index, *by)? {
                        later if follows(&own, &later) => facts.push(later),
                        _ => line.versions.push(Stored { record: retired(&version.record), ..version.clone() }),
                    },
                }
            }
        }
        line.versions.sort_by_key(|version| version.entry);
        Ok(line)
    }
}

impl Shown {
    /// A line's resource as it is shown once it no longer stands.
    pub fn retired(exporter: Exporter<'_>, fact: &Fact) -> Object {
        exporter.fact(&FactView::new(retired(fact), Vec::new()))
    }
}

fn retired(fact: &Fact) -> Fact {
    fact.without(|_| true, "replaced").map_or_else(|| fact.clone(), |revision| revision.fact().clone())
}

/// Oldest first, and never empty.
fn stored_versions(index: &mut Index<'_>, id: FactId) -> Result<Vec<Stored<Fact>>> {
    let first = Fact::at(index.view, id)?.filter(|first| first.id == id && first.scope == index.scope);
    let mut versions = vec![first.ok_or(Error::NotFound(Entity::Resource))?];
    versions.extend(Fact::within(index.view, Span::of(Space::Versions.tag(index.scope, id, 0)))?);
    Ok(versions)
}

fn predecessor(index: &mut Index<'_>, own: &[Stored<Fact>]) -> Result<Option<Vec<Stored<Fact>>>> {
    let earlier = own[0].record.replaces().map(|id| stored_versions(index, id)).transpose()?;
    Ok(earlier.filter(|earlier| follows(earlier, own)))
}

/// A resource cannot change its type, nor become another that exists already.
fn follows(earlier: &[Stored<Fact>], later: &[Stored<Fact>]) -> bool {
    let (first, next) = (&earlier[0].record, &later[0].record);
    next.replaces() == Some(first.id())
        && type_of(first) == type_of(next)
        && earlier.iter().any(|version| *version.record.state() == State::Superseded { by: next.id() })
}
