//! Role: the value stands as a result does, and its column's title means the patient's result.
//!
//! Letterheads, comments and tables of grades have names with numbers too. An entry is a result only in one of the
//! ways listed in [`Case::is_proved`], and no word has to be known for the others to fail.

use chartgate_terms::{Base, Unit, heading, is_test_name};

use super::place::{Grid, Place, is_period, is_spaced};
use crate::layout::{Block, Column, Entry, Reading, Role, Tie, same_unit};
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};
use crate::methods::is_method;
use crate::names::{NameKind, is_minutes, mentions_band, split_unit, starts_with_test};
use crate::tokens::{Kind, SMALLER, Token, wide_cells, word_count};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Proved,
    /// It could be a result. A claim that agrees with it, or a reviewer, decides.
    Possible,
}

pub(super) type Kept<'b, 't, 'a> = Vec<(&'b Entry<'t, 'a>, Standing)>;

/// The entries that are or could be results. The report `has_titles` if any of its tables does.
pub(super) fn standings<'b, 't, 'a>(block: &'b Block<'t, 'a>, grid: &Grid, has_titles: bool) -> Kept<'b, 't, 'a> {
    let (mut kept, mut above, mut standing) = (Vec::new(), None, None);
    for entry in &block.entries {
        if entry.tie != Tie::Follows {
            standing = entry.reading().and_then(|reading| {
                let case = Case { entry, reading, grid, place: grid.place(entry, reading), above, has_titles };
                let possible = || case.is_possible().then_some(Standing::Possible);
                if case.is_proved() { Some(Standing::Proved) } else { possible() }
            });
            above = (standing == Some(Standing::Proved)).then_some(entry).or(above);
        }
        kept.extend(standing.map(|standing| (entry, standing)));
    }
    kept
}

struct Case<'c, 't, 'a> {
    entry: &'c Entry<'t, 'a>,
    reading: &'c Reading<'a>,
    grid: &'c Grid,
    place: Place,
    /// The block's last proved row.
    above: Option<&'c Entry<'t, 'a>>,
    has_titles: bool,
}

impl Case<'_, '_, '_> {
    fn is_proved(&self) -> bool {
        let (value, known) = (&self.reading.value, self.entry.is_known());
        if !self.is_named() || self.is_serial() || self.is_in_sentence() || self.is_among_limits() {
            return false;
        }
        if self.entry.tie == Tie::Loose || (!known && !self.is_set_as_row()) {
            return false;
        }
        match value.kind {
            Kind::Number(..) if self.is_ranged() => {
                self.is_in_table() || self.has_unit() && (known || self.grid.has_name_in_line(self.entry))
            }
            Kind::Number(None, _) if known => {
                self.is_in_table() && !self.is_vital_sign() || self.is_listed() && self.is_described()
            }
            Kind::Number(None, _) => (self.is_in_table() || self.is_reworded()) && self.is_measurement(),
            // `< 70` with no range beside it is as often a range or a goal.
            Kind::Number(Some(_), _) => self.is_bound_in_place() && (known || self.is_measurement()),
            // `2-4 /HPF`.
            Kind::Range(..) => self.is_in_table() && (self.is_ranged() || known || self.is_count()),
            // Words that no vocabulary has, for a test that has no unit, such as a blood group.
            Kind::Word => self.place == Place::Titled && self.is_short_text() && self.takes_words(),
            // `<10  Negative` is a band.
            _ if self.entry.tie == Tie::Under && self.entry.own[0].is_limit() => false,
            _ => self.place == Place::Titled || (self.is_in_table() || self.is_listed() && known) && self.is_near(),
        }
    }

    /// Whether a claim could show that it is a result: only the pairing is in doubt.
    fn is_possible(&self) -> bool {
        let (entry, value, known) = (self.entry, &self.reading.value, self.entry.is_known());
        let full = self.has_unit() && self.is_ranged();
        match value.kind {
            _ if self.is_serial() || self.is_in_sentence() || self.is_among_limits() => false,
            _ if !entry.name.contains(char::is_alphabetic) || is_method(&entry.name) => {
                self.place == Place::Titled && value.is_plain_number() && self.has_unit()
            }
            // `Risk ratio`, `Sample volume`.
            _ if !self.is_named() => {
                let recalls = mentioned(&entry.name, &[Sense::PreviousColumn, Sense::Goals]).is_some();
                let is_worded = self.place == Place::Titled
                    && value.is_word_result()
                    && entry.kind != NameKind::Band
                    && self.is_near();
                (is_worded || self.is_in_table() && value.is_plain_number() && self.grid.is_within(entry, 0, 0))
                    && !recalls
            }
            // More cells of words than a name, a value and a reference are titles.
            Kind::Word if !known && wide_cells(entry.own).count() > 3 => false,
            Kind::Word => self.place == Place::Titled && self.is_short_text() && !self.has_unit() && self.is_near(),
            Kind::Range(..) => false,
            Kind::Number(Some(_), _) if !self.is_ranged() => {
                let is_placed = self.is_in_table() || self.is_listed() && self.has_unit() && entry.lead.is_empty();
                is_placed
                    && (known
                        || (self.has_unit()
                            && !mentions_band(&entry.name)
                            && (self.place == Place::Titled || !self.is_set_off())))
            }
            _ if full || entry.tie == Tie::Loose => true,
            _ if !known
                && self.grid.at_top
                && !self.grid.has_tests()
                && !self.reading.unit.is_some_and(|unit| unit.is_unit() && Unit::parse(unit.text()).is_some()) =>
            {
                false
            }
            _ if self.is_in_table() => {
                let is_bare = !known && !self.has_unit() && !self.is_ranged() && value.is_whole_number();
                self.grid.is_within(entry, 0, 0) || !(is_period(entry, value) || is_bare && !self.is_near())
            }
            _ if !entry.fields.strays.is_empty() => false,
            _ if known => self.has_unit() || is_spaced(entry, value) || self.place == Place::Listed,
            _ => self.grid.has_name_in_line(entry) && self.grid.is_within(entry, 0, 0) || self.is_under_name(),
        }
    }

    /// Its name is not known to be a band's, a label or a sentence. With a unit and a range, a row may have any name.
    fn is_named(&self) -> bool {
        let entry = self.entry;
        if is_minutes(&entry.name) {
            return self.is_in_table() && self.has_unit();
        }
        let full = self.is_in_table() && self.has_unit() && self.is_ranged() && self.reading.value.is_plain_number();
        let has_reference = self.place == Place::Titled
            && self.reading.value.is_word_result()
            && entry.fields.range.iter().any(Token::is_word_result);
        let is_name = match entry.kind {
            NameKind::Test | NameKind::Unknown => true,
            NameKind::Band | NameKind::Label => full || has_reference,
            NameKind::Prose => full && starts_with_test(entry.name_lines[0]),
        };
        let disowned = || mentioned(&entry.name, &[Sense::PreviousColumn, Sense::OtherSubject]).is_some();
        is_name
            && entry.name.contains(char::is_alphabetic)
            && !is_method(&entry.name)
            && (entry.is_known() || !disowned())
    }

    /// With a name that is not known, only the way that it is set tells a row from a band or a line of prose.
    fn is_set_as_row(&self) -> bool {
        let (entry, reading, value) = (self.entry, self.reading, &self.reading.value);
        let is_sentence = !self.is_ranged() && (entry.name.ends_with('.') || lexicon::words(&entry.name).count() > 10);
        let next = entry.own.iter().find(|next| next.start > value.start);
        let is_labelled = entry.name_lines[0].last().is_some_and(|last| last.text() == ":");
        let ends_cell = next.is_none_or(|next| next.opens || !(next.is_word() || is_period(entry, value)));
        let is_beside =
            entry.tie != Tie::Under && (entry.tie != Tie::Beside || entry.top == entry.line || self.has_unit());
        let is_plain = match value.kind {
            Kind::Number(Some(_), _) if self.is_ranged() && reading.bands[0].first.is_bound() => {
                is_beside && (self.has_unit() || self.place == Place::Titled)
            }
            Kind::Number(Some(_), _) => {
                is_beside && self.has_unit() && !is_labelled && !self.is_set_off() && is_spaced(entry, value)
            }
            // `-35` is also an upper limit, and a round figure a score, where nothing else shows a laboratory's table.
            Kind::Number(None, numeral) => {
                self.is_ranged()
                    || !numeral.is_negative()
                        && (self.grid.has_tests()
                            || !is_round(value)
                            || reading.unit.is_some_and(|unit| unit.text().contains('/')))
            }
            _ => {
                is_beside
                    && (entry.tie == Tie::Labelled
                        || !self.is_set_off()
                        || self.grid.has_name_in_line(entry)
                        || !entry.fields.range.is_empty())
            }
        };
        // With no titles, the line may not be two tables at all.
        let left = entry.own[0].strip.text[..entry.own[0].start].split('\t');
        let follows_row =
            self.is_ranged() && left.into_iter().any(|cell| cell.contains('/') && cell.contains(char::is_alphabetic));
        let is_cut = entry.own[0].follows_gap()
            && entry.own[0].start > 0
            && reading.column.is_none()
            && entry.tie != Tie::Card
            && !follows_row;
        let is_letterhead = self.grid.at_top && !self.grid.has_tests() && value.is_number();
        !is_sentence && !is_letterhead && !is_cut && (ends_cell || is_spaced(entry, value)) && is_plain
    }

    /// A patient's or a sample's number has a leading zero or many digits, and no range.
    fn is_serial(&self) -> bool {
        let value = &self.reading.value;
        let is_integer =
            value.numeral().and_then(|numeral| numeral.settled(None)).is_some_and(|plain| !plain.contains('.'));
        let is_long = value.text().len() > 4 && !self.has_unit();
        let is_padded = value.text().len() > 2 && value.text().starts_with('0');
        is_integer && !value.is_bound() && (is_long || is_padded) && !self.entry.is_known() && !self.is_ranged()
    }

    /// Words run on from the value, and no column or range of its own sets it apart from them.
    fn is_in_sentence(&self) -> bool {
        let (entry, value) = (self.entry, &self.reading.value);
        let rest = &entry.own[entry.own.partition_point(|token| token.start <= value.start)..];
        let runs_on = entry.fields.prose || (!entry.is_known() && word_count(rest) > 8);
        let complete = entry.is_known() && self.has_unit() && value.is_plain_number();
        let set_apart = self.place == Place::Titled || self.is_ranged() && (complete || self.is_in_table());
        let is_another = |pair: &[Token<'_>]| {
            let is_range = pair[1].is_bound() && pair[1].follows_gap();
            pair[0].is_word() && !pair[0].bracketed && pair[1].is_number() && !is_range && is_test_name(pair[0].text())
        };
        (runs_on && !set_apart) || (self.place != Place::Titled && rest.windows(2).any(is_another))
    }

    /// It is one of a scale of limits, as in `<150  150-200  >200`, or stands past the range of a row with no result.
    fn is_among_limits(&self) -> bool {
        let (value, titled) = (&self.reading.value, self.place == Place::Titled);
        let beside = self.reading.bands.iter().filter(|band| band.first.is_beside(value));
        let scale = value.is_limit() && beside.count() > 1 && !(titled && self.has_unit() && self.entry.is_known());
        let ranges_follow = self.grid.ranges_after >= self.grid.ranges_before.max(1);
        scale || ((!titled || value.is_bound()) && ranges_follow && self.entry.range_first() == Some(true))
    }

    /// For a name that is not known and has no range: a concentration that is not a threshold of the row above.
    fn is_measurement(&self) -> bool {
        let (entry, value) = (self.entry, &self.reading.value);
        let unit = self.reading.unit.map(|unit| unit.text()).or(split_unit(&entry.name).map(|(_, unit)| unit));
        // Laboratories measure concentrations, and patients take amounts.
        let is_amount = |unit: &str| {
            !unit.contains(['/', '%']) && Unit::parse(unit).is_some_and(|unit| unit.dimension().0 == Base::Mass)
        };
        let measured = match unit {
            Some(unit) if !unit.contains(['/', '%']) && Unit::parse(unit).is_none() => !value.is_whole_number(),
            Some(unit) => !is_period(entry, value) && !(is_amount(unit) && value.is_whole_number()),
            None if self.place == Place::Titled && entry.fields.range.iter().any(Token::is_number) => return true,
            None => self.reading.flag.is_some() || (!value.is_whole_number() && value.is_plain_number()),
        };
        let above = self.above.and_then(Entry::reading);
        let shares_unit = above.is_some_and(|above| match (self.reading.unit, above.unit) {
            (Some(own), Some(other)) => same_unit(&own, &other),
            (own, other) => own.is_none() && (other.is_none() || self.is_set_off()),
        });
        let follows_range = self.above.is_some_and(Entry::is_known) && self.grid.has_ranges();
        let may_be_threshold = shares_unit && (self.is_set_off() || follows_range && is_round(value));
        let graded = mentions_band(&entry.name) || mentioned(&entry.name, &[Sense::Goals]).is_some();
        let dated = entry.fields.readings.len() > 1 && unit.is_some();
        measured
            && !graded
            && (!may_be_threshold
                || dated
                || is_minutes(&entry.name)
                || self.reading.flag.is_some()
                || names_substance(&entry.name))
    }

    /// A bound is a result in a titled column, between other rows, or in a report that prints no ranges.
    fn is_bound_in_place(&self) -> bool {
        let follows_row = self.above.is_some_and(|above| self.entry.top <= above.line + 1);
        let unranged = !self.grid.has_ranges();
        let runs_on = self.grid.is_within(self.entry, 0, 0) || follows_row || unranged;
        match self.place {
            Place::Titled => runs_on || self.entry.tie == Tie::Labelled,
            Place::Aligned => runs_on,
            Place::Listed => self.has_unit() && (self.entry.tie != Tie::Beside || unranged && !self.has_titles),
            Place::Outside => false,
        }
    }

    /// A lone line needs its unit, its flag, or other such lines beside it.
    fn is_described(&self) -> bool {
        let is_tick =
            self.entry.tie == Tie::Under && self.reading.value.em() < SMALLER * self.entry.name_lines[0][0].em();
        let in_list = self.grid.has_name_in_line(self.entry) && self.is_near() && !is_tick;
        let described = self.has_unit() || self.reading.flag.is_some() || in_list;
        let is_set_apart = self.reading.column.is_some() || self.entry.tie == Tie::Card;
        // Beside titled tables, a bare `Weight 70 kg` is the letterhead's or a comment's.
        described && !self.is_vital_sign() && (!self.has_titles || is_set_apart || in_list && self.grid.has_ranges())
    }

    /// The patient's weight or pulse, under no title, beside results that have ranges.
    fn is_vital_sign(&self) -> bool {
        let test = self.entry.parsed.identify(self.reading.unit.map(|unit| unit.text()), None);
        let is_among_others = self.place != Place::Aligned || self.has_titles || self.grid.has_ranges();
        self.place != Place::Titled && is_among_others && test.is_some_and(|test| test.specimen().is_none())
    }

    /// A value that wrapped to the line under its name, beside the table's rows.
    fn is_under_name(&self) -> bool {
        self.entry.tie == Tie::Under && self.grid.has_name_in_line(self.entry) && self.grid.is_within(self.entry, 2, 3)
    }

    /// In a list of results, a known test's name with more words after it.
    fn is_reworded(&self) -> bool {
        self.is_listed() && self.grid.is_within(self.entry, 0, 0) && starts_with_test(self.entry.name_lines[0])
    }

    fn is_in_table(&self) -> bool {
        self.place.is_in_table()
    }

    fn is_listed(&self) -> bool {
        self.place == Place::Listed && (self.entry.is_known() || self.grid.has_name_in_line(self.entry))
    }

    fn is_near(&self) -> bool {
        self.entry.is_known() || self.grid.is_within(self.entry, 2, 3) || self.above.is_some()
    }

    /// It is indented, or smaller than the row above.
    fn is_set_off(&self) -> bool {
        let own = &self.entry.name_lines[0][0];
        self.above.map(|above| &above.name_lines[0][0]).is_some_and(|above| {
            own.bounds.left > above.bounds.left + 0.5 * own.em() || own.em() < SMALLER * above.em()
        })
    }

    fn has_unit(&self) -> bool {
        self.reading.unit.is_some() || split_unit(&self.entry.name).is_some()
    }

    /// Under a name that is not known, the range on the next line may be the next band's.
    fn is_ranged(&self) -> bool {
        let (value, bands) = (&self.reading.value, &self.reading.bands);
        let is_own = self.entry.is_known() || self.entry.tie != Tie::Beside || value.is_plain_number();
        bands.iter().any(|band| is_own || (band.first.baseline() - value.baseline()).abs() < 0.9 * value.em())
    }

    fn is_count(&self) -> bool {
        self.reading
            .unit
            .is_some_and(|unit| Unit::parse(unit.text()).is_none_or(|unit| unit.dimension().0 == Base::One))
    }

    fn is_short_text(&self) -> bool {
        let words = lexicon::words(self.reading.value.text());
        words.clone().count() <= 4 && leading(words, &[Sense::Label]).is_none() && self.reading.bands.is_empty()
    }

    fn takes_words(&self) -> bool {
        !self.has_unit() && self.entry.parsed.identify(None, None).is_some_and(|test| test.unit().is_none())
    }
}

/// A whole number, or one of two significant digits: `126`, `6.5`, `2.20`.
pub(super) fn is_round(value: &Token<'_>) -> bool {
    let significant = value.text().trim_matches(|c| !matches!(c, '1'..='9'));
    value.is_whole_number() || significant.bytes().filter(u8::is_ascii_digit).count() <= 2
}

/// One of its words is a test's name, or a code such as an allergen's `d1`.
fn names_substance(name: &str) -> bool {
    let is_code = |word: &str| word.starts_with(char::is_alphabetic) && word.ends_with(|c: char| c.is_ascii_digit());
    // A code alone, such as `G2`, is as often a stage.
    let described = lexicon::words(name).count() > 1;
    lexicon::words(name).any(|word| (described && is_code(word)) || (word.len() > 2 && is_test_name(word)))
}

pub(super) fn has_titled_results(block: &Block<'_, '_>) -> bool {
    let is_row =
        |entry: &Entry<'_, '_>, own: &Reading<'_>| own.column.is_some() && (entry.is_known() || !own.bands.is_empty());
    block.entries.iter().any(|entry| entry.reading().is_some_and(|own| is_row(entry, own)))
}

/// The block's columns of results whose titles do not show them to be the patient's.
pub(super) fn unproved_titles<'a>(block: &Block<'_, 'a>, kept: &Kept<'_, '_, 'a>) -> Vec<Column<'a>> {
    let columns = block.header.iter().flat_map(|header| &header.columns).filter(|column| column.role == Role::Value);
    // `Result obtained` has a word too many. If it is the only figure on each row and some are flagged or out of
    // range, they are neither goals nor averages nor earlier results.
    let proves_itself = |column: &Column<'a>| {
        let figures =
            |entry: &Entry<'_, '_>| entry.own.iter().filter(|token| token.opens && token.is_plain_number()).count();
        let readings = || kept.iter().filter_map(|(entry, _)| entry.reading());
        let stands_out = |reading: &Reading<'_>| reading.flag.is_some() || reading.is_out_of_range();
        mentioned(&column.title, &[Sense::ValueColumn, Sense::PartColumn, Sense::SplitValueColumn]).is_some()
            && kept.iter().filter(|(entry, _)| figures(entry) > 1).count() * 4 <= kept.len()
            && readings().filter(|own| own.value.is_plain_number()).count() * 2 > kept.len()
            && readings().any(stands_out)
    };
    // `Normal values` titles results only beside other grades.
    let senses = if columns.clone().count() > 1 {
        &[Sense::OtherSubject][..]
    } else {
        &[Sense::OtherSubject, Sense::NormalBand, Sense::Goals]
    };
    let is_disowned = |column: &Column<'a>| {
        mentioned(&column.title, senses).is_some() && !Meaning::of(&column.title).is_known()
            || Meaning::of(&column.title).is(Sense::OtherSubject)
    };
    let unproved =
        |column: &&Column<'a>| is_disowned(column) || !(is_understood(&column.title) || proves_itself(column));
    columns.filter(unproved).cloned().collect()
}

pub(super) fn title_over<'a>(
    entry: &Entry<'_, 'a>,
    reading: &Reading<'a>,
    titles: &[Column<'a>],
) -> Option<Column<'a>> {
    // With no columns to go by, the value may be under any title.
    let is_over = |title: &&Column<'a>| {
        reading.column.as_ref().map_or(entry.tie == Tie::Beside, |own| own.bounds == title.bounds)
    };
    titles.iter().find(is_over).cloned()
}

/// Every word of it is one that titles of results have.
pub(super) fn is_understood(title: &str) -> bool {
    let others =
        [Sense::Link, Sense::DateFiller, Sense::Band, Sense::NormalBand, Sense::Status, Sense::Month, Sense::Title];
    let senses: Vec<Sense> = Role::senses().into_iter().chain(others).collect();
    let words: Vec<&str> = lexicon::words(title).collect();
    let mut rest = &words[..];
    while let Some(word) = rest.first() {
        // Initials, such as a time zone's, qualify a title and make none.
        let is_initials = words.len() > 1 && word.len() <= 3 && !word.contains(char::is_lowercase);
        let is_plain = || {
            is_initials
                || word.chars().nth(1).is_none()
                || !word.contains(char::is_alphabetic)
                || heading(word).is_some()
        };
        match leading(rest.iter().copied(), &senses) {
            Some((length, _)) => rest = &rest[length..],
            None if is_plain() || Unit::parse(word).is_some() || Meaning::of(word).is(Sense::Flag) => rest = &rest[1..],
            None => return false,
        }
    }
    true
}
