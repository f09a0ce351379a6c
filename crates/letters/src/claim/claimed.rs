//! A claim, read with the grammar that items are read with, and compared field by field.

use chartgate_evidence::claim::{Kind, Statement};
use chartgate_evidence::{Claim, Comparator};
use chartgate_terms::{Specimen, by_loinc};

use super::names::{agrees, has_reaction};
use crate::grammar::measurement::{Measurement, Test};
use crate::grammar::regimen::Regimen;
use crate::grammar::{Column, Name, Reading, Status, When, dates, results};
use crate::text::Text;
use crate::tokens::{Token, words};
use crate::vaccines::cvx;

pub struct Claimed<'a> {
    pub kind: Kind,
    /// The words of the field that names the thing, and what the grammar reads in them.
    pub text: Text,
    pub named: Reading,
    pub fields: Vec<(&'static str, Expected)>,
    pub page: Option<u32>,
    pub quote: Option<&'a str>,
}

/// What one field says.
pub enum Expected {
    Regimen(Box<Regimen>),
    AsNeeded(bool),
    Status(Status),
    Start(When),
    End(When),
    Reaction(Vec<Token>),
    Cvx(u16),
    Values(Vec<String>),
    Comparator(Option<Comparator>),
    Unit(String),
    Specimen(Specimen),
    Test(&'static str),
    /// The field cannot be read, or no item has such a field, so nothing bears it out.
    Unprovable,
}

impl<'a> Claimed<'a> {
    pub fn of_statement(statement: &'a Statement) -> Self {
        let kind = statement.kind;
        let is_as_needed = statement.fields.iter().any(|(field, text)| *field == "prn" && text == "true");
        let expected = |field: &str, value: &str| {
            let text = Text::of(value);
            match field {
                "dose" | "strength" | "route" | "frequency" => {
                    let mut regimen = regimen(field, &text)?;
                    regimen.frequency.as_needed |= is_as_needed;
                    Some(Expected::Regimen(regimen.into()))
                }
                "prn" => value.parse().ok().map(Expected::AsNeeded),
                "status" => status(&text).and_then(|it| it.for_kind(kind)).map(Expected::Status),
                "start" | "onset" | "performed" => date(&text).map(Expected::Start),
                "end" => date(&text).map(Expected::End),
                "reaction" => Some(Expected::Reaction(text.tokens)),
                "cvx" => value.parse().ok().map(Expected::Cvx),
                _ => None,
            }
        };
        let fields = statement
            .fields
            .iter()
            .map(|(field, value)| (*field, expected(field, value).unwrap_or(Expected::Unprovable)));
        Self::new(kind, &statement.name, fields.collect(), statement.page, statement.quote.as_deref())
    }

    pub fn of_result(claim: &'a Claim) -> Self {
        let (value, mut measurement) = (Text::of(&claim.value), Measurement::default());
        let is_whole = results::value(&mut measurement, &value, &value.tokens) == value.tokens.len();
        let is_twice = measurement.comparator.zip(claim.comparator).is_some_and(|(one, other)| one != other);
        let mut fields = vec![
            ("value", if is_whole && !is_twice { Expected::Values(measurement.values) } else { Expected::Unprovable }),
            ("comparator", Expected::Comparator(claim.comparator.or(measurement.comparator))),
        ];
        let mut add = |field, text: &Option<String>, read: fn(&str) -> Option<Expected>| {
            let stated = text
                .as_deref()
                .filter(|text| !["", "null", "none", "n/a", "unknown"].contains(&text.to_lowercase().as_str()));
            fields.extend(stated.map(|text| (field, read(text).unwrap_or(Expected::Unprovable))));
        };
        add("unit", &claim.unit, |text| Some(Expected::Unit(text.to_owned())));
        add("collected", &claim.collected, |text| date(&Text::of(text)).map(Expected::Start));
        add("specimen", &claim.specimen, |text| Specimen::parse(text).map(Expected::Specimen));
        add("loinc", &claim.loinc, |text| by_loinc(text).map(|test| Expected::Test(test.key())));
        for (field, text) in [
            ("ref_low", &claim.ref_low),
            ("ref_high", &claim.ref_high),
            ("ref_text", &claim.ref_text),
            ("flag", &claim.flag),
        ] {
            add(field, text, |_| None);
        }
        Self::new(Kind::Lab, &claim.analyte, fields, claim.page, claim.quote.as_deref())
    }

    fn new(
        kind: Kind,
        name: &str,
        fields: Vec<(&'static str, Expected)>,
        page: Option<u32>,
        quote: Option<&'a str>,
    ) -> Self {
        let text = Text::of(name);
        Self { kind, named: Reading::of(kind, &text, &text.tokens), text, fields, page, quote }
    }

    pub fn test(&self) -> Option<&Test> {
        self.named
            .measurement
            .as_ref()
            .map(|it| &it.test)
            .filter(|test| !test.keys.is_empty() && self.named.unexplained.is_empty())
    }

    /// The claimed test with its value.
    pub fn measurement(&self) -> Option<Measurement> {
        let values = self
            .fields
            .iter()
            .find_map(|(_, it)| if let Expected::Values(values) = it { Some(values.clone()) } else { None })?;
        Some(Measurement { test: self.test()?.clone(), values, ..Measurement::default() })
    }

    pub fn states(&self, field: &str) -> bool {
        self.fields.iter().any(|(own, _)| *own == field)
    }

    /// Whether the reading is of the thing that is claimed.
    pub fn is_named_by(&self, text: &Text, reading: &Reading) -> bool {
        if self.kind == Kind::Lab {
            let is_printed = || reading.names.iter().any(|name| words(&name.tokens) == words(&self.text.tokens));
            let own = reading.measurement.as_ref().map(|it| &it.test);
            return own.zip(self.test()).is_some_and(|(own, claimed)| {
                own.is(claimed) || is_printed() && own.keys == [results::BLOOD_PRESSURE]
            });
        }
        let is_printed = |claimed: &Name| reading.names.iter().any(|printed| agrees(self.kind, text, printed, claimed));
        !self.named.names.is_empty() && self.named.names.iter().all(is_printed)
    }

    /// Whether all that the name says besides the name is so: `metformin 500 mg`, or `asthma, resolved`.
    pub fn name_is_borne_out(&self, reading: &Reading, status: Option<Status>) -> bool {
        let named = &self.named;
        let is_within = |own: &Option<When>, claimed: &Option<When>| {
            claimed.as_ref().is_none_or(|it| own.as_ref().is_some_and(|own| own.is_within(it)))
        };
        let has_no_result = named.measurement.as_ref().is_none_or(|own| {
            own.values.is_empty()
                && own.unit.as_ref().is_none_or(|unit| reading.measurement.as_ref().is_some_and(|it| it.has_unit(unit)))
        });
        named.unexplained.is_empty()
            && has_no_result
            && reading.regimen.bears_out(&named.regimen)
            && named.status.is_none_or(|claimed| status == Some(claimed))
            && (!named.is_history || status != Some(Status::Active))
            && (named.reaction.tokens.is_empty() || has_reaction(&reading.reaction.tokens, &named.reaction.tokens))
            && is_within(&reading.start, &named.start)
            && is_within(&reading.end, &named.end)
    }

    /// The stated fields, other than the name, that the reading does not bear out.
    pub fn differences(&self, reading: &Reading, status: Option<Status>) -> Vec<&'static str> {
        let differing = self.fields.iter().filter(|(_, expected)| !expected.is_in(reading, status));
        differing.map(|(field, _)| *field).collect()
    }
}

impl Expected {
    fn is_in(&self, reading: &Reading, status: Option<Status>) -> bool {
        let measured = |is: &dyn Fn(&Measurement) -> bool| reading.measurement.as_ref().is_some_and(is);
        match self {
            Self::Regimen(claimed) => reading.regimen.bears_out(claimed),
            Self::AsNeeded(claimed) => reading.regimen.frequency.as_needed == *claimed,
            Self::Status(claimed) => status == Some(*claimed),
            Self::Start(claimed) => reading.start.as_ref().is_some_and(|own| own.is_within(claimed)),
            Self::End(claimed) => reading.end.as_ref().is_some_and(|own| own.is_within(claimed)),
            Self::Reaction(claimed) => has_reaction(&reading.reaction.tokens, claimed),
            Self::Cvx(claimed) => cvx(reading) == Some(*claimed),
            Self::Values(claimed) => measured(&|own| own.has_values(claimed)),
            Self::Comparator(claimed) => measured(&|own| own.comparator == *claimed),
            Self::Unit(claimed) => measured(&|own| own.has_unit(claimed)),
            Self::Specimen(claimed) => measured(&|own| own.test.specimen.is_some_and(|it| it.agrees_with(*claimed))),
            Self::Test(key) => measured(&|own| own.test.keys == [*key]),
            Self::Unprovable => false,
        }
    }
}

/// `None` unless every word is explained, and the field has what its name promises.
fn regimen(field: &str, text: &Text) -> Option<Regimen> {
    let mut reading = Reading::default();
    reading.add(Kind::Medication, Column::Details, text, &text.tokens);
    let regimen = reading.regimen;
    let has_own = match field {
        "route" => !regimen.routes.is_empty(),
        "frequency" => !regimen.frequency.printed.is_empty(),
        _ => !regimen.amounts.is_empty(),
    };
    let says_more = reading.status.is_some() || reading.start.is_some() || reading.end.is_some();
    (has_own && !says_more && reading.unexplained.is_empty() && !regimen.conflicts).then_some(regimen)
}

fn status(text: &Text) -> Option<Status> {
    if let [only] = &text.tokens[..] {
        Status::of(only).filter(|_| !only.is(crate::vocabulary::Sense::Change))
    } else {
        None
    }
}

fn date(text: &Text) -> Option<When> {
    dates::date(text, &text.tokens).filter(|(length, _)| *length == text.tokens.len()).map(|(_, when)| when)
}
