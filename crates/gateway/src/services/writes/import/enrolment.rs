//! A patient as a source describes them, matched with the store's by identifier and checked by name and birth date.

use chartgate_core::identifiers::{IdentifierType, typed_name};
use chartgate_core::{Caller, Decision, Finding, Permission, codes};
use chartgate_formats::Patient;
use chartgate_store::Scope;

use super::matching::{is_other_type, is_same_person, is_twin, other_birth_order};
use super::{Import, Imported, Skipped};
use crate::records::{HeldIdentity, Item, ItemState, Subject, read_profile, scope_of};
use crate::storage::{AuditAction, Event, Space};
use crate::txn::WriteTxn;
use crate::validate::check_label;
use crate::{Invalid, Result};

/// Each adds to every version of the patient's profile.
const IDENTIFIERS_MAX: usize = 256;

/// Them under `AUTHORITY/KIND|VALUE`.
fn retyped(described: &Patient, kind: &str) -> Option<Patient> {
    let kind = IdentifierType::parse(kind)?;
    let mut retyped = Patient { identifier: typed_name(&described.identifier, &kind), ..described.clone() };
    retyped.types.insert(retyped.identifier.clone(), kind);
    Some(retyped)
}

/// Any system may have a patient `1`. One who cannot be compared with the store's is recorded apart from them.
pub(super) fn enrol_from_file(txn: &mut WriteTxn<'_>, import: &mut Import, described: &Patient) -> Result<Imported> {
    let caller = &import.caller;
    let may_link = import.only.is_none() && caller.patient.is_none() && caller.may(Permission::FileEvidence);
    let owner = may_link.then(|| txn.scope_or_absence(&caller.qualify(&described.identifier))).transpose()?;
    let apart = owner.flatten().map(|owner| kept_apart(txn, caller, described, owner)).transpose()?;
    let Some(apart) = apart.flatten() else { return enrol(txn, import, described) };
    let mut answer = enrol(txn, import, &apart)?;
    let (bare, name) = (&described.identifier, import.name(&apart.identifier).to_owned());
    if let Imported::Skipped(skipped) = &mut answer {
        let message = format!("{bare} is the identifier of a patient whom nothing shows to be {name}");
        skipped.findings.push(codes::IDENTIFIER_SHARED.says(message));
    }
    import.renamed_in_batch.insert(bare.clone(), name);
    Ok(answer)
}

/// Them under another identifier, if they are not shown to be the patient in `scope`, who has their first one.
fn kept_apart(txn: &mut WriteTxn<'_>, caller: &Caller, described: &Patient, scope: Scope) -> Result<Option<Patient>> {
    let first = caller.qualify(&described.identifier);
    let owner = &txn.profile(scope)?.record.patient;
    let kind = described.types.get(&described.identifier);
    if let Some(kind) = kind.filter(|kind| is_other_type(owner, &first, kind, described)) {
        return Ok(retyped(described, kind.as_str()));
    }
    if !described.has_record_id {
        if let Some(order) = other_birth_order(described, owner) {
            return Ok(retyped(described, &format!("BIRTH{order}")));
        }
        if is_twin(described, owner, caller) {
            return as_twin(txn, caller, described);
        }
    }
    let is_shared = |other: &String| owner.identifiers.iter().any(|known| *known == caller.qualify(other));
    let has_others = owner.identifiers.iter().any(|known| *known != first && known.contains('|'));
    Ok(match has_others && !described.by_model && !described.other_identifiers.iter().any(is_shared) {
        true => described.apart_from(!owner.names.is_empty(), !owner.born.is_empty()),
        false => None,
    })
}

/// Them as the first of `TWIN2`, `TWIN3` and so on who is no one yet, or whom nothing tells from them.
fn as_twin(txn: &mut WriteTxn<'_>, caller: &Caller, described: &Patient) -> Result<Option<Patient>> {
    for twin in (2_u32..).map_while(|number| retyped(described, &format!("TWIN{number}"))) {
        match txn.known_scope(&caller.qualify(&twin.identifier))? {
            Some(scope) if is_twin(described, &txn.profile(scope)?.record.patient, caller) => {}
            _ => return Ok(Some(twin)),
        }
    }
    Ok(None)
}

pub(crate) fn enrol(txn: &mut WriteTxn<'_>, import: &mut Import, described: &Patient) -> Result<Imported> {
    let mut identifiers: Vec<&str> = described.identifiers().collect();
    let only = import.only.clone();
    if let Some(only) = &only {
        let has_it =
            |identifier: &&str| *identifier == only.patient || identifier.rsplit('|').next() == Some(&only.patient);
        if !only.is_described && !identifiers.iter().any(has_it) {
            return Ok(Imported::skipped("it describes another patient than the one named"));
        }
        identifiers.retain(|identifier| *identifier != only.patient);
        identifiers.insert(0, &only.patient);
    }
    let name = identifiers[0].to_owned();
    let mut rename = |to: &str| import.renamed_in_batch.insert(described.identifier.clone(), to.to_owned());
    rename(&name);
    let caller = import.caller.clone();
    if described.by_model || !caller.may(Permission::FileEvidence) || !caller.reaches(&name) {
        return Ok(Imported::skipped("a patient's details are taken only from a trusted source that may name them"));
    }
    // A credential for one patient may not claim further identifiers, which could turn out to be someone else's.
    identifiers.truncate(if caller.patient.is_some() { 1 } else { usize::MAX });
    let mut known = Vec::new();
    let mut unknown = Vec::new();
    // Identifiers that someone else has too, and that do not make them one person.
    let mut shared = Vec::new();
    for (rank, stated) in identifiers.iter().enumerate() {
        let identifier = caller.qualify(stated).into_owned();
        check_label("a patient's identifier", &identifier)?;
        match txn.scope_or_absence(&identifier)? {
            Some(scope)
                if rank == 0
                    || *stated == described.identifier
                    || is_same_person(described, stated, &txn.profile(scope)?.record.patient, &caller) =>
            {
                known.push((identifier, scope))
            }
            Some(scope) => shared.push((identifier, scope)),
            None => unknown.push(identifier),
        }
    }
    let event = txn.event(AuditAction::Register, &caller);
    let is_name_known = known.first().is_some_and(|(identifier, _)| *identifier == caller.qualify(&name));
    for (identifier, scope) in known.iter().take(if is_name_known { 1 } else { usize::MAX }) {
        if let Some(finding) = txn.profile(*scope)?.record.patient.mismatch(&described.names) {
            // Their writes go where the identifier points, and are held there for the same reason.
            rename(identifier);
            let held = HeldIdentity { names: described.names.clone(), sender: caller.clone() };
            return Ok(Imported::decided(identifier, hold_identity(txn, *scope, identifier, held, finding)?));
        }
    }
    // Naming an imported person is a link; a second name for someone who has one here is more likely a slip.
    if let Some((identifier, _)) = known.iter().find(|(identifier, _)| !identifier.contains('|'))
        && only.is_some()
        && !is_name_known
    {
        rename(identifier);
        return Err(Invalid::DescribesOtherPatient { identifier: identifier.clone() }.into());
    }
    let scope = match known.first() {
        Some((_, scope)) => *scope,
        None => txn.scope_for(&unknown[0], &caller, true)?,
    };
    let mut free = Vec::new();
    for identifier in unknown {
        free.extend(scope_of(txn.store, &identifier)?.is_none().then_some(identifier));
    }
    if txn.profile(scope)?.record.patient.identifiers.len() + free.len() > IDENTIFIERS_MAX {
        return Err(Invalid::TooManyIdentifiers { max: IDENTIFIERS_MAX }.into());
    }
    txn.change_profile(scope, &event, |profile| {
        profile.patient.established = true;
        profile.patient.identifiers.extend(free);
        profile.patient.birth_order = profile.patient.birth_order.or(described.birth_order);
        for (identifier, kind) in &described.types {
            let identifier = caller.qualify(identifier).into_owned();
            if profile.patient.identifiers.contains(&identifier) {
                profile.patient.identifier_types.entry(identifier).or_insert_with(|| kind.clone());
            }
        }
        for person in &described.names {
            profile.patient.learn(person);
            profile.vouch_for(person);
            person.name.iter().for_each(|name| profile.patient.confirm_name(name));
        }
    })?;
    let mut findings = Vec::new();
    for (identifier, other) in known.iter().chain(&shared).filter(|(_, other)| *other != scope) {
        let owner = read_profile(txn.store, *other)?.record.patient;
        let message = format!("{identifier} is an identifier of the patient {}", owner.id());
        findings.push(codes::IDENTIFIER_SHARED.says(message));
    }
    let patient = txn.profile(scope)?.record.patient.clone();
    let is_visible =
        |identifier: &String| caller.patient.is_none() && caller.qualify(identifier) == identifier.as_str();
    Ok(Imported::Skipped(Skipped {
        reason: "a patient is recorded, and is not a clinical fact".into(),
        patient: Some(name),
        identifiers: patient.identifiers.into_iter().filter(is_visible).collect(),
        findings,
        ..Skipped::default()
    }))
}

/// Queues it once, however often the same description comes.
fn hold_identity(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    identifier: &str,
    held: HeldIdentity,
    finding: Finding,
) -> Result<Decision> {
    let mark = txn.index(scope).key(Space::HeldPatients, &[identifier.as_bytes(), finding.message.as_bytes()])?;
    let earlier = txn.store.tagged(mark)?.pop();
    let (entry, findings) = (earlier.map_or_else(|| txn.store.next_id(), Ok)?, vec![finding]);
    let decision = Decision { repeated: earlier.is_some(), ..Decision::held(entry, findings.clone()) };
    if earlier.is_none() {
        let event = Event { decision: Some(decision.clone()), ..txn.event(AuditAction::Register, &held.sender) };
        let item = Item::new(entry, identifier.to_owned(), txn.now, findings, Subject::Identity(held), ItemState::Open);
        txn.insert(scope, &event, &item, &[mark])?;
    }
    Ok(decision)
}
