//! Lines in a table's columns that only explain a result: its thresholds, a dose, the axis of its chart.
//!
//! No vocabulary has every label that laboratories give these, so they are told by how they lean on the result above.

use chartgate_terms::{Base, Specimen, Unit, is_test_name};
use foldhash::HashMap;

use super::candidates::Candidate;
use super::signs::Signs;
use crate::layout::entries::Tie;
use crate::layout::fields::same_unit;
use crate::layout::outline::Outline;
use crate::layout::tokens::{Kind, Token, spanning, text_of};
use crate::layout::verdict::{Verdict, mentions_band};
use crate::layout::wrapping::SMALLER;
use crate::lexicon::{self, Sense, mentioned};

/// A result that the reader vouched for.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    name: Token<'a>,
    value: Option<Token<'a>>,
    unit: Option<Token<'a>>,
    known: bool,
    ranged: bool,
}

/// The results so far in one table, of one specimen.
#[derive(Default)]
pub(super) struct Anchors<'a> {
    specimen: Option<Specimen>,
    pub last: Option<Anchor<'a>>,
    pub by_test: HashMap<String, Anchor<'a>>,
}

impl<'a> Anchors<'a> {
    /// Another specimen, or a list of earlier results, may give the same tests again.
    pub fn follow(&mut self, outline: &Outline<'_>) {
        if self.specimen != outline.specimen() || outline.earlier.is_some() {
            *self = Self { specimen: outline.specimen(), ..Self::default() };
        }
    }

    pub fn add(&mut self, test: &str, candidate: &Candidate<'_, 'a>) {
        let anchor = Anchor::of(candidate);
        self.last = Some(anchor);
        self.by_test.insert(test.to_owned(), anchor);
    }
}

impl<'a> Anchor<'a> {
    fn of(candidate: &Candidate<'_, 'a>) -> Self {
        let fields = &candidate.entry.fields;
        Self {
            name: spanning(candidate.entry.name_lines[0], Kind::Word),
            value: fields.current().map(|reading| reading.value),
            unit: fields.current().and_then(|reading| reading.unit),
            known: candidate.verdict == Verdict::Test,
            ranged: fields.current().is_some_and(|reading| !reading.bands.is_empty()),
        }
    }
}

impl Signs<'_, '_, '_> {
    /// It has nothing that only a result has, and something that a remark would.
    pub fn may_be_aside(&self) -> bool {
        let name = &self.candidate.entry.name;
        let graded = || mentions_band(name) || mentioned(name, &[Sense::Goals]).is_some();
        match () {
            () if !self.is_bare() => false,
            () if self.known => self.is_vital_sign() || self.is_listed_in_comment(),
            () => graded() || self.is_dose() || self.may_be_threshold(),
        }
    }

    /// A bare number under a chart's title, which repeats a test's name or is larger than the figures on the axis.
    pub fn may_be_tick(&self) -> bool {
        let entry = &self.candidate.entry;
        let smaller = self.reading.value.em() < SMALLER * entry.name_lines[0][0].em();
        entry.tie == Tie::Under
            && self.reading.value.is_plain_number()
            && !self.ranged
            && !self.has_unit
            && (self.setting.reported || smaller)
    }

    /// A test that the table has given with a range, again without one and with another, round figure.
    pub fn may_be_goal(&self) -> bool {
        let differs = |first: Anchor<'_>| {
            first.ranged
                && first.name.text() == text_of(self.candidate.entry.name_lines[0])
                && self.shares_unit(&first)
                && first.value.is_some_and(|value| value.text() != self.reading.value.text())
        };
        self.known && self.is_bare() && self.is_round() && self.setting.namesake.is_some_and(differs)
    }

    /// A number with no range, flag or date.
    fn is_bare(&self) -> bool {
        let entry = &self.candidate.entry;
        self.reading.value.is_number()
            && !self.ranged
            && self.reading.flag.is_none()
            && entry.fields.date.is_none()
            && entry.fields.readings.iter().all(|reading| !reading.previous && reading.column_date().is_none())
            && entry.tie != Tie::Labelled
    }

    /// The patient's weight or pulse, under no title, beside results that have ranges.
    fn is_vital_sign(&self) -> bool {
        let test = self.candidate.name.identify(self.reading.unit.map(|unit| unit.text()), None);
        !self.titled && self.body.has_ranges() && test.is_some_and(|test| test.specimen().is_none())
    }

    /// A round figure in a list under `Your targets`, in a report whose results have ranges.
    fn is_listed_in_comment(&self) -> bool {
        self.setting.in_notes && !self.spaced && self.body.has_ranges() && self.is_round()
    }

    /// `75 g`: laboratories measure concentrations, and patients take amounts.
    fn is_dose(&self) -> bool {
        let unit = self.reading.unit.filter(|unit| !unit.text().contains(['/', '%']));
        let is_mass = unit.and_then(|unit| Unit::parse(unit.text())).is_some_and(|unit| {
            unit.dimension().0 == Base::Mass && Unit::parse("mg").is_some_and(|least| unit.scale() >= least.scale())
        });
        is_mass && self.reading.value.is_whole_number()
    }

    /// A round figure in the unit of the result above: set off from it, or under a known test in a table with ranges.
    /// Any figure that is set off may be one if it prints no unit, or stands in a stack of ranges.
    fn may_be_threshold(&self) -> bool {
        let Some(anchor) = self.setting.anchor else { return false };
        let start = &self.candidate.entry.name_lines[0][0];
        let set_off =
            start.bounds.left > anchor.name.bounds.left + 0.5 * start.em() || start.em() < SMALLER * anchor.name.em();
        let leans = set_off || (anchor.known && self.has_unit && self.body.has_ranges());
        let round = leans && self.shares_unit(&anchor) && self.is_round();
        let borrows_unit = !self.has_unit && anchor.unit.is_some();
        let stacked = set_off && (borrows_unit || (self.setting.among_ranges && self.shares_unit(&anchor)));
        (round || stacked) && !names_substance(&self.candidate.entry.name)
    }

    fn shares_unit(&self, anchor: &Anchor<'_>) -> bool {
        match (self.reading.unit, anchor.unit) {
            (Some(own), Some(above)) => same_unit(&own, &above),
            (own, above) => own.is_none() && above.is_none(),
        }
    }

    /// A whole number, or one of two significant digits: `126`, `6.5`, `2.20`.
    fn is_round(&self) -> bool {
        let value = &self.reading.value;
        let significant = value.text().trim_matches(|c| !matches!(c, '1'..='9'));
        value.is_whole_number() || significant.bytes().filter(u8::is_ascii_digit).count() <= 2
    }
}

/// One of its words is a test's name, or a code such as an allergen's `d1`.
fn names_substance(name: &str) -> bool {
    let is_code = |word: &str| word.starts_with(char::is_alphabetic) && word.ends_with(|c: char| c.is_ascii_digit());
    // A code alone, such as `G2`, is as often a stage.
    let described = lexicon::words(name).count() > 1;
    lexicon::words(name).any(|word| (described && is_code(word)) || (word.len() > 2 && is_test_name(word)))
}
