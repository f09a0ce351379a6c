//! An entry whose role is being proved, and simple facts about its position and form.

use chartgate_terms::{Base, Unit};

use super::place::{Grid, Place};
use crate::layout::{Entry, Pairing, Reading};
use crate::lexicon::{self, Sense, leading};
use crate::names::{split_unit, starts_with_test};
use crate::tokens::{SMALLER, Token};

pub(super) struct RoleCheck<'c, 't, 'a> {
    pub entry: &'c Entry<'t, 'a>,
    pub reading: &'c Reading<'a>,
    pub grid: &'c Grid,
    pub place: Place,
    /// The block's last proved row.
    pub above: Option<&'c Entry<'t, 'a>>,
    /// Some table of the report has a title over its results.
    pub has_titles: bool,
}

impl RoleCheck<'_, '_, '_> {
    pub fn is_titled(&self) -> bool {
        self.place == Place::Titled
    }

    /// Whether it lies between the block's first and last anchor rows, inclusive.
    pub fn is_between_rows(&self) -> bool {
        self.grid.is_within(self.entry, 0, 0)
    }

    /// It is at the top of a page, above the header, among lines with no test and no range.
    pub fn is_in_letterhead(&self) -> bool {
        self.grid.at_top && !self.grid.has_tests()
    }

    pub fn is_in_table(&self) -> bool {
        self.place.is_in_table()
    }

    pub fn is_listed(&self) -> bool {
        self.place == Place::Listed && (self.entry.is_known() || self.grid.has_name_in_line(self.entry))
    }

    pub fn is_near(&self) -> bool {
        self.entry.is_known() || self.grid.is_within(self.entry, 2, 3) || self.above.is_some()
    }

    /// It is indented, or smaller than the row above.
    pub fn is_set_off(&self) -> bool {
        let own = &self.entry.name_lines[0][0];
        self.above.map(|above| &above.name_lines[0][0]).is_some_and(|above| {
            own.bounds.left > above.bounds.left + 0.5 * own.em() || own.em() < SMALLER * above.em()
        })
    }

    /// A value that wrapped to the line under its name, beside the table's rows.
    pub fn is_under_name(&self) -> bool {
        self.entry.pairing == Pairing::Under
            && self.grid.has_name_in_line(self.entry)
            && self.grid.is_within(self.entry, 2, 3)
    }

    /// In a list of results, a known test's name with more words after it.
    pub fn is_reworded(&self) -> bool {
        self.is_listed() && self.is_between_rows() && starts_with_test(self.entry.name_lines[0])
    }

    /// A bound is a result in a titled column, between other rows, or in a report that prints no ranges.
    pub fn is_bound_in_place(&self) -> bool {
        let follows_row = self.above.is_some_and(|above| self.entry.top <= above.line + 1);
        let unranged = !self.grid.has_ranges();
        let runs_on = self.is_between_rows() || follows_row || unranged;
        match self.place {
            Place::Titled => runs_on || self.entry.pairing == Pairing::Labelled,
            Place::Aligned => runs_on,
            Place::Listed => self.has_unit() && (self.entry.pairing != Pairing::Beside || unranged && !self.has_titles),
            Place::Outside => false,
        }
    }

    /// Whether a line outside any table has enough to be a result: a unit, a flag, or similar lines around it.
    pub fn is_described(&self) -> bool {
        let is_tick = self.entry.pairing == Pairing::Under
            && self.reading.value.em() < SMALLER * self.entry.name_lines[0][0].em();
        let in_list = self.grid.has_name_in_line(self.entry) && self.is_near() && !is_tick;
        let described = self.has_unit() || self.reading.flag.is_some() || in_list;
        let is_set_apart = self.reading.column.is_some() || self.entry.pairing == Pairing::Card;
        // In a report with titled tables, a bare `Weight 70 kg` belongs to the letterhead or a comment.
        described && !self.is_vital_sign() && (!self.has_titles || is_set_apart || in_list && self.grid.has_ranges())
    }

    pub fn has_unit(&self) -> bool {
        self.reading.unit.is_some() || split_unit(&self.entry.name).is_some()
    }

    /// Under a name that is not known, the range on the next line may be the next band's.
    pub fn is_ranged(&self) -> bool {
        let (value, bands) = (&self.reading.value, &self.reading.bands);
        let is_own = self.entry.is_known() || self.entry.pairing != Pairing::Beside || value.is_plain_number();
        bands.iter().any(|band| is_own || (band.first.baseline() - value.baseline()).abs() < 0.9 * value.em())
    }

    pub fn is_count(&self) -> bool {
        self.reading
            .unit
            .is_some_and(|unit| Unit::parse(unit.text()).is_none_or(|unit| unit.dimension().0 == Base::One))
    }

    pub fn is_short_text(&self) -> bool {
        let words = lexicon::words(self.reading.value.text());
        words.clone().count() <= 4 && leading(words, &[Sense::Label]).is_none() && self.reading.bands.is_empty()
    }

    pub fn takes_words(&self) -> bool {
        let has_figures = self.has_unit() || self.entry.fields.range.iter().any(Token::is_number);
        !has_figures && self.entry.parsed.identify(None, None).is_some_and(|test| test.unit().is_none())
    }

    /// The patient's weight or pulse, under no title, beside results that have ranges.
    pub fn is_vital_sign(&self) -> bool {
        let test = self.entry.parsed.identify(self.reading.unit.map(|unit| unit.text()), None);
        let is_among_others = self.place != Place::Aligned || self.has_titles || self.grid.has_ranges();
        !self.is_titled() && is_among_others && test.is_some_and(|test| test.specimen().is_none())
    }
}
