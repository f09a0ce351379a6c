//! The labels, titles and other words of a report's header, from `words.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use chartgate_terms::fold;
use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sense {
    /// Labels the patient's name, or heads the patient's details.
    Patient,
    /// Labels a name, which may be anyone's.
    Name,
    /// Labels the patient only where nothing else does.
    Client,
    Surname,
    Given,
    /// A middle name or a second surname.
    FurtherName,
    /// Another name of the same person, which a running header may use.
    OtherName,
    Born,
    Age,
    Sex,
    /// Someone who is not the patient.
    Party,
    /// Any other label.
    Field,
    Title,
    /// A title that is also a name or an initial, and counts only in front of a whole name.
    TitleFirst,
    Doctor,
    Female,
    Male,
    Years,
    /// A unit of age that is shorter than a year.
    Infant,
    NotName,
}

impl Sense {
    const ALL: [(&str, Self); 20] = [
        ("patient", Self::Patient),
        ("name", Self::Name),
        ("client", Self::Client),
        ("further-name", Self::FurtherName),
        ("surname", Self::Surname),
        ("given", Self::Given),
        ("other-name", Self::OtherName),
        ("born", Self::Born),
        ("age", Self::Age),
        ("sex", Self::Sex),
        ("party", Self::Party),
        ("field", Self::Field),
        ("title", Self::Title),
        ("title-first", Self::TitleFirst),
        ("doctor", Self::Doctor),
        ("female", Self::Female),
        ("male", Self::Male),
        ("years", Self::Years),
        ("infant", Self::Infant),
        ("not-name", Self::NotName),
    ];
}

/// A run of letters, or of digits.
pub(super) struct Token {
    pub span: Range<usize>,
    pub folded: String,
}

impl Token {
    pub fn is(&self, senses: &[Sense]) -> bool {
        leading(std::slice::from_ref(self), senses).is_some()
    }

    pub fn number(&self) -> Option<u32> {
        self.folded.parse().ok()
    }
}

pub(super) fn tokens(text: &str) -> Vec<Token> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut in_digits = false;
    for (at, character) in text.char_indices() {
        let is_accent = matches!(character, '\u{300}'..='\u{36f}');
        if !(character.is_alphanumeric() || is_accent) || matches!(character, 'º' | 'ª') {
            continue;
        }
        match spans.last_mut() {
            Some(last) if last.end == at && in_digits == character.is_ascii_digit() => last.end += character.len_utf8(),
            _ => spans.push(at..at + character.len_utf8()),
        }
        in_digits = character.is_ascii_digit();
    }
    spans.into_iter().map(|span| Token { folded: fold(&text[span.clone()]), span }).collect()
}

/// The longest phrase at the start of `tokens` with one of `senses`, and how many tokens it takes.
pub(super) fn leading(tokens: &[Token], senses: &[Sense]) -> Option<(usize, Sense)> {
    let mut node = &*PHRASES;
    let mut found = None;
    for (at, token) in tokens.iter().enumerate() {
        let Some(next) = node.next.get(&token.folded) else { break };
        node = next;
        found = senses.iter().find(|sense| node.senses & bit(**sense) != 0).map(|sense| (at + 1, *sense)).or(found);
    }
    found
}

/// A node in a trie of phrases, with one word on each edge.
#[derive(Default)]
struct Node {
    senses: u32,
    next: HashMap<String, Node>,
}

fn bit(sense: Sense) -> u32 {
    1 << sense as u8
}

static PHRASES: LazyLock<Node> = LazyLock::new(|| {
    let mut root = Node::default();
    for (sense, list) in entries().flatten() {
        for phrase in list.split(',') {
            let node = phrase.split_whitespace().fold(&mut root, |node, word| node.next.entry(fold(word)).or_default());
            node.senses |= bit(sense);
        }
    }
    root
});

fn entries() -> impl Iterator<Item = Option<(Sense, &'static str)>> {
    include_str!("words.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (name, list) = line.split_once(':')?;
        Some((Sense::ALL.iter().find(|(known, _)| *known == name)?.1, list))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_phrase_is_found_again() {
        for entry in entries() {
            let (sense, list) = entry.expect("a known sense");
            for phrase in list.split(',') {
                let tokens = tokens(phrase);
                assert_eq!(leading(&tokens, &[sense]), Some((tokens.len(), sense)), "{phrase}");
            }
        }
    }
}
