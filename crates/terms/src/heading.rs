//! Recognises section headings, such as `Haematology`, that only say what kind of results follow.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::forget::is_forgetting;
use crate::full_match::{self, Sense};
use crate::name::specimen_letter;
use crate::tables::{HEADINGS, WORDS};
use crate::{Name, Specimen, fold, phrase};

/// A heading of which every word is understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading {
    /// The specimen that it states, or that its panel has by definition.
    pub specimen: Option<Specimen>,
}

/// `Some` only if every word names a department, panel, theme, specimen, test or method, or is filler beside one.
/// A heading with two specimens that differ is not understood.
pub fn heading(text: &str) -> Option<Heading> {
    const KEPT_MAX: usize = 512;
    // Cached, because a feed or a table repeats the same few panel names on every row.
    thread_local!(static READ: RefCell<HashMap<String, Option<Heading>>> = RefCell::default());
    if is_forgetting() || text.len() > KEPT_MAX {
        return read_heading(text);
    }
    READ.with_borrow(|all| all.get(text).copied()).unwrap_or_else(|| {
        let found = read_heading(text);
        READ.with_borrow_mut(|all| {
            if all.len() >= KEPT_MAX {
                all.clear();
            }
            all.insert(text.to_owned(), found);
        });
        found
    })
}

fn read_heading(text: &str) -> Option<Heading> {
    let folded = fold(text);
    let read = |folded| full_match::read(folded, |run, entry| sense(run, entry, text));
    let with_initial = |folded| {
        let (rest, initial) = without_initial(folded)?;
        let sense = read(rest)?;
        Some(Sense { specimen: Some(sense.specimen.map_or(Some(initial), |own| own.narrowed(initial))?), ..sense })
    };
    let sense = read(&folded)
        .or_else(|| read(without_list_number(&folded)?))
        .or_else(|| with_initial(&folded))
        .or_else(|| with_initial(without_list_number(&folded)?.trim_start_matches([' ', '.', ')', '-'])))?;
    sense.topic.then_some(Heading { specimen: sense.specimen })
}

fn sense(run: &[&str], entry: &str, printed: &str) -> Option<Sense> {
    let listed = HEADINGS.get(entry).map(Sense::marked).or_else(|| Sense::of_specimen(entry));
    listed.or_else(|| match WORDS.get(entry) {
        Some(phrase::IGNORED | phrase::LINK) => Some(Sense::default()),
        Some(phrase::METHOD) => Some(Sense { topic: true, ..Sense::default() }),
        _ => test_name(run, printed),
    })
}

fn test_name(run: &[&str], printed: &str) -> Option<Sense> {
    let meanings = phrase::meanings(run, |word| WORDS.get(word));
    // `Testosterone, male` introduces a reference range or someone else's results. So does `Pregnancy` without `test`.
    if meanings.contains(&phrase::ASIDE) || meanings.contains(&"pregnancy") {
        return None;
    }
    // These are tests only in capitals: `Ana` is a first name, and `alt` is German for old.
    let is_small_word =
        |word: &&str| matches!(*word, "ana" | "alt" | "got" | "ast") && !printed.contains(&word.to_uppercase());
    if run.iter().any(is_small_word) {
        return None;
    }
    let name = Name::of_words(meanings, None).filter(|name| !name.needs_unit())?;
    Some(Sense { specimen: name.specimen(), topic: true, ..Sense::default() })
}

/// Takes off the specimen of `U-Esame chimico`. Without the hyphen, `S. Serology` could be a person.
fn without_initial(folded: &str) -> Option<(&str, Specimen)> {
    specimen_letter(folded).filter(|(rest, _)| folded.strip_suffix(rest).is_some_and(|start| start.ends_with('-')))
}

/// Takes off `3.`, `2.1`, `b)` or `IV -`, but nothing that could be a day and month.
fn without_list_number(folded: &str) -> Option<&str> {
    let text = folded.trim_start_matches('(');
    let (number, rest) = text.split_at(text.find([' ', ')', '-']).or_else(|| text.find('.'))?);
    let (number, rest) = match number.split_once('.') {
        Some((first, word)) if word.starts_with(char::is_alphabetic) => (first, &text[first.len()..]),
        _ => (number, rest),
    };
    let is_set_off = number.ends_with('.') || rest.trim_start().starts_with(['.', ')', '-']);
    let is_number = match number.trim_end_matches('.').as_bytes() {
        [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9'] => true,
        [b'1'..=b'9', b'.', b'1'..=b'9'] => !number.ends_with('.'),
        [b'a'..=b'h'] => is_set_off,
        roman => is_set_off && (1..=4).contains(&roman.len()) && roman.iter().all(|letter| b"ivx".contains(letter)),
    };
    is_number.then_some(rest)
}
