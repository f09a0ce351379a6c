//! Who a patient is. A name, birth date or sex that only documents gave lasts as long as one of them does.

use chartgate_core::{Caller, Document, Finding, Patient, Permission, Person, Sex, codes};
use chartgate_evidence::identity::same_name;
use chartgate_store::{EntryId, Scope};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::access::require;
use crate::documents::Filing;
use crate::patients::{Profile, check_label};
use crate::review::require_version;
use crate::storage::{Event, Record, Space, Stored};
use crate::work::Work;
use crate::{Error, Gateway, Result, Revisited};

const BIRTH_YEAR_MIN: i16 = 1850;

/// What a person says about who a patient is.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IdentityChange {
    pub confirm: Vec<String>,
    pub forget: Vec<String>,
    pub born: Option<Date>,
    pub sex: Option<Sex>,
    /// Of the details that the reviewer saw. If they have changed since, nothing happens.
    pub version: Option<EntryId>,
}

/// The details that no source and no person has vouched for apart from a document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FromDocuments {
    pub names: Vec<String>,
    /// Those of them that a reviewer confirmed for a held report's sake, which support them even while it is held.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    confirmed: Vec<String>,
    pub born: bool,
    pub sex: bool,
}

/// A name that the patient has only on one reviewer's word, which falls if they are recalled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confirmation {
    pub name: String,
    pub by: String,
    pub at: Timestamp,
}

impl Gateway {
    /// Confirms or forgets names, or sets the birth date or sex, then checks again everything that depends on them.
    pub fn change_identity(&self, caller: &Caller, patient: &str, change: &IdentityChange) -> Result<Revisited> {
        require(caller, Permission::Review)?;
        change.confirm.iter().try_for_each(|name| check_label("a name", name))?;
        change.born.map(check_birth).transpose()?;
        self.write(caller, |work| {
            let scope = work.locate(caller, patient)?;
            let latest = work.profile(scope)?.entry;
            require_version(work.txn, "patient's identity", latest, change.version)?;
            let (filings, now) = (work.filings(scope)?, work.now);
            let held =
                filings.iter().map(|it| &it.record.document).filter(|it| it.identity_doubt.is_some() && !it.recalled);
            let event = work.event("identity", caller).choosing("change-identity").regarding(change.describe());
            work.change_profile(scope, &event, |profile| {
                profile.forget_names(&change.forget);
                for name in &change.confirm {
                    // A name that is confirmed for a held report's sake goes if the report does.
                    if !has_name(&profile.patient.names, name) && held.clone().any(|report| prints(report, name)) {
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
            let mut revisited = work.hold_reports_naming(scope, &change.forget, caller)?;
            revisited.absorb(work.revisit_identity(scope, caller)?);
            Ok(revisited)
        })
    }
}

impl Work<'_> {
    /// Takes what the patient's identity lacks from a document that is accepted as theirs. If that names them, the
    /// reports that were held before are checked again.
    pub fn learn_identity(
        &mut self,
        scope: Scope,
        document: &Document,
        caller: &Caller,
        cause: &Event,
    ) -> Result<Option<Finding>> {
        if document.accepted_by.is_none() {
            return Ok(None);
        }
        let person = document.reading.identity.people.first().filter(|_| document.obstacles().is_empty());
        let unnamed = !self.profile(scope)?.record.patient.has_identity();
        self.change_profile(scope, &cause.then("patient"), |profile| {
            profile.patient.established = true;
            person.into_iter().for_each(|person| profile.learn_from(person, document));
        })?;
        if unnamed {
            self.revisit_known_identity(scope, caller)?;
        }
        let name = person.filter(|_| unnamed).and_then(|person| person.name.as_ref());
        Ok(name
            .map(|name| codes::IDENTITY_ADOPTED.says(format!("the patient had no name, and is now known as {name}"))))
    }

    /// After documents have stopped being the patient's: takes back what rested only on them, and checks again the
    /// reports that were held for differing from it.
    pub fn rebuild_identity(&mut self, scope: Scope, caller: &Caller, cause: &Event) -> Result<()> {
        self.relearn_identity(scope, cause)?;
        self.restate_doubts(scope, caller)?;
        self.revisit_known_identity(scope, caller)
    }

    /// Whether a report that waits under this patient names someone else than this one does.
    pub fn has_rival(&mut self, scope: Scope, document: &Document) -> Result<bool> {
        let Some(person) = document.reading.identity.people.first() else { return Ok(false) };
        let mut adopted = Patient::default();
        adopted.learn_from_report(person, document.reading.date());
        Ok(self.filings(scope)?.iter().map(|filing| &filing.record.document).any(|other| {
            other.digest != document.digest
                && awaited_name(other).is_some()
                && adopted.doubt(&other.reading.identity.people, other.reading.date()).is_some()
        }))
    }

    /// The details that held reports differed from are gone. Any of them may be the stranger's, so a person decides.
    fn restate_doubts(&mut self, scope: Scope, caller: &Caller) -> Result<()> {
        if self.profile(scope)?.record.patient.has_identity() {
            return Ok(());
        }
        for old in self.filings(scope)? {
            let Some(name) = awaited_name(&old.record.document) else { continue };
            let message = format!("it names {name}, and nothing now says who this patient is");
            let mut filing = old.record.clone();
            filing.document.identity_doubt = Some(codes::IDENTITY_SEVERAL.says(message));
            if filing.document.identity_doubt != old.record.document.identity_doubt {
                self.update_filing(&old, &filing, self.event("recheck", caller))?;
                self.revisit(scope, filing.document.id, caller)?;
            }
        }
        Ok(())
    }

    /// With no identity nothing differs, which is no reason to take a held report for the patient's.
    pub fn revisit_known_identity(&mut self, scope: Scope, caller: &Caller) -> Result<()> {
        if self.profile(scope)?.record.patient.has_identity() {
            self.revisit_identity(scope, caller)?;
        }
        Ok(())
    }

    /// Holds again the reports that were the patient's only by one of these names, which are now forgotten.
    pub fn hold_reports_naming(&mut self, scope: Scope, names: &[String], caller: &Caller) -> Result<Revisited> {
        let (event, mut held) = (self.event("identity", caller), Vec::new());
        for old in if names.is_empty() { Vec::new() } else { self.filings(scope)? } {
            let mut filing = old.record.clone();
            let document = &mut filing.document;
            if !filing.vouched && document.obstacles().is_empty() && names.iter().any(|name| prints(document, name)) {
                document.identity_doubt = self.identity_doubt(scope, document, false)?;
                held.extend(document.identity_doubt.is_some().then_some(document.id));
                self.update_filing(&old, &filing, event.clone())?;
            }
        }
        let mut revisited = Revisited::default();
        if !held.is_empty() {
            self.relearn_identity(scope, &event)?;
        }
        for id in held {
            revisited.absorb(self.revisit(scope, id, caller)?);
        }
        Ok(revisited)
    }

    fn relearn_identity(&mut self, scope: Scope, cause: &Event) -> Result<()> {
        let filings = self.filings(scope)?.into_iter().filter(|filing| !filing.record.document.recalled);
        let (mut filings, held): (Vec<_>, Vec<_>) = filings.partition(|it| it.record.document.obstacles().is_empty());
        // One that was accepted whatever name it shows says least about who the patient is.
        filings.sort_by_key(|filing| filing.record.vouched);
        let documents = || filings.iter().map(|filing| &filing.record.document);
        self.change_profile(scope, &cause.then("patient"), |profile| {
            let mut unsupported = profile.from_documents.names.clone();
            unsupported.retain(|name| !documents().any(|document| prints(document, name)));
            let is_awaited = |name: &String| held.iter().any(|filing| prints(&filing.record.document, name));
            unsupported.retain(|name| !(profile.from_documents.confirmed.contains(name) && is_awaited(name)));
            profile.forget_names(&unsupported);
            if std::mem::take(&mut profile.from_documents.born) {
                profile.patient.born.clear();
            }
            if std::mem::take(&mut profile.from_documents.sex) {
                profile.patient.sex = None;
            }
            profile.patient.age = None;
            for document in documents() {
                let people = &document.reading.identity.people;
                if let Some(person) = people.first()
                    && profile.patient.doubt(people, document.reading.date()).is_none()
                {
                    profile.learn_from(person, document);
                }
            }
        })
    }

    fn filings(&mut self, scope: Scope) -> Result<Vec<Stored<Filing>>> {
        Filing::within(self.txn, Space::Documents.all(scope))
    }
}

impl Profile {
    pub fn upgraded(mut self) -> Self {
        if self.named_by.take().is_some() {
            self.from_documents =
                FromDocuments { names: self.patient.names.clone(), confirmed: Vec::new(), born: true, sex: true };
        }
        self
    }

    pub fn rests_on_documents(&self) -> bool {
        let own = &self.from_documents;
        self.named_by.is_some() || !own.names.is_empty() || own.born || own.sex
    }

    /// A source or a person says the same, so those details no longer depend on a document.
    pub fn vouch_for(&mut self, person: &Person) {
        let own = &mut self.from_documents;
        own.names.retain(|name| person.name.as_ref().is_none_or(|theirs| !same_name(name, theirs)));
        own.born &= !person.born.iter().any(|day| self.patient.born.contains(day));
        own.sex &= person.sex.is_none() || person.sex != self.patient.sex;
    }

    pub fn confirm_name(&mut self, name: &str, by: &str, at: Timestamp) {
        if !has_name(&self.patient.names, name) {
            self.patient.confirm_name(name);
            self.confirmations.push(Confirmation { name: name.to_owned(), by: by.to_owned(), at });
        }
    }

    pub fn forget_names(&mut self, names: &[String]) {
        self.confirmations.retain(|confirmed| !has_name(names, &confirmed.name));
        self.patient.names.retain(|name| !has_name(names, name));
        self.from_documents.names.retain(|name| !has_name(names, name));
        self.from_documents.confirmed.retain(|name| !has_name(names, name));
    }

    fn learn_from(&mut self, person: &Person, document: &Document) {
        let before = self.patient.clone();
        self.patient.learn_from_report(person, document.reading.date());
        let own = &mut self.from_documents;
        own.names.extend(self.patient.names.iter().filter(|name| !before.names.contains(name)).cloned());
        own.born |= before.born.is_empty() && !self.patient.born.is_empty();
        own.sex |= before.sex != self.patient.sex;
    }
}

impl FromDocuments {
    /// True if it had any name that does not stay.
    pub fn retain_names(&mut self, stays: impl Fn(&String) -> bool) -> bool {
        let had = !self.names.iter().chain(&self.confirmed).all(&stays);
        self.names.retain(&stays);
        self.confirmed.retain(&stays);
        had
    }

    /// For a merge, in which the `keeper` takes only the details that it lacks, and whatever vouches for either's.
    pub fn absorb(&mut self, other: &Self, keeper: &Patient, absorbed: &Patient) {
        self.names.retain(|name| has_name(&other.names, name) || !has_name(&absorbed.names, name));
        self.names.extend(other.names.iter().filter(|name| !has_name(&keeper.names, name)).cloned());
        self.born =
            if keeper.born.is_empty() { other.born } else { self.born && (other.born || absorbed.born.is_empty()) };
        self.sex = if keeper.sex.is_none() { other.sex } else { self.sex && (other.sex || absorbed.sex != keeper.sex) };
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

/// The latest day that it is anywhere.
pub(crate) fn latest_today() -> Date {
    jiff::tz::Offset::constant(14).to_datetime(jiff::Timestamp::now()).date()
}

pub(crate) fn check_birth(born: Date) -> Result<()> {
    let is_possible = born.year() >= BIRTH_YEAR_MIN && born <= latest_today();
    is_possible
        .then_some(())
        .ok_or_else(|| Error::Invalid(format!("a birth date is between {BIRTH_YEAR_MIN} and today")))
}

fn has_name(names: &[String], name: &str) -> bool {
    names.iter().any(|known| same_name(known, name))
}

fn prints(document: &Document, name: &str) -> bool {
    document.reading.identity.people.iter().filter_map(|person| person.name.as_ref()).any(|own| same_name(own, name))
}

/// The one person whom a report names, if it is held for that.
fn awaited_name(document: &Document) -> Option<&str> {
    let [person] = &document.reading.identity.people[..] else { return None };
    person.name.as_deref().filter(|_| document.identity_doubt.is_some() && !document.recalled)
}
