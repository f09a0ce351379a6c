//! Other spellings of a name's words: joined, split, truncated, mistyped, or from another language.

use super::words::meaning;
use crate::forget::without_forgetting;
use crate::loinc::words_starting;

/// If its words can be completed in more ways than this, a name is too vague.
const READINGS_MAX: usize = 256;

/// Replaces each word by its one-word meaning, if it has one. That makes `Mean Cell Hgb` a known phrase.
pub fn canonical_words<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    tokens.iter().map(|&token| meaning(token).filter(|word| !word.contains([' ', '@'])).unwrap_or(token)).collect()
}

/// LOINC writes `amino butyric acid` as `aminobutyrate`.
pub fn joined<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let mut words = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let Some(&first) = rest.first() {
        let anion = |stem: String| listed(&format!("{}ate", stem.strip_suffix("ic")?));
        let found = [
            rest.get(..3).filter(|run| run[2] == "acid").and_then(|run| Some((anion(run[..2].concat())?, 3))),
            rest.get(..2).filter(|run| run[1] == "acid").and_then(|_| Some((anion(first.to_owned())?, 2))),
            rest.get(..2)
                .filter(|run| run.iter().all(|word| word.len() > 2))
                .and_then(|run| Some((listed(&run.concat())?, 2))),
        ];
        let (word, taken) = found.into_iter().flatten().next().unwrap_or((first, 1));
        words.push(word);
        rest = &rest[taken..];
    }
    words
}

/// Every way to read its unknown words as known ones. None if there are too many.
pub fn readings<'a>(tokens: &[&'a str]) -> Vec<Vec<&'a str>> {
    let significant = tokens.iter().filter(|token| meaning(token).is_none_or(|word| !word.starts_with('@'))).count();
    let mut readings = vec![Vec::new()];
    for &token in tokens {
        let mut ways: Vec<Vec<&str>> = Vec::new();
        if !is_word(token) {
            ways.extend(completions(token, significant).into_iter().map(|word| vec![word]).chain(split_in_two(token)));
        }
        if ways.is_empty() {
            ways.push(vec![token]);
        }
        if readings.len() * ways.len() > READINGS_MAX {
            return Vec::new();
        }
        readings = readings.iter().flat_map(|start| ways.iter().map(|way| [&start[..], way].concat())).collect();
    }
    readings.retain(|reading| reading != tokens);
    readings
}

/// Whether `short` starts as `long` does and takes its other letters from it in order, as `VMA` does from
/// `vanillylmandelic acid`. A word that has a meaning of its own, such as `free`, is never initials.
pub fn are_initials(short: &str, long: &str) -> bool {
    let has_meaning = without_forgetting(|| meaning(short).is_some()) || (short.len() > 3 && listed(short).is_some());
    let mut letters = long.trim_start().chars();
    (3..=5).contains(&short.len())
        && !has_meaning
        && short.chars().next() == letters.clone().next()
        && short.chars().all(|letter| letters.any(|own| own == letter))
}

fn listed(word: &str) -> Option<&'static str> {
    words_starting(word).next().filter(|first| *first == word)
}

fn is_word(token: &str) -> bool {
    without_forgetting(|| meaning(token)).is_some() || listed(token).is_some()
}

/// The known words that an unknown token may stand for. The more significant words the name has, the more is allowed.
fn completions(token: &str, significant: usize) -> Vec<&'static str> {
    let letters_min = if significant > 1 { 4 } else { 6 };
    if token.len() < letters_min || !token.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Vec::new();
    }
    let mut whole: Vec<&str> = words_starting(token).take(READINGS_MAX + 1).collect();
    // Drug names can differ by one letter, so a typo is corrected only if other words support the name.
    if (significant > 2 && token.len() > 5) || (significant > 1 && token.len() > 10) {
        whole.extend(words_starting(&token[..3]).filter(|word| is_typo(token, word)));
    }
    if token.len() > 6 {
        let starts: &[&str] = match &token[..1] {
            "f" => &["f", "ph"],
            "k" => &["c", "k"],
            first => &[first],
        };
        let sounds = phonetic_key(token);
        let is_near = |word: &&str| word.len().abs_diff(token.len()) <= 3 && phonetic_key(word) == sounds;
        whole.extend(starts.iter().flat_map(|start| words_starting(start)).filter(is_near));
    }
    whole.sort_unstable();
    whole.dedup();
    whole
}

/// A key that the European spellings of a chemical name share: `fenitoina`, `Phenytoin` and `phenytoine`.
fn phonetic_key(word: &str) -> Vec<u8> {
    let word = word.strip_suffix('s').unwrap_or(word);
    let mut sounds = Vec::with_capacity(word.len());
    for letter in word.strip_suffix(['a', 'e', 'o']).unwrap_or(word).bytes() {
        match (sounds.last_mut(), letter) {
            (Some(last @ b'p'), b'h') => *last = b'f',
            (Some(b't' | b'c'), b'h') => {}
            (_, b'y') => sounds.push(b'i'),
            (_, b'k') => sounds.push(b'c'),
            _ => sounds.push(letter),
        }
    }
    sounds
}

/// Whether one letter is wrong, lost or added, or two have changed places.
fn is_typo(printed: &str, word: &str) -> bool {
    let (printed, word) = (printed.as_bytes(), word.as_bytes());
    let before = printed.iter().zip(word).take_while(|(a, b)| a == b).count();
    let after = printed.iter().rev().zip(word.iter().rev()).take_while(|(a, b)| a == b).count();
    let is_swap = printed.len() == word.len()
        && before + after + 2 == word.len()
        && (printed[before], printed[before + 1]) == (word[before + 1], word[before]);
    // A wrong letter is accepted only in long words: `rubeola` and `rubella` differ by just one.
    let is_clear = printed.len() != word.len() || word.len() > 9;
    let differs_once = printed.len().abs_diff(word.len()) <= 1 && before + after + 1 >= printed.len().max(word.len());
    is_swap || (is_clear && differs_once)
}

/// Splits a token such as `hsTroponin` into two words. Neither may be filler, or prefixes such as `dehydro` and `para`
/// would be dropped.
fn split_in_two(token: &str) -> impl Iterator<Item = Vec<&str>> {
    let tells = |part: &str| match without_forgetting(|| meaning(part)) {
        Some(word) => !word.starts_with('@'),
        None => part.len() > 2 && listed(part).is_some(),
    };
    let parts = (2..token.len()).filter(|_| token.len() > 5).filter_map(|at| token.split_at_checked(at));
    parts.filter(move |&(one, other)| one != other && tells(one) && tells(other)).map(|(one, other)| vec![one, other])
}
