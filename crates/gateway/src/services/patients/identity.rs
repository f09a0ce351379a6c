//! A reviewer's changes to a patient's names, birth date and sex.

use chartgate_core::{Caller, Permission, Sex};
use chartgate_evidence::identity::same_name;
use chartgate_store::EntryId;
use jiff::civil::Date;
use serde::Deserialize;

use super::Patients;
use crate::Result;
use crate::access::require;
use crate::recheck::{RecheckOutcome, hold_reports_naming, prints_name, recheck_identity_holds};
use crate::records::{Filing, has_name};
use crate::storage::{AuditAction, AuditChoice};
use crate::txn::require_version;
use crate::validate::{check_birth, check_label};

/// What a person says about who a patient is.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct IdentityChange {
    /// Names that are the patient's.
    pub confirm: Vec<String>,
    /// Names that are not.
    pub forget: Vec<String>,
    /// Their birth date, in place of any other.
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::Date>"))]
    pub born: Option<Date>,
    /// Their sex.
    pub sex: Option<Sex>,
    /// Of the details that the reviewer saw. If they have changed since, nothing happens.
    pub version: Option<EntryId>,
}

impl Patients<'_> {
    /// Confirms or forgets names, or sets the birth date or sex, then checks again everything that depends on them.
    pub fn change_identity(&self, caller: &Caller, patient: &str, change: &IdentityChange) -> Result<RecheckOutcome> {
        require(caller, Permission::Review)?;
        change.confirm.iter().try_for_each(|name| check_label("a name", name))?;
        change.born.map(check_birth).transpose()?;
        self.backend.write(caller, |txn| {
            let scope = txn.locate(caller, patient)?;
            let latest = txn.profile(scope)?.entry;
            require_version(txn.store, "patient's identity", latest, change.version)?;
            let (filings, now) = (Filing::all(txn.store, scope)?, txn.now);
            let held =
                filings.iter().map(|it| &it.record.document).filter(|it| it.identity_doubt.is_some() && !it.recalled);
            let event = txn
                .event(AuditAction::Identity, caller)
                .choosing(AuditChoice::ChangeIdentity)
                .regarding(change.describe());
            txn.change_profile(scope, &event, |profile| {
                profile.forget_names(&change.forget);
                for name in &change.confirm {
                    // A name that is confirmed for a held report's sake goes if the report does.
                    if !has_name(&profile.patient.names, name) && held.clone().any(|report| prints_name(report, name)) {
                        profile.from_documents.names.push(name.clone());
                        profile.from_documents.confirmed.push(name.clone());
                    } else {
                        profile.from_documents.names.retain(|other| !same_name(other, name));
                    }
                    profile.confirm_name(name, &caller.source, now);
                }
                if let Some(born) = change.born {
                    (profile.patient.born, profile.from_documents.born) = (vec![born], false);
                }
                if let Some(sex) = change.sex {
                    (profile.patient.sex, profile.from_documents.sex) = (Some(sex), false);
                }
            })?;
            let mut rechecked = hold_reports_naming(txn, scope, &change.forget, caller)?;
            rechecked.absorb(recheck_identity_holds(txn, scope, caller)?);
            Ok(rechecked)
        })
    }
}

impl IdentityChange {
    fn describe(&self) -> String {
        let names = |verb, names: &[String]| Vec::from_iter(names.iter().map(|name| format!("{verb} the name {name}")));
        let (born, sex) = (self.born.map(|born| format!("born {born}")), self.sex.map(|sex| sex.as_str().to_owned()));
        let all = names("confirmed", &self.confirm).into_iter().chain(names("forgot", &self.forget));
        Vec::from_iter(all.chain(born).chain(sex)).join("; ")
    }
}
