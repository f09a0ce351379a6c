//! Files of claims, as models write them.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Claim, codes::CLAIM_MALFORMED};
use crate::{Comparator, Finding};

/// A broken object is read again from its next brace. This bounds that work, in passes over the file.
const PASSES_MAX: usize = 8;
const WRAPPERS_MAX: usize = 4;

/// One claim of a file, or why it could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submitted {
    /// Its `id`, or else its place in the file, from 1.
    pub id: String,
    pub claim: Result<Claim, Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClaimsError {
    #[error(r#"it holds no JSON claims; give JSON Lines or an array of objects such as {{"analyte": "Sodium", "value": 139}}"#)]
    NotJson,
    #[error("too many of its objects are never closed; check that the file is complete")]
    Unclosed,
}

/// Reads JSON Lines, an array, or an object around an array, with or without a code fence.
pub fn parse_claims(bytes: &[u8]) -> Result<Vec<Submitted>, ClaimsError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = unfenced(&text);
    if !text.contains('{') && text.split_whitespace().collect::<String>() != "[]" {
        return Err(ClaimsError::NotJson);
    }
    let mut claims = Vec::new();
    collect(&text, WRAPPERS_MAX, &mut claims)?;
    Ok(claims)
}

/// A serde helper for JSON: a string, or a number with its digits kept. Null and blank are `None`.
pub fn scalar<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    scalar_text(raw).ok_or_else(|| de::Error::custom("expected a string, a number or null"))
}

fn scalar_text(raw: Box<RawValue>) -> Option<Option<String>> {
    let mut text = String::from(Box::<str>::from(raw));
    match text.as_bytes().first()? {
        b'n' => return Some(None),
        b'-' | b'0'..=b'9' => {}
        b'"' if !text.contains('\\') => {
            text.pop();
            text.remove(0);
        }
        _ => text = serde_json::from_str(&text).ok()?,
    }
    if text.trim().len() < text.len() {
        text = text.trim().to_owned();
    }
    Some(Some(text).filter(|text| !text.is_empty()))
}

/// The inside of the text's Markdown code fences, if it has any.
fn unfenced(text: &str) -> Cow<'_, str> {
    let is_fence = |line: &&str| line.trim_start().starts_with("```");
    if !text.lines().any(|line| is_fence(&line)) {
        return text.into();
    }
    let lines: Vec<&str> = text.lines().collect();
    lines.split(is_fence).skip(1).step_by(2).collect::<Vec<_>>().concat().join("\n").into()
}

/// Takes each object in turn, so that a broken one costs no other, even inside an array.
fn collect(text: &str, wrappers: usize, claims: &mut Vec<Submitted>) -> Result<(), ClaimsError> {
    let mut budget = text.len().saturating_mul(PASSES_MAX);
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || "[],}".contains(letter));
        if rest.is_empty() {
            return Ok(());
        }
        if rest.starts_with("//") || rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_comment, after)| after);
            continue;
        }
        let place = claims.len() + 1;
        let mut objects = serde_json::Deserializer::from_str(rest).into_iter::<Fields>();
        let problem = match objects.next() {
            Some(Ok(fields)) => {
                match fields.wrapped().filter(|_| wrappers > 0) {
                    Some(inner) => collect(inner, wrappers - 1, claims)?,
                    None => claims.push(Submitted {
                        id: fields.text("id").ok().flatten().unwrap_or_else(|| place.to_string()),
                        claim: fields.claim(),
                    }),
                }
                rest = &rest[objects.byte_offset()..];
                continue;
            }
            Some(Err(problem)) => problem,
            None => return Ok(()),
        };
        let lines_read = rest.split_inclusive('\n').take(problem.line().saturating_sub(1));
        let bytes_read = lines_read.map(str::len).sum::<usize>() + problem.column();
        budget = budget.checked_sub(bytes_read).ok_or(ClaimsError::Unclosed)?;

        let stops: &[char] = if rest.starts_with('{') { &['{'] } else { &['{', '\n'] };
        let end = rest.match_indices(stops).map(|(at, _)| at).find(|&at| at > 0).unwrap_or(rest.len());
        let (broken, after) = rest.split_at(end);
        // A wrapper fails with any claim in it; those are read next, each on its own.
        if !broken.trim_end().ends_with('[') {
            let start: String = broken.trim_end().chars().take(60).collect();
            let finding = CLAIM_MALFORMED.says(format!("This is not a whole JSON object: {start}"));
            claims.push(Submitted { id: broken_id(broken).unwrap_or_else(|| place.to_string()), claim: Err(finding) });
        }
        rest = after;
    }
}

fn broken_id(broken: &str) -> Option<String> {
    let after = broken.split_once("\"id\"")?.1.trim_start().strip_prefix(':')?;
    scalar(&mut serde_json::Deserializer::from_str(after)).ok()?
}

/// An object's members, unparsed.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Fields<'a> {
    /// The array of `{"claims": [...]}`; under another name, if it is the object's only array of objects.
    fn wrapped(&self) -> Option<&'a str> {
        if self.named("analyte").next().is_some() {
            return None;
        }
        let holds_objects = |json: &&str| json.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
        let mut arrays = self.0.iter().map(|(_, raw)| raw.get()).filter(holds_objects);
        self.named("claims").next().map(RawValue::get).or_else(|| arrays.next().filter(|_| arrays.next().is_none()))
    }

    fn claim(&self) -> Result<Claim, Finding> {
        let required = |name| self.text(name)?.ok_or_else(|| malformed(name, "is missing"));
        let comparator = match self.text("comparator")?.as_deref().and_then(super::stated::said).map(Comparator::split)
        {
            None | Some((None, "=" | "==")) => None,
            Some((Some(comparator), "")) => Some(comparator),
            Some(_) => return Err(malformed("comparator", "is not <, <=, > or >=")),
        };
        let page = self.text("page")?.map(|page| page.trim_end_matches(".0").parse());
        Ok(Claim {
            analyte: required("analyte")?,
            value: required("value")?,
            comparator,
            unit: self.text("unit")?,
            ref_low: self.text("ref_low")?,
            ref_high: self.text("ref_high")?,
            flag: self.text("flag")?,
            collected: self.text("collected")?,
            loinc: self.text("loinc")?,
            specimen: self.text("specimen")?,
            page: page.transpose().map_err(|_| malformed("page", "is not a whole number"))?,
            quote: self.text("quote")?,
        })
    }

    fn text(&self, name: &'static str) -> Result<Option<String>, Finding> {
        let mut given = self.named(name);
        match (given.next(), given.next()) {
            (None, _) => Ok(None),
            (Some(raw), None) => {
                scalar_text(RawValue::to_owned(raw)).ok_or_else(|| malformed(name, "is not a string or a number"))
            }
            _ => Err(malformed(name, "is given twice")),
        }
    }

    fn named(&self, name: &'static str) -> impl Iterator<Item = &'a RawValue> {
        self.0.iter().filter(move |(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|&(_, raw)| raw)
    }
}

fn malformed(field: &'static str, problem: &str) -> Finding {
    CLAIM_MALFORMED.says(format!("`{field}` {problem}.")).on(field)
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::with_capacity(12)))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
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
