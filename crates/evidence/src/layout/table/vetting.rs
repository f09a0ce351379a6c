//! Which entries are results. Letterheads, comments and tables of bands have names with numbers too.

use chartgate_terms::is_test_name;

use super::signs::Signs;
use crate::layout::entries::Tie;
use crate::layout::header::Role;
use crate::layout::names::{Verdict, is_duration, is_method, mentions_band, starts_with_test};
use crate::layout::tokens::{Kind, word_count};
use crate::lexicon::{self, Sense, leading};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Standing {
    Result,
    /// It reads as a result, but the reader alone does not vouch for it.
    Unconfirmed,
    /// It looks like one, but not enough to support a claim.
    Unread,
    Other,
}

use Standing::{Other, Unconfirmed, Unread};

impl Signs<'_, '_, '_> {
    /// The first objection that applies decides; with none, the entry needs a place that vouches for it.
    pub fn standing(&self) -> Standing {
        let objections = [Self::bad_name, Self::in_remark, Self::misplaced, Self::bare_limit, Self::no_measure];
        objections.iter().find_map(|objection| objection(self)).unwrap_or_else(|| self.by_place())
    }

    /// A band, a label, a method or a sentence.
    fn bad_name(&self) -> Option<Standing> {
        let (name, in_table) = (&self.candidate.entry.name, self.is_in_table());
        if !name.contains(char::is_alphabetic) || is_method(name) {
            return Some(if in_table { Unread } else { Other });
        }
        let full_row = in_table && self.is_full();
        match self.candidate.verdict {
            Verdict::Test | Verdict::Unknown => None,
            Verdict::Band | Verdict::Label if full_row && !self.is_bound() && !self.setting.in_notes => None,
            _ => Some(if full_row { Unread } else { Other }),
        }
    }

    /// A sentence runs on from the value, or a comment quotes a test or sets its goal.
    fn in_remark(&self) -> Option<Standing> {
        let (entry, in_notes, in_table) = (&self.candidate.entry, self.setting.in_notes, self.is_in_table());
        let after_value = entry.own.partition_point(|token| token.start <= self.reading.value.start);
        let wordy = !self.known && !self.ranged && word_count(&entry.own[after_value..]) > 8;
        let complete = self.is_full() && self.known && !self.is_bound() && !in_notes;
        let sentence = entry.fields.prose && !complete && !(in_table && (self.titled || self.ranged));
        let quoted = in_notes && self.setting.reported && self.reading.bands.is_empty();
        let band = in_notes && self.is_bound() && !self.known && !(in_table && self.is_full());
        let remark = in_notes && !self.reading.value.is_number() && !(in_table && self.known);
        let rest = &entry.own[after_value..];
        // Another test and its figure further along the line make it running text.
        let is_measured = |at: usize| {
            rest[at].is_word() && rest[at + 1].is_number() && !rest[at].bracketed && is_test_name(rest[at].text())
        };
        if !self.titled && (0..rest.len().saturating_sub(1)).any(is_measured) && !in_notes && !quoted {
            return Some(Unread);
        }
        (wordy || sentence || quoted || band || remark).then_some(Other)
    }

    fn misplaced(&self) -> Option<Standing> {
        let body = self.body;
        // Where ranges follow results, a number after the range is an earlier result beside an empty cell.
        let ranges_follow = body.ranges_after >= body.ranges_before.max(1);
        if !self.titled && ranges_follow && self.candidate.range_first() == Some(true) {
            return Some(Unread);
        }
        // A letterhead has the patient's age and weight.
        let measured = self.known && self.reading.unit.is_some_and(|unit| unit.text().contains(['/', '%']));
        (body.letterhead && !self.titled && !self.ranged).then_some(if measured { Unconfirmed } else { Other })
    }

    /// `< 70` with no range beside it is as often a range or a goal as a result.
    fn bare_limit(&self) -> Option<Standing> {
        if !self.is_bound() || self.ranged {
            return None;
        }
        let (entry, in_table) = (&self.candidate.entry, self.is_in_table());
        let in_column = in_table && self.value_in_line;
        let commented = self.setting.in_notes && !(in_table && self.known && self.titled && self.inside);
        let unusual = self.body.ranges_after + self.body.ranges_before >= 2 || (!self.known && !self.has_unit);
        let runs_on = self.inside || (in_column && self.setting.after_result);
        let stands_alone =
            self.known && self.has_unit && (self.is_in_list() || (entry.tie != Tie::Beside && !self.titled));
        if commented || self.is_among_ranges() || (!self.known && mentions_band(&entry.name)) {
            Some(Other)
        } else if unusual && !runs_on && (entry.tie == Tie::Beside || self.titled) {
            Some(if in_column { Unconfirmed } else { Unread })
        } else {
            (!in_table && !stands_alone && entry.tie != Tie::Labelled).then_some(Unread)
        }
    }

    /// `Turnaround 24 hours`, `G2 60-89`.
    fn no_measure(&self) -> Option<Standing> {
        let value = &self.reading.value;
        let lasts = self.candidate.entry.own.iter().find(|token| token.start > value.start).is_some_and(is_duration);
        (!self.known && !self.ranged && (lasts || (value.is_range() && !self.has_unit))).then_some(Other)
    }

    fn by_place(&self) -> Standing {
        let (tie, in_notes) = (self.candidate.entry.tie, self.setting.in_notes);
        let worded = !self.reading.value.is_number();
        if tie == Tie::Labelled {
            let described = worded || self.strong || self.ranged || self.has_unit;
            if self.known || self.is_full() || (described && !in_notes) { Standing::Result } else { Unconfirmed }
        } else if self.reading.value.kind == Kind::Word {
            self.free_text()
        } else if self.is_in_table() && self.is_row_of_table() {
            Standing::Result
        } else if in_notes && !(self.known && self.is_full()) {
            if self.known && self.strong { Unread } else { Other }
        } else if self.speaks_for_itself() {
            Standing::Result
        } else {
            self.in_doubt()
        }
    }

    /// Words that no vocabulary has are admitted only for a test that has no unit, such as a blood group.
    fn free_text(&self) -> Standing {
        let unit = self.candidate.name.identify(None, None).map(|test| test.unit());
        let text = self.reading.value.text();
        let among_rows = self.inside || self.setting.after_result || (self.body.headed && self.known);
        let is_short = lexicon::words(text).count() <= 4 && leading(lexicon::words(text), &[Sense::Label]).is_none();
        match () {
            () if self.setting.in_notes || !is_short => Other,
            () if self.ranged || self.has_unit => Unread,
            () if !self.is_in_table() || !among_rows => Other,
            () if unit == Some(None) => Standing::Result,
            () if unit.is_some() => Unread,
            () => Unconfirmed,
        }
    }

    /// An entry in the table's columns ends a comment only if it is plainly a row.
    fn is_row_of_table(&self) -> bool {
        let Self { known, strong, ranged, has_unit, titled, inside, .. } = *self;
        let plain = !self.is_bound();
        if !self.setting.in_notes {
            return titled || strong || known || inside || has_unit || ranged || (self.setting.after_result && plain);
        }
        (titled && (strong || (self.value_in_line && self.name_in_line)))
            || (strong && (ranged || inside || known))
            || (self.near && has_unit && plain && !mentions_band(&self.candidate.entry.name))
    }

    /// Outside any table, a known test with its unit and range, or a line among others like it, is still a result.
    fn speaks_for_itself(&self) -> bool {
        let Self { known, strong, name_in_line, .. } = *self;
        let entry = &self.candidate.entry;
        let under_name = entry.tie == Tie::Under && (self.is_full() || (known && strong));
        let worded = !self.reading.value.is_number();
        let convincing =
            (strong && (known || name_in_line)) || (known && (self.is_bound() || (worded && name_in_line)));
        let in_value_column =
            self.spaced && self.reading.column.as_ref().is_some_and(|column| column.role == Role::Value);
        let reworded =
            || self.inside && self.has_unit && starts_with_test(entry.name_lines[0]) && !mentions_band(&entry.name);
        let listed = self.is_in_list() && name_in_line && self.near && (known || reworded());
        let qualitative = known && worded && name_in_line && self.spaced && !self.body.letterhead;
        let marked = self.reading.flag.is_some() || entry.fields.readings.iter().any(|reading| reading.date.is_some());
        let flagged = known && marked && self.is_in_list() && !entry.fields.prose && entry.tie == Tie::Beside;
        (known && self.is_full())
            || flagged
            || qualitative
            || under_name
            || listed
            || (convincing && (self.is_in_list() || in_value_column))
    }

    fn in_doubt(&self) -> Standing {
        let (under, in_list) = (self.candidate.entry.tie == Tie::Under, self.is_in_list());
        let placed = self.name_in_line && ((under && self.body.headed && self.near) || (in_list && self.inside));
        if placed || self.is_in_table() || self.is_full() || (self.known && (self.spaced || in_list || under)) {
            Unconfirmed
        } else if self.known || (self.spaced && self.reading.unit.is_some_and(|unit| unit.text().contains('/'))) {
            Unread
        } else {
            Other
        }
    }

    fn is_bound(&self) -> bool {
        self.reading.value.is_bound()
    }
}
