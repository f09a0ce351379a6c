//! What the whole store is configured with. It lives in the store, so a change is in the ledger and reaches every gateway.

use std::sync::{Arc, PoisonError};

use chartgate_core::{Caller, Fact, Kind, Mapping, Permission, Policy};
use chartgate_drugs::Formulary;
use chartgate_store::{EntryId, Scope, Tag, View};
use serde::{Deserialize, Serialize};

use crate::access::{require, require_whole_store, sees_everyone};
use crate::storage::{Event, FETCHED_TOGETHER, Index, Open, Record, RecordKind, Space};
use crate::work::Work;
use crate::{Error, Gateway, Result};

pub(crate) struct Settings {
    /// The store's generation, and the entries that it was built from.
    version: (u64, Vec<EntryId>),
    pub store_id: String,
    pub policy: Arc<Policy>,
    pub mappings: Vec<Mapping>,
    pub drugs: Option<Arc<Formulary>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Setting {
    Policy(String),
    Mappings(Vec<Mapping>),
    /// The digest of a blob.
    Drugs([u8; 32]),
}

impl Record for Setting {
    const KIND: RecordKind = RecordKind::Setting;

    fn tags(&self, _: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        let group = match self {
            Self::Policy(_) => 1,
            Self::Mappings(_) => 2,
            Self::Drugs(_) => 3,
        };
        Ok(vec![Space::Settings.tag(Scope::SYSTEM, group, 0)])
    }
}

impl Open for Setting {}

impl Gateway {
    /// The policy in force.
    pub fn policy(&self) -> Result<Arc<Policy>> {
        self.store.read(|view| Ok(Arc::clone(&self.settings(view)?.policy)))
    }

    pub fn load_policy(&self, caller: &Caller, text: &str) -> Result<Arc<Policy>> {
        require(caller, Permission::Administer)?;
        self.write(caller, |work| {
            let policy = Policy::parse(text, || work.settings.context(work.now).formulary())?;
            work.begin_forwarding(caller, &policy)?;
            work.set(work.event("policy", caller), &Setting::Policy(text.to_owned()))
        })?;
        self.policy()
    }

    /// Takes a release in place of the built-in drug table, and returns how many stored facts it reads differently.
    pub fn load_drugs(&self, caller: &Caller, release: &Formulary) -> Result<usize> {
        require(caller, Permission::Administer)?;
        let bytes = serde_json::to_vec(release).map_err(|_| Error::invalid("the release could not be encoded"))?;
        self.write(caller, |work| {
            Policy::parse(work.settings.policy.text(), || release)?;
            let digest = work.txn.put_blob(Scope::SYSTEM, &bytes)?;
            work.set(work.event("vocabulary", caller), &Setting::Drugs(digest))
        })?;
        self.reinterpret(caller, &[Kind::Medication, Kind::Allergy])
    }

    pub fn mappings(&self, caller: &Caller) -> Result<Vec<Mapping>> {
        require(caller, Permission::Audit).and(require_whole_store(caller))?;
        self.read(caller, |view, _| Ok(self.settings(view)?.mappings.clone()))
    }

    /// Maps a source's name, code or unit for past and future facts, and returns how many that changes.
    pub fn map(&self, caller: &Caller, mapping: &Mapping) -> Result<usize> {
        if let Some(fault) = mapping.fault() {
            return Err(Error::invalid(fault));
        }
        self.change_mappings(caller, mapping, true)
    }

    /// Takes back the mapping of this source, field and text, whatever it maps to.
    pub fn unmap(&self, caller: &Caller, mapping: &Mapping) -> Result<usize> {
        self.change_mappings(caller, mapping, false)
    }

    pub(crate) fn settings(&self, view: &mut View) -> Result<Arc<Settings>> {
        self.cache(view).settings(view, |view| self.load_settings(view))
    }

    /// Parses them only if they are not the last to have been parsed.
    fn load_settings(&self, view: &mut View) -> Result<Arc<Settings>> {
        let version = (view.generation(), Space::Settings.all(Scope::SYSTEM).entries(view)?);
        let mut latest = self.settings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(settings) = latest.as_ref().filter(|settings| settings.version == version) {
            return Ok(Arc::clone(settings));
        }
        let (mut text, mut mappings, mut drugs) = (None, Vec::new(), None);
        for stored in Setting::at_each(view, version.1.iter().copied())? {
            match stored.record {
                Setting::Policy(stored) => text = Some(stored),
                Setting::Mappings(stored) => mappings = stored,
                Setting::Drugs(digest) => {
                    let bytes = view.blob(Scope::SYSTEM, &digest)?.unwrap_or_default();
                    drugs = Some(Arc::new(
                        serde_json::from_slice::<Formulary>(&bytes)
                            .map_err(|_| Error::undecodable("the drug release"))?,
                    ));
                }
            }
        }
        let policy = match text {
            Some(text) => Policy::parse(&text, || drugs.as_deref().unwrap_or_else(|| Formulary::built_in()))?,
            None => Policy::built_in().clone(),
        };
        let settings = Settings { version, store_id: self.store.id(), policy: Arc::new(policy), mappings, drugs };
        Ok(Arc::clone(latest.insert(Arc::new(settings))))
    }

    fn change_mappings(&self, caller: &Caller, mapping: &Mapping, keep: bool) -> Result<usize> {
        require(caller, Permission::Review)?;
        if !sees_everyone(caller) {
            return Err(Error::forbidden("a mapping applies to every patient, so it needs an unbound reviewer"));
        }
        self.write(caller, |work| {
            work.txn.lock(&[Scope::SYSTEM])?;
            let mut mappings = self.settings(work.txn)?.mappings.clone();
            let before = mappings.len();
            mappings
                .retain(|other| other.source != mapping.source || !other.covers(mapping.field, Some(&mapping.from)));
            if !keep && mappings.len() == before {
                return Err(Error::NotFound("mapping"));
            }
            mappings.extend(keep.then(|| mapping.clone()));
            let subject = format!(
                "{} from {}{}",
                mapping.from,
                mapping.source,
                if keep { format!(", as {}", mapping.to) } else { String::new() }
            );
            work.set(
                work.event(if keep { "map" } else { "unmap" }, caller).regarding(subject),
                &Setting::Mappings(mappings),
            )
        })?;
        self.reinterpret(caller, &[Kind::Lab])
    }

    fn reinterpret(&self, caller: &Caller, kinds: &[Kind]) -> Result<usize> {
        // Under each patient's lock, so that no write that was read in the old way is still on its way in.
        let entries = self.for_each_patient(caller, true, |work, scope| {
            let entries = kinds.iter().map(|kind| Space::of(*kind).all(scope).entries(work.txn));
            Ok(entries.collect::<Result<Vec<_>>>()?.concat())
        })?;
        let mut outdated = Vec::new();
        for entries in entries.concat().chunks(FETCHED_TOGETHER) {
            self.read(caller, |view, _| {
                let (settings, now) = (self.settings(view)?, jiff::Timestamp::now());
                let mut facts = Fact::at_each(view, entries.iter().copied())?;
                facts.retain(|fact| fact.record.reinterpreted(settings.context(now)).is_some());
                outdated.extend(facts.iter().map(|fact| (fact.scope, fact.id)));
                Ok(())
            })?;
        }
        let revise = |work: &mut Work<'_>, &(scope, id): &(Scope, EntryId)| {
            work.txn.lock(&[scope])?;
            let fact = Fact::get(work.txn, id)?;
            let revision = fact.and_then(|fact| fact.record.reinterpreted(work.settings.context(work.now)));
            revision.map(|revision| work.revise(scope, &work.event("reinterpret", caller), &revision, &[])).transpose()
        };
        Ok(self.in_steps(caller, true, &outdated, |_, _| Ok(()), revise)?.into_iter().flatten().count())
    }
}

impl Work<'_> {
    fn set(&mut self, event: Event, setting: &Setting) -> Result<()> {
        self.txn.lock(&[Scope::SYSTEM])?;

        let tags = setting.tags(0, &mut self.index(Scope::SYSTEM))?;
        let old = tags.into_iter().map(|tag| self.txn.tagged(tag)).collect::<Result<Vec<_>, _>>()?.concat();
        match Setting::at_each(self.txn, old)?.pop() {
            Some(old) => self.update(&old, &event, setting)?,
            None => self.insert(Scope::SYSTEM, &event, setting, &[])?,
        };
        Ok(self.txn.renew_stamp(Scope::SYSTEM)?)
    }
}
