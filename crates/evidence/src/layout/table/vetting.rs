//! Which entries are results. Letterheads, comments and tables of bands have names with numbers too.

use chartgate_terms::{Base, Unit, is_test_name};

use super::signs::Signs;
use crate::layout::entries::Tie;
use crate::layout::header::Role;
use crate::layout::ranges;
use crate::layout::tokens::{Kind, Token, text_of, word_count};
use crate::layout::verdict::{Verdict, mentions_band, starts_with_test};
use crate::lexicon::{self, Sense, leading, mentioned};
use crate::methods::is_method;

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
        match objections.iter().find_map(|objection| objection(self)).unwrap_or_else(|| self.by_place()) {
            Standing::Result | Unconfirmed if self.may_be_tick() || self.may_be_goal() => Unread,
            Standing::Result if self.may_be_grade() || self.may_be_aside() => Unconfirmed,
            standing => standing,
        }
    }

    /// Where results have ranges, neighbours with only a limit are more often grades, whatever their names.
    fn may_be_grade(&self) -> bool {
        let (entry, value) = (&self.candidate.entry, &self.reading.value);
        let is_count = |unit: Token<'_>| Unit::parse(unit.text()).is_none_or(|unit| unit.dimension().0 == Base::One);
        let limit = value.is_bound() || (value.is_range() && !self.reading.unit.is_none_or(is_count));
        let graded =
            entry.own.iter().any(|token| token.start > value.start && token.is_word() && token.means(Sense::Band));
        limit
            && self.setting.beside_grade
            && !self.ranged
            && entry.tie != Tie::Labelled
            && self.body.has_ranges()
            && (!self.known || graded)
    }

    /// A band, a label, a method or a sentence.
    fn bad_name(&self) -> Option<Standing> {
        let (name, in_table) = (&self.candidate.entry.name, self.is_in_table());
        if !name.contains(char::is_alphabetic) || is_method(name) {
            return Some(if in_table { Unread } else { Other });
        }
        let full_row = in_table && self.is_full();
        let recalls = mentioned(name, &[Sense::PreviousColumn]).is_some();
        let in_line = self.name_in_line && self.value_in_line && self.spaced && !self.is_bound();
        let among_rows = in_line && !self.setting.in_notes && !recalls && self.inside;
        match self.candidate.verdict {
            Verdict::Test | Verdict::Unknown => None,
            Verdict::Band | Verdict::Label if full_row && !self.is_bound() && !self.setting.in_notes => None,
            // `eGFR if African American`.
            Verdict::Prose
                if in_line
                    && !recalls
                    && !self.setting.in_notes
                    && self.is_full()
                    && starts_with_test(self.candidate.entry.name_lines[0]) =>
            {
                None
            }
            // `Risk ratio`, `Sample volume`.
            _ if among_rows && self.reading.value.is_number() => Some(Unconfirmed),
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
        let aligned = self.name_in_line && self.value_in_line && (self.ranged || (self.titled && self.has_unit));
        let band = in_notes && self.is_bound() && !self.known && !(in_table && (self.is_full() || aligned));
        let remark = in_notes && !self.reading.value.is_number() && !(in_table && self.known);
        let rest = &entry.own[after_value..];
        // Another test and its figure further along the line make it running text.
        let is_measured = |at: usize| {
            let is_range = rest[at + 1].is_bound() && rest[at + 1].follows_gap();
            rest[at].is_word()
                && rest[at + 1].is_number()
                && !is_range
                && !rest[at].bracketed
                && is_test_name(rest[at].text())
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
        if (!self.titled || self.is_bound()) && ranges_follow && self.candidate.range_first() == Some(true) {
            return Some(Unread);
        }
        // A letterhead has the patient's age and weight.
        let measured = self.known && self.reading.unit.is_some_and(|unit| unit.text().contains(['/', '%']));
        (body.letterhead && !self.titled && !self.ranged).then_some(if measured { Unconfirmed } else { Other })
    }

    /// `< 70` with no range beside it is as often a range or a goal as a result.
    fn bare_limit(&self) -> Option<Standing> {
        if !self.is_bound() {
            return None;
        }
        let graded = self.setting.under_grades && !self.has_unit;
        if graded || (self.starts_scale() && !(self.titled && self.is_in_table())) {
            return Some(Unread);
        }
        if self.ranged {
            // `4.0-5.6  5.7-6.4  >= 6.5` is a row of grades.
            let beside = self.reading.bands.iter().filter(|band| band.first.is_beside(&self.reading.value));
            let graded = beside.count() > 1 && (self.setting.in_notes || self.candidate.range_first() == Some(true));
            return (graded && !(self.is_in_table() && self.inside && self.has_unit)).then_some(Other);
        }
        let (entry, in_table) = (&self.candidate.entry, self.is_in_table());
        let in_column = in_table && self.value_in_line;
        let commented = self.setting.in_notes && !(in_table && self.known && self.titled && self.inside);
        let unusual = self.body.ranges_after + self.body.ranges_before >= 2 || (!self.known && !self.has_unit);
        let runs_on = self.inside || (in_column && self.setting.after_result);
        let stands_alone =
            self.known && self.has_unit && (self.is_in_list() || (entry.tie != Tie::Beside && !self.titled));
        let graded = mentions_band(text_of(entry.lead)) || (!self.known && mentions_band(&entry.name));
        if (self.spaced && self.is_among_ranges()) || graded {
            Some(Other)
        } else if commented {
            let resumes = in_column && self.name_in_line && self.inside && (self.titled || self.known);
            Some(if resumes { Unconfirmed } else { Other })
        } else if unusual && !runs_on && (entry.tie == Tie::Beside || self.titled) {
            Some(if in_column { Unconfirmed } else { Unread })
        } else {
            let listed = self.has_unit && self.inside && self.name_in_line && !self.spaced;
            (!in_table && !stands_alone && entry.tie != Tie::Labelled).then_some(if listed {
                Unconfirmed
            } else {
                Unread
            })
        }
    }

    /// `<150  150-200  >200`: the value is the one end that the ranges after it lack.
    fn starts_scale(&self) -> bool {
        let value = &self.reading.value;
        let ([first, .., last], [own]) = (&self.reading.bands[..], &ranges::bands(&[*value])[..]) else { return false };
        let follows = first.first.is_beside(value) && last.first.is_beside(value) && first.first.start > value.start;
        follows && first.first.is_range() && last.first.is_bound() && last.low.is_some() != own.low.is_some()
    }

    /// `Turnaround 24 hours`, `G2 60-89`.
    fn no_measure(&self) -> Option<Standing> {
        let value = &self.reading.value;
        let lasts = self.candidate.lasts();
        (!self.known && !self.ranged && (lasts || (value.is_range() && !self.has_unit)))
            .then_some(if lasts && self.inside && self.is_in_table() { Unconfirmed } else { Other })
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
        let in_line = self.value_in_line && self.name_in_line;
        (titled && (strong || in_line))
            || (known && inside && in_line && plain)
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
