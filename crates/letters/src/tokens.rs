//! Text to tokens: numbers, dates, marks, and words or phrases with their senses.

use std::ops::Range;

use chartgate_drugs::{Formulary, Ingredient};
use chartgate_evidence::{PrintedDate, find_dates};
use chartgate_terms::{fold, is_forgotten};

use crate::vocabulary::{Sense, Senses, vocabulary};

const DRUG_WORDS_MAX: usize = 4;
/// Words that deny a thing, doubt it, or move it to another person or time.
const CUES: [Sense; 7] =
    [Sense::Negated, Sense::NegatedAfter, Sense::Uncertain, Sense::OtherPerson, Sense::Past, Sense::Change, Sense::But];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Word,
    Number,
    Mark,
    Date(PrintedDate),
}

#[derive(Clone, Debug, Default)]
pub struct Token {
    /// Folded. A phrase has single spaces between its words, and no dots or hyphens.
    pub text: String,
    pub shape: Shape,
    /// Its bytes in the text.
    pub span: Range<usize>,
    pub senses: Senses,
    /// The ingredients, if it is a known drug.
    pub drug: Vec<Ingredient>,
    /// Nothing but a dot or a hyphen stands between it and the token before.
    pub joined: bool,
    pub capital: bool,
    pub starts_line: bool,
    pub ends_sentence: bool,
    /// Its senses come from its ending alone.
    guessed: bool,
    dotted: bool,
}

impl Token {
    pub fn value(&self, sense: Sense) -> Option<&'static str> {
        self.senses.iter().find(|(own, _)| *own == sense).map(|(_, value)| *value)
    }

    pub fn is(&self, sense: Sense) -> bool {
        self.value(sense).is_some()
    }

    pub fn is_any(&self, senses: &[Sense]) -> bool {
        self.senses.iter().any(|(own, _)| senses.contains(own))
    }

    pub fn is_mark(&self, marks: &str) -> bool {
        self.shape == Shape::Mark && !self.text.is_empty() && marks.contains(&self.text)
    }

    pub fn is_word(&self) -> bool {
        self.shape == Shape::Word
    }

    pub fn is_number(&self) -> bool {
        self.shape == Shape::Number
    }

    pub fn is_drug(&self) -> bool {
        !self.drug.is_empty() || self.is(Sense::Drug)
    }

    /// A word that is in no list. A single letter says nothing by itself.
    pub fn is_unknown(&self) -> bool {
        self.is_word() && self.senses.is_empty() && self.drug.is_empty() && (self.text.len() > 1)
    }

    /// It could mean anything: it is unknown, or only looks like an adjective.
    pub fn is_strange(&self) -> bool {
        self.is_unknown() || self.guessed && self.is(Sense::Site)
    }

    pub fn is_cue(&self) -> bool {
        self.is_any(&CUES)
    }

    pub fn is_function_word(&self) -> bool {
        self.senses.contains(&(Sense::Plain, "function"))
    }

    pub fn is_link(&self) -> bool {
        self.senses.contains(&(Sense::With, "link"))
    }

    pub fn is_separator(&self) -> bool {
        self.is_mark(",;") || self.is(Sense::And)
    }

    pub fn is_condition(&self) -> bool {
        self.is_any(&[Sense::Condition, Sense::Disorder]) || self.is(Sense::Same) && !self.is(Sense::Vaccine)
    }

    /// A word that the name of a condition or a procedure may have.
    pub fn is_medical(&self) -> bool {
        self.is_condition() || self.is_any(&[Sense::Same, Sense::Site, Sense::Detail, Sense::Grade, Sense::Procedure])
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(' ')
    }
}

/// The words and numbers of some tokens, one by one.
pub fn words(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().filter(|token| token.shape != Shape::Mark).flat_map(Token::words).collect()
}

/// `text` has a line feed where a line ends. `offset` is added to every span.
pub fn tokens(text: &str, offset: usize) -> Vec<Token> {
    let pieces = split(text);
    let (mut tokens, mut rest) = (Vec::with_capacity(pieces.len()), pieces.as_slice());
    while let [first, ..] = rest {
        let run = || rest.iter().take_while(|piece| !matches!(piece.shape, Shape::Date(_)));
        let within = run().enumerate().take_while(|(at, _)| *at == 0 || !is_full_stop(&rest[at - 1]));
        let phrase = vocabulary().text.longest(within.map(|(_, piece)| piece.text.as_str()));
        let drug = phrase.is_none_or(|(_, senses)| may_name_drug(senses)).then(|| leading_drug(rest)).flatten();
        let length = phrase.map_or(1, |it| it.0).max(drug.as_ref().map_or(1, |it| it.0));
        let (own, after) = rest.split_at(length);
        let is_unlisted = phrase.is_none() && first.is_word() && drug.is_none();
        let inflected = is_unlisted.then(|| vocabulary().by_stem(&first.text)).flatten();
        let is_month = first.capital && after.first().is_some_and(|next| next.is_number() && next.text.len() == 4);
        let senses: Senses = match phrase {
            // `May 2019` doubts nothing.
            Some((1, _)) if is_month && first.text == "may" => &[(Sense::Plain, "")],
            Some((words, senses)) if words == length => senses,
            _ if is_unlisted => inflected.unwrap_or_else(|| vocabulary().by_ending(&first.text)),
            _ => &[],
        };
        let listed = senses.iter().find(|(sense, name)| *sense == Sense::Drug && !name.is_empty());
        let drug = drug.filter(|(words, _)| *words == length).map(|(_, drug)| drug);
        tokens.push(Token {
            text: own.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join(" "),
            shape: if length > 1 { Shape::Word } else { first.shape },
            span: offset + first.span.start..offset + own[length - 1].span.end,
            senses,
            drug: drug.or_else(|| listed.and_then(|(_, name)| resolve(name))).unwrap_or_default(),
            guessed: is_unlisted && inflected.is_none(),
            dotted: own[length - 1].dotted,
            ..*first
        });
        rest = after;
    }
    mark_sentences(&mut tokens);
    tokens
}

/// `Vitamin` and `potassium` start drugs; `in` and `oral` do not, though the formulary reads past them.
fn may_name_drug(senses: Senses) -> bool {
    senses.iter().any(|(sense, _)| matches!(sense, Sense::Drug | Sense::DrugDetail | Sense::Allergen | Sense::Site))
}

fn resolve(name: &str) -> Option<Vec<Ingredient>> {
    Some(Formulary::built_in().resolve(name)).filter(|it| it.complete).map(|it| it.ingredients)
}

fn is_full_stop(piece: &Token) -> bool {
    piece.dotted && piece.text.len() > 4
}

/// The fewest words that name all the ingredients which the first few words do.
fn leading_drug(pieces: &[Token]) -> Option<(usize, Vec<Ingredient>)> {
    let first = pieces.first().filter(|first| first.is_word() && !is_forgotten(&first.text))?;
    let respelled = vocabulary().drug_endings.iter().filter_map(|(ending, english)| {
        first.text.strip_suffix(ending).filter(|stem| stem.len() > 3).map(|stem| [stem, english].concat())
    });
    let mut found =
        resolve(&first.text).or_else(|| respelled.into_iter().find_map(|it| resolve(&it))).map(|it| (1, it));
    let mut name = first.text.clone();
    for (at, pair) in pieces.windows(2).enumerate().take(DRUG_WORDS_MAX - 1) {
        let next = &pair[1];
        if pair[0].dotted && pair[0].text.len() > 3 || !(next.is_word() || next.is_number() && next.joined) {
            break;
        }
        let senses = vocabulary().text.get(&next.text);
        if next.text.len() > 1 && senses.iter().any(|(sense, _)| matches!(sense, Sense::Plain | Sense::And | Sense::To))
        {
            break;
        }
        name.extend([" ", &next.text]);
        let Some(longer) = resolve(&name) else { continue };
        // Words that name a drug without the first one are a drug of their own, as in `aspirin and warfarin`.
        let adds = |rest: Vec<Ingredient>| rest.iter().all(|one| longer.contains(one));
        let is_apart = resolve(&name[first.text.len() + 1..]).is_some_and(adds);
        if is_apart && found.as_ref().is_none_or(|(_, own)| own.iter().all(|one| longer.contains(one))) {
            break;
        }
        if found.as_ref().is_none_or(|(_, own)| *own != longer) {
            found = Some((at + 2, longer));
        }
    }
    found
}

/// A dot ends a sentence unless it ends an abbreviation, or the text runs on in small letters.
fn mark_sentences(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let (token, next) = (&tokens[at], tokens.get(at + 1));
        let ends_in_letter = token.is_word() && token.words().last().is_some_and(|word| word.len() == 1);
        let runs_on = next.is_some_and(|next| match next.shape {
            Shape::Word => {
                !next.capital || ends_in_letter && (next.joined || token.senses.is_empty() && next.is_unknown())
            }
            Shape::Mark => !(next.is_mark(",") && tokens.get(at + 2).is_some_and(|it| it.joined) || next.starts_line),
            _ if next.joined && token.text.len() == 1 => true,
            Shape::Number if token.is_unknown() => !next.starts_line && !next.dotted,
            _ => {
                !next.starts_line
                    && !next.dotted
                    && token.is_any(&[
                        Sense::Route,
                        Sense::Frequency,
                        Sense::Form,
                        Sense::Unit,
                        Sense::DrugDetail,
                        Sense::Every,
                    ])
            }
        });
        let is_full_stop = token.dotted && !token.is(Sense::Abbreviation) && !runs_on;
        tokens[at].ends_sentence = is_full_stop || token.is_mark("!");
    }
}

/// Runs of letters, numbers, dates and single marks. Dots, apostrophes and hyphens inside words are left out.
pub fn split(text: &str) -> Vec<Token> {
    // `10-10-10` is a dosing schedule.
    let is_schedule = |span: &Range<usize>| text[span.clone()].chars().all(|c| c.is_ascii_digit() || c == '-');
    let mut dates =
        find_dates(text).into_iter().filter(|(span, date)| !(date.short_year && is_schedule(span))).peekable();
    let (mut pieces, mut at) = (Vec::<Token>::new(), 0);
    let (mut joined, mut starts_line) = (false, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let after = &rest[first.len_utf8()..];
        let in_word = joined && pieces.last().is_some_and(Token::is_word);
        let run = |is_part: fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
        while dates.next_if(|(span, _)| span.start < at).is_some() {}
        let (shape, length) = match dates.next_if(|(span, _)| span.start == at) {
            Some((span, date)) => (Some(Shape::Date(date)), span.len()),
            None if first.is_alphabetic() => (Some(Shape::Word), run(|c| c.is_alphabetic() || is_accent(c))),
            None if first == '²' && in_word => (Some(Shape::Number), first.len_utf8()),
            None if first.is_ascii_digit() => (Some(Shape::Number), number_length(rest)),
            None if first == '.' && !joined && after.starts_with(|c: char| c.is_ascii_digit()) => {
                (Some(Shape::Number), 1 + number_length(after))
            }
            None if matches!(first, '\'' | '’') && in_word => {
                let is_possessive = after.starts_with(['s', 'S']) && !after[1..].starts_with(char::is_alphabetic);
                (None, first.len_utf8() + usize::from(is_possessive))
            }
            None if matches!(first, '-' | '‐' | '‑') && in_word && after.starts_with(char::is_alphanumeric) => {
                let is_range =
                    after.starts_with(char::is_numeric) && pieces.len() > 1 && pieces[pieces.len() - 2].is_number();
                (is_range.then_some(Shape::Mark), first.len_utf8())
            }
            None if first == '-'
                && in_word
                && after.strip_prefix('\n').is_some_and(|it| it.starts_with(char::is_lowercase)) =>
            {
                let length = 2 + after[1..].find(|c: char| !c.is_alphabetic()).unwrap_or(after.len() - 1);
                if let Some(last) = pieces.last_mut() {
                    last.text += &fold(&rest[2..length]);
                    last.span.end = at + length;
                }
                (None, length)
            }
            None if first.is_whitespace() || matches!(first, '.' | '\u{ad}' | '®' | '™') => (None, first.len_utf8()),
            None => (Some(Shape::Mark), first.len_utf8()),
        };
        if let Some(shape) = shape {
            // Folding would make a raised digit or `½` look like part of a number.
            let own = &rest[..length];
            let text = if shape == Shape::Mark && first.is_numeric() { own.to_owned() } else { fold(own) };
            let (span, capital) = (at..at + length, first.is_uppercase());
            pieces.push(Token { text, shape, span, joined, capital, starts_line, ..Token::default() });
            starts_line = false;
        } else if let Some(last) = pieces.last_mut().filter(|_| first == '.') {
            last.dotted = true;
        }
        joined = !first.is_whitespace() && (shape.is_some() || joined);
        starts_line |= first == '\n';
        at += length;
    }
    pieces
}

fn is_accent(c: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&c)
}

/// Digits, with the dots and commas between them.
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    (0..bytes.len()).take_while(|&at| is_digit(at) || matches!(bytes[at], b'.' | b',') && is_digit(at + 1)).count()
}
