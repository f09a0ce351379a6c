//! How a LOINC name is taken apart and indexed. The build script and the lookups share this code.

use crate::phrase;

const CLASSES: [&str; 9] = ["igg", "igm", "iga", "ige", "igd", "igg1", "igg2", "igg3", "igg4"];

/// What was measured, with any adjustment or challenge: `Calcium corrected for albumin`, `Vancomycin peak`.
pub fn analyte_name(head: &str, tail: &str) -> String {
    let (tail, challenge) = tail.split_once("--").unwrap_or((tail, ""));
    let after = tail.split_once(']').map_or("", |(_, after)| after.trim_start_matches(" (viral load)"));
    let end = [" in ", " of ", " by "].iter().filter_map(|mark| after.find(mark)).min().unwrap_or(after.len());
    // Without a property in brackets, an adjustment follows the specimen.
    let adjusted = [" adjusted ", " corrected "].iter().find_map(|mark| tail.find(mark)).filter(|_| after.is_empty());
    let parts = [head, adjusted.map_or(&after[..end], |at| &tail[at..]).trim(), challenge.trim()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The words that distinguish one analyte from another. `Rubella virus IgG Ab` reduces to `Rubella IgG`.
pub fn significant<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let names_antibody = words.iter().filter(|word| !word.starts_with('@')).count() > 2;
    let has_class = names_antibody && words.iter().any(|word| CLASSES.contains(word));
    let is_implied = |word: &str| {
        matches!(word, "virus" | "sp" | "subunit") || (has_class && matches!(word, "antibody" | "antigen"))
    };
    let mut words: Vec<&str> =
        words.iter().copied().filter(|word| !word.starts_with('@') && !is_implied(word)).collect();
    // Drop the slash that remains of `serum/plasma`.
    while words.pop_if(|word| *word == "/").is_some() {}
    words
}

/// The index key for these words. With several numbers, order matters: `2-hydroxy-3-methyl` is not
/// `3-hydroxy-2-methyl`.
pub fn key(words: &[&str]) -> String {
    let is_number = |word: &&&str| word.bytes().all(|byte| byte.is_ascii_digit());
    if words.iter().filter(is_number).count() > 1 { words.join(" ") } else { phrase::key(words) }
}

/// FNV-1a. At 64 bits, collisions are so unlikely that the index need not store the names.
pub fn hash(key: &str) -> u64 {
    key.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// A code as one number, with its check digit last.
pub fn number(code: &str) -> Option<u32> {
    let (digits, check) = code.split_once('-')?;
    let is_plain = !digits.starts_with(['0', '+']) && check.len() == 1;
    digits.parse::<u32>().ok().filter(|_| is_plain)?.checked_mul(10)?.checked_add(check.parse().ok()?)
}
