//! Whether a column's title shows that its values are the patient's results.

use chartgate_terms::{Unit, heading};

use super::Kept;
use crate::geometry::overlap;
use crate::identity::labels_patient;
use crate::layout::{Block, Column, Entry, Pairing, Reading, Role};
use crate::lexicon::{self, Sense, Senses, leading, mentioned};

pub fn has_titled_results(block: &Block<'_, '_>) -> bool {
    let is_row =
        |entry: &Entry<'_, '_>, own: &Reading<'_>| own.column.is_some() && (entry.is_known() || !own.bands.is_empty());
    block.entries.iter().any(|entry| entry.reading().is_some_and(|own| is_row(entry, own)))
}

/// The block's result columns whose titles do not prove that they hold the patient's results.
pub fn unproved<'a>(block: &Block<'_, 'a>, kept: &Kept<'_, '_, 'a>) -> Vec<Column<'a>> {
    let columns = block.header.iter().flat_map(|header| &header.columns).filter(|column| column.role == Role::Value);
    // A title such as `Result obtained` has an unknown word. Accept it if most rows have only this figure and some are
    // flagged or out of range, since goals, averages and earlier results do not look like that.
    let proves_itself = |column: &Column<'a>| {
        let figures = |entry: &Entry<'_, '_>| {
            entry.own[entry.lead.len().min(entry.own.len())..]
                .iter()
                .filter(|token| token.starts_cell && token.is_plain_number())
                .count()
        };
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
        mentioned(&column.title, senses).is_some() && !Senses::of(&column.title).is_known()
            || Senses::of(&column.title).is(Sense::OtherSubject)
    };
    // The time zone after a column's date.
    let is_zone = |column: &Column<'a>| {
        column.date.is_some() && column.title.len() <= 4 && !column.title.contains(char::is_lowercase)
    };
    let unproved = |column: &&Column<'a>| {
        is_disowned(column) || !(is_understood(&column.title) || is_zone(column) || proves_itself(column))
    };
    // If no column is titled as results, the figures under `Target value` may have been mistaken for them.
    let limits = block.header.iter().flat_map(|header| &header.columns).filter(|column| column.role == Role::Range);
    let values = || kept.iter().filter_map(|(entry, _)| entry.reading()).filter(|own| own.value.is_plain_number());
    let is_taken = |title: &&Column<'a>| {
        let is_untitled = |own: &Reading<'_>| own.column.as_ref().is_none_or(|column| column.words.is_none());
        values().next().is_some()
            && values().all(|own| {
                is_untitled(own) && overlap(&title.bounds, &own.value.bounds) > 0.9 * own.value.bounds.width()
            })
    };
    let is_spaced = block.header.as_ref().is_some_and(|header| !header.unspaced && !block.carried);
    columns.filter(unproved).chain(limits.filter(|title| is_spaced && is_taken(title))).cloned().collect()
}

/// Which of the unproved `titles` a value stands under.
pub fn over<'a>(entry: &Entry<'_, 'a>, reading: &Reading<'a>, titles: &[Column<'a>]) -> Option<Column<'a>> {
    // With no columns to go by, the value may be under any title.
    let is_over = |title: &&Column<'a>| {
        reading.column.as_ref().map_or(entry.pairing == Pairing::Beside, |own| own.bounds == title.bounds)
    };
    titles.iter().find(is_over).cloned()
}

/// Whether every word of the title is one that result columns use.
pub fn is_understood(title: &str) -> bool {
    let others =
        [Sense::Link, Sense::DateFiller, Sense::Band, Sense::NormalBand, Sense::Status, Sense::Month, Sense::Title];
    let senses: Vec<Sense> = Role::senses().into_iter().chain(others).collect();
    let words: Vec<&str> = lexicon::words(title).collect();
    let mut rest = &words[..];
    while let Some(word) = rest.first() {
        // Initials, such as a time zone, are allowed beside other words but are no title alone.
        let is_initials = words.len() > 1 && word.len() <= 3 && !word.contains(char::is_lowercase);
        let is_plain = || {
            is_initials
                || word.chars().nth(1).is_none()
                || !word.contains(char::is_alphabetic)
                || heading(word).is_some()
                || labels_patient(word)
        };
        match leading(rest.iter().copied(), &senses) {
            Some((length, _)) => rest = &rest[length..],
            None if is_plain() || Unit::parse(word).is_some() || Senses::of(word).is(Sense::Flag) => rest = &rest[1..],
            None => return false,
        }
    }
    true
}
