//! Matches text in which every word must be known, such as a heading or a stated specimen.

use crate::tables::{SPECIMENS, WORDS};
use crate::{Specimen, fold, phrase};

/// Longer text is a sentence.
const BYTES_MAX: usize = 200;
const TOKENS_MAX: usize = 24;
/// The longest run of tokens that is looked up as one.
const RUN_MAX: usize = 12;
/// Shorter parts of a compound word would match by chance.
const PART_LETTERS_MIN: usize = 4;

/// What a run of words says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sense {
    pub specimen: Option<Specimen>,
    /// It names a subject, such as a panel or a specimen, so it is not just filler.
    pub topic: bool,
    /// It names a tube or additive, which means blood unless something else is named.
    pub tube: bool,
    /// It names a collection period, which is only understood together with urine or stool.
    pub period: bool,
}

impl Sense {
    /// Reads a meaning from `headings.txt` or `specimens.txt`.
    pub fn marked(marks: &str) -> Self {
        let specimen = marks.split(' ').find_map(Specimen::marked);
        let topic = specimen.is_some() || marks == "@topic";
        Self { specimen, topic, tube: marks == "@tube", period: marks == "@period" }
    }

    /// The sense of a word that can be part of a stated specimen.
    pub fn of_specimen(entry: &str) -> Option<Self> {
        SPECIMENS
            .get(entry)
            .or_else(|| WORDS.get(entry).filter(|&mark| Specimen::marked(mark).is_some()))
            .map(Self::marked)
    }

    /// Combines two senses. `None` if they name different specimens.
    fn and(self, other: Self) -> Option<Self> {
        let specimen = match (self.specimen, other.specimen) {
            (Some(one), Some(other)) => Some(one.narrowed(other)?),
            (one, other) => one.or(other),
        };
        Some(Self {
            specimen,
            topic: self.topic || other.topic,
            tube: self.tube || other.tube,
            period: self.period || other.period,
        })
    }
}

impl Specimen {
    /// A stated specimen of which every word is understood: `Whole blood EDTA`, but not `Serum from the donor`.
    pub fn parse_whole(text: &str) -> Option<Self> {
        let sense = read(&fold(text), |_, entry| Sense::of_specimen(entry))?;
        sense.specimen.or(sense.tube.then_some(Self::Blood))
    }
}

/// What the folded text says, if `known` recognises all of it. `known` is given a run of tokens and its dictionary key.
pub fn read(folded: &str, known: impl Fn(&[&str], &str) -> Option<Sense>) -> Option<Sense> {
    // Any other sign, such as `?`, `=` or an arrow, says something that is not understood.
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_.,:;/&+*'\"()[]%#|•·、【】".contains(letter);
    if folded.len() > BYTES_MAX || !folded.chars().all(is_plain) || folded.trim_end_matches(')').ends_with('+') {
        return None;
    }
    let tokens: Vec<&str> = phrase::tokens(folded).into_iter().flat_map(ideographs_apart).collect();
    if tokens.len() > TOKENS_MAX {
        return None;
    }
    let mut senses = Vec::new();
    if !explain(&tokens, &known, &mut senses, &mut [false; TOKENS_MAX + 1]) {
        return None;
    }
    let sense = senses.into_iter().try_fold(Sense::default(), Sense::and)?;
    (!sense.period || matches!(sense.specimen, Some(Specimen::Urine | Specimen::Stool))).then_some(sense)
}

/// Covers the tokens with known runs, longest first. `stuck` marks the remainders that are known to fail.
fn explain(
    tokens: &[&str],
    known: &impl Fn(&[&str], &str) -> Option<Sense>,
    senses: &mut Vec<Sense>,
    stuck: &mut [bool],
) -> bool {
    if tokens.is_empty() || stuck[tokens.len()] {
        return tokens.is_empty();
    }
    for length in (1..=tokens.len().min(RUN_MAX)).rev() {
        let (run, rest) = tokens.split_at(length);
        let sense = known(run, &phrase::joined(run)).or_else(|| match run {
            ["/"] => Some(Sense::default()),
            [word] => compound(word, known),
            _ => None,
        });
        let Some(sense) = sense else { continue };
        if explain(rest, known, senses, stuck) {
            senses.push(sense);
            return true;
        }
    }
    stuck[tokens.len()] = true;
    false
}

/// Two known words joined: `Nieren|funktion`, `Gerinnung|s|status`.
fn compound(word: &str, known: &impl Fn(&[&str], &str) -> Option<Sense>) -> Option<Sense> {
    let part = |part: &str| (part.chars().count() >= PART_LETTERS_MIN).then(|| known(&[part], part))?;
    word.char_indices().find_map(|(at, _)| {
        let (first, last) = word.split_at(at);
        let last = part(last)?;
        ["", "s", "n", "en", "e"].iter().find_map(|link| part(first.strip_suffix(link)?))?.and(last)
    })
}

/// Chinese has no spaces, so each character is a token.
fn ideographs_apart(mut token: &str) -> impl Iterator<Item = &str> {
    let is_ideograph = |letter: char| ('\u{3400}'..='\u{9fff}').contains(&letter);
    std::iter::from_fn(move || {
        let first = token.chars().next()?;
        let end = if is_ideograph(first) { first.len_utf8() } else { token.find(is_ideograph).unwrap_or(token.len()) };
        let (piece, rest) = token.split_at(end);
        token = rest;
        Some(piece)
    })
}
