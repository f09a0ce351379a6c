//! Resolves references to patients, medications and specimens, whichever file or entry defines them.

use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use chartgate_core::Person;
use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::drugs::Drug;
use super::location::{Location, Scope, Setting, base, contained, parts};
use super::model::{self, Header, Reference, Resource, text};
use super::sample::{Group, Sample};
use super::{nested, parse, patient};
use crate::{Item, Patient, TEST_DATA};

/// An item, with the name of the resource that gave it.
pub type Named = (Option<String>, Item);

#[derive(Default)]
pub struct Directory {
    /// Each definition is under its own scope and under `Scope::Everywhere`.
    targets: HashMap<Scope, HashMap<String, Arc<Target>>>,
    /// Each bundle's home server, which is that of its first entry. Ids on it are used bare, and other servers' ids are
    /// qualified.
    home_servers: HashMap<Scope, String>,
    pub(super) by_model: HashSet<Scope>,
    test_data: HashSet<Scope>,
    /// The reports and panels that list each Observation, under the bundle's scope or else `Scope::Everywhere`.
    groups: HashMap<(Scope, String), Vec<Arc<Group>>>,
    pub(super) takes_test_data: bool,
    /// Treat a resource as possibly replacing an earlier version that had more facts. Only file imports need this,
    /// since a server's update names those facts itself.
    pub(super) follows_versions: bool,
}

#[derive(PartialEq)]
enum Target {
    Patient(Subject),
    Drug(Drug),
    Specimen(Sample),
    TestPatient,
    Ambiguous,
}

#[derive(Clone, PartialEq)]
pub(super) struct Subject {
    pub identifier: String,
    pub person: Option<Person>,
    pub has_other_identifiers: bool,
    /// What was not understood in their Patient resource. It holds all their writes.
    pub unclear: Vec<String>,
}

impl Directory {
    /// With `test_data`, it reads what is labelled as test data like any other.
    pub fn new(test_data: bool) -> Self {
        Self { takes_test_data: test_data, ..Self::default() }
    }

    pub(crate) fn for_files(test_data: bool) -> Self {
        Self { follows_versions: true, ..Self::new(test_data) }
    }

    /// Remembers a Substance, or what a Specimen, a DiagnosticReport or a panel says of its Observations.
    pub fn learn_sample(&mut self, json: &str, kind: &str, setting: &Setting<'_>) {
        static MEMBERS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\"hasMember\""));
        if matches!(kind, "Specimen" | "Substance") {
            let name = parse::<Header>(json).ok().and_then(|header| header.id).map(|id| format!("{kind}/{id}"));
            let keys = setting.full_url.map(str::to_owned).into_iter().chain(name).collect();
            let target = match kind {
                "Specimen" => Sample::of(json).map(Target::Specimen),
                _ => parse(json).ok().map(|substance| Target::Drug(Drug::of_medication(&substance))),
            };
            self.define(setting, keys, target.unwrap_or(Target::Ambiguous));
        } else if (kind == "DiagnosticReport" || (kind == "Observation" && MEMBERS.find(json.as_bytes()).is_some()))
            && let Ok(listed) = parse::<model::Group>(json)
        {
            let group = Arc::new(Group::of(&listed));
            for reference in listed.result.iter().filter_map(|member| member.reference.as_deref()) {
                let key = parts(reference).map_or(reference, |(.., id)| id).to_owned();
                let groups = self.groups.entry((group_scope(setting.scope), key)).or_default();
                if groups.len() < GROUPS_MAX && !groups.contains(&group) {
                    groups.push(Arc::clone(&group));
                }
            }
        }
    }

    pub(super) fn groups_of(&self, id: Option<&str>, setting: &Setting<'_>) -> Vec<&Group> {
        if self.groups.is_empty() {
            return Vec::new();
        }
        let under = |scope| {
            let keys = id.into_iter().chain(setting.full_url);
            keys.filter_map(move |key| self.groups.get(&(scope, key.to_owned()))).flatten().map(Arc::as_ref)
        };
        let own: Vec<_> = under(group_scope(setting.scope)).collect();
        if own.is_empty() { under(Scope::Everywhere).collect() } else { own }
    }

    pub(super) fn specimen(&self, reference: &str, setting: &Setting<'_>) -> Option<Sample> {
        match self.find(&self.locate(reference, setting).0, setting.scope)? {
            Target::Specimen(sample) => Some(sample.clone()),
            _ => None,
        }
    }

    pub(super) fn refuses(&self, meta: &model::Meta, setting: &Setting<'_>) -> bool {
        !self.takes_test_data && (meta.is_test_data() || self.test_data.contains(&setting.scope))
    }

    /// Reads a Patient or a Medication, and remembers it for the resources that refer to it.
    pub fn learn(&mut self, json: &str, setting: &Setting<'_>) -> Named {
        let header = match parse::<Header>(json) {
            Ok(header) => header,
            Err(why) => return (None, Item::error(why)),
        };
        let name = header.id.as_ref().map(|id| format!("{}/{id}", header.resource_type));
        let other_server = base(setting.full_url).filter(|base| self.is_other_server(base, setting.scope));
        let mut keys: Vec<String> = setting.full_url.map(str::to_owned).into_iter().collect();
        keys.extend(name.clone().filter(|_| other_server.is_none()));
        let item = if header.resource_type == "Patient" && self.refuses(&header.meta, setting) {
            let patient = parse(json).ok().and_then(|resource| patient::read(&resource, setting, other_server).ok());
            keys.extend(patient.iter().flat_map(Patient::identifiers).map(identifier_key));
            self.define(setting, keys, Target::TestPatient);
            Ok(Item::skip(TEST_DATA))
        } else if header.resource_type == "Patient" {
            self.learn_person(json, setting, other_server, keys)
        } else {
            parse(json).map_err(String::from).map(|medication| {
                let mut drug = Drug::of_medication(&medication);
                drug.unclear = nested::unclear(json, "its Medication's");
                self.define(setting, keys, Target::Drug(drug));
                Item::skip("a Medication only names the drug of the orders that refer to it")
            })
        };
        (name, item.unwrap_or_else(Item::Error))
    }

    fn learn_person(
        &mut self,
        json: &str,
        setting: &Setting<'_>,
        other_server: Option<&str>,
        mut keys: Vec<String>,
    ) -> Result<Item, String> {
        let resource = parse(json)?;
        let patient = patient::read(&resource, setting, other_server)?;
        let patient = self.kept_apart(&patient).unwrap_or(patient);
        // Twins may share their first identifier, so fall back on the entry's own URL to keep their resources apart.
        let is_taken = self.find(&identifier_key(&patient.identifier), Scope::Everywhere).is_some();
        let renamed = patient::named_by_entry(&patient, setting).filter(|_| is_taken);
        let is_same_person = |key: &String| matches!(self.find(key, Scope::Everywhere), Some(Target::Patient(owner)) if owner.person.as_ref() == patient.names.first());
        keys.extend(patient.identifiers().map(identifier_key).filter(|key| renamed.is_none() || !is_same_person(key)));
        let patient = renamed.unwrap_or(patient);
        let doubts = patient::unclear(&resource, json);
        let unclear = doubts.clone().unwrap_or_else(|why| vec![why]);
        self.define(setting, keys, Target::Patient(Subject { unclear, ..Subject::of(&patient) }));
        doubts?;
        let by_model = patient.by_model || self.by_model.contains(&setting.scope);
        Ok(Item::Patient(Patient { by_model, ..patient }))
    }

    /// Makes `reference` stand for a patient who is known some other way.
    pub fn learn_patient(&mut self, reference: &str, identifier: String) {
        let target = Target::Patient(Subject::named(identifier));
        self.define(&Setting::default(), vec![reference.to_owned()], target);
    }

    /// Notes whether the bundle itself, and so all that it holds, is labelled as a model's or as test data.
    pub fn learn_labels(&mut self, bundle: &str, scope: Scope) {
        let meta = parse::<Header>(bundle).unwrap_or_default().meta;
        self.by_model.extend(meta.is_by_model().then_some(scope));
        self.test_data.extend(meta.is_test_data().then_some(scope));
    }

    /// Call it for each entry of a bundle, in order.
    pub fn learn_base(&mut self, setting: &Setting<'_>) {
        if let Some(base) = base(setting.full_url) {
            self.home_servers.entry(setting.scope).or_insert_with(|| base.to_owned());
        }
    }

    /// Two files' patients with one id are not taken for one person on that alone.
    fn kept_apart(&self, patient: &Patient) -> Option<Patient> {
        let owner = |identifier: &String| match self.find(&identifier_key(identifier), Scope::Everywhere) {
            Some(Target::Patient(owner)) if owner.identifier == patient.identifier => Some(owner),
            _ => None,
        };
        let earlier = owner(&patient.identifier).filter(|earlier| earlier.has_other_identifiers)?;
        let person = earlier.person.clone().unwrap_or_default();
        let is_shared = patient.other_identifiers.iter().any(|other| owner(other).is_some());
        patient.apart_from(person.name.is_some(), !person.born.is_empty()).filter(|_| !is_shared)
    }

    pub(super) fn subject(&self, resource: &Resource, setting: &Setting<'_>) -> Result<Subject, Item> {
        let stand_in = || {
            setting
                .patient
                .map(Subject::named)
                .ok_or_else(|| Item::skip("it has no subject; if it is a patient's, say whose with --patient"))
        };
        let Some(subject) = resource.subject.as_ref().or(resource.patient.as_ref()) else { return stand_in() };
        let not_a_patient = || Item::skip("its subject is not a patient");
        if subject.r#type.as_deref().is_some_and(|kind| !kind.ends_with("Patient")) {
            return Err(not_a_patient());
        }
        let by_identifier = |identifier: String| self.patient(&identifier_key(&identifier), setting, Some(identifier));
        let Some(reference) = text(&subject.reference) else {
            return subject.identifier.as_ref().and_then(patient::qualified).map_or_else(stand_in, by_identifier);
        };
        if let Some(id) = reference.strip_prefix('#') {
            let json = contained(resource, id, "Patient").ok_or_else(not_a_patient)?;
            let mut inner: model::Patient = parse(json).map_err(Item::error)?;
            inner.id = None;
            return match patient::read(&inner, &Setting::default(), None) {
                Ok(patient) => {
                    Ok(Subject { person: patient.names.first().cloned(), ..by_identifier(patient.identifier)? })
                }
                Err(_) => Ok(Subject { person: patient::names(&inner).into_iter().next(), ..stand_in()? }),
            };
        }
        if let Some((kind, query)) = reference.split_once('?') {
            let identifier = patient::searched(query).ok_or_else(|| {
                Item::error("its subject is a search; only Patient?identifier=SYSTEM|VALUE is resolved")
            });
            return if kind.ends_with("Patient") { by_identifier(identifier?) } else { Err(not_a_patient()) };
        }
        let (key, target) = self.locate(&reference, setting);
        let found = match target {
            Some((_, kind, _)) if kind != "Patient" => Err(not_a_patient()),
            Some((Some(other_server), _, id)) => self.patient(&key, setting, Some(format!("{other_server}|{id}"))),
            Some((None, _, id)) => self.patient(&key, setting, Some(id.to_owned())),
            None => self.patient(&key, setting, key.strip_prefix("urn:uuid:").map(str::to_owned)),
        }?;
        let stated = subject.identifier.as_ref().and_then(patient::qualified);
        if let Some(Target::Patient(other)) = stated.and_then(|it| self.find(&identifier_key(&it), setting.scope))
            && found.person.is_some()
            && other.person.is_some()
            && other.person != found.person
        {
            return Err(Item::error("its subject's reference and identifier are those of two different patients"));
        }
        // The import may assume that an undescribed patient is its own, so pass on any display name to be compared.
        let is_name = |name: &String| name.contains(' ') && !name.contains(|sign: char| sign.is_ascii_digit());
        let is_open = found.person.is_none() && setting.patient.is_some_and(|named| named != found.identifier);
        let name = is_open.then(|| text(&subject.display).filter(is_name)).flatten();
        Ok(Subject {
            person: name.map(|name| Person { name: Some(name), ..Person::default() }).or(found.person),
            ..found
        })
    }

    pub(super) fn drug(&self, resource: &Resource, reference: &Reference, setting: &Setting<'_>) -> Option<Drug> {
        let find = |reference: &str| match reference.strip_prefix('#') {
            Some(id) => {
                let json = contained(resource, id, "Medication").or_else(|| contained(resource, id, "Substance"))?;
                Some(Drug::of_medication(&parse(json).ok()?))
            }
            None => match self.find(&self.locate(reference, setting).0, setting.scope)? {
                Target::Drug(drug) => Some(drug.clone()),
                _ => None,
            },
        };
        let mut drug = text(&reference.reference).and_then(|to| find(&to)).unwrap_or_default().linked(&find);
        drug.name = drug.name.or_else(|| text(&reference.display));
        Some(drug).filter(|drug| drug.name.is_some())
    }

    /// Returns the key to look a reference up by, and its parts. The server is included only if it is not the bundle's
    /// own.
    fn locate<'a>(&self, reference: &'a str, setting: &Setting<'a>) -> (String, Option<Location<'a>>) {
        let Some((stated, kind, id)) = parts(reference) else { return (reference.to_owned(), None) };
        let server = stated.or(base(setting.full_url));
        let absolute = server.map(|server| format!("{server}/{kind}/{id}"));
        let other_server = server.filter(|server| self.is_other_server(server, setting.scope));
        let is_defined = |absolute: &String| self.find(absolute, setting.scope).is_some();
        // Outside a bundle with a home server, an absolute reference may be to any server, so keep it qualified.
        let other_server = other_server.or(stated.filter(|_| !self.home_servers.contains_key(&setting.scope)));
        let key = absolute.filter(|absolute| other_server.is_some() || is_defined(absolute));
        (key.unwrap_or_else(|| format!("{kind}/{id}")), Some((other_server, kind, id)))
    }

    pub(super) fn is_other_server(&self, server: &str, scope: Scope) -> bool {
        self.home_servers.get(&scope).is_some_and(|home| home != server)
    }

    fn patient(&self, key: &str, setting: &Setting<'_>, otherwise: Option<String>) -> Result<Subject, Item> {
        match self.find(key, setting.scope) {
            Some(Target::Patient(subject)) => Ok(subject.clone()),
            Some(Target::Drug(_)) => Err(Item::skip("its subject is not a patient")),
            Some(Target::Specimen(_)) => Err(Item::skip("its subject is not a patient")),
            Some(Target::TestPatient) => Err(Item::skip(TEST_DATA)),
            Some(Target::Ambiguous) => {
                Err(Item::error("its subject fits two different Patient resources; import their files separately"))
            }
            None => otherwise.map(Subject::named).ok_or_else(|| Item::error("its subject is not a FHIR reference")),
        }
    }

    fn find(&self, key: &str, scope: Scope) -> Option<&Target> {
        [scope, Scope::Everywhere].iter().find_map(|scope| self.targets.get(scope)?.get(key)).map(Arc::as_ref)
    }

    fn define(&mut self, setting: &Setting<'_>, keys: Vec<String>, target: Target) {
        let target = Arc::new(target);
        for scope in [setting.scope, Scope::Everywhere] {
            for key in &keys {
                match self.targets.entry(scope).or_default().entry(key.clone()) {
                    Entry::Vacant(free) => drop(free.insert(target.clone())),
                    Entry::Occupied(taken) if taken.get().is_like(&target) => {}
                    Entry::Occupied(mut taken) => drop(taken.insert(Arc::new(Target::Ambiguous))),
                }
            }
        }
    }
}

impl Target {
    /// Whether two definitions agree. For patients, one may lack details that the other has.
    fn is_like(&self, other: &Self) -> bool {
        let (Self::Patient(one), Self::Patient(other)) = (self, other) else { return self == other };
        one.identifier == other.identifier
            && one.unclear == other.unclear
            && one.person.as_ref().zip(other.person.as_ref()).is_none_or(|(one, other)| {
                one.name == other.name && (one.born == other.born || one.born.is_empty() || other.born.is_empty())
            })
    }
}

impl Subject {
    fn named(identifier: impl Into<String>) -> Self {
        Self { identifier: identifier.into(), person: None, has_other_identifiers: false, unclear: Vec::new() }
    }

    fn of(patient: &Patient) -> Self {
        Self {
            identifier: patient.identifier.clone(),
            person: patient.names.first().cloned(),
            has_other_identifiers: !patient.other_identifiers.is_empty(),
            unclear: Vec::new(),
        }
    }
}

const GROUPS_MAX: usize = 8;

/// A bulk export has its reports and its Observations in different files.
fn group_scope(scope: Scope) -> Scope {
    if let Scope::File(_) = scope { Scope::Everywhere } else { scope }
}

fn identifier_key(identifier: &str) -> String {
    format!("?{identifier}")
}
