//! Locates a quote in a letter, and flags nearby words such as negations. This never admits anything: a reviewer
//! decides.

mod passage;

use std::ops::Range;

use chartgate_reader::Rect;
use chartgate_terms::fold;
use serde::{Deserialize, Serialize};

use self::passage::Passage;
use crate::claim::codes::{QUOTE_ABSENT, QUOTE_REPEATED};
use crate::{Code, Finding, PageText, Report};

/// The findings about quotes from prose.
pub mod codes {
    crate::codes! {
        QUOTE_LACKS_TERM = "quote-lacks-term", Hold,
            "The quote does not name the drug, substance or condition that is claimed.",
            "Quote the words that name it, and state it as the letter does.";
        QUOTE_NEGATED = "quote-negated", Hold,
            "The quote's sentence or heading has a word of negation.",
            "Read the sentence: the letter may say that the patient does not have it.";
        QUOTE_UNCERTAIN = "quote-uncertain", Hold,
            "The quote's sentence or heading has a word of suspicion or condition.",
            "Read the sentence: the letter may only consider it.";
        QUOTE_OTHER_PERSON = "quote-other-person", Hold,
            "The quote's sentence or heading names a relative or another person.",
            "Read the sentence: it may not be about the patient.";
        QUOTE_PAST = "quote-past", Hold,
            "The quote's sentence or heading has a word of past time or of stopping.",
            "Read the sentence: it may no longer be so.";
    }
}

/// The result of [`locate`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Located {
    /// Present when the quote occurs exactly once.
    pub place: Option<Place>,
    /// Why the quote may not state the term of this patient, now.
    pub findings: Vec<Finding>,
}

/// Where a quote is in a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Quoted"))]
pub struct Place {
    /// The page number, from 1.
    pub page: u32,
    /// The lines that the quote runs over.
    pub boxes: Vec<Rect>,
    /// Those lines as printed.
    pub text: String,
}

const CUES: [(&str, Code); 4] = [
    ("negated", codes::QUOTE_NEGATED),
    ("uncertain", codes::QUOTE_UNCERTAIN),
    ("other-person", codes::QUOTE_OTHER_PERSON),
    ("past", codes::QUOTE_PAST),
];
/// A heading has no more words than this, and its list no more lines.
const HEADING_WORDS_MAX: usize = 5;
const LIST_LINES_MAX: usize = 12;

/// Finds `quote` in the report's visible text, and checks that it states `term` of the patient, now.
pub fn locate(report: &Report, quote: &str, term: &str) -> Located {
    let (quote, term) = (Passage::of_text(quote), Passage::of_text(term));
    let pages: Vec<(&PageText, Passage)> = report.pages.iter().map(|p| (p, Passage::of_lines(&p.lines))).collect();
    let mut places = pages.iter().flat_map(|(page, text)| text.find(&quote).map(move |words| (*page, text, words)));
    let refused = |finding: Finding| Located { place: None, findings: vec![finding.on("quote")] };
    let (page, passage, words) = match (places.next(), places.next()) {
        (Some(only), None) => only,
        (None, _) => return refused(QUOTE_ABSENT.says("the document's visible text does not have the quote")),
        (Some((first, ..)), Some((second, ..))) => {
            let message = format!("the quote is on page {} and again on page {}", first.number, second.number);
            return refused(QUOTE_REPEATED.says(message));
        }
    };
    let named = passage.find(&term).find(|named| words.start <= named.start && named.end <= words.end);
    let mut findings =
        Vec::from_iter(named.is_none().then(|| codes::QUOTE_LACKS_TERM.says("the quote does not name it")));
    let context = context(page, passage, &words, &named.unwrap_or_default());
    for (kind, code) in CUES {
        let cue = cues(kind).find(|cue| context.contains(&format!(" {} ", fold(cue))));
        findings.extend(cue.map(|cue| code.says(format!("\"{cue}\" stands in or near the quote"))));
    }
    let lines = &page.lines[passage.words[words.start].line..=passage.words[words.end - 1].line];
    let place = Place {
        page: page.number,
        boxes: lines.iter().map(|line| line.bounds).collect(),
        text: lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(" "),
    };
    Located { place: Some(place), findings: findings.into_iter().map(|finding| finding.on("quote")).collect() }
}

/// The words to search for cues: the quote's whole sentences and their heading, with a space around each word. The term
/// itself is left out, since the `non` of `non-Hodgkin lymphoma` denies nothing.
fn context(page: &PageText, passage: &Passage, quote: &Range<usize>, term: &Range<usize>) -> String {
    let (first, last) = (&passage.words[quote.start], &passage.words[quote.end - 1]);
    let heading = (0..first.line).rev().take(LIST_LINES_MAX).find(|line| is_heading(page, *line));
    let around = passage.words.iter().enumerate().filter(|(at, word)| {
        !term.contains(at) && ((first.sentence..=last.sentence).contains(&word.sentence) || Some(word.line) == heading)
    });
    around.fold(String::from(" "), |text, (at, _)| text + passage.text(at) + " ")
}

/// A short line that ends in a colon, or that stands apart from what is above it and is no sentence.
fn is_heading(page: &PageText, line: usize) -> bool {
    let (text, bounds) = (&page.lines[line].text, page.lines[line].bounds);
    let apart =
        line.checked_sub(1).is_none_or(|above| bounds.top - page.lines[above].bounds.bottom > 0.6 * bounds.height());
    let short = text.split_whitespace().count() <= HEADING_WORDS_MAX && text.starts_with(char::is_uppercase);
    text.ends_with(':') || short && apart && !text.ends_with('.')
}

fn cues(kind: &str) -> impl Iterator<Item = &'static str> {
    let lists = include_str!("cues.txt").lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix(':'));
    lists.flat_map(|list| list.split(',')).map(str::trim)
}
