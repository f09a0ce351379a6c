//! Changes the policy, the drug table and the mappings. It uses `outbox`, when a policy starts forwarding.
//!
//! Settings live in the store, so a change is in the ledger and reaches every gateway.

mod join_series;

use std::sync::Arc;

use chartgate_core::{Caller, Fact, Kind, Mapping, Permission, Policy};
use chartgate_drugs::Formulary;
use chartgate_store::{EntryId, Scope};

use crate::access::{require, require_whole_store};
use crate::pipeline::revise;
use crate::records::Setting;
use crate::services::outbox::begin_forwarding;
use crate::storage::{AuditAction, Event, FETCHED_TOGETHER, Record, Space};
use crate::txn::{Backend, WriteTxn};
use crate::{Entity, Error, Forbidden, Invalid, Result};

/// The policy, the drug table and the mappings of names.
#[derive(Clone, Copy)]
pub struct Settings<'g> {
    pub(crate) backend: &'g Backend,
}

impl Settings<'_> {
    /// The policy in force.
    pub fn policy(&self) -> Result<Arc<Policy>> {
        self.backend.policy()
    }

    /// Puts a policy, given as TOML, in force for every gateway on this store.
    pub fn load_policy(&self, caller: &Caller, text: &str) -> Result<Arc<Policy>> {
        require(caller, Permission::Administer)?;
        self.backend.write(caller, |txn| {
            let policy = Policy::parse(text, || txn.context().formulary())?;
            begin_forwarding(txn, caller, &policy)?;
            store_setting(txn, txn.event(AuditAction::Policy, caller), &Setting::Policy(text.to_owned()))
        })?;
        self.policy()
    }

    /// Takes a release in place of the built-in drug table, and returns how many stored facts it reads differently.
    pub fn load_drugs(&self, caller: &Caller, release: &Formulary) -> Result<usize> {
        require(caller, Permission::Administer)?;
        let bytes = serde_json::to_vec(release).map_err(|_| Invalid::Unencodable("the release"))?;
        self.backend.write(caller, |txn| {
            Policy::parse(txn.settings.policy.text(), || release)?;
            let digest = txn.store.put_blob(Scope::SYSTEM, &bytes)?;
            store_setting(txn, txn.event(AuditAction::Vocabulary, caller), &Setting::Drugs(digest))
        })?;
        self.reinterpret(caller, &[Kind::Medication, Kind::Allergy])
    }

    /// The mappings in force, of names, codes and units.
    pub fn mappings(&self, caller: &Caller) -> Result<Vec<Mapping>> {
        require(caller, Permission::Audit).and(require_whole_store(caller))?;
        self.backend.read(caller, |view, _| Ok(self.backend.settings(view)?.mappings.clone()))
    }

    /// Maps a source's name, code or unit for past and future facts, and returns how many that changes.
    pub fn map(&self, caller: &Caller, mapping: &Mapping) -> Result<usize> {
        mapping.validate().map_err(Invalid::Mapping)?;
        self.change_mappings(caller, mapping, true)
    }

    /// Takes back the mapping of this source, field and text, whatever it maps to.
    pub fn unmap(&self, caller: &Caller, mapping: &Mapping) -> Result<usize> {
        self.change_mappings(caller, mapping, false)
    }

    fn change_mappings(&self, caller: &Caller, mapping: &Mapping, keep: bool) -> Result<usize> {
        require(caller, Permission::Review)?;
        if !caller.is_unconfined() {
            return Err(Forbidden::BoundMapping.into());
        }
        self.backend.write(caller, |txn| {
            txn.store.lock(&[Scope::SYSTEM])?;
            let mut mappings = self.backend.settings(txn.store)?.mappings.clone();
            let before = mappings.len();
            mappings
                .retain(|other| other.source != mapping.source || !other.covers(mapping.field, Some(&mapping.from)));
            if !keep && mappings.len() == before {
                return Err(Error::NotFound(Entity::Mapping));
            }
            mappings.extend(keep.then(|| mapping.clone()));
            let source = format!("{} from {}", mapping.from, mapping.source);
            let event = match keep {
                true => txn.event(AuditAction::Map, caller).regarding(format!("{source}, as {}", mapping.to)),
                false => txn.event(AuditAction::Unmap, caller).regarding(source),
            };
            store_setting(txn, event, &Setting::Mappings(mappings))
        })?;
        self.reinterpret(caller, &[Kind::Lab])
    }

    fn reinterpret(&self, caller: &Caller, kinds: &[Kind]) -> Result<usize> {
        // Under each patient's lock, so that no write that was read in the old way is still on its way in.
        let entries = self.backend.for_each_patient(caller, |txn, scope| {
            let entries = kinds.iter().map(|kind| Space::of(*kind).all(scope).entries(txn.store));
            Ok(entries.collect::<Result<Vec<_>>>()?.concat())
        })?;
        let mut outdated = Vec::new();
        for entries in entries.concat().chunks(FETCHED_TOGETHER) {
            self.backend.read(caller, |view, _| {
                let (settings, now) = (self.backend.settings(view)?, jiff::Timestamp::now());
                let mut facts = Fact::at_each(view, entries.iter().copied())?;
                facts.retain(|fact| fact.record.reinterpreted(settings.context(now)).is_some());
                outdated.extend(facts.iter().map(|fact| (fact.scope, fact.id)));
                Ok(())
            })?;
        }
        let revise = |txn: &mut WriteTxn<'_>, &(scope, id): &(Scope, EntryId)| {
            txn.store.lock(&[scope])?;
            let fact = Fact::get(txn.store, id)?;
            let revision = fact.and_then(|fact| fact.record.reinterpreted(txn.context()));
            revision
                .map(|revision| revise(txn, scope, &txn.event(AuditAction::Reinterpret, caller), &revision))
                .transpose()
        };
        Ok(self.backend.in_steps(caller, &outdated, |_, _| Ok(()), revise)?.into_iter().flatten().count())
    }
}

fn store_setting(txn: &mut WriteTxn<'_>, event: Event, setting: &Setting) -> Result<()> {
    txn.store.lock(&[Scope::SYSTEM])?;

    match Setting::tagged(txn.store, setting.tag())? {
        Some(old) => txn.update(&old, &event, setting)?,
        None => txn.insert(Scope::SYSTEM, &event, setting, &[])?,
    };
    Ok(txn.store.renew_stamp(Scope::SYSTEM)?)
}
