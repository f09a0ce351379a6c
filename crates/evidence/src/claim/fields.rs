//! Parses one JSON object as a claim. Each member becomes a field, is listed as ignored, or makes the claim malformed.

use std::fmt;

use chartgate_terms::{Flag, Name, Unit, fold};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Claim;
use super::aliases::{Container, Field};
use super::amount::Amount;
use super::codes::CLAIM_MALFORMED;
use super::interpretation::flag_implies;
use super::parsed_claim::{Collected, non_blank};
use super::statement::{Kind, Statement};
use super::submitted::{Submitted, scalar_text};
use crate::dates::{find_dates, time_of_day};
use crate::{Comparator, Finding, Person, Sex};

/// An object's members, unparsed.
pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

/// The claim fields that an object's members state.
#[derive(Clone, Default)]
pub struct Fields {
    given: Vec<StatedField>,
    ignored: Vec<String>,
    fault: Option<Finding>,
    statement: Option<Result<Statement, Finding>>,
}

#[derive(Clone)]
struct StatedField {
    field: Field,
    /// As the sender wrote it.
    key: String,
    text: String,
}

impl Fields {
    /// Collects an object's fields. Those that it lacks are inherited from `outer`, the objects around it.
    pub fn of(members: &Members<'_>, within: Container, outer: &Self) -> Self {
        let mut fields = Self { fault: outer.fault.clone(), ..Self::default() };
        fields.add_all(members, within, "");
        let inherited: Vec<StatedField> =
            outer.given.iter().filter(|it| fields.get(it.field).is_none()).cloned().collect();
        fields.given.extend(inherited);
        fields.statement = fields.other_kind().map(|kind| fields.read_statement(kind, members, outer));
        fields.ignored.extend_from_slice(&outer.ignored);
        fields
    }

    /// Roughly how many bytes a clone would allocate.
    pub fn bytes(&self) -> usize {
        let texts = self
            .given
            .iter()
            .map(|given| &given.text)
            .chain(&self.ignored)
            .chain(self.fault.iter().map(|it| &it.message));
        texts.map(|text| text.len() + size_of::<String>()).sum()
    }

    /// Builds the claim. `place`, its position in the file, is the id if it states none.
    pub fn submitted(mut self, place: usize) -> Submitted {
        let (claim, subject) = match self.claim().and_then(|claim| Ok((claim, self.subject()?))) {
            Ok((claim, subject)) => (Ok(claim), subject),
            Err(finding) => (Err(finding), None),
        };
        let (statement, subject) = match self.statement.take().map(|statement| (statement, self.subject())) {
            None => (None, subject),
            Some((statement, Ok(subject))) => (Some(statement), subject),
            Some((_, Err(finding))) => (Some(Err(finding)), None),
        };
        let id = self.text(Field::Id).unwrap_or_else(|| place.to_string());
        Submitted { id, claim, statement, subject, ignored: self.ignored }
    }

    fn other_kind(&self) -> Option<Kind> {
        Kind::parse(self.stated(Field::Kind)?).filter(|kind| *kind != Kind::Lab)
    }

    /// The kind's own fields, with the page and the quote, which claims of every kind have.
    fn read_statement(&self, kind: Kind, members: &Members<'_>, outer: &Self) -> Result<Statement, Finding> {
        const SHARED: [&str; 5] = ["id", "kind", "page", "quote", "subject"];
        if let Some(fault) = self.fault.as_ref().filter(|it| it.field.as_deref().is_some_and(|it| SHARED.contains(&it)))
        {
            return Err(fault.clone());
        }
        let mut statement = Statement::of(kind, members)?;
        let is_shared = |key: &str| {
            let field = Field::named(key, None, Container::Claim).filter(|_| !self.ignored.iter().any(|it| it == key));
            field.is_some_and(|field| SHARED.contains(&field.as_str()))
        };
        statement.ignored.retain(|key| !is_shared(key));
        statement.ignored.extend_from_slice(&outer.ignored);
        Ok(Statement { page: self.page()?, quote: self.stated(Field::Quote).map(str::to_owned), ..statement })
    }

    fn page(&self) -> Result<Option<u32>, Finding> {
        let page = self.stated(Field::Page).map(|page| page.trim_end_matches(".0").parse());
        page.transpose().map_err(|_| malformed(Field::Page, "`page` is not a whole number."))
    }

    fn add_all(&mut self, members: &Members<'_>, within: Container, path: &str) {
        for (key, raw) in &members.0 {
            self.add(key, raw, within, path);
        }
    }

    fn add(&mut self, name: &str, raw: &RawValue, within: Container, path: &str) {
        let key = [path, name].concat();
        let scalar = scalar_text(raw.to_owned());
        let shown = scalar.as_ref().map(|text| text.as_deref().unwrap_or_default());
        let Some(field) = Field::named(name, shown, within) else { return self.ignored.push(key) };
        let inner = || serde_json::from_str::<Members<'_>>(raw.get()).ok();
        let list = || serde_json::from_str::<Vec<&RawValue>>(raw.get()).ok();
        match (scalar, field) {
            (Some(None), _) => {}
            (Some(Some(text)), _) => self.state(StatedField { field, key, text }),
            (None, Field::Flag) if matches!(raw.get(), "true" | "false") => {
                let text = if raw.get() == "true" { "abnormal" } else { "normal" }.into();
                self.state(StatedField { field, key, text });
            }
            (None, _) => match (field, within, inner(), list().as_deref()) {
                (Field::RefText, Container::Claim, Some(range), _) => {
                    self.add_all(&range, Container::Range, &format!("{key}."));
                }
                (Field::RefText, Container::Claim, _, Some([low, high])) => {
                    self.add("low", low, Container::Range, &format!("{key}."));
                    self.add("high", high, Container::Range, &format!("{key}."));
                }
                (Field::Subject, Container::Claim | Container::Wrapper, Some(person), _) => {
                    self.add_all(&person, Container::Subject, &format!("{key}."));
                }
                (Field::Born, _, _, Some([])) => {}
                (Field::Born, _, _, Some(_)) => self.state(StatedField { field, key, text: raw.get().into() }),
                (Field::Flag, _, _, Some(all)) if !all.iter().any(|one| one.get().starts_with('[')) => {
                    all.iter().for_each(|one| self.add(name, one, within, path));
                }
                // A list of pages or of patients is no statement about one claim.
                (Field::Id | Field::Kind, ..) | (_, Container::Wrapper, ..) => self.ignored.push(key),
                _ if name == "patient" => self.ignored.push(key),
                _ => self.fail(malformed(field, format!("`{key}` is not a string or a number."))),
            },
        }
    }

    /// A field that is stated twice must say the same, and the more exact statement is kept.
    fn state(&mut self, new: StatedField) {
        let Some(old) = self.given.iter_mut().find(|old| old.field == new.field) else { return self.given.push(new) };
        // As a value, `None` is a real result. In any other field it means "not stated".
        let is_blank = |given: &StatedField| given.field != Field::Value && non_blank(&given.text).is_none();
        if is_blank(&new) || implies(new.field, &old.text, &new.text) {
            return;
        }
        if is_blank(old) || implies(new.field, &new.text, &old.text) {
            *old = new;
            return;
        }
        let message = match old.key == new.key {
            true => format!("`{}` is given twice.", new.key),
            false => format!("`{}` and `{}` are names of one field, and they disagree.", old.key, new.key),
        };
        self.fail(malformed(new.field, message));
    }

    fn fail(&mut self, finding: Finding) {
        self.fault.get_or_insert(finding);
    }

    fn get(&self, field: Field) -> Option<&StatedField> {
        self.given.iter().find(|given| given.field == field)
    }

    fn text(&self, field: Field) -> Option<String> {
        self.get(field).map(|given| given.text.clone())
    }

    fn stated(&self, field: Field) -> Option<&str> {
        non_blank(&self.get(field)?.text)
    }

    fn ignore(&mut self, field: Field) {
        let key = self.get(field).map(|given| given.key.clone());
        self.ignored.extend(key);
    }

    fn claim(&mut self) -> Result<Claim, Finding> {
        self.fault.clone().map_or(Ok(()), Err)?;
        match self.stated(Field::Kind).map(fold).as_deref() {
            None | Some("lab") => {}
            Some(_) if self.other_kind().is_some() => {
                return Err(malformed(Field::Kind, "`kind` is not lab, and only results are checked here."));
            }
            Some(_) => self.ignore(Field::Kind),
        }
        let collected = self.collected()?;
        let required = |field: Field| {
            self.text(field).ok_or_else(|| malformed(field, format!("`{}` is missing.", field.as_str())))
        };
        let comparator = match self.stated(Field::Comparator).map(Comparator::split) {
            None | Some((None, "=" | "==")) => None,
            Some((Some(comparator), "")) => Some(comparator),
            Some(_) => return Err(malformed(Field::Comparator, "`comparator` is not <, <=, > or >=.")),
        };
        Ok(Claim {
            analyte: required(Field::Analyte)?,
            value: required(Field::Value)?,
            comparator,
            unit: self.text(Field::Unit),
            ref_low: self.text(Field::RefLow),
            ref_high: self.text(Field::RefHigh),
            ref_text: self.text(Field::RefText),
            flag: self.text(Field::Flag),
            collected,
            loinc: self.text(Field::Loinc),
            specimen: self.text(Field::Specimen),
            page: self.page()?,
            quote: self.text(Field::Quote),
        })
    }

    /// The collection date in ISO form if it is unambiguous, joined with a time from a separate field.
    fn collected(&mut self) -> Result<Option<String>, Finding> {
        let (text, apart) = (self.stated(Field::Collected), self.stated(Field::Time));
        let Some(Collected::On(date, own)) = text.map(Collected::new) else {
            let text = text.map(str::to_owned);
            self.ignore(Field::Time);
            return Ok(text);
        };
        let unreadable = || malformed(Field::Time, "The time of collection is not like 08:15.");
        let apart = apart.map(|time| time_of_day(time).ok_or_else(unreadable)).transpose()?;
        let minute = |time: jiff::civil::Time| (time.hour(), time.minute());
        if own.zip(apart).is_some_and(|(own, apart)| minute(own) != minute(apart)) {
            return Err(malformed(Field::Time, "The claim has two times of collection, and they disagree."));
        }
        let day = date.to_string();
        Ok(Some(match (text.filter(|text| text.starts_with(&day)), own.or(apart)) {
            (Some(iso), time) if time == own && jiff::fmt::temporal::Pieces::parse(iso).is_ok() => iso.to_owned(),
            (_, Some(time)) => date.to_datetime(time).to_string(),
            (_, None) => day,
        }))
    }

    fn subject(&mut self) -> Result<Option<Person>, Finding> {
        let parts: Vec<&str> =
            [Field::GivenName, Field::Surname].iter().filter_map(|part| self.stated(*part)).collect();
        let (whole, joined) = (self.stated(Field::Subject), Some(parts.join(" ")).filter(|name| !name.is_empty()));
        let born = self.stated(Field::Born).map(|text| {
            let dates = find_dates(text);
            let is_certain = !dates.is_empty() && dates.iter().all(|(_, date)| !date.short_year);
            let readings = is_certain.then(|| dates.iter().flat_map(|(_, date)| date.readings(None)).collect());
            readings.ok_or_else(|| malformed(Field::Born, "The birth date is not like 1980-05-17."))
        });
        let person = Person {
            name: whole.map(str::to_owned).or(joined),
            born: born.transpose()?.unwrap_or_default(),
            age_years: self.stated(Field::Age).and_then(|age| age.parse().ok()),
            sex: self.stated(Field::Sex).and_then(Sex::parse),
        };
        let has_whole = whole.is_some();
        let unused = [
            (Field::GivenName, has_whole),
            (Field::Surname, has_whole),
            (Field::Age, person.age_years.is_none()),
            (Field::Sex, person.sex.is_none()),
        ];
        unused.into_iter().filter(|(_, unused)| *unused).for_each(|(field, _)| self.ignore(field));
        Ok(Some(person).filter(|person| *person != Person::default()))
    }
}

/// Whether `one` says all that `other` does.
fn implies(field: Field, one: &str, other: &str) -> bool {
    let same_number = || {
        let [one, other] = [one, other].map(|text| Amount::new(text).numbers().collect::<Vec<_>>());
        one.len() == 1 && one == other
    };
    match field {
        // `G/L` is not `g/L`.
        Field::Unit => one == other || Unit::parse(one).zip(Unit::parse(other)).is_some_and(|(a, b)| a.same_as(&b)),
        _ if fold(one) == fold(other) => true,
        Field::Value | Field::RefLow | Field::RefHigh | Field::Page => same_number(),
        Field::Analyte => {
            let [one, other] = [one, other].map(Name::parse);
            one.is_known() && one.keys().eq(other.keys()) && one.specimen() == other.specimen()
        }
        Field::Flag => Flag::parse(one).zip(Flag::parse(other)).is_some_and(|(one, other)| flag_implies(one, other)),
        Field::Collected => match (Collected::new(one), Collected::new(other)) {
            (Collected::On(date, time), Collected::On(theirs, at)) => date == theirs && (at.is_none() || at == time),
            _ => false,
        },
        _ => false,
    }
}

fn malformed(field: Field, message: impl Into<String>) -> Finding {
    CLAIM_MALFORMED.says(message).on(field.as_str())
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(12)))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
