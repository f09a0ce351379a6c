//! Splits a drug's name into words, ignoring case, accents, punctuation and spacing.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Lower-case words and numbers with one space between them: `KCl 0.15%/D5W` is `kcl 0.15 d 5 w`.
pub(crate) struct Words {
    text: String,
    words: Vec<Word>,
}

#[derive(Clone, Copy)]
pub(crate) struct Word {
    start: usize,
    end: usize,
    pub is_number: bool,
    /// A per cent sign follows it.
    pub is_percent: bool,
    /// The punctuation or line break before this word. If there are several, any other mark wins over a comma.
    pub mark: Option<char>,
}

impl Word {
    pub fn follows_punctuation(self) -> bool {
        self.mark.is_some_and(|mark| mark != '\n')
    }
}

impl Words {
    pub fn new(text: &str) -> Self {
        let mut words = Self { text: String::with_capacity(text.len() + 16), words: Vec::with_capacity(16) };
        if text.is_ascii() {
            words.cut(text.bytes().map(|byte| char::from(byte.to_ascii_lowercase())));
        } else {
            words.cut(text.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase));
        }
        words
    }

    pub fn get(&self, index: usize) -> Option<Word> {
        self.words.get(index).copied()
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn text(&self, index: usize) -> Option<&str> {
        self.phrase(index, index)
    }

    /// The words from `first` to `last`, both included.
    pub fn phrase(&self, first: usize, last: usize) -> Option<&str> {
        self.text.get(self.words.get(first)?.start..self.words.get(last)?.end)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn cut(&mut self, chars: impl Iterator<Item = char>) {
        let mut chars = chars.peekable();
        let mut mark = None;
        while let Some(first) = chars.next() {
            // `#` is a word, because `Tylenol #3` holds codeine and `Tylenol 3 times a day` does not.
            if !first.is_alphanumeric() && first != '#' {
                if let Some(last) = self.words.last_mut().filter(|_| first == '%') {
                    last.is_percent = true;
                }
                if (first == '\n' || !first.is_whitespace()) && matches!(mark, None | Some(',' | '\n')) {
                    mark = Some(first);
                }
                continue;
            }
            if !self.text.is_empty() {
                self.text.push(' ');
            }
            let start = self.text.len();
            let is_number = first.is_numeric();
            self.text.push(first);
            let mut ends_in = None;
            if is_number {
                while let Some(next) = chars.next_if(|&c| c.is_numeric() || c == '.' || c == ',') {
                    if !next.is_numeric() && !chars.peek().is_some_and(|c| c.is_numeric()) {
                        ends_in = Some(next);
                        break;
                    }
                    self.text.push(next);
                }
            } else if first != '#' {
                while let Some(next) = chars.next_if(|&c| c.is_alphabetic() || c == '\'' || c == '’') {
                    if next.is_alphabetic() {
                        self.text.push(next);
                    }
                }
            }
            self.words.push(Word { start, end: self.text.len(), is_number, is_percent: false, mark });
            mark = ends_in;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn spelling_is_folded() {
        for (text, folded) in [
            ("KCl 0.15%/D5W", "kcl 0.15 d 5 w"),
            ("  St. John’s  Wort ", "st johns wort"),
            ("Paracétamol 1,000mg.", "paracetamol 1,000 mg"),
            ("Tylenol#3, 2.", "tylenol # 3 2"),
            ("", ""),
        ] {
            assert_eq!(Words::new(text).as_str(), folded);
        }
    }
}
