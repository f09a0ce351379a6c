//! Detects text in a table that may name someone other than the patient, even with no title that says so.

use std::hash::BuildHasher;

use chartgate_evidence::identity::same_name;
use chartgate_evidence::spreadsheet;
use chartgate_terms::{Flag, fold, heading, is_test_name};
use foldhash::HashMap;

use crate::Options;

/// Words of titles, which are no one's name.
const EVERYDAY: &str = "my me self mine our your the a an and of for from to by in on at with all new old first last latest \
    lab labs result results report reports test tests data table sheet page list export exported download history \
    summary overview record records log tracker tracking values readings annual yearly monthly weekly daily routine \
    check checkup up follow visit personal medical health patient final current archive work bloodwork year \
    women's men's children's confidential printed feb mar apr jun jul aug sep sept oct nov dec \
    january february march april june july august september october november december";
/// Words that make a name a company's, a place's or a clinician's.
const INSTITUTIONS: &str = "laboratory laboratories labor laboratorio laboratoire diagnostics pathology clinic clinical \
    hospital centre center practice surgery institute university healthcare group trust inc ltd llc gmbh corp dr md prof";

/// Each of these is someone else than the person who keeps the table.
const RELATIVES: &str = "mother father mom mum dad spouse wife husband partner son daughter child baby brother sister \
    grandma grandpa grandmother grandfather mama papa mutter vater madre padre donor";
/// The pseudo-column under which titles are recorded.
pub(super) const TITLES: &str = "";

/// The names and numbers that the first pass saw in each column, and in the titles.
pub(super) struct People<'a> {
    options: &'a Options,
    columns: HashMap<String, Seen>,
    /// What each text has been found to be. Columns repeat a few texts.
    texts: HashMap<String, NameKind>,
}

#[derive(Default)]
struct Seen {
    has_patient: bool,
    first: Option<String>,
    has_several: bool,
    /// For a column of numbers: a hash of each test and time, mapped to a hash of the number beside it.
    numbers: HashMap<u64, u64>,
    has_result_twice: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NameKind {
    Patient,
    /// Two capitalised words together that mean nothing else, `Ben's`, `for Ben`, or a relative.
    FullName,
    /// No word of it is known.
    Unknown,
    Other,
}

impl<'a> People<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, columns: HashMap::default(), texts: HashMap::default() }
    }

    /// Records a cell's text. With `is_person`, the column's title says that it holds people, so any text is a person.
    pub fn see(&mut self, column: &str, text: &str, is_person: bool) {
        let kind = self.kind(text);
        if is_person || matches!(kind, NameKind::Patient | NameKind::FullName) {
            let seen = self.columns.entry(column.to_owned()).or_default();
            seen.has_patient |= kind == NameKind::Patient;
            seen.has_several |= *seen.first.get_or_insert_with(|| text.to_owned()) != text;
        }
    }

    /// Records a number that may identify a person. `result` is the test, date and time of its row.
    pub fn see_number(&mut self, column: &str, number: &str, result: [Option<&str>; 3]) {
        const RESULTS_MAX: usize = 1 << 16;
        let Some(patient) = &self.options.patient else { return };
        let seen = self.columns.entry(column.to_owned()).or_default();
        seen.has_patient |= patient.rsplit('|').next() == Some(number);
        if seen.numbers.len() < RESULTS_MAX && result[1].is_some() {
            let [result, number] = [seen.numbers.hasher().hash_one(result), seen.numbers.hasher().hash_one(number)];
            seen.has_result_twice |= *seen.numbers.entry(result).or_insert(number) != number;
        }
    }

    /// Whether the number may be another person's: its column also has the patient's own, or has one test and time
    /// under two numbers.
    pub fn is_other_number(&self, column: &str, number: &str) -> bool {
        let is_own = self.options.patient.as_ref().is_some_and(|patient| patient.rsplit('|').next() == Some(number));
        !is_own && self.columns.get(column).is_some_and(|seen| seen.has_patient || seen.has_result_twice)
    }

    pub fn has_several(&self, column: &str) -> bool {
        self.columns.get(column).is_some_and(|seen| seen.has_several)
    }

    pub fn is_other_title(&mut self, text: &str) -> bool {
        self.is_other(TITLES, text, false)
    }

    pub fn is_other(&mut self, column: &str, text: &str, is_person: bool) -> bool {
        let kind = self.kind(text);
        let Some(seen) = self.columns.get(column) else { return false };
        let is_named = !self.options.names.is_empty();
        match kind {
            NameKind::Patient => false,
            NameKind::FullName => is_named || seen.has_several,
            NameKind::Unknown => seen.has_patient || (is_person && (is_named || seen.has_several)),
            NameKind::Other => is_person && seen.has_several && !matches!(&*fold(text), "me" | "self"),
        }
    }

    pub fn kind(&mut self, text: &str) -> NameKind {
        const TEXTS_MAX: usize = 4096;
        if let Some(kind) = self.texts.get(text) {
            return *kind;
        }
        let kind = if self.is_patient(text) { NameKind::Patient } else { kind_of(text) };
        if self.texts.len() < TEXTS_MAX && text.len() <= NAME_BYTES_MAX {
            self.texts.insert(text.to_owned(), kind);
        }
        kind
    }

    /// Whether a title that is not the patient's has a word that is not understood, and so may be a name.
    pub fn may_name_someone(&mut self, text: &str) -> bool {
        let is_understood = |text: &str| heading(text).is_some() || is_test_name(text) && text.chars().count() > 3;
        self.kind(text) != NameKind::Patient
            && !is_understood(text)
            && !is_institution(text)
            && words(text)
                .any(|word| matches!(self.kind(word), NameKind::Unknown | NameKind::FullName) && !is_understood(word))
    }

    fn is_patient(&self, text: &str) -> bool {
        let folded = fold(text);
        let own: Vec<&str> = words(&folded)
            .map(|word| word.strip_suffix("'s").unwrap_or(word))
            .filter(|word| !is_listed(EVERYDAY, word))
            .collect();
        let is_name = |name: &String| {
            let folded = fold(name);
            let whole = words(&folded).all(|word| own.contains(&word));
            same_name(name, text) || whole || (own.len() == 1 && words(&folded).next() == own.first().copied())
        };
        let is_id = |id: &String| {
            id == text || ((self.options.names.is_empty() || own.len() == 1) && own.contains(&&*fold(id)))
        };
        text.len() <= NAME_BYTES_MAX
            && (self.options.names.iter().any(is_name) || self.options.patient.iter().any(is_id))
    }
}

const NAME_BYTES_MAX: usize = 200;

fn kind_of(text: &str) -> NameKind {
    if text.len() <= NAME_BYTES_MAX && is_listed(RELATIVES, &fold(text)) {
        return NameKind::FullName;
    }
    if text.len() > NAME_BYTES_MAX
        || !text.contains(char::is_alphabetic)
        || is_institution(text)
        || heading(text).is_some()
    {
        return NameKind::Other;
    }
    let is_known = |word: &str| {
        word.contains(|sign: char| sign.is_ascii_digit())
            || is_listed(EVERYDAY, &fold(word))
            // Shorter ones are names too: Ana, Ben, Max, Eve.
            || (word.chars().count() > 3
                && (heading(word).is_some() || spreadsheet::heading(word).is_some() || Flag::parse(word).is_some()))
    };
    let parts: Vec<(bool, bool)> =
        words(text).map(|word| (is_known(word), !word.starts_with(char::is_lowercase))).collect();
    let all: Vec<&str> = words(text).collect();
    let is_owner = |at: usize| all[at].ends_with("'s") || (at > 0 && at + 1 == all.len() && all[at - 1] == "for");
    let has_owner = (0..all.len()).any(|at| parts[at] == (false, true) && is_owner(at));
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    match has_owner || parts.windows(2).any(|pair| pair == [(false, true); 2]) {
        true => NameKind::FullName,
        // `Ben 2024` says no more than `Ben`.
        false
            if parts
                .iter()
                .zip(&all)
                .all(|((is_known, _), word)| !is_known || (word.len() == 4 && is_number(word))) =>
        {
            NameKind::Unknown
        }
        false => NameKind::Other,
    }
}

fn is_institution(text: &str) -> bool {
    words(&fold(text)).any(|word| is_listed(INSTITUTIONS, word))
}

pub(super) fn mentions_relative(text: &str) -> bool {
    words(&fold(text)).any(|word| is_listed(RELATIVES, word.strip_suffix("'s").unwrap_or(word)))
}

/// What is left of a title such as `Annual blood work`.
pub(super) fn without_everyday(text: &str) -> String {
    words(text).filter(|word| !is_listed(EVERYDAY, &fold(word))).collect::<Vec<_>>().join(" ")
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|sign: char| !sign.is_alphanumeric() && sign != '\'').filter(|word| !word.is_empty())
}

pub(super) fn is_listed(list: &str, word: &str) -> bool {
    let is_edge = |sign: Option<&u8>| sign.is_none_or(u8::is_ascii_whitespace);
    let (bytes, length) = (list.as_bytes(), word.len());
    !word.is_empty()
        && !word.contains(' ')
        && list.match_indices(word).any(|(at, _)| is_edge(bytes[..at].last()) && is_edge(bytes.get(at + length)))
}
