//! Splits and classifies printed names: a test, a band, a label or a sentence.

use chartgate_terms::{Name, is_test_name};

use crate::lexicon::{self, Sense, Senses, leading, mentioned};
use crate::tokens::{Token, text_of};

pub(crate) const NAME_WORDS_MAX: usize = 13;

/// What a name says about its line.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum NameKind {
    Test,
    Unknown,
    /// `Desirable`, `Men`, `Stage 3`: the label of a range.
    Band,
    /// `Age`, `Page`, `Reference range`: a label of the report's own.
    Label,
    Prose,
}

/// The kind of a name that may end in its unit.
pub(crate) fn kind_of_printed(name: &[Token<'_>]) -> NameKind {
    let bare = without_unit(without_code(text_of(name)));
    kind_of(bare, &Name::parse(bare))
}

pub(crate) fn kind_of(name: &str, parsed: &Name) -> NameKind {
    let words: Vec<&str> = lexicon::words(name).collect();
    let starts = |senses: &[Sense]| leading(words.iter().copied(), senses).map(|(length, _)| length);
    let is_prose = |word: &&&str| word.starts_with(char::is_lowercase) && Senses::of(word).is(Sense::Prose);
    let dated = [Sense::Collected, Sense::Received, Sense::Printed, Sense::OtherDate, Sense::Accession, Sense::Notes];
    let titles = [Sense::RangeColumn, Sense::PreviousColumn, Sense::MethodColumn, Sense::SpecimenColumn];
    let whole = Senses::of(name);
    let rest_is_test = |length: usize| is_test_name(&words[length..].join(" "));
    match () {
        () if parsed.is_known() && !whole.is_any(&[Sense::Label, Sense::SpecimenColumn]) => NameKind::Test,
        () if words.len() > NAME_WORDS_MAX || words.iter().any(|word| is_prose(&word) && word.len() > 1) => {
            NameKind::Prose
        }
        // The end of another result, in running text.
        () if name.split_once(';').is_some_and(|(before, _)| before.contains(|c: char| c.is_ascii_digit())) => {
            NameKind::Prose
        }
        () if starts(&[Sense::Prose]).is_some() && words[0].len() > 2 && words.len() > 1 => NameKind::Prose,
        () if !name.contains(char::is_alphabetic) || name.contains('@') || name.contains("www.") => NameKind::Label,
        () if starts(&titles).is_some()
            || starts(&dated).is_some_and(|length| length == words.len() || words.len() > 3) =>
        {
            NameKind::Label
        }
        () if starts(&[Sense::Label]).is_some_and(|length| !rest_is_test(length)) => NameKind::Label,
        () if whole.is_any(&[
            Sense::ValueColumn,
            Sense::UnitColumn,
            Sense::NameColumn,
            Sense::DateColumn,
            Sense::CodeColumn,
            Sense::OtherColumn,
        ]) =>
        {
            NameKind::Label
        }
        () if starts(&[Sense::Band, Sense::NormalBand]).is_some_and(|length| words.len() <= length + 1) => {
            NameKind::Band
        }
        () if name.starts_with(|c: char| c.is_ascii_digit() || c == '<' || c == '>')
            && words.len() <= 6
            && mentioned(name, &[Sense::Period, Sense::Band]).is_some() =>
        {
            NameKind::Band
        }
        () => NameKind::Unknown,
    }
}

/// Whether a name speaks of a goal or a grade, as `LDL target` does. Some tests do too.
pub(crate) fn mentions_band(name: &str) -> bool {
    mentioned(name, &[Sense::Band, Sense::NormalBand, Sense::RangeColumn]).is_some()
}

pub(crate) fn starts_with_test(name: &[Token<'_>]) -> bool {
    (1..=name.len().min(4)).any(|length| is_test_name(text_of(&name[..length])))
}

/// One name from two lines. `Erythrozyten-` and `Verteilungsbreite` need no space.
pub(crate) fn join(first: &str, second: &str) -> String {
    let tight = (first.ends_with(['-', '/']) && !first[..first.len() - 1].ends_with(' ')) || first.ends_with('(');
    format!("{first}{}{second}", if tight { "" } else { " " })
}

/// Whether `second` starts with a capital after `first` ended in lower case. One name would go on in lower case.
pub(crate) fn starts_anew(first: &str, second: &str) -> bool {
    first.rsplit_once(' ').is_some_and(|(_, last)| last.chars().all(char::is_lowercase))
        && second.starts_with(char::is_uppercase)
        && second.chars().nth(1).is_some_and(char::is_lowercase)
}

/// `Hémoglobine (g/dL)` and `Glucose, mg/dL` as a name and a unit.
pub(crate) fn split_unit(name: &str) -> Option<(&str, &str)> {
    let (rest, unit) = match name.strip_suffix([')', ']']) {
        Some(open) => open.rsplit_once(['(', '['])?,
        None => name.rsplit_once([',', ' ']).filter(|(rest, unit)| unit.contains('/') || is_last_unit(rest, unit))?,
    };
    let is_unit = chartgate_terms::Unit::parse(unit).is_some()
        && !is_test_name(unit)
        && !matches!(unit.trim(), "s" | "g" | "S" | "G")
        || (unit == "s" && rest.ends_with(' '));
    Some((rest.trim_end_matches([' ', ',']), unit.trim())).filter(|(rest, _)| is_unit && !rest.is_empty())
}

/// Matches `Mean cell haemoglobin pg`, where a long name has run into the unit column.
fn is_last_unit(name: &str, unit: &str) -> bool {
    unit.len() == 2 && unit.starts_with(char::is_lowercase) && chartgate_terms::unit_fits(name, unit) == Some(true)
}

pub(crate) fn without_unit(name: &str) -> &str {
    split_unit(name).map_or(name, |(name, _)| name)
}

/// Whether the text is in Latin script. Greek letters are allowed, as in `γ-GT`.
pub(crate) fn is_latin(text: &str) -> bool {
    !text.chars().any(|c| c.is_alphabetic() && c > '\u{3ff}')
}

/// The name in `2345-7^Glucose^LN` and `Glucose (LOINC 2345-7)`, or else all of `text`.
pub(crate) fn without_code(text: &str) -> &str {
    let is_catalogue = |code: &str| {
        let titled = leading(lexicon::words(code), &[Sense::CodeColumn]).is_some();
        code.contains(|c: char| c.is_ascii_digit()) && (titled || (is_code(code) && code.len() > 4))
    };
    let bracketed = text.strip_suffix([')', ']']).and_then(|open| open.rsplit_once(['(', '[']));
    match bracketed.filter(|(name, code)| is_catalogue(code) && !name.is_empty()) {
        Some((name, _)) => name.trim_end(),
        None => text.split('^').nth(1).filter(|_| is_coded(text)).unwrap_or(text),
    }
}

pub(crate) fn is_coded(text: &str) -> bool {
    text.split_once('^').is_some_and(|(code, name)| !code.contains(' ') && name.starts_with(char::is_alphabetic))
}

/// `2345-7`, `001032`.
pub(crate) fn is_code(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'-' | b'.'))
}

/// `30'`: a sample's time in a tolerance test, which needs its heading for a name.
pub(crate) fn is_minutes(name: &str) -> bool {
    name.strip_suffix(['\'', '’', '′', '´'])
        .is_some_and(|minutes| minutes.trim_start_matches('+').trim().parse::<u16>().is_ok())
}
