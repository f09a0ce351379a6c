//! A test with its value and its unit.

use chartgate_evidence::Comparator;
use chartgate_terms::{Number, Specimen, Unit};

use crate::text::Text;
use crate::vocabulary::Sense;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurement {
    /// The tests that the name can mean. A name that is not known has none.
    pub test: Test,
    pub comparator: Option<Comparator>,
    /// With a decimal dot. A blood pressure has two, and a worded result its usual word.
    pub values: Vec<String>,
    pub unit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Test {
    pub keys: Vec<&'static str>,
    pub specimen: Option<Specimen>,
}

impl Test {
    pub fn of_key(key: &'static str) -> Self {
        Self { keys: vec![key], specimen: None }
    }

    /// A claim may leave out that the specimen is blood.
    pub fn is(&self, claimed: &Self) -> bool {
        let is_named =
            self.keys == claimed.keys || matches!(self.keys[..], [only] if claimed.keys.first() == Some(&only));
        !self.keys.is_empty()
            && is_named
            && (self.specimen == claimed.specimen || claimed.specimen.is_none() && is_blood(self.specimen))
    }
}

impl Measurement {
    pub fn has_values(&self, claimed: &[String]) -> bool {
        let same = |(own, theirs): (&String, &String)| {
            own == theirs
                || Number::parse(own).zip(Number::parse(theirs)).is_some_and(|(a, b)| a.to_f64() == b.to_f64())
        };
        !claimed.is_empty() && self.values.len() == claimed.len() && self.values.iter().zip(claimed).all(same)
    }

    pub fn has_unit(&self, claimed: &str) -> bool {
        self.unit.as_deref().is_some_and(|own| {
            own == claimed || parse_unit(own).zip(parse_unit(claimed)).is_some_and(|(a, b)| a.same_as(&b))
        })
    }
}

pub fn is_blood(specimen: Option<Specimen>) -> bool {
    specimen.is_none_or(Specimen::is_blood)
}

pub fn parse_unit(unit: &str) -> Option<Unit> {
    let usual = if let [only] = &Text::of(unit).tokens[..] { only.value(Sense::ResultUnit) } else { None };
    Unit::parse(usual.unwrap_or(unit))
}
