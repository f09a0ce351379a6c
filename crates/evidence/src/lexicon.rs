//! The words that reports use for columns, dates, ranges and results, from the files in `languages/`.

use std::sync::LazyLock;

use chartgate_terms::is_forgotten;
use foldhash::{HashMap, HashMapExt};
use unicode_normalization::char::decompose_compatible;

/// English comes first.
const LANGUAGES: &[&str] = &[
    include_str!("../languages/en.txt"),
    include_str!("../languages/cs.txt"),
    include_str!("../languages/da.txt"),
    include_str!("../languages/de.txt"),
    include_str!("../languages/el.txt"),
    include_str!("../languages/es.txt"),
    include_str!("../languages/fi.txt"),
    include_str!("../languages/fr.txt"),
    include_str!("../languages/hu.txt"),
    include_str!("../languages/id.txt"),
    include_str!("../languages/it.txt"),
    include_str!("../languages/nl.txt"),
    include_str!("../languages/pl.txt"),
    include_str!("../languages/pt.txt"),
    include_str!("../languages/ro.txt"),
    include_str!("../languages/ru.txt"),
    include_str!("../languages/sv.txt"),
    include_str!("../languages/tr.txt"),
    include_str!("../languages/vi.txt"),
    include_str!("../languages/zh.txt"),
];

macro_rules! senses {
    ($($sense:ident = $name:literal,)*) => {
        /// What a phrase can mean. `docs/reports.md` explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Sense { $($sense),* }

        impl Sense {
            fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$sense),)*
                    _ => None,
                }
            }
        }
    };
}

senses! {
    NameColumn = "column-name",
    ValueColumn = "column-value",
    PartColumn = "column-part",
    SplitValueColumn = "column-in-or-out",
    UnitColumn = "column-unit",
    RangeColumn = "column-range",
    LowColumn = "column-low",
    HighColumn = "column-high",
    FlagColumn = "column-flag",
    PreviousColumn = "column-previous",
    DateColumn = "column-date",
    CodeColumn = "column-code",
    MethodColumn = "column-method",
    SpecimenColumn = "column-specimen",
    OtherColumn = "column-other",
    Collected = "date-collected",
    Received = "date-received",
    Printed = "date-printed",
    OtherDate = "date-other",
    OtherSample = "other-sample",
    DateFiller = "date-filler",
    Month = "month",
    From = "range-from",
    To = "range-to",
    Below = "below",
    AtMost = "at-most",
    Above = "above",
    AtLeast = "at-least",
    OrLess = "or-less",
    OrMore = "or-more",
    WordResult = "result",
    NoResult = "no-result",
    Flag = "flag",
    Status = "row-status",
    Band = "band",
    Female = "female",
    Male = "male",
    NormalBand = "band-normal",
    Period = "period",
    Hours = "hours",
    After = "after",
    Notes = "notes",
    Label = "label",
    Prose = "prose",
    Link = "link",
    And = "and",
    Method = "method",
    Restated = "restated",
    Generic = "generic",
    Goals = "goals",
    OtherSubject = "other-subject",
    Subsection = "subsection",
    StatusColumn = "column-status",
    Title = "title",
    Preliminary = "status-preliminary",
    Final = "status-final",
    Amended = "status-amended",
    Accession = "accession",
    Laboratory = "laboratory",
}

/// Every [`Sense`] that a phrase has, in any language.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Senses {
    senses: u64,
    languages: u32,
    /// The month's number.
    pub detail: &'static str,
}

impl Senses {
    /// Letter case, accents, spaces and punctuation make no difference.
    pub fn of(phrase: &str) -> Self {
        Key::EMPTY.then(phrase).meaning()
    }

    pub fn is(self, sense: Sense) -> bool {
        self.senses & (1 << sense as u8) != 0
    }

    pub fn is_any(self, senses: &[Sense]) -> bool {
        senses.iter().any(|sense| self.is(*sense))
    }

    pub fn is_known(self) -> bool {
        self.senses != 0
    }

    /// Whether the phrase is English; nothing if it is both English and not, or unknown.
    pub fn is_english(self) -> Option<bool> {
        (self.languages == 1 || (self.languages > 1 && self.languages & 1 == 0)).then_some(self.languages == 1)
    }
}

/// The longest phrase that starts `words` and has one of `senses`, and how many words it takes.
pub(crate) fn leading<'a>(words: impl IntoIterator<Item = &'a str>, senses: &[Sense]) -> Option<(usize, Senses)> {
    let mut key = Key::EMPTY;
    let mut found = None;
    for (at, word) in words.into_iter().take(PHRASE_WORDS_MAX).enumerate() {
        let longer = key.then(word);
        if longer == Key::EMPTY {
            break;
        }
        if longer != key && longer.meaning().is_any(senses) {
            found = Some((at + 1, longer.meaning()));
        }
        key = longer;
    }
    found
}

/// The first phrase anywhere in `text` that has one of `senses`.
pub(crate) fn mentioned(text: &str, senses: &[Sense]) -> Option<Senses> {
    let words: Vec<&str> = words(text).collect();
    (0..words.len()).find_map(|at| leading(words[at..].iter().copied(), senses)).map(|(_, meaning)| meaning)
}

/// The runs of letters and digits in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

const PHRASE_WORDS_MAX: usize = 7;

/// A running FNV-1a hash of a phrase's plain letters and digits, so that a look-up allocates nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key(u64);

impl Key {
    const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    fn then(mut self, text: &str) -> Self {
        let mut add = |c: char| self.0 = (self.0 ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3);
        for c in text.chars() {
            match c {
                _ if c.is_ascii_alphanumeric() => add(c.to_ascii_lowercase()),
                _ if c.is_ascii() => {}
                'ł' | 'Ł' => add('l'),
                'ı' => add('i'),
                'º' | 'ª' => {}
                _ => decompose_compatible(c, |part| {
                    part.to_lowercase().filter(|part| part.is_alphanumeric()).for_each(&mut add);
                }),
            }
        }
        self
    }

    fn meaning(self) -> Senses {
        let name = self.0.to_le_bytes().map(|byte| byte & 0x7f);
        let is_known = |_: &Senses| !std::str::from_utf8(&name).is_ok_and(is_forgotten);
        PHRASES.get(&self).copied().filter(is_known).unwrap_or_default()
    }
}

static PHRASES: LazyLock<HashMap<Key, Senses>> = LazyLock::new(|| {
    let mut phrases = HashMap::<Key, Senses>::with_capacity(7000);
    for (language, file) in LANGUAGES.iter().enumerate() {
        for (sense, detail, list) in entries(file).flatten() {
            for phrase in list.split(',') {
                let meaning = phrases.entry(Key::EMPTY.then(phrase)).or_default();
                meaning.senses |= 1 << sense as u8;
                // `Male` and `Female` also label reference ranges.
                meaning.senses |= u64::from(matches!(sense, Sense::Female | Sense::Male)) << Sense::Band as u8;
                meaning.languages |= 1 << language;
                if !detail.is_empty() {
                    meaning.detail = detail;
                }
            }
        }
    }
    phrases.remove(&Key::EMPTY);
    phrases
});

/// Each `sense detail: phrase, phrase` line of a language file; nothing for one that is malformed.
fn entries(file: &'static str) -> impl Iterator<Item = Option<(Sense, &'static str, &'static str)>> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (head, list) = line.split_once(':')?;
        let (name, detail) = head.split_once(' ').unwrap_or((head, ""));
        Some((Sense::named(name)?, detail, list))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_file_is_well_formed_and_names_all_months_or_none() {
        for file in LANGUAGES {
            let entries: Vec<_> = entries(file).collect::<Option<_>>().expect(file);
            let months = entries.iter().filter(|entry| entry.0 == Sense::Month);
            assert!(matches!(months.clone().count(), 0 | 12));
            for (_, number, names) in months {
                assert!(names.split(',').all(|name| Senses::of(name).detail == *number), "{names}");
            }
        }
    }

    #[test]
    fn case_accents_and_punctuation_make_no_difference() {
        assert!(Senses::of("VALEURS DE REFERENCE :").is(Sense::RangeColumn));
        assert_eq!(leading(["Ref.", "Range", "4"], &[Sense::RangeColumn]).map(|found| found.0), Some(2));
        assert!(!Senses::of("--").is_known());
    }
}
