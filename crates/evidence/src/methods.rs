//! Recognises words that name a test's method, such as `enzymatic`, and not the test itself.

use chartgate_terms::{changes_test, fold, is_test_name};

use crate::lexicon::{self, Sense, Senses, leading, mentioned};

/// Techniques end alike in most languages: photometry, Photometrie, fotométrico.
const ENDINGS: [&str; 14] = [
    "metry", "metric", "metrie", "metrisch", "metria", "metrico", "metrica", "metrique", "graphy", "assay", "escence",
    "escenz", "escenza", "escencia",
];

/// `(Hexokinase)`, `Method:` and `Kinetic photometry` name no test.
pub(crate) fn is_method(name: &str) -> bool {
    let bracketed = name.starts_with('(') && name.find(')') == Some(name.len() - 1);
    let labelled = name.split_once(':').is_some_and(|(label, _)| Senses::of(label).is(Sense::MethodColumn));
    (bracketed || labelled || is_all_method(name)) && !is_test_name(name)
}

pub(crate) fn mentions_method(text: &str) -> bool {
    mentioned(text, &[Sense::Method]).is_some() || lexicon::words(text).any(is_technique)
}

/// `Creatinine` of `Creatinine (enzymatic method)` or `Creatinine - Jaffe`, if every word after it is about the method.
pub(crate) fn without_method(name: &str) -> Option<&str> {
    name.match_indices([' ', '(', '[', ',']).find_map(|(at, _)| {
        let words = lexicon::words(&name[at..]).filter(|word| !Senses::of(word).is(Sense::MethodColumn));
        let method = words.collect::<Vec<_>>().join(" ");
        let short = name[..at].trim_end_matches([' ', ',', '-', ':']);
        (is_all_method(&method) && !changes_test(&method) && !is_test_name(&method) && is_test_name(short))
            .then_some(short)
    })
}

/// Numbers and linking words may follow the first method, as in `Jaffe with IDMS`.
fn is_all_method(text: &str) -> bool {
    let words: Vec<&str> = lexicon::words(text).collect();
    let mut at = 0;
    while let Some(word) = words.get(at) {
        let fills = at > 0 && (word.bytes().all(|byte| byte.is_ascii_digit()) || Senses::of(word).is(Sense::Link));
        match leading(words[at..].iter().copied(), &[Sense::Method]) {
            Some((length, _)) => at += length,
            None if fills || is_technique(word) => at += 1,
            None => return false,
        }
    }
    at > 0
}

fn is_technique(word: &str) -> bool {
    (word.len() > 8).then(|| fold(word)).is_some_and(|word| ENDINGS.iter().any(|ending| word.ends_with(ending)))
}
