//! Qualitative results, such as `Negative`, `2+` or `Yellow`.

use crate::tables::RESULTS;
use crate::{fold, is_forgotten, phrase};

/// The English meaning of a whole word result: `negative` for `Negativ` and `neg.`, `2+` for `++`.
pub fn word_result(text: &str) -> Option<&'static str> {
    listed(&fold(text)).filter(|meaning| !meaning.starts_with('@'))
}

/// Whether the result says that something was or was not found.
pub(crate) fn says_presence(text: &str) -> bool {
    !text.starts_with(|letter: char| letter.is_ascii_digit())
        && word_result(text)
            .is_some_and(|word| matches!(WordKind::of(word), WordKind::Absent | WordKind::Present | WordKind::Doubtful))
}

/// Whether a worded or graded result is one that its printed reference allows. `None` where that is not certain.
pub fn word_is_normal(value: &str, reference: &str) -> Option<bool> {
    let value = worded(&fold(value))?;
    let allowed = alternatives(&fold(reference))?;
    let has = |kind| allowed.iter().any(|&word| WordKind::of(word) == kind);
    // `Negative / Positive` lists the possible answers.
    if (has(WordKind::Absent) && has(WordKind::Present)) || has(WordKind::Doubtful) || allowed.contains(&"abnormal") {
        return None;
    }
    let kind = WordKind::of(value);
    if allowed.contains(&value) || (matches!(kind, WordKind::Absent | WordKind::Present) && has(kind)) {
        return Some(true);
    }
    allowed.iter().all(|&word| excludes(word, value)).then_some(false)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WordKind {
    Absent,
    Present,
    Doubtful,
    /// The least and most that the word can mean, in pluses, with a trace as 0.
    Amount(u8, u8),
    /// All shades of yellow count as one, because laboratories name them loosely.
    Yellow,
    OtherColour,
    Cloudiness(u8),
    Other,
}

impl WordKind {
    fn of(meaning: &str) -> Self {
        match meaning {
            "negative" | "not detected" | "non-reactive" | "absent" | "no growth" => Self::Absent,
            "positive" | "detected" | "reactive" | "present" => Self::Present,
            "equivocal" => Self::Doubtful,
            "trace" => Self::Amount(0, 0),
            "rare" | "few" | "weakly positive" | "small" => Self::Amount(0, 1),
            "1+" => Self::Amount(1, 1),
            "2+" => Self::Amount(2, 2),
            "moderate" => Self::Amount(2, 3),
            "3+" => Self::Amount(3, 3),
            "many" | "strongly positive" | "large" => Self::Amount(3, 4),
            "4+" => Self::Amount(4, 4),
            "yellow" | "pale yellow" | "dark yellow" | "straw" | "amber" | "colourless" => Self::Yellow,
            "red" | "brown" | "orange" | "green" | "black" => Self::OtherColour,
            "clear" => Self::Cloudiness(0),
            "slightly cloudy" => Self::Cloudiness(1),
            "cloudy" => Self::Cloudiness(2),
            _ => Self::Other,
        }
    }
}

/// Whether the value is certainly outside what this word of the reference allows.
fn excludes(allowed: &str, value: &str) -> bool {
    use WordKind::*;
    match (WordKind::of(allowed), WordKind::of(value)) {
        (Absent, Present | Doubtful | Amount(..)) | (Present, Absent) | (Yellow, OtherColour) => true,
        (Amount(_, most), Amount(least, _)) => least > most,
        (Cloudiness(most), Cloudiness(found)) => found > most,
        _ => matches!((allowed, value), ("normal", "abnormal") | ("immune", "not immune")),
    }
}

/// A reference's words: `Negative`, `Pale yellow / Yellow`, `Negative to trace`. `None` if any is unknown.
fn alternatives(folded: &str) -> Option<Vec<&'static str>> {
    const BETWEEN: [&str; 16] = [
        "/", ",", ";", " or ", " to ", " oder ", " bis ", " ou ", " a ", " o ", " of ", " tot ", " lub ", " sau ",
        " - ", "-",
    ];
    const BYTES_MAX: usize = 120;
    if folded.len() > BYTES_MAX {
        return None;
    }
    // The limit of detection in `Negative (<10 mg/dL)` adds nothing.
    let limited = folded.strip_suffix(')').and_then(|text| text.split_once("(<")).filter(|(_, limit)| {
        limit.trim_start().starts_with(|letter: char| letter.is_ascii_digit()) && !limit.contains(['(', ')', ';', '>'])
    });
    let folded = limited.map_or(folded, |(word, _)| word);
    if let Some(word) = worded(folded) {
        return Some(vec![word]);
    }
    let (first, rest) = BETWEEN.iter().find_map(|between| folded.split_once(between))?;
    Some([alternatives(first)?, alternatives(rest)?].concat())
}

/// One result, which may be said twice: `Positive (++)`, `Negative (-)`.
fn worded(folded: &str) -> Option<&'static str> {
    let one = |text: &str| match text.trim() {
        "±" | "+/-" | "+-" | "(±)" | "(+/-)" | "(+-)" => Some("trace"),
        "(-)" => Some("negative"),
        text => listed(text).map(|meaning| meaning.trim_start_matches('@')),
    };
    one(folded).or_else(|| {
        let (word, grade) = folded.split_at(folded.find(['(', '+', '1', '2', '3', '4'])?);
        let (word, grade) = (one(word)?, one(grade)?);
        match (WordKind::of(word), WordKind::of(grade)) {
            (WordKind::Present | WordKind::Amount(..), WordKind::Amount(..)) => Some(grade),
            (WordKind::Absent, WordKind::Absent) | (WordKind::Present, WordKind::Present) => Some(word),
            _ => None,
        }
    })
}

fn listed(folded: &str) -> Option<&'static str> {
    let bare = folded.trim_matches(['(', ')']);
    let graded = match bare {
        "+" | "1+" => "1+",
        "++" | "2+" => "2+",
        "+++" | "3+" => "3+",
        "++++" | "4+" => "4+",
        "+ve" => "positive",
        "-ve" => "negative",
        _ if bare.contains(['+', '±', '?']) => return None,
        _ => return RESULTS.get(&phrase::entry(bare)),
    };
    (!is_forgotten(bare)).then_some(graded)
}
