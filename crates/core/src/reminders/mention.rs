//! The view of a fact or held write that reminder rules work on.

use chartgate_terms::heading;
use jiff::civil::Date;
use serde::Serialize;

use super::subjects::{Match, SUBJECTS};
use crate::{Coding, Content, Context, FactView, Kind, Meaning, Status, Write};

/// A fact or held write that is about a condition or test which some rule looks for.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Mention {
    /// The fact, or the review item if it is `held`.
    pub entry: u64,
    /// It is a held write, and not yet a fact.
    pub held: bool,
    /// The kind of write.
    pub kind: Kind,
    /// The test, procedure or condition, for display.
    pub name: String,
    /// When it was done or began.
    #[cfg_attr(feature = "schema", schemars(with = "Option<chartgate_evidence::schema::Date>"))]
    pub date: Option<Date>,
    /// Why no rule may use it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<&'static str>,
    #[serde(skip)]
    pub(super) subject: &'static str,
    #[serde(skip)]
    pub(super) status: Status,
}

impl Mention {
    /// One for each condition or test that the fact may be about. `withheld` is why it is not admitted for `care`.
    pub fn of_fact(view: &FactView, withheld: Option<&'static str>) -> Vec<Self> {
        let support = view.fact.primary();
        let (write, meaning) = (&support.write, &support.meaning);
        let is_sound = view.conflicts.is_empty()
            && !support.is_unconfirmed_scan()
            && !meaning.bad_dates
            && write.status() != Status::Preliminary;
        let source = MentionDetails {
            section: support.section().filter(|_| support.is_as_printed()),
            // Ignore a model's codes: reviewers approve its words and never see them.
            codings: if support.by_model { &[] } else { write.content.codings() },
            lacks_only_vocabulary: is_sound && write.kind() == Kind::Lab,
        };
        Self::all(view.fact.id(), write, meaning, withheld, &source)
    }

    /// As [`Self::of_fact`], for the write that waits as review item `entry`.
    pub fn of_held(entry: u64, write: &Write, context: Context<'_>) -> Vec<Self> {
        if matches!(write.kind(), Kind::Medication | Kind::Allergy) {
            return Vec::new();
        }
        let source = MentionDetails { section: None, codings: write.content.codings(), lacks_only_vocabulary: false };
        let meaning = Meaning::of(&write.content, context, &[]);
        let all = Self::all(entry, write, &meaning, Some("it waits for review"), &source);
        all.into_iter().map(|mention| Self { held: true, ..mention }).collect()
    }

    /// Whether a rule may rely on it.
    pub fn is_usable(&self) -> bool {
        self.withheld.is_none()
    }

    fn all(
        entry: u64,
        write: &Write,
        meaning: &Meaning,
        withheld: Option<&'static str>,
        source: &MentionDetails<'_>,
    ) -> Vec<Self> {
        let (content, name) = (&write.content, meaning.test.as_deref().unwrap_or(write.content.name()));
        let mention = |subject: &'static String, found: Match, withheld: Option<&'static str>| {
            let doubt = (found == Match::Unsure).then_some("its name or its code is not understood in full");
            let failed = content.lab().filter(|claim| !SUBJECTS.is_outcome(&claim.value));
            (found != Match::No).then(|| Self {
                entry,
                held: false,
                kind: write.kind(),
                name: name.to_owned(),
                date: content.when().map(|when| when.date),
                withheld: withheld.or(doubt).or_else(|| failed.map(|_| "its value does not show that it was done")),
                subject,
                status: write.status(),
            })
        };
        let mut codings = source.codings.to_vec();
        codings.extend(Coding::in_name(name));
        match content {
            Content::Diagnosis(_) => {
                let (codes, words): (Vec<_>, Vec<_>) = name.split([' ', '(', ')', '[', ']', ':']).partition(is_icd_10);
                codings.extend(codes.into_iter().map(|code| Coding {
                    system: Some("http://hl7.org/fhir/sid/icd-10".into()),
                    code: Some(code.into()),
                    display: None,
                }));
                let named = SUBJECTS.named(&words.join(" "), &codings);
                let conditions = SUBJECTS.conditions.iter();
                conditions.filter_map(|(key, it)| mention(key, SUBJECTS.is_condition(it, &named), withheld)).collect()
            }
            Content::Treatment(_) if write.status() == Status::Completed => {
                let named = SUBJECTS.named(name, &codings);
                SUBJECTS
                    .tests
                    .iter()
                    .filter_map(|(key, it)| mention(key, SUBJECTS.is_test(it, &named), withheld))
                    .collect()
            }
            Content::Lab(claim) => {
                let code = meaning.loinc.clone().or_else(|| claim.loinc.clone().filter(|_| meaning.test.is_none()));
                codings.push(Coding { system: Some("http://loinc.org".into()), code, display: None });
                // A heading that is understood adds at most its specimen. Any other must be understood with the name.
                let section = source.section.and_then(|text| match heading(text) {
                    Some(heading) => heading.specimen.map(|specimen| specimen.as_str()),
                    None => Some(text),
                });
                let whole: Vec<_> = [Some(name), claim.specimen.as_deref(), section].into_iter().flatten().collect();
                let named = SUBJECTS.named(&whole.join(" "), &codings);
                let tests = SUBJECTS.tests.iter();
                let found = tests.filter_map(|(key, test)| {
                    let withheld = withheld.filter(|_| test.has_unit || !source.lacks_only_vocabulary);
                    let is_keyed = test.keys.contains(&meaning.series);
                    mention(key, if is_keyed { Match::Sure } else { SUBJECTS.is_test(test, &named) }, withheld)
                });
                found.collect()
            }
            Content::Treatment(_) | Content::Medication(_) | Content::Allergy(_) => Vec::new(),
        }
    }
}

/// What is known of a statement besides its write.
struct MentionDetails<'a> {
    /// The heading of a result that is recorded as printed.
    section: Option<&'a str>,
    codings: &'a [Coding],
    /// Only an unrecognised name, unit or date could be keeping it from `care`, and the rules check those themselves.
    lacks_only_vocabulary: bool,
}

/// Matches codes such as `E11.9`. The dot is required, because `B20` or `E11` alone could be many things.
fn is_icd_10(word: &&str) -> bool {
    matches!(word.as_bytes(), [b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', b'.', b'0'..=b'9', ..])
}
