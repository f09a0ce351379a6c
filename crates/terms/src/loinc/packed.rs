//! Reads the LOINC tables that the build script packed. They are read in place, so only the memory pages in use are
//! loaded.

use super::wording;
use crate::is_forgotten;
use crate::tables::{TESTS, TestEntry};

macro_rules! built {
    ($include:ident, $name:literal) => {
        $include!(concat!(env!("OUT_DIR"), "/loinc-", $name))
    };
}

/// Columns: code (two cells), head of the name, kind, analyte and rank. The terms of one analyte are adjacent.
static TERMS: Table<6> = Table(built!(include_bytes, "terms.bin"));
/// The terms in the order of their codes.
static CODES: Table<1> = Table(built!(include_bytes, "codes.bin"));
/// Columns: first term, serum test, and whether the name is plain.
static ANALYTES: Table<3> = Table(built!(include_bytes, "analytes.bin"));
/// Columns: the rest of the name, the five axes and the example units.
static KINDS: Table<7> = Table(built!(include_bytes, "kinds.bin"));
/// Columns: a name's hash (four cells) and an analyte. Sorted.
static NAMES: Table<5> = Table(built!(include_bytes, "names.bin"));
/// Columns: half of a long common name's hash, and its term. Sorted.
static WHOLE_NAMES: Table<2> = Table(built!(include_bytes, "whole.bin"));
static STRINGS: Strings = Strings(Table(built!(include_bytes, "strings.bin")), built!(include_str, "strings.txt"));
/// The words of all names, in order.
static WORDS: Strings = Strings(Table(built!(include_bytes, "words.bin")), built!(include_str, "words.txt"));

/// One term, with its axes unaltered.
#[derive(Clone, Copy)]
pub struct LoincTerm {
    number: u32,
    /// The long common name up to its property, and the rest.
    pub head: &'static str,
    tail: &'static str,
    pub analyte: Analyte,
    /// `-` for a panel.
    pub property: &'static str,
    pub time: &'static str,
    pub system: &'static str,
    pub scale: &'static str,
    pub method: &'static str,
    units: &'static str,
    /// How commonly it is reported: 1 to 4, or 5 if it is not ranked.
    pub tier: u16,
}

/// What is measured. Its terms differ only in property, time, specimen, scale and method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Analyte(u16);

impl LoincTerm {
    pub fn of(code: &str) -> Option<Self> {
        let number = wording::number(code).filter(|_| !is_forgotten(code))?;
        let term = |at| usize::from(CODES.row(at)[0]);
        let at = partition_point(CODES.len(), |at| joined(&TERMS.row(term(at))[..2]) < u64::from(number));
        (at < CODES.len()).then(|| Self::at(term(at))).filter(|term| term.number == number)
    }

    /// The one term that has exactly this long common name.
    pub fn named(name: &str) -> Option<Self> {
        let wanted = (crate::phrase::hash(name) >> 16) as u16;
        let first = partition_point(WHOLE_NAMES.len(), |at| WHOLE_NAMES.row(at)[0] < wanted);
        let rows = (first..WHOLE_NAMES.len()).map(|at| WHOLE_NAMES.row(at)).take_while(|row| row[0] == wanted);
        let mut terms =
            rows.map(|row| Self::at(row[1].into())).filter(|term| name.strip_prefix(term.head) == Some(term.tail));
        terms.next().filter(|_| terms.next().is_none() && !is_forgotten(name))
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn code(&self) -> String {
        format!("{}-{}", self.number / 10, self.number % 10)
    }

    /// The long common name.
    pub fn name(&self) -> String {
        [self.head, self.tail].concat()
    }

    pub fn analyte_name(&self) -> String {
        wording::analyte_name(self.head, self.tail)
    }

    pub fn example_units(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.units.split(';').map(str::trim).filter(|unit| !unit.is_empty())
    }

    fn at(at: usize) -> Self {
        let [high, low, head, kind, analyte, tier] = TERMS.row(at);
        let [tail, property, time, system, scale, method, units] =
            KINDS.row(kind.into()).map(|text| STRINGS.get(text.into()));
        let (number, head, analyte) = (joined(&[high, low]) as u32, STRINGS.get(head.into()), Analyte(analyte));
        Self { number, head, tail, analyte, property, time, system, scale, method, units, tier }
    }
}

impl Analyte {
    /// The analytes that have a name made of these words.
    pub fn named(words: &[&str]) -> impl Iterator<Item = Self> + use<> {
        let key = wording::key(words);
        let (hash, is_known) = (wording::hash(&key), !is_forgotten(&key));
        let first = partition_point(NAMES.len(), |at| joined(&NAMES.row(at)[..4]) < hash);
        let rows = (first..NAMES.len()).map(|at| NAMES.row(at));
        rows.take_while(move |row| is_known && joined(&row[..4]) == hash).map(|row| Self(row[4]))
    }

    /// In the order of their codes.
    pub fn terms(self) -> impl Iterator<Item = LoincTerm> {
        let first = usize::from(ANALYTES.row(self.0.into())[0]);
        (first..TERMS.len()).take_while(move |&at| TERMS.row(at)[4] == self.0).map(LoincTerm::at)
    }

    /// The listed test for the same substance in serum, whatever this one's timing or challenge.
    pub fn serum_test(self) -> Option<&'static TestEntry> {
        TESTS.get(usize::from(ANALYTES.row(self.0.into())[1]))
    }

    /// Whether none of its name's words is mistaken for filler, a method or a specimen.
    pub fn is_plain(self) -> bool {
        ANALYTES.row(self.0.into())[2] == 1
    }
}

/// The words of LOINC's and the table's English names that start so, in order.
pub fn words_starting(start: &str) -> impl Iterator<Item = &'static str> {
    let count = WORDS.0.len() - 1;
    let first = partition_point(count, |at| WORDS.get(at) < start);
    (first..count).map(|at| WORDS.get(at)).take_while(move |word| word.starts_with(start))
}

/// Rows of `N` big-endian 16-bit cells.
struct Table<const N: usize>(&'static [u8]);

impl<const N: usize> Table<N> {
    fn len(&self) -> usize {
        self.0.len() / (2 * N)
    }

    fn row(&self, at: usize) -> [u16; N] {
        let bytes = &self.0[2 * N * at..];
        std::array::from_fn(|cell| u16::from_be_bytes([bytes[2 * cell], bytes[2 * cell + 1]]))
    }
}

/// Where each string starts, and all of them end to end.
struct Strings(Table<2>, &'static str);

impl Strings {
    fn get(&self, at: usize) -> &'static str {
        let [start, end] = [at, at + 1].map(|at| joined(&self.0.row(at)) as usize);
        &self.1[start..end]
    }
}

fn joined(cells: &[u16]) -> u64 {
    cells.iter().fold(0, |number, &cell| number << 16 | u64::from(cell))
}

fn partition_point(mut end: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let mut start = 0;
    while start < end {
        let middle = start.midpoint(end);
        if is_before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}
