//! Whether a name is a test's, or a band's, a label or a sentence.

use chartgate_terms::{Name, is_test_name};

use super::names::without_code;
use super::tokens::{Token, text_of};
use super::wrapping::without_unit;
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};

pub(super) const NAME_WORDS_MAX: usize = 13;

/// What a name says about its line.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Verdict {
    Test,
    Unknown,
    /// `Desirable`, `Men`, `Stage 3`: the label of a range.
    Band,
    /// `Age`, `Page`, `Reference range`: a label of the report's own.
    Label,
    Prose,
}

/// The verdict on a name that may end in its unit.
pub(super) fn judge_printed(name: &[Token<'_>]) -> Verdict {
    let bare = without_unit(without_code(text_of(name)));
    judge(bare, &Name::parse(bare))
}

pub(super) fn judge(name: &str, parsed: &Name) -> Verdict {
    let words: Vec<&str> = lexicon::words(name).collect();
    let starts = |senses: &[Sense]| leading(words.iter().copied(), senses).map(|(length, _)| length);
    let is_prose = |word: &&&str| word.starts_with(char::is_lowercase) && Meaning::of(word).is(Sense::Prose);
    let dated = [Sense::Collected, Sense::Received, Sense::Printed, Sense::OtherDate, Sense::Accession, Sense::Notes];
    let titles = [Sense::RangeColumn, Sense::PreviousColumn, Sense::MethodColumn, Sense::SpecimenColumn];
    let whole = Meaning::of(name);
    let rest_is_test = |length: usize| is_test_name(&words[length..].join(" "));
    match () {
        () if parsed.is_known() && !whole.is_any(&[Sense::Label, Sense::SpecimenColumn]) => Verdict::Test,
        () if words.len() > NAME_WORDS_MAX || words.iter().any(|word| is_prose(&word) && word.len() > 1) => {
            Verdict::Prose
        }
        // The end of another result, in running text.
        () if name.split_once(';').is_some_and(|(before, _)| before.contains(|c: char| c.is_ascii_digit())) => {
            Verdict::Prose
        }
        () if starts(&[Sense::Prose]).is_some() && words[0].len() > 2 && words.len() > 1 => Verdict::Prose,
        () if !name.contains(char::is_alphabetic) || name.contains('@') || name.contains("www.") => Verdict::Label,
        () if starts(&titles).is_some()
            || starts(&dated).is_some_and(|length| length == words.len() || words.len() > 3) =>
        {
            Verdict::Label
        }
        () if starts(&[Sense::Label]).is_some_and(|length| !rest_is_test(length)) => Verdict::Label,
        () if whole.is_any(&[
            Sense::ValueColumn,
            Sense::UnitColumn,
            Sense::NameColumn,
            Sense::DateColumn,
            Sense::CodeColumn,
            Sense::OtherColumn,
        ]) =>
        {
            Verdict::Label
        }
        () if starts(&[Sense::Band, Sense::NormalBand]).is_some_and(|length| words.len() <= length + 1) => {
            Verdict::Band
        }
        () if name.starts_with(|c: char| c.is_ascii_digit() || c == '<' || c == '>')
            && words.len() <= 6
            && mentioned(name, &[Sense::Period, Sense::Band]).is_some() =>
        {
            Verdict::Band
        }
        () => Verdict::Unknown,
    }
}

/// Whether a name speaks of a goal or a grade, as `LDL target` does. Some tests do too.
pub(super) fn mentions_band(name: &str) -> bool {
    mentioned(name, &[Sense::Band, Sense::NormalBand, Sense::RangeColumn]).is_some()
}

pub(super) fn starts_with_test(name: &[Token<'_>]) -> bool {
    (1..=name.len().min(4)).any(|length| is_test_name(text_of(&name[..length])))
}
