//! Results that are words.

use crate::tables::RESULTS;
use crate::{fold, phrase};

/// The English meaning of a whole word result: `negative` for `Negativ` and `neg.`, `2+` for `++`.
pub fn word_result(text: &str) -> Option<&'static str> {
    let folded = fold(text);
    match folded.trim_matches(['(', ')']) {
        "+" | "1+" => Some("1+"),
        "++" | "2+" => Some("2+"),
        "+++" | "3+" => Some("3+"),
        "++++" | "4+" => Some("4+"),
        "+ve" => Some("positive"),
        "-ve" => Some("negative"),
        signed if signed.contains('+') => None,
        words => RESULTS.get(&phrase::entry(words)),
    }
}
