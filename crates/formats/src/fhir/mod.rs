//! FHIR R4 resources to items, and facts to resources.
//!
//! To read, show a [`Directory`] every Patient and Medication with [`Directory::learn`], then give the other
//! resources to [`Directory::read`]. To write, see [`Exporter`].

mod attachment;
mod bundle;
mod clinical;
mod context;
mod describe;
mod directory;
mod dosage;
mod drugs;
mod elements;
mod export;
mod keys;
mod location;
mod model;
mod nested;
mod object;
mod observation;
mod patient;
mod provenance;
mod read;
mod references;
mod sample;
mod search;
mod stamps;
mod statement;

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

pub use bundle::write_bundle;
pub use clinical::{CLINICAL_TYPES, cited_document};
pub use directory::{Directory, Named};
pub use export::{Exporter, type_of};
pub use keys::{identifier_values, lasts, other_codes};
pub use location::{Scope, Setting};
pub use object::Object;
pub use observation::has_no_value;
pub use patient::{identifier_of, patient_id, searched as searched_patient};
pub use references::references;
pub use search::{CURSOR, Parameter, ParameterKind, SERVED, Search, SearchError, Served, search_escaped};
pub use stamps::{Labels, labelled_as_model, labels, unstamped};

use crate::{Item, JsonError};

pub const LOINC: &str = "http://loinc.org";
const UCUM: &str = "http://unitsofmeasure.org";
/// Where HL7's own code systems are.
pub const TERMINOLOGY: &str = "http://terminology.hl7.org/CodeSystem/";
/// The system of the tag whose code names the store that exported a resource.
const EXPORTED_BY: &str = "urn:chartgate:exported-by";
/// Starts the URL of an extension that holds a field which FHIR has no place for, such as a time with no zone.
const WRITTEN: &str = "urn:chartgate:written:";

/// An entry of a bundle.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    pub full_url: Option<String>,
    #[serde(borrow)]
    pub resource: Option<&'a RawValue>,
    pub request: Option<Request>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub method: String,
    pub url: String,
    pub if_match: Option<String>,
    pub if_none_exist: Option<String>,
}

impl<'a> Entry<'a> {
    pub fn parse(json: &'a str) -> Result<Self, JsonError> {
        parse(json)
    }

    pub(crate) fn without_resource(&self) -> Item {
        match self.request.as_ref().map(|request| request.method.as_str()) {
            Some("DELETE") => Item::skip("a DELETE is not carried out; send the resource as entered-in-error"),
            _ => Item::skip("the entry holds no resource"),
        }
    }
}

/// The JSON's `resourceType`, or `None` if it has none.
pub fn resource_type(json: &str) -> Result<Option<Cow<'_, str>>, JsonError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Typed {
        resource_type: Option<String>,
    }
    // Nearly every resource starts this way, which saves parsing it twice.
    let leading = json.strip_prefix("{\"resourceType\":").and_then(|rest| rest.trim_start().strip_prefix('"'));
    match leading.and_then(|rest| rest.split_once('"')) {
        Some((kind, _)) if !kind.contains('\\') => Ok(Some(kind.into())),
        _ => Ok(parse::<Typed>(json)?.resource_type.map(Cow::from)),
    }
}

pub fn bundle_entries(json: &str) -> Result<Vec<&RawValue>, JsonError> {
    #[derive(Deserialize)]
    struct Bundle<'a> {
        #[serde(borrow, default)]
        entry: Vec<&'a RawValue>,
    }
    Ok(parse::<Bundle<'_>>(json)?.entry)
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, JsonError> {
    // Serde would take an array for a struct's fields in order.
    if !json.trim_start().starts_with('{') {
        return Err(JsonError::NotAnObject);
    }
    Ok(serde_json::from_str(json)?)
}
