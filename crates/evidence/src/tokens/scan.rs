//! Recognises the next token in a line.

use chartgate_terms::{Flag, Unit, is_test_name, word_result};

use super::flat_line::BREAK;
use super::numerals::Numeral;
use super::token::{Kind, Phrase};
use crate::Comparator;
use crate::lexicon::{Sense, Senses, leading};

const UNIT_WORDS_MAX: usize = 4;
const COMPARATOR_BYTES_MAX: usize = 28;
const PHRASE_WORDS_MAX: usize = 4;

/// The length and kind of the token that starts `text`. `opens` means that it starts a cell, and `numbered` that a
/// number came earlier on the line.
pub(crate) fn next(text: &str, starts_cell: bool, numbered: bool) -> (usize, Kind<'_>) {
    let word = &text[..word_length(text)];
    if let Some(mark) = text.chars().next().filter(|_| word.is_empty()) {
        return (mark.len_utf8(), Kind::Mark);
    }
    let lettered = word.starts_with(char::is_alphabetic);
    // `Mg` and `K` at the start of a row are tests, not units.
    let symbol =
        word.len() <= 3 && word.starts_with(char::is_uppercase) && !numbered && starts_cell && is_test_name(word);
    if let Some(length) = bracketed_power(text).or_else(|| factor(text).filter(|_| numbered)) {
        return (length, Kind::Unit);
    }
    if numbered && (word.ends_with("°C") || word.ends_with("ºC")) {
        // The temperature of an enzyme's assay is no second result.
        return (word.len(), Kind::Word);
    }
    if let Some(length) = sign_before_range(text).filter(|_| numbered) {
        return (length, Kind::Mark);
    }
    let found = match () {
        () if symbol => None,
        () if lettered => sign(word).or_else(|| bound(text)).or_else(|| unit(text)).or_else(|| words(text)),
        () => (power_unit(text, numbered).or_else(|| graded(text)).or_else(|| time(word)))
            .or_else(|| range(text))
            .or_else(|| bound(text))
            .or_else(|| open_ended(text))
            .or_else(|| number(text, starts_cell).map(|numeral| (numeral.0.len(), Kind::Number(None, numeral))))
            .or_else(|| dashed_number(text).filter(|_| starts_cell && !numbered))
            .or_else(|| sign(word))
            .or_else(|| glued_sign(text))
            .or_else(|| unit(text).filter(|_| !word.starts_with(|c: char| c.is_ascii_digit())))
            .or_else(|| word_result(word).map(|_| (word.len(), Kind::Graded))),
    };
    found.unwrap_or((word.len(), if word.contains(char::is_alphanumeric) { Kind::Word } else { Kind::Mark }))
}

/// Up to the next space or punctuation. A comparator starts a word, and `Urea:Creatinine` is one.
fn word_length(text: &str) -> usize {
    let mut previous = ' ';
    let ends = |&(at, c): &(usize, char)| {
        let next = text[at + c.len_utf8()..].chars().next().unwrap_or(' ');
        let ends = match c {
            ' ' | BREAK | '(' | ')' | '[' | ']' | ';' => true,
            ':' => ![char::is_alphabetic, char::is_numeric].iter().any(|is| is(previous) && is(next)),
            ',' => !next.is_ascii_digit() || previous.is_alphabetic(),
            '=' => !matches!(previous, '<' | '>' | '/') && !matches!(next, '<' | '>'),
            '<' | '>' | '≤' | '≥' => previous.is_alphanumeric() || matches!(previous, '.' | '%'),
            _ => false,
        };
        previous = c;
        ends
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// Where each of the first few words of a cell ends.
fn word_ends(text: &str, most: usize) -> Vec<usize> {
    let mut ends = Vec::with_capacity(most);
    let mut from = 0;
    while ends.len() < most && word_length(&text[from..]) > 0 {
        let end = from + word_length(&text[from..]);
        ends.push(end);
        if !text[end..].starts_with(' ') {
            break;
        }
        from = end + 1;
    }
    ends
}

fn number(text: &str, starts_cell: bool) -> Option<Numeral<'_>> {
    let close = Numeral::scan(text, false)?;
    // `4 500` is one number at the start of a cell or before `/mm3`; `139 135 - 145` is a value and a range.
    let grouped = Numeral::scan(text, true).filter(|spaced| {
        let rest = text[spaced.0.len()..].trim_start_matches(' ');
        spaced.0.len() > close.0.len()
            && (spaced.0.contains(" 0") || rest.starts_with('/') || (starts_cell && spaced.0.len() <= 10))
            && upper_limit(&text[spaced.0.len()..]).is_none()
    });
    let numeral = grouped.unwrap_or(close);
    ends_well(&text[numeral.0.len()..]).then_some(numeral)
}

/// The number of `3,2-`, where the next cell shows that the dash opens no range: a unit, or a smaller number.
fn dashed_number(text: &str) -> Option<(usize, Kind<'_>)> {
    let numeral = Numeral::scan(text, false)?;
    let next = text[numeral.0.len()..].strip_prefix('-')?.strip_prefix(BREAK)?;
    let is_closed = power_unit(next, true).is_some()
        || Numeral::scan(next, false).map_or_else(|| unit(next).is_some(), |high| !numeral.can_precede(high));
    is_closed.then_some((numeral.0.len(), Kind::Number(None, numeral)))
}

/// Whether the text after a number lets it be a number. A unit or flag does; the `-OH` of `25-OH` does not.
fn ends_well(rest: &str) -> bool {
    let word = &rest[..word_length(rest)];
    let is_ordinal = |after: &str| Senses::of(&after[..word_length(after)]).is_any(&[Sense::Band, Sense::Period]);
    // `20:4` and `2. trimester`.
    if rest.strip_prefix(':').is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()))
        || rest.strip_prefix(". ").is_some_and(is_ordinal)
    {
        return false;
    }
    word.is_empty()
        || word == ">"
        || word.chars().all(|c| matches!(c, '.' | '°' | '†' | '‡' | '§' | '¹' | '²' | '³' | '⁰'..='⁹' | '⁽' | '⁾'))
        || (word != "-" && sign(word).is_some())
        || (!word.starts_with('-') && !word.starts_with(|c: char| c.is_ascii_digit()) && unit(rest).is_some())
}

/// Parses a dash or `to` and an upper limit. Returns the bytes used and the limit.
fn upper_limit(text: &str) -> Option<(usize, Numeral<'_>)> {
    let rest = text.trim_start_matches(' ');
    let link = rest.len() - rest.trim_start_matches(char::is_alphabetic).len();
    let after = match rest.strip_prefix(['-', '–', '—', '~', '～', '÷']).or_else(|| rest.strip_prefix("..")) {
        Some(after) => after,
        // `2.5 E+06` has an exponent, and no Portuguese `and`.
        None if rest.starts_with(['E', 'e']) && rest[1..].starts_with(['+', '-']) => return None,
        None if link > 0 && Senses::of(&rest[..link]).is(Sense::To) => &rest[link..],
        None => return None,
    };
    let after = after.trim_start_matches([' ', '<', '≤', '=']);
    let high = number(after, true)?;
    Some((text.len() - after.len() + high.0.len(), high))
}

fn range(text: &str) -> Option<(usize, Kind<'_>)> {
    [true, false].into_iter().find_map(|spaces| {
        let low = Numeral::scan(text, spaces)?;
        let (length, high) = upper_limit(&text[low.0.len()..])?;
        // `3.5--5.1` has a long dash, and `-5--2` a minus sign.
        let doubled = !low.is_negative() && text[low.0.len()..].starts_with("--");
        let high = if doubled { high.unsigned() } else { high };
        low.can_precede(high).then_some((low.0.len() + length, Kind::Range(low, high)))
    })
}

/// The length of a sign before a range, as in `>3.5 - <5.1`. It must not turn the lower limit into a bound.
fn sign_before_range(text: &str) -> Option<usize> {
    let (comparator, rest) = Comparator::split(text);
    comparator.and_then(|_| range(rest)).map(|_| text[..text.len() - rest.len()].trim_end().len())
}

/// `60 or more`, `60以上`.
fn open_ended(text: &str) -> Option<(usize, Kind<'_>)> {
    let numeral = Numeral::scan(text, false)?;
    let rest =
        Some(text[numeral.0.len()..].trim_start_matches(' ')).filter(|rest| rest.starts_with(char::is_alphabetic))?;
    let end = word_ends(rest, 2).pop()?;
    let comparator = match Senses::of(&rest[..end]) {
        meaning if meaning.is(Sense::OrMore) => Comparator::AtLeast,
        meaning if meaning.is(Sense::OrLess) => Comparator::AtMost,
        _ => return None,
    };
    Some((text.len() - rest.len() + end, Kind::Number(Some(comparator), numeral)))
}

/// A number after a comparator, in signs or in words.
fn bound(text: &str) -> Option<(usize, Kind<'_>)> {
    let signs = [("< =", Comparator::AtMost), ("=<", Comparator::AtMost), ("</=", Comparator::AtMost)]
        .into_iter()
        .chain([("> =", Comparator::AtLeast), ("=>", Comparator::AtLeast), (">/=", Comparator::AtLeast)])
        .find_map(|(sign, comparator)| Some((Some(comparator), text.strip_prefix(sign)?)));
    let (comparator, rest) = match signs.unwrap_or_else(|| Comparator::split(text)) {
        (Some(comparator), rest) => or_equal(comparator, rest.trim_start()),
        (None, _) => worded_comparator(text)?,
    };
    let numeral = number(rest, true)?;
    Some((text.len() - rest.len() + numeral.0.len(), Kind::Number(Some(comparator), numeral)))
}

/// The rest of `> OR = 60`.
fn or_equal(comparator: Comparator, rest: &str) -> (Comparator, &str) {
    let after = rest.trim_start_matches(char::is_alphabetic);
    match after.trim_start().strip_prefix('=').filter(|_| rest.len() - after.len() <= 4) {
        Some(after) if comparator == Comparator::Below => (Comparator::AtMost, after.trim_start()),
        Some(after) if comparator == Comparator::Above => (Comparator::AtLeast, after.trim_start()),
        _ => (comparator, rest),
    }
}

fn worded_comparator(text: &str) -> Option<(Comparator, &str)> {
    text.bytes().take(COMPARATOR_BYTES_MAX).find(u8::is_ascii_digit)?;
    let senses = [Sense::AtMost, Sense::AtLeast, Sense::Below, Sense::Above];
    let spaced = || text.split(' ').take_while(|word| !word.contains(|c: char| c == BREAK || c.is_ascii_digit()));
    let (count, meaning) = leading(spaced(), &senses)?;
    let rest = text.get(spaced().take(count).map(|word| word.len() + 1).sum::<usize>()..)?;
    let comparators = [Comparator::AtMost, Comparator::AtLeast, Comparator::Below, Comparator::Above];
    Some((comparators[senses.iter().position(|sense| meaning.is(*sense))?], rest))
}

/// `x 10^5 IU/mL`: a power of ten that multiplies the value belongs to its unit.
fn factor(text: &str) -> Option<usize> {
    let power = text.strip_prefix(['x', 'X', '×', '·'])?.trim_start_matches(' ');
    let end = text.len() - power.len() + word_length(power);
    if !power.starts_with("10") || text[..end].contains('/') {
        return None;
    }
    let rest = text[end..].trim_start();
    Some(
        unit(text)
            .map(|(length, _)| length)
            .or(unit(rest).map(|(length, _)| text.len() - rest.len() + length))
            .unwrap_or(end),
    )
}

/// `x10(9)/L`.
fn bracketed_power(text: &str) -> Option<usize> {
    let power = text.trim_start_matches(['x', 'X', '×', '*', ' ']).strip_prefix("10(")?;
    let per = power.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(")/")?;
    Some(text.len() - per.len() + word_length(per))
}

/// `10^9/L` and its like, which start as a number does.
fn power_unit(text: &str, numbered: bool) -> Option<(usize, Kind<'_>)> {
    let rest = text.strip_prefix("10").or_else(|| text.strip_prefix("1.000"))?;
    let marked = rest.trim_start_matches(' ').starts_with(['^', '*', 'E', 'e', '³', '⁶', '⁹', '¹']);
    let flattened =
        ["3/", "6/", "9/", "12/", "00/", "/"].iter().any(|power| rest.trim_start_matches(' ').starts_with(power));
    let per_thousand = rest.starts_with('/') == text.starts_with("1.000");
    let found = unit(text).or_else(|| Some((word_length(text), Kind::Unit)).filter(|_| !rest.starts_with(' ')));
    found.filter(|(length, _)| text[..*length].contains('/') && (marked || (numbered && flattened && per_thousand)))
}

fn unit(text: &str) -> Option<(usize, Kind<'_>)> {
    let mut ends = word_ends(text, UNIT_WORDS_MAX).into_iter().rev();
    let is_unit =
        |text: &str| (text.len() <= 12 || text.contains('/') || text.contains(" per ")) && Unit::parse(text).is_some();
    let longest = ends.clone().next()?;
    // Any words may follow a percentage's `of`: `% of total Hgb`.
    let is_share =
        |end: usize| text[..end].contains(" of ") && text[end..longest].chars().all(|c| c == ' ' || c.is_alphabetic());
    ends.find(|end| is_unit(&text[..*end])).map(|end| (if is_share(end) { longest } else { end }, Kind::Unit))
}

fn graded(text: &str) -> Option<(usize, Kind<'_>)> {
    let rest = Comparator::split(text).1;
    let word = &rest[..word_length(rest)];
    let digits = |part: &str| (1..=5).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let found = matches!(word, "1+" | "2+" | "3+" | "4+")
        || word.split_once(['E', 'e']).is_some_and(|(number, power)| {
            Numeral::scan(number, false).is_some_and(|numeral| numeral.0 == number)
                && digits(power.trim_start_matches(['+', '-']))
        })
        || word.strip_prefix("1:").is_some_and(digits)
        || word.split_once('/').is_some_and(|(a, b)| digits(a) && digits(b));
    found.then_some((text.len() - rest.len() + word.len(), Kind::Graded))
}

fn time(word: &str) -> Option<(usize, Kind<'static>)> {
    let (hour, rest) = word.split_once([':', 'h'])?;
    let minutes = rest.bytes().take_while(u8::is_ascii_digit).count();
    (minutes == 2 && hour.len() <= 2 && hour.parse::<u8>().is_ok_and(|hour| hour < 24))
        .then_some((word.len(), Kind::Time))
}

const SIGNS: [char; 18] = ['*', '!', '+', '-', '–', '#', '↑', '↓', '▲', '▼', '△', '▽', '⬆', '⬇', '⇑', '⇓', '↗', '↘'];

fn sign(word: &str) -> Option<(usize, Kind<'static>)> {
    let initials = word.trim_matches(SIGNS);
    let known = matches!(initials, "" | "H" | "L" | "HH" | "LL" | "N" | "A" | "AA" | "HI" | "LO");
    (known && !word.is_empty() && word.chars().count() <= 5).then_some((word.len(), Kind::Sign))
}

/// The `*` of `*5.9`.
fn glued_sign(text: &str) -> Option<(usize, Kind<'static>)> {
    let rest = text.trim_start_matches(|c| SIGNS.contains(&c) && !matches!(c, '+' | '-' | '–' | '#'));
    (rest.len() < text.len() && number(Comparator::split(rest).1, false).is_some())
        .then_some((text.len() - rest.len(), Kind::Sign))
}

fn words(text: &str) -> Option<(usize, Kind<'static>)> {
    word_ends(text, PHRASE_WORDS_MAX).into_iter().rev().find_map(|end| {
        let words = &text[..end];
        if words.chars().nth(1).is_none()
            || !words.ends_with(|c: char| c.is_alphabetic() || matches!(c, '.' | '*' | '!'))
        {
            return None;
        }
        let meaning = Senses::of(words);
        let phrase = Phrase {
            result: meaning.is(Sense::WordResult) || word_result(words).is_some(),
            flag: meaning.is(Sense::Flag) || Flag::parse(words).is_some(),
            missing: meaning.is(Sense::NoResult) && words != "Na" && words != "NA",
        };
        (phrase != Phrase::default() || meaning.is(Sense::Status)).then_some((end, Kind::Phrase(phrase)))
    })
}
