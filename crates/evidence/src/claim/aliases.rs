//! The names under which models write a claim's fields.

use chartgate_terms::{Flag, Specimen};

use super::amount::Amount;
use crate::dates::{find_dates, time_of_day};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Id,
    Kind,
    Analyte,
    Value,
    Comparator,
    Unit,
    RefLow,
    RefHigh,
    RefText,
    Flag,
    Collected,
    Time,
    Loinc,
    Specimen,
    Page,
    Quote,
    /// The patient's name, or an object with the five fields below.
    Subject,
    GivenName,
    Surname,
    Born,
    Sex,
    Age,
}

/// Which JSON object a key is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Claim,
    /// The object around a list of claims, which may state some fields once for all of them.
    Wrapper,
    Range,
    Subject,
}

impl Field {
    /// The field that a key names, whatever its letter case and separators. `text` is its value, if that is a scalar.
    pub fn named(key: &str, text: Option<&str>, within: Container) -> Option<Self> {
        let key: String = key.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect();
        match within {
            Container::Claim => of_result(&key).or_else(|| of_sample(&key, text)).or_else(|| by_value(&key, text?)),
            Container::Wrapper => of_sample(&key, text),
            Container::Range => of_range(&key),
            Container::Subject => of_person(&key),
        }
    }

    /// Its name in a claim.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::Kind => "kind",
            Self::Analyte => "analyte",
            Self::Value => "value",
            Self::Comparator => "comparator",
            Self::Unit => "unit",
            Self::RefLow => "ref_low",
            Self::RefHigh => "ref_high",
            Self::RefText => "ref_text",
            Self::Flag => "flag",
            Self::Collected | Self::Time => "collected",
            Self::Loinc => "loinc",
            Self::Specimen => "specimen",
            Self::Page => "page",
            Self::Quote => "quote",
            Self::Subject | Self::GivenName | Self::Surname | Self::Born | Self::Sex | Self::Age => "subject",
        }
    }
}

fn of_result(key: &str) -> Option<Field> {
    Some(match key {
        "id" => Field::Id,
        "kind" => Field::Kind,
        "analyte" | "analytename" | "test" | "testname" | "name" | "labtest" | "parameter" | "parametername"
        | "component" | "componentname" | "biomarker" | "biomarkername" | "marker" | "investigation" => Field::Analyte,
        "value" | "result" | "resultvalue" | "testresult" | "testvalue" | "labvalue" | "measuredvalue"
        | "observedvalue" | "numericvalue" | "valuenumeric" => Field::Value,
        "comparator" | "operator" | "valuecomparator" => Field::Comparator,
        "unit" | "units" | "uom" | "unitofmeasure" | "unitofmeasurement" | "resultunit" | "resultunits"
        | "valueunit" | "testunit" => Field::Unit,
        "flag" | "flags" | "abnormalflag" | "resultflag" | "abnormal" | "isabnormal" | "outofrange" => Field::Flag,
        "date" | "datetime" | "timestamp" | "testdate" => Field::Collected,
        "loinc" | "loinccode" | "loincnum" => Field::Loinc,
        "quote" | "quotation" | "sourcequote" | "evidencequote" | "exactquote" => Field::Quote,
        "reflow" | "lowerbound" | "lowerlimit" | "lowlimit" => Field::RefLow,
        "refhigh" | "upperbound" | "upperlimit" | "highlimit" => Field::RefHigh,
        _ => {
            // `reference_range`, `normalRangeLow`, `ref_max` and the like.
            let rest = ["reference", "ref", "normal"].iter().find_map(|start| key.strip_prefix(start));
            let range = ["range", "interval", "values", "value"].iter().find_map(|word| match rest {
                Some(rest) => rest.strip_prefix(word),
                None => key.strip_prefix(word).filter(|_| *word == "range"),
            });
            match range.or(rest)? {
                "" if range.is_some() || key == "reference" => Field::RefText,
                limit => of_range(limit)?,
            }
        }
    })
}

/// The fields that all of a sample's results share, so that a wrapper may state them too.
fn of_sample(key: &str, text: Option<&str>) -> Option<Field> {
    Some(match key {
        "collected"
        | "collectedat"
        | "collectedon"
        | "collecteddate"
        | "collecteddatetime"
        | "collectiondate"
        | "collectiondatetime"
        | "datecollected"
        | "dateofcollection"
        | "sampledate"
        | "samplingdate"
        | "samplecollectiondate"
        | "specimendate"
        | "specimencollectiondate"
        | "drawdate"
        | "effectivedate"
        | "effectivedatetime"
        | "observationdate" => Field::Collected,
        "collectedtime" | "collectiontime" | "timecollected" | "sampletime" | "drawtime" => {
            if text.is_some_and(|text| !find_dates(text).is_empty()) { Field::Collected } else { Field::Time }
        }
        "specimen" | "specimentype" | "sampletype" => Field::Specimen,
        "page" | "pagenumber" | "pagenum" | "pageno" | "sourcepage" => Field::Page,
        "subject" | "subjectname" | "patientname" => Field::Subject,
        // A text `patient` is an identifier, which no report can confirm.
        "patient" if text.is_none() => Field::Subject,
        "name" => return None,
        _ => of_person(key.strip_prefix("patient").unwrap_or(key))?,
    })
}

/// Ambiguous keys, such as `status` and `code`, which count as fields only if their value fits.
fn by_value(key: &str, text: &str) -> Option<Field> {
    let is_loinc = |(number, check): (&str, &str)| check.len() == 1 && [number, check].concat().parse::<u32>().is_ok();
    match key {
        "status" | "interpretation" => Flag::parse(text).map(|_| Field::Flag),
        "code" | "testcode" => text.split_once('-').is_some_and(is_loinc).then_some(Field::Loinc),
        "sample" | "material" => Specimen::parse(text).map(|_| Field::Specimen),
        "time" if !find_dates(text).is_empty() => Some(Field::Collected),
        "time" => time_of_day(text).map(|_| Field::Time),
        "low" | "high" | "min" | "max" => Amount::new(text).numbers().next().and(of_range(key)),
        _ => None,
    }
}

fn of_range(key: &str) -> Option<Field> {
    match key {
        "low" | "lower" | "min" | "minimum" | "from" | "lowerbound" | "lowerlimit" => Some(Field::RefLow),
        "high" | "upper" | "max" | "maximum" | "to" | "upperbound" | "upperlimit" => Some(Field::RefHigh),
        "text" => Some(Field::RefText),
        _ => None,
    }
}

fn of_person(key: &str) -> Option<Field> {
    match key {
        "name" | "fullname" | "patientname" | "display" => Some(Field::Subject),
        "firstname" | "givenname" | "given" => Some(Field::GivenName),
        "lastname" | "familyname" | "family" | "surname" => Some(Field::Surname),
        "born" | "dob" | "birthdate" | "dateofbirth" => Some(Field::Born),
        "sex" | "gender" => Some(Field::Sex),
        "age" | "ageyears" => Some(Field::Age),
        _ => None,
    }
}
