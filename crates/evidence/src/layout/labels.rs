//! Lines that label the rows around them.

use chartgate_terms::Specimen;

use crate::lexicon::{Sense, Senses};
use crate::tokens::{Kind, Token, cells, phrase, text_of};

/// Whether the line is only a heading such as `Previous results`, perhaps with a date.
pub(crate) fn heads_earlier(line: &[Token<'_>]) -> bool {
    let Some((length, _)) = phrase(line, &[Sense::PreviousColumn]) else { return false };
    let fillers = [Sense::DateFiller, Sense::Link, Sense::Collected, Sense::SpecimenColumn];
    let is_filler = |token: &Token<'_>| {
        matches!(token.kind, Kind::Date(_) | Kind::Mark | Kind::Sign) || Senses::of(token.text()).is_any(&fillers)
    };
    let dated = line.iter().any(|token| token.date().is_some());
    // `last time.` ends a sentence.
    let ends_sentence = text_of(line).starts_with(char::is_lowercase) && text_of(line).ends_with('.');
    line[length..].iter().all(is_filler) && (dated || (length > 1 && !text_of(line).ends_with(':') && !ends_sentence))
}

/// The words after a label such as `Specimen:`, anywhere on a line, unless they are the sample's number or date.
pub(crate) fn labelled_specimen<'a>(line: &[Token<'a>]) -> Option<&'a str> {
    let cells: Vec<&[Token<'a>]> = cells(line).filter(|cell| text_of(cell) != ":").collect();
    let labelled = cells.windows(2).filter(|pair| Senses::of(text_of(pair[0])).is(Sense::SpecimenColumn));
    let is_words = |text: &&str| {
        let first = text.split(' ').next().unwrap_or_default();
        first.chars().all(|c| !c.is_ascii_digit())
            && first.chars().count() > 2
            && !text.ends_with(':')
            && !Senses::of(text).is_known()
    };
    labelled.map(|pair| text_of(pair[1])).find(|text| Specimen::parse(text).is_some() || is_words(text))
}
