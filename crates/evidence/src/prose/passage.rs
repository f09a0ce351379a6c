//! A page's text as one run of words, in which a quote is found whatever its line breaks.

use std::ops::Range;

use chartgate_terms::fold;

use crate::TextLine;

/// Words without spaces, hyphens and sentence punctuation, which copying changes.
#[derive(Default)]
pub(super) struct Passage {
    joined: String,
    pub words: Vec<Word>,
}

pub(super) struct Word {
    span: Range<usize>,
    pub line: usize,
    pub sentence: usize,
}

impl Passage {
    pub fn of_text(text: &str) -> Self {
        let mut passage = Self::default();
        passage.add(text, 0, &mut 0);
        passage
    }

    pub fn of_lines(lines: &[TextLine]) -> Self {
        let (mut passage, mut sentence) = (Self::default(), 0);
        let margin = lines.iter().fold(0.0, |right: f32, line| right.max(line.bounds.right));
        for (number, line) in lines.iter().enumerate() {
            let after_short = number.checked_sub(1).is_some_and(|above| lines[above].bounds.right < 0.7 * margin);
            if after_short && !line.text.starts_with(char::is_lowercase) {
                sentence += 1;
            }
            passage.add(&line.text, number, &mut sentence);
        }
        passage
    }

    /// Each place where `other` occurs as whole words, as a range of this passage's words.
    pub fn find<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Range<usize>> + 'a {
        self.words.iter().enumerate().filter_map(move |(first, word)| {
            self.joined[word.span.start..].strip_prefix(&other.joined).filter(|_| !other.joined.is_empty())?;
            let end = word.span.start + other.joined.len();
            let last = self.words.binary_search_by_key(&end, |word| word.span.end).ok()?;
            Some(first..last + 1)
        })
    }

    pub fn text(&self, word: usize) -> &str {
        &self.joined[self.words[word].span.clone()]
    }

    fn add(&mut self, text: &str, line: usize, sentence: &mut usize) {
        let characters: Vec<char> = fold(text).chars().collect();
        let is_digit = |at: usize| characters.get(at).is_some_and(char::is_ascii_digit);
        // `2.5` is not `25`, `.5` is not `5`, and `1-2` is not `12`.
        let kept = |at: usize| match characters[at] {
            '.' | ',' | '-' | '/' | ' ' if is_digit(at.wrapping_sub(1)) => is_digit(at + 1),
            '.' => is_digit(at + 1) && !characters.get(at.wrapping_sub(1)).is_some_and(|c| c.is_alphabetic()),
            other => other.is_alphanumeric() || matches!(other, '<' | '>' | '≤' | '≥' | '%' | '+'),
        };
        let mut start = self.joined.len();
        for at in 0..=characters.len() {
            let character = characters.get(at).copied();
            let kept = character.is_some() && kept(at);
            let length = self.joined.len() - start;
            if (!kept || character == Some(' ')) && length > 0 {
                self.words.push(Word { span: start..self.joined.len(), line, sentence: *sentence });
            }
            self.joined.extend(character.filter(|_| kept));
            if !kept || character == Some(' ') {
                start = self.joined.len();
            }
            // A full stop after one or two letters ends an abbreviation.
            if !kept
                && (matches!(character, Some('!' | '?' | '•')) || character == Some('.') && !(1..=2).contains(&length))
            {
                *sentence += 1;
            }
        }
    }
}
