//! Role: the value is laid out like a result, and its column's title means the patient's result.
//!
//! Letterheads, comments and tables of grades have names with numbers too. So an entry is a result only if it matches
//! one of the layouts in [`RoleCheck::is_proved`]. Anything else fails by default, whatever its words.

mod case;
mod lookalikes;
mod place;
pub mod titles;
mod unknown_name;

use chartgate_terms::Unit;

use self::case::RoleCheck;
pub(super) use self::place::Grid;
use self::place::{Place, is_period, is_spaced};
use crate::Finding;
use crate::layout::codes::LAYOUT_UNCLEAR;
use crate::layout::{Block, Entry, Pairing, Reading};
use crate::lexicon::{Sense, mentioned};
use crate::methods::is_method;
use crate::names::{NameKind, mentions_band};
use crate::rows::Draft;
use crate::tokens::{Kind, wide_cells};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Proved,
    /// It could be a result. A claim that agrees with it, or a reviewer, decides.
    Possible,
}

/// A block's entries that are or could be results.
pub type Kept<'b, 't, 'a> = Vec<(&'b Entry<'t, 'a>, Certainty)>;

/// The block's entries that are proved or possible. `has_titles` says whether any table in the report titles its
/// results.
pub(super) fn classify<'b, 't, 'a>(block: &'b Block<'t, 'a>, grid: &Grid, has_titles: bool) -> Kept<'b, 't, 'a> {
    let (mut kept, mut above, mut certainty) = (Vec::new(), None, None);
    for entry in &block.entries {
        if entry.pairing != Pairing::Follows {
            certainty = entry.reading().and_then(|reading| {
                let case = RoleCheck { entry, reading, grid, place: grid.place(entry, reading), above, has_titles };
                let possible = || case.is_possible().then_some(Certainty::Possible);
                if case.is_proved() { Some(Certainty::Proved) } else { possible() }
            });
            above = (certainty == Some(Certainty::Proved)).then_some(entry).or(above);
        }
        kept.extend(certainty.map(|certainty| (entry, certainty)));
    }
    kept
}

/// A finding if the page does not prove that the name and value belong together. The row then needs a claim that
/// agrees.
pub(super) fn unconfirmed(draft: &Draft<'_>, entry: &Entry<'_, '_>, certainty: Certainty) -> Option<Finding> {
    let (reading, is_known) = (&draft.reading, draft.naming.parsed.is_known());
    let is_named = !entry.name_unclear || is_known || entry.pairing == Pairing::Follows;
    // An unknown test's second figure, after the range and with no range of its own, could be anything.
    let is_past_range = |first: &Reading<'_>| {
        first.bands.first().is_some_and(|band| {
            band.last.is_on_line_of(&reading.value)
                && band.last.start < reading.value.start
                && first.value.start < band.first.start
        })
    };
    let is_bare = reading.column.is_none() && !reading.previous && reading.bands.is_empty();
    let is_stray = is_bare && !is_known && entry.reading().is_some_and(is_past_range);
    (certainty != Certainty::Proved || !is_named || is_stray).then(|| {
        LAYOUT_UNCLEAR.says(format!("\"{}\" stands outside the report's tables, or may be a remark in one", draft.text))
    })
}

impl RoleCheck<'_, '_, '_> {
    /// Whether the entry matches one of the layouts that results have.
    fn is_proved(&self) -> bool {
        let (entry, known) = (self.entry, self.entry.is_known());
        if !self.is_named()
            || self.is_lookalike()
            || entry.pairing == Pairing::Loose
            || (!known && !self.is_set_as_row())
        {
            return false;
        }
        match self.reading.value.kind {
            Kind::Number(..) if self.is_ranged() => {
                self.is_in_table() || (self.has_unit() && (known || self.grid.has_name_in_line(entry)))
            }
            Kind::Number(None, _) if known => {
                (self.is_in_table() && !self.is_vital_sign()) || (self.is_listed() && self.is_described())
            }
            Kind::Number(None, _) => (self.is_in_table() || self.is_reworded()) && self.is_measurement(),
            // `< 70` with no range beside it is as often a range or a goal.
            Kind::Number(Some(_), _) => self.is_bound_in_place() && (known || self.is_measurement()),
            // `2-4 /HPF`.
            Kind::Range(..) => self.is_in_table() && (self.is_ranged() || known || self.is_count()),
            // Words that no vocabulary has, for a test that has no unit, such as a blood group.
            Kind::Word => self.is_titled() && self.is_short_text() && self.takes_words(),
            // `<10  Negative` is a band.
            _ if entry.pairing == Pairing::Under && entry.own[0].is_limit() => false,
            // `Negative`, `++`, `1:80`.
            _ => self.is_titled() || ((self.is_in_table() || (self.is_listed() && known)) && self.is_near()),
        }
    }

    /// Whether a claim could show that it is a result: only the pairing is in doubt.
    fn is_possible(&self) -> bool {
        let (entry, value, known) = (self.entry, &self.reading.value, self.entry.is_known());
        match value.kind {
            _ if self.is_lookalike() => false,
            // Its name may be on another line.
            _ if !entry.name.contains(char::is_alphabetic) || is_method(&entry.name) => {
                self.is_titled() && value.is_plain_number() && self.has_unit()
            }
            _ if !self.is_named() => self.may_be_oddly_named(),
            // More cells of words than a name, a value and a reference are titles.
            Kind::Word if !known && wide_cells(entry.own).count() > 3 => false,
            Kind::Word => self.is_titled() && self.is_short_text() && !self.has_unit() && self.is_near(),
            Kind::Range(..) => false,
            Kind::Number(Some(_), _) if !self.is_ranged() => self.may_be_bound(),
            _ if (self.has_unit() && self.is_ranged()) || entry.pairing == Pairing::Loose => true,
            _ if !known && self.is_in_letterhead() && !self.has_known_unit() => false,
            _ if self.is_in_table() => {
                let is_bare = !known && !self.has_unit() && !self.is_ranged() && value.is_whole_number();
                self.is_between_rows() || !(is_period(entry, value) || (is_bare && !self.is_near()))
            }
            _ if !entry.fields.strays.is_empty() => false,
            _ if known => self.has_unit() || is_spaced(entry, value) || self.place == Place::Listed,
            _ => (self.grid.has_name_in_line(entry) && self.is_between_rows()) || self.is_under_name(),
        }
    }

    /// Whether it may be a test despite its name. Among a table's rows, `Risk ratio` and `Sample volume` are tests,
    /// though they read like a band and a label.
    fn may_be_oddly_named(&self) -> bool {
        let (entry, value) = (self.entry, &self.reading.value);
        let is_worded = self.is_titled() && value.is_word_result() && entry.kind != NameKind::Band && self.is_near();
        let is_figure = self.is_in_table() && value.is_plain_number() && self.is_between_rows();
        (is_worded || is_figure) && mentioned(&entry.name, &[Sense::PreviousColumn, Sense::Goals]).is_none()
    }

    /// Whether a bound with no range, such as `< 0.5`, is placed like a result and not like a band.
    fn may_be_bound(&self) -> bool {
        let entry = self.entry;
        let is_placed = self.is_in_table() || (self.is_listed() && self.has_unit() && entry.lead.is_empty());
        let is_row = || self.has_unit() && !mentions_band(&entry.name) && (self.is_titled() || !self.is_set_off());
        is_placed && (entry.is_known() || is_row())
    }

    fn has_known_unit(&self) -> bool {
        self.reading.unit.is_some_and(|unit| unit.is_unit() && Unit::parse(unit.text()).is_some())
    }
}
