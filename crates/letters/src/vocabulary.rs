//! The words of letters, from the files in `languages/`. Its README explains their format.

use std::borrow::Cow;
use std::sync::LazyLock;

use chartgate_terms::{fold, is_forgotten};
use foldhash::HashMap;

/// Each language's grammar and its names of things.
const LANGUAGES: &[[&str; 2]] = &[
    [include_str!("../languages/en.txt"), include_str!("../languages/en-medical.txt")],
    [include_str!("../languages/de.txt"), include_str!("../languages/de-medical.txt")],
];

/// A shorter rest does not make a word with an ending such as `*oma`.
const STEM_BYTES_MIN: usize = 3;

macro_rules! senses {
    ($($(#[$doc:meta])* $sense:ident = $name:literal,)*) => {
        /// What a word or phrase can be.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Sense { $($(#[$doc])* $sense),* }

        impl Sense {
            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$sense),)* _ => None }
            }
        }
    };
}

senses! {
    /// In a heading: a kind of claim, `vital-signs`, `family` or `narrative`.
    Topic = "topic",
    /// In a heading: a moment, a status, `plan`, `part`, `aside`, `date`, or nothing for a filler.
    HeadingWord = "heading",
    /// In a column title: what the column holds.
    Title = "title",
    /// In a remark on items that it does not name: a kind, or another noun, pointer or retraction that `remarks` reads.
    Remark = "remark",
    /// Denies what follows it.
    Negated = "negated",
    /// Denies what stands before it.
    NegatedAfter = "negated-after",
    DeniesAllergies = "denies-allergies",
    Uncertain = "uncertain",
    OtherPerson = "other-person",
    Past = "past",
    /// Introduces a condition that the patient has or had.
    History = "history",
    /// Changes a `dose`, makes a `switch` to another drug, or makes some `other` change.
    Change = "change",
    Status = "status",
    /// Says that a drug is taken, or with `resume` that it is taken again.
    Affirm = "affirm",
    Tolerates = "tolerates",
    But = "but",
    /// Ends the reach of a denial, and doubts nothing.
    Turn = "turn",
    Pronoun = "pronoun",
    /// Stands for several items at once.
    All = "all",
    /// Beside one drug, it ends the others.
    Only = "only",
    /// Drugs in general, a class of the formulary, or `any` other class.
    DrugGroup = "drug-group",
    /// Harmless. With `function`, it is found in sentences and not in names.
    Plain = "plain",
    /// May stand before a list's first item.
    LeadIn = "lead-in",
    And = "and",
    /// Idle inside a name. With `link`, it joins a condition to its cause or its complication.
    With = "with",
    To = "to",
    For = "for",
    /// Before a complaint, means `as needed`.
    When = "when",
    /// Stands in an empty cell.
    Blank = "blank",
    /// Stands before a field of an item.
    Label = "label",
    /// Its dot ends no sentence.
    Abbreviation = "abbreviation",
    Page = "page",
    Number = "number",
    /// A base unit, and the unit's size in it.
    Unit = "unit",
    Form = "form",
    Route = "route",
    /// So many times in so many hours.
    Frequency = "frequency",
    /// In hours.
    Period = "period",
    Every = "every",
    Times = "times",
    Per = "per",
    TimeOfDay = "time-of-day",
    Meal = "meal",
    AsNeeded = "as-needed",
    AtMost = "at-most",
    /// Harmless in a drug's directions.
    Direction = "direction",
    /// A drug, with the formulary's name for it if there is one.
    Drug = "drug",
    /// A salt or a release form, which a claim may leave out unless it is `kept`.
    DrugDetail = "drug-detail",
    /// The English ending that a drug's name has in place of this one.
    DrugEnding = "drug-ending",
    /// An ending that the language's words take without a change of meaning.
    Inflection = "inflection",
    Condition = "condition",
    Disorder = "disorder",
    /// A place or a cause, which a claim must keep.
    Site = "site",
    /// Narrows a condition, so a claim may leave it out.
    Detail = "detail",
    Grade = "grade",
    Procedure = "procedure",
    /// The diseases that it is for.
    Vaccine = "vaccine",
    VaccineDetail = "vaccine-detail",
    Allergen = "allergen",
    Allergy = "allergy",
    /// Stands between an allergen and its reaction.
    Causes = "causes",
    /// Its usual words.
    Same = "same",
    /// The test's key in `chartgate-terms`.
    Test = "test",
    ResultUnit = "result-unit",
    /// The first half of a name such as `Europe/Vienna`.
    TimeZone = "time-zone",
    /// Harmless beside a result. With a value, it is a result itself.
    ResultWord = "result-word",
}

/// A phrase's senses, each with the value that its line gives.
pub type Senses = &'static [(Sense, &'static str)];

/// Phrases with their senses.
#[derive(Default)]
pub struct Phrases {
    entries: HashMap<Cow<'static, str>, Phrase>,
}

#[derive(Default)]
struct Phrase {
    senses: Vec<(Sense, &'static str)>,
    /// One bit for each language that has it.
    languages: u32,
    starts_longer: bool,
}

/// The words of running text.
#[derive(Default)]
pub struct Vocabulary {
    pub text: Phrases,
    /// They stand apart, so that a long column title hides no word of a sentence.
    pub titles: Phrases,
    /// They stand apart too, so that listing a word here explains it nowhere else.
    pub remarks: Phrases,
    endings: Phrases,
    pub drug_endings: Vec<(&'static str, &'static str)>,
    inflections: Vec<(&'static str, u32)>,
    /// The languages that write `2,5`.
    decimal_comma: u32,
}

pub fn vocabulary() -> &'static Vocabulary {
    static ALL: LazyLock<Vocabulary> = LazyLock::new(|| {
        let mut all = Vocabulary::default();
        all.text.entries.reserve(PHRASES_EXPECTED);
        for (at, files) in LANGUAGES.iter().enumerate() {
            files.iter().for_each(|file| all.add(file, 1 << at));
        }
        all
    });
    &ALL
}

/// The words of headings. They are loaded alone, to tell a letter from a laboratory report at little cost.
pub fn heading_words() -> &'static Phrases {
    static ALL: LazyLock<Phrases> = LazyLock::new(|| {
        let mut all = Phrases::default();
        for (sense, value, phrase) in LANGUAGES.iter().flat_map(|[grammar, _]| entries(grammar, is_of_heading)) {
            all.add(phrase, (sense, value), 0);
        }
        all
    });
    &ALL
}

const PHRASES_EXPECTED: usize = 5000;

fn is_of_heading(sense: Sense) -> bool {
    matches!(sense, Sense::Topic | Sense::HeadingWord)
}

impl Vocabulary {
    fn add(&mut self, file: &'static str, language: u32) {
        if file.lines().take(3).any(|line| line == "# decimal comma") {
            self.decimal_comma |= language;
        }
        for (sense, value, phrase) in entries(file, |sense| !is_of_heading(sense)) {
            match (sense, phrase.strip_prefix('*')) {
                (Sense::DrugEnding, _) => self.drug_endings.push((phrase, value)),
                (Sense::Inflection, _) => self.inflections.push((phrase, language)),
                (Sense::Title, _) => self.titles.add(phrase, (sense, value), language),
                (Sense::Remark, _) => self.remarks.add(phrase, (sense, value), language),
                (_, Some(ending)) => self.endings.add(ending, (sense, value), language),
                (_, None) => self.text.add(phrase, (sense, value), language),
            }
        }
    }

    /// The senses of the word that this one is an inflection of, in the same language.
    pub fn by_stem(&'static self, word: &str) -> Option<Senses> {
        self.inflections.iter().find_map(|(ending, language)| {
            let stem = word.strip_suffix(ending).filter(|stem| stem.len() > STEM_BYTES_MIN && !is_forgotten(stem))?;
            self.text
                .entries
                .get(stem)
                .filter(|it| it.languages & language != 0 && !it.senses.is_empty())
                .map(|it| it.senses.as_slice())
        })
    }

    /// The senses of a word's longest known ending.
    pub fn by_ending(&'static self, word: &str) -> Senses {
        let mut endings = word.char_indices().skip(STEM_BYTES_MIN).map(|(at, _)| self.endings.get(&word[at..]));
        endings.find(|senses| !senses.is_empty()).unwrap_or_default()
    }

    /// How many more of these words are only in languages that write `2,5` than only in others.
    pub fn decimal_comma_lead<'a>(&self, words: impl Iterator<Item = &'a str>) -> i64 {
        let languages = words.filter_map(|word| self.text.entries.get(word)).map(|phrase| phrase.languages);
        languages.map(|own| i64::from(own & self.decimal_comma != 0) - i64::from(own & !self.decimal_comma != 0)).sum()
    }
}

impl Phrases {
    fn add(&mut self, phrase: &'static str, sense: (Sense, &'static str), language: u32) {
        let phrase = if phrase.is_ascii() { Cow::Borrowed(phrase) } else { Cow::Owned(fold(phrase)) };
        for (at, _) in phrase.match_indices(' ') {
            self.entries.entry(phrase[..at].to_owned().into()).or_default().starts_longer = true;
        }
        let entry = self.entries.entry(phrase).or_default();
        entry.senses.push(sense);
        entry.languages |= language;
    }

    pub fn get(&'static self, phrase: &str) -> Senses {
        self.entries.get(phrase).filter(|_| !is_forgotten(phrase)).map_or(&[], |it| it.senses.as_slice())
    }

    /// The longest phrase that `words` start with, and how many of them it takes.
    pub fn longest<'a>(&'static self, words: impl Iterator<Item = &'a str>) -> Option<(usize, Senses)> {
        let (mut phrase, mut longest) = (String::new(), None);
        for (at, word) in words.enumerate() {
            phrase.extend([if at > 0 { " " } else { "" }, word]);
            let Some(entry) = self.entries.get(phrase.as_str()) else { break };
            if !entry.senses.is_empty() && !is_forgotten(&phrase) {
                longest = Some((at + 1, entry.senses.as_slice()));
            }
            if !entry.starts_longer {
                break;
            }
        }
        longest
    }

    /// The senses of each phrase, if the words are nothing but phrases.
    pub fn explain(&'static self, mut words: &[&str]) -> Option<Vec<(Sense, &'static str)>> {
        let mut all = Vec::new();
        while !words.is_empty() {
            let (length, senses) = self.longest(words.iter().copied())?;
            all.extend(senses);
            words = &words[length..];
        }
        Some(all)
    }
}

/// Each phrase of a file that has a wanted sense, with its value. An indented line continues the list above it.
fn entries(file: &'static str, wanted: fn(Sense) -> bool) -> impl Iterator<Item = (Sense, &'static str, &'static str)> {
    let mut head = None;
    let lists = file.lines().filter(|line| !line.starts_with('#')).filter_map(move |line| {
        let mut list = line;
        if !line.starts_with(' ') {
            let (name, own) = line.split_once(": ")?;
            let (name, value) = name.split_once(' ').unwrap_or((name, ""));
            (head, list) = (Sense::named(name).filter(|sense| wanted(*sense)).map(|sense| (sense, value)), own);
        }
        Some((head?, list))
    });
    lists.flat_map(|((sense, value), list)| {
        list.split(',').map(str::trim).filter(|phrase| !phrase.is_empty()).map(move |phrase| (sense, value, phrase))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_has_a_sense_and_phrases_that_text_can_match() {
        for file in LANGUAGES.iter().flatten() {
            for line in file.lines().filter(|line| line.starts_with(char::is_alphabetic)) {
                assert!(line.split([' ', ':']).next().and_then(Sense::named).is_some(), "{line}");
            }
            for (_, _, phrase) in entries(file, |_| true) {
                let pieces = crate::tokens::split(phrase.trim_start_matches('*'));
                let words: Vec<&str> = pieces.iter().map(|piece| piece.text.as_str()).collect();
                assert_eq!(words.join(" "), fold(phrase.trim_start_matches('*')));
                assert_eq!(phrase, phrase.to_lowercase());
            }
        }
    }
}
