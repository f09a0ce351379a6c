//! Parses files of claims, tolerating the ways in which models format them.

use std::borrow::Cow;

use super::aliases::{Container, Field};
use super::codes::CLAIM_MALFORMED;
use super::fields::{Fields, Members};
use super::submitted::{Submitted, scalar};

/// After a broken object, parsing restarts at the next brace. This limits the total work, as a multiple of the file's
/// size.
const PASSES_MAX: usize = 8;
const WRAPPERS_MAX: usize = 4;
/// Limits what a wrapper object may state, since every claim in it gets a copy.
const WRAPPER_BYTES_MAX: usize = 4096;

impl Submitted {
    /// Reads one JSON object, which is never taken for a list of claims.
    pub fn from_object(json: &[u8]) -> Option<Self> {
        Some(Fields::of(&serde_json::from_slice(json).ok()?, Container::Claim, &Fields::default()).submitted(1))
    }
}

/// Why a whole file of claims could not be read. One broken claim is not an error; see [`Submitted::claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClaimsError {
    /// It has no JSON object.
    #[error(r#"it holds no JSON claims; give JSON Lines or an array of objects such as {{"analyte": "Sodium", "value": 139}}"#)]
    NotJson,
    /// It has too many unclosed objects to skip them all.
    #[error("too many of its objects are never closed; check that the file is complete")]
    Unclosed,
    /// The object around the claims has too much else in it.
    #[error("the object around its claims has too many other members; send the claims alone")]
    Crowded,
}

/// Reads JSON Lines, an array, or an object around an array, with or without a code fence.
pub fn parse_claims(bytes: &[u8]) -> Result<Vec<Submitted>, ClaimsError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = unfenced(&text);
    if !text.contains('{') && text.split_whitespace().collect::<String>() != "[]" {
        return Err(ClaimsError::NotJson);
    }
    let mut claims = Vec::new();
    collect(&text, WRAPPERS_MAX, &Fields::default(), &mut claims)?;
    Ok(claims)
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

/// Parses one object at a time, so that a broken one does not lose the others, even inside an array.
fn collect(text: &str, wrappers: usize, outer: &Fields, claims: &mut Vec<Submitted>) -> Result<(), ClaimsError> {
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
        let mut objects = serde_json::Deserializer::from_str(rest).into_iter::<Members>();
        let problem = match objects.next() {
            Some(Ok(mut members)) => {
                match wrapped(&members).filter(|_| wrappers > 0) {
                    Some(at) => {
                        let (_, inner) = members.0.remove(at);
                        let around = Fields::of(&members, Container::Wrapper, outer);
                        if around.bytes() > WRAPPER_BYTES_MAX {
                            return Err(ClaimsError::Crowded);
                        }
                        collect(inner.get(), wrappers - 1, &around, claims)?;
                    }
                    None => claims.push(Fields::of(&members, Container::Claim, outer).submitted(place)),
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
        // One broken claim also breaks its wrapper. Do not report the wrapper: its claims are parsed next.
        if !broken.trim_end().ends_with('[') {
            let start: String = broken.trim_end().chars().take(60).collect();
            let finding = CLAIM_MALFORMED.says(format!("This is not a whole JSON object: {start}"));
            claims.push(Submitted::new(broken_id(broken).unwrap_or_else(|| place.to_string()), Err(finding)));
        }
        rest = after;
    }
}

fn broken_id(broken: &str) -> Option<String> {
    let after = broken.split_once("\"id\"")?.1.trim_start().strip_prefix(':')?;
    scalar(&mut serde_json::Deserializer::from_str(after)).ok()?
}

/// The member that holds the claims of `{"claims": [...]}`; under another name, the object's only array of objects.
fn wrapped(members: &Members<'_>) -> Option<usize> {
    let holds_objects = |json: &str| json.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    let has = |field| {
        let mut scalars = members.0.iter().filter(|(_, raw)| !raw.get().starts_with(['[', '{']));
        scalars.any(|(key, _)| Field::named(key, None, Container::Claim) == Some(field))
    };
    let named = |name| members.0.iter().position(|(key, _)| key.trim().eq_ignore_ascii_case(name));
    let mut arrays = (0..members.0.len()).filter(|&at| holds_objects(members.0[at].1.get()));
    let found = named("claims").or_else(|| arrays.next().filter(|_| arrays.next().is_none()));
    // A panel has a `name` too, but no value.
    found.filter(|_| named("analyte").is_none() && !(has(Field::Analyte) && has(Field::Value)))
}
