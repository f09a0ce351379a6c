//! A document's visible text in reading order, as tokens that know their place on the page.

use std::ops::Range;

use chartgate_evidence::{Answers, DateOrder, DecimalMark, day_or_month};
use chartgate_reader::{Page, Rect, Script, Word};
use serde::Serialize;

use crate::tokens::{Shape, Token, tokens};
use crate::vocabulary::vocabulary;

/// Fewer words than this do not show which language a document is in.
const LANGUAGE_LEAD_MIN: i64 = 3;

/// A word on its page.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub word: &'a Word,
    pub page: &'a Page,
    /// The number of its line in the document.
    pub line: usize,
    pub starts_line: bool,
    /// It is the first of a cell: more than a space stands before it.
    pub starts_cell: bool,
}

#[derive(Debug, Default)]
pub struct Text {
    printed: String,
    pub tokens: Vec<Token>,
    words: Vec<PrintedWord>,
    pub date_order: Option<DateOrder>,
    pub is_claim: bool,
    pub decimal_comma: bool,
    /// The language's mark for thousands is used for decimals too, so `1.250` has two readings.
    pub mixes_marks: bool,
    /// Nothing shows which mark is the decimal one.
    pub marks_unsettled: bool,
}

#[derive(Debug)]
struct PrintedWord {
    span: Range<usize>,
    page: u32,
    line: usize,
    bounds: Rect,
    starts_cell: bool,
    scanned: bool,
    doubt: Option<String>,
}

/// Some words, and where they are printed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "LetterExcerpt"))]
pub struct Excerpt {
    /// The words, with single spaces.
    pub text: String,
    /// The page that they start on.
    pub page: u32,
    /// Their box on that page.
    #[serde(rename = "box")]
    pub bounds: Rect,
}

impl Text {
    /// A field of a claim.
    pub fn of(field: &str) -> Self {
        Self { printed: field.to_owned(), tokens: tokens(field, 0), is_claim: true, ..Self::default() }
    }

    /// Appends a paragraph or a cell, and returns its tokens.
    pub fn add(&mut self, words: &[Placed<'_>]) -> Range<usize> {
        let (start, first) = (self.printed.len(), self.tokens.len());
        self.print(words);
        self.tokens.extend(tokens(&self.printed[start..], start));
        self.printed.push('\n');
        first..self.tokens.len()
    }

    /// Appends words that can be quoted and give no tokens, such as a bullet.
    pub fn print(&mut self, words: &[Placed<'_>]) {
        for placed in words {
            let word = placed.word;
            // A date, a range or a name that is broken after its dash.
            let is_broken = placed.starts_line
                && !word.text.starts_with(char::is_lowercase)
                && self.printed.strip_suffix('-').is_some_and(|before| before.ends_with(char::is_alphanumeric));
            self.printed.extend((!word.joined && !is_broken).then_some(if placed.starts_line { '\n' } else { ' ' }));
            let from = self.printed.len();
            // A footnote's number must not become a digit of the dose before it.
            self.printed.extend((word.script == Some(Script::Raised) && !self.printed.ends_with('m')).then_some('^'));
            self.printed.push_str(&word.text);
            self.words.push(PrintedWord {
                span: from..self.printed.len(),
                page: placed.page.number,
                line: placed.line,
                bounds: word.bounds,
                starts_cell: placed.starts_cell && !placed.starts_line,
                scanned: placed.page.scanned,
                doubt: doubt(placed),
            });
        }
    }

    /// Each word with its bytes, in reading order or as the lines of the page run across cells.
    pub fn printed_words(&self, by_line: bool) -> Vec<(&str, Range<usize>)> {
        let mut words: Vec<&PrintedWord> = self.words.iter().collect();
        if by_line {
            words.sort_by(|a, b| a.line.cmp(&b.line).then(a.bounds.left.total_cmp(&b.bounds.left)));
        }
        words.into_iter().map(|word| (&self.printed[word.span.clone()], word.span.clone())).collect()
    }

    /// Settles how dates and numbers are written, from the whole text.
    pub fn settle_notation(&mut self, answers: &Answers) {
        let lead = vocabulary().decimal_comma_lead(self.tokens.iter().map(|token| token.text.as_str()));
        self.decimal_comma = answers.decimal_mark.map_or(lead > 0, |mark| mark == DecimalMark::Comma);
        self.marks_unsettled = answers.decimal_mark.is_none() && lead.abs() < LANGUAGE_LEAD_MIN;
        let group = if self.decimal_comma { '.' } else { ',' };
        let is_decimal = |token: &Token| token.text.rsplit_once(group).is_some_and(|(_, digits)| digits.len() < 3);
        self.mixes_marks =
            answers.decimal_mark.is_none() && self.tokens.iter().filter(|it| it.is_number()).any(is_decimal);
        let dates =
            self.tokens.iter().filter_map(|token| if let Shape::Date(date) = &token.shape { Some(date) } else { None });
        let shown = day_or_month(&dates.collect::<Vec<_>>(), || lead >= LANGUAGE_LEAD_MIN);
        self.date_order = answers.date_order.or(shown);
    }

    /// The tokens as they are printed, on one line.
    pub fn show(&self, tokens: &[Token]) -> String {
        self.printed.get(span(tokens)).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn excerpt(&self, tokens: &[Token]) -> Excerpt {
        let words = self.words_of(tokens);
        let page = words.first().map_or(1, |word| word.page);
        let boxes = words.iter().filter(|word| word.page == page).map(|word| word.bounds);
        Excerpt { text: self.show(tokens), page, bounds: boxes.reduce(|a, b| a.union(&b)).unwrap_or_default() }
    }

    pub fn is_on_page(&self, tokens: &[Token], page: u32) -> bool {
        self.words_of(tokens).iter().any(|word| word.page == page)
    }

    pub fn show_one(&self, token: &Token) -> String {
        self.show(std::slice::from_ref(token))
    }

    /// Whether a gap wider than a space stands before it on its line.
    pub fn follows_gap(&self, token: &Token) -> bool {
        !token.joined && self.words_of(std::slice::from_ref(token)).first().is_some_and(|word| word.starts_cell)
    }

    pub fn is_scanned(&self, tokens: &[Token]) -> bool {
        self.words_of(tokens).iter().any(|word| word.scanned)
    }

    /// Why one of these words may not be what the page shows.
    pub fn doubt(&self, tokens: &[Token]) -> Option<&str> {
        self.words_of(tokens).iter().find_map(|word| word.doubt.as_deref())
    }

    fn words_of(&self, tokens: &[Token]) -> &[PrintedWord] {
        let span = span(tokens);
        let words = &self.words[self.words.partition_point(|word| word.span.end <= span.start)..];
        &words[..words.partition_point(|word| word.span.start < span.end)]
    }
}

/// The bytes that the tokens take.
pub fn span(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

fn doubt(Placed { word, page, .. }: &Placed<'_>) -> Option<String> {
    let touches = |mark: &Rect| matches!(mark.overlap(&word.bounds), (x, y) if x > -0.3 * word.size && y > 0.0);
    let has_mark = word.text.contains(char::is_numeric) && page.marks.iter().any(touches);
    let why =
        word.doubt.as_ref().map(ToString::to_string).or_else(|| has_mark.then(|| "a mark is drawn beside it".into()));
    why.map(|why| format!("\"{}\" is doubtful: {why}.", word.text))
}
