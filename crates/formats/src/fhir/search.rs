//! FHIR searches: the parameters that each type has, and whether a resource meets them.

use chartgate_core::{Fact, Interval, When};
use serde_json::Value;

use super::export::{LABORATORY, original};
use crate::item::is_loinc_code;

/// A type that is served, with the parameters that it has besides `_id` and `patient`.
#[derive(Debug)]
pub struct Served {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: ParameterKind,
    /// The elements that it looks at.
    paths: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterKind {
    Token,
    Date,
    Reference,
}

#[derive(Debug)]
pub struct Search {
    pub of: &'static Served,
    /// A patient's id.
    pub patient: Option<String>,
    pub count: usize,
    /// The [`Search::order`] of the last resource on the page before.
    pub after: Option<(i64, u64)>,
    pub with_provenance: bool,
    /// It asks for the number of matches, whatever counting them costs.
    wants_total: bool,
    /// The parameter to sort by, and whether the latest comes first.
    sort: Option<(&'static Parameter, bool)>,
    /// Each must be met, by any of its values.
    criteria: Vec<(&'static Parameter, Vec<Criterion>)>,
}

#[derive(Debug)]
enum Criterion {
    /// An empty system asks for a code that has none, and an empty code for any of its system.
    Token {
        system: Option<String>,
        code: String,
    },
    Date(Prefix, Interval),
}

/// A date prefix such as `ge`, as a test of a resource's period against the one asked for.
type Prefix = fn(Interval, Interval) -> bool;

/// The name of the parameter that says where a page starts.
pub const CURSOR: &str = "_after";
const PAGE: usize = 100;
const PAGE_MAX: usize = 1000;
const VALUES_MAX: usize = 256;

const ID: Parameter = token("_id", &["id"]);
const IDENTIFIER: Parameter = token("identifier", &["identifier"]);
const CODE: Parameter = token("code", &["code"]);
const DRUG: Parameter = token("code", &["medicationCodeableConcept"]);
const CATEGORY: Parameter = token("category", &["category"]);
const STATUS: Parameter = token("status", &["status"]);
const CLINICAL_STATUS: Parameter = token("clinical-status", &["clinicalStatus"]);
const EFFECTIVE: &[&str] = &["effectiveDateTime", "effectiveInstant", "effectivePeriod"];
const COMBO_CODE: Parameter = token("combo-code", &["code", "component.code"]);
const ONSET: Parameter = date("onset-date", &["onsetDateTime", "onsetPeriod"]);
const PERFORMED: Parameter = date("date", &["performedDateTime", "performedPeriod"]);
const TARGET: Parameter = Parameter { name: "target", kind: ParameterKind::Reference, paths: &["target.reference"] };

pub static SERVED: [Served; 11] = [
    served("Patient", &[IDENTIFIER]),
    served("Observation", &[IDENTIFIER, CODE, COMBO_CODE, CATEGORY, STATUS, date("date", EFFECTIVE)]),
    served("DiagnosticReport", &[IDENTIFIER, CODE, CATEGORY, STATUS, date("date", EFFECTIVE)]),
    served("MedicationRequest", &[IDENTIFIER, DRUG, CATEGORY, STATUS, date("authoredon", &["authoredOn"])]),
    served("MedicationStatement", &[IDENTIFIER, DRUG, CATEGORY, STATUS, date("effective", EFFECTIVE)]),
    served("Condition", &[IDENTIFIER, CODE, CATEGORY, CLINICAL_STATUS, ONSET]),
    served("Procedure", &[IDENTIFIER, CODE, CATEGORY, STATUS, PERFORMED]),
    served("AllergyIntolerance", &[IDENTIFIER, CODE, CATEGORY, CLINICAL_STATUS, date("date", &["recordedDate"])]),
    served(
        "Immunization",
        &[IDENTIFIER, token("vaccine-code", &["vaccineCode"]), STATUS, date("date", &["occurrenceDateTime"])],
    ),
    served("DocumentReference", &[IDENTIFIER, token("type", &["type"]), CATEGORY, STATUS, date("date", &["date"])]),
    served("Provenance", &[TARGET]),
];

/// Why a search cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    /// The parameter is not supported, or its value is not valid.
    #[error("the search parameter `{name}` {problem}")]
    Parameter { name: String, problem: String },
    #[error("the search has more than {VALUES_MAX} values; split it")]
    TooManyValues,
}

impl Served {
    pub fn named(name: &str) -> Option<&'static Self> {
        SERVED.iter().find(|served| served.name == name)
    }

    fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters.iter().chain([&ID]).find(|parameter| parameter.name == name)
    }
}

impl Search {
    /// A parameter that is not understood is an error: ignoring it would return what was not asked for.
    pub fn parse(of: &'static Served, pairs: &[(String, String)]) -> Result<Self, SearchError> {
        let (patient, after, sort, criteria) = Default::default();
        let mut search =
            Self { of, patient, count: PAGE, after, with_provenance: false, wants_total: false, sort, criteria };
        for (name, value) in pairs {
            search.take(name, value).map_err(|problem| SearchError::Parameter { name: name.clone(), problem })?;
        }
        if search.criteria.iter().map(|(_, values)| values.len()).sum::<usize>() > VALUES_MAX {
            return Err(SearchError::TooManyValues);
        }
        Ok(search)
    }

    pub fn wants_total(&self) -> bool {
        self.wants_total || self.count == 0
    }

    pub fn is_sorted(&self) -> bool {
        self.sort.is_some()
    }

    pub fn has_criteria(&self) -> bool {
        !self.criteria.is_empty()
    }

    pub fn repeats_a_parameter(&self) -> bool {
        let times = |name| self.criteria.iter().filter(|(parameter, _)| parameter.name == name).count();
        self.criteria.iter().any(|(parameter, _)| times(parameter.name) > 1)
    }

    /// The systems and codes that a parameter is asked for with.
    pub fn tokens(&self, name: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
        let values = self.criteria.iter().filter(move |(parameter, _)| parameter.name == name);
        values.flat_map(|(_, values)| values).filter_map(|wanted| match wanted {
            Criterion::Token { system, code } => Some((system.as_deref(), code.as_str())),
            Criterion::Date(..) => None,
        })
    }

    pub fn matches(&self, resource: &Value) -> bool {
        self.criteria.iter().all(|(parameter, values)| {
            parameter.elements(resource).any(|element| values.iter().any(|wanted| wanted.is_met_by(element)))
        })
    }

    /// The resource's sort key. Pages ascend by this, and then by the entry of its last change. Undated resources come
    /// last.
    pub fn order(&self, resource: &Value) -> i64 {
        let Some((parameter, latest_first)) = self.sort else { return 0 };
        let start = parameter.elements(resource).find_map(period).map(|period| period.from);
        start.map_or(i64::MAX, |start| if latest_first { start.saturating_neg() } else { start })
    }

    /// The least and the greatest [`Self::order`] of a resource whose date starts within `start`.
    pub fn order_within(&self, start: Interval) -> Interval {
        match self.sort {
            None => Interval { from: 0, to: 0 },
            Some((_, true)) if start != Interval::ALWAYS => Interval { from: -start.to, to: -start.from },
            Some(_) => start,
        }
    }

    /// False if no resource whose date lies within `span` can match.
    pub fn could_be_within(&self, span: Interval) -> bool {
        let could_meet = |wanted: &Criterion| match wanted {
            Criterion::Date(prefix, asked) => {
                // Every prefix is met by one of these instants if it is met at all.
                let instants = [span.from, span.to, asked.from.clamp(span.from, span.to)];
                instants.into_iter().any(|at| prefix(Interval { from: at, to: at }, *asked))
            }
            Criterion::Token { .. } => true,
        };
        self.criteria.iter().all(|(_, values)| values.iter().any(could_meet))
    }

    /// A quick filter: false if the fact's resource cannot have the code or category asked for. It does not build the
    /// resource.
    pub fn could_be(&self, fact: &Fact) -> bool {
        let loincs = [fact.content().lab().and_then(|claim| claim.loinc.as_deref()), fact.meaning().loinc.as_deref()];
        let could_meet = |wanted: &Criterion| match wanted {
            // JSON may spell other characters in several ways.
            Criterion::Token { code, .. } if code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') => {
                code.is_empty()
                    || code == LABORATORY
                    || loincs.contains(&Some(code))
                    || original(fact).is_some_and(|json| json.contains(code))
            }
            _ => true,
        };
        let is_coded = |parameter: &Parameter| parameter.name.ends_with("code") || parameter.name == CATEGORY.name;
        self.criteria.iter().all(|(parameter, values)| !is_coded(parameter) || values.iter().any(could_meet))
    }

    pub fn has_dates(&self) -> bool {
        self.criteria.iter().any(|(parameter, _)| parameter.kind == ParameterKind::Date)
    }

    /// The codes that an Observation is asked for by, if all of them have the shape of LOINC's.
    pub fn loinc_codes(&self) -> Option<Vec<&str>> {
        let codes: Vec<_> = self.tokens(CODE.name).map(|(_, code)| code).collect();
        (self.of.name == "Observation" && !codes.is_empty() && codes.iter().all(|code| is_loinc_code(code)))
            .then_some(codes)
    }

    fn take(&mut self, name: &str, value: &str) -> Result<(), String> {
        let is_clinical = super::CLINICAL_TYPES.contains(&self.of.name);
        match name {
            _ if value.is_empty() => return Err("has no value".into()),
            "patient" | "subject" | "subject:Patient" if self.of.name != "Patient" => {
                let id = value.strip_prefix("Patient/").unwrap_or(value);
                if id.contains([',', '/']) || self.patient.replace(id.to_owned()).is_some_and(|other| other != id) {
                    return Err("takes one patient, as ID or Patient/ID".into());
                }
            }
            "_count" => self.count = value.parse::<usize>().map_err(|_| "is not a whole number")?.min(PAGE_MAX),
            "_summary" if value == "count" => self.count = 0,
            // `_totalMethod` is fhirpy's spelling.
            "_total" | "_totalMethod" => self.wants_total = value != "none",
            "_revinclude" if value == "Provenance:target" && is_clinical => self.with_provenance = true,
            "_sort" => {
                let by = self.of.parameter(value.trim_start_matches('-')).filter(|by| by.kind == ParameterKind::Date);
                self.sort = Some((by.ok_or("takes the type's date parameter")?, value.starts_with('-')));
            }
            CURSOR => {
                let cursor = value.split_once('_').and_then(|(order, id)| order.parse().ok().zip(id.parse().ok()));
                self.after = Some(cursor.ok_or("is not from a `next` link")?);
            }
            _ => {
                let parameter = self.of.parameter(name).ok_or_else(|| {
                    let known: Vec<_> = self.of.parameters.iter().map(|parameter| parameter.name).collect();
                    format!("is not supported; {} has _id, {}", self.of.name, known.join(", "))
                })?;
                let values = split(value, ',').into_iter().map(|value| parameter.wanted(value));
                self.criteria.push((parameter, values.collect::<Result<_, _>>()?));
            }
        }
        Ok(())
    }
}

/// Text as one code or system in a search.
pub fn search_escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace(',', "\\,").replace('|', "\\|").replace('$', "\\$")
}

impl Parameter {
    fn wanted(&self, value: &str) -> Result<Criterion, &'static str> {
        match (self.kind, split(value, '|').as_slice()) {
            (ParameterKind::Date, _) => dated(value).ok_or("takes an ISO date, after eq, ne, gt, ge, lt, le, sa or eb"),
            (ParameterKind::Reference, _) if !value.contains('/') => Err("takes TYPE/ID"),
            (_, [code]) => Ok(Criterion::Token { system: None, code: unescaped(code) }),
            (_, [system, code]) => Ok(Criterion::Token { system: Some(unescaped(system)), code: unescaped(code) }),
            _ => Err("takes CODE or SYSTEM|CODE"),
        }
    }

    fn elements<'a>(&self, resource: &'a Value) -> impl Iterator<Item = &'a Value> {
        let step = |found: Vec<&'a Value>, name: &str| {
            let members = found.into_iter().filter_map(|parent| parent.get(name));
            members.flat_map(|member| member.as_array().map_or(std::slice::from_ref(member), Vec::as_slice)).collect()
        };
        self.paths.iter().flat_map(move |path| path.split('.').fold(vec![resource], step))
    }
}

impl Criterion {
    fn is_met_by(&self, element: &Value) -> bool {
        match (self, element) {
            (Self::Date(prefix, asked), _) => period(element).is_some_and(|own| prefix(own, *asked)),
            // A bare code's system is implied by its element.
            (Self::Token { code, .. }, Value::String(own)) => own == code,
            (Self::Token { system, code }, _) => match element["coding"].as_array() {
                Some(codings) => codings.iter().any(|coding| self.is_met_by(coding)),
                None => {
                    let own = element["code"].as_str().or(element["value"].as_str());
                    system.as_deref().is_none_or(|system| system == element["system"].as_str().unwrap_or_default())
                        && (own == Some(code) || (code.is_empty() && system.is_some()))
                }
            },
        }
    }
}

fn dated(value: &str) -> Option<Criterion> {
    let (prefix, date) = value.split_at_checked(value.find(|c: char| c.is_ascii_digit())?)?;
    let prefix: Prefix = match prefix {
        "" | "eq" => |own, asked| asked.from <= own.from && own.to <= asked.to,
        "ne" => |own, asked| own.from < asked.from || asked.to < own.to,
        "gt" => |own, asked| own.to > asked.to,
        "ge" => |own, asked| own.to >= asked.from,
        "lt" => |own, asked| own.from < asked.from,
        "le" => |own, asked| own.from <= asked.to,
        "sa" => |own, asked| own.from > asked.to,
        "eb" => |own, asked| own.to < asked.from,
        _ => return None,
    };
    // An offset's unescaped `+` arrives as a space.
    Some(Criterion::Date(prefix, span(&date.replace(' ', "+"))?))
}

fn span(text: &str) -> Option<Interval> {
    When::parse(text).map(|when| Interval { from: when.earliest(), to: when.latest() })
}

fn period(element: &Value) -> Option<Interval> {
    let [start, end] = ["start", "end"].map(|name| element[name].as_str().and_then(span));
    match element.as_str() {
        Some(text) => span(text),
        None => start.or(end).map(|_| Interval {
            from: start.map_or(i64::MIN, |start| start.from),
            to: end.map_or(i64::MAX, |end| end.to),
        }),
    }
}

/// At each separator that no backslash escapes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut is_escaped = false;
    let ends_part = |c: char| {
        let was_escaped = is_escaped;
        is_escaped = c == '\\' && !was_escaped;
        c == separator && !was_escaped
    };
    text.split(ends_part).collect()
}

fn unescaped(text: &str) -> String {
    split(text, '\\').concat()
}

const fn served(name: &'static str, parameters: &'static [Parameter]) -> Served {
    Served { name, parameters }
}

const fn token(name: &'static str, paths: &'static [&'static str]) -> Parameter {
    Parameter { name, kind: ParameterKind::Token, paths }
}

const fn date(name: &'static str, paths: &'static [&'static str]) -> Parameter {
    Parameter { name, kind: ParameterKind::Date, paths }
}
