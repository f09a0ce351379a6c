//! Binding: no other pairing of name, value, unit and date is possible in the row, or in its stack of cards.

pub mod dates;
mod rivals;
pub mod stacks;

use super::role::Kept;
use crate::Finding;
use crate::geometry::Stacks;
use crate::layout::codes::{COLUMN_UNCLEAR, VALUE_AMBIGUOUS};
use crate::layout::{Block, Entry};
use crate::rows::Draft;
use crate::tokens::Token;

/// Findings for any other number, name or column that could belong to this result.
pub(super) fn doubts<'a>(
    draft: &Draft<'a>,
    entry: &Entry<'_, 'a>,
    block: &Block<'_, 'a>,
    contested: &Stacks,
) -> Vec<Finding> {
    let reading = &draft.reading;
    let value = reading.value.text();
    let other = rivals::any(draft, entry, block);
    let ambiguous = other.map(|other| {
        VALUE_AMBIGUOUS.says(format!("the row has {value} and {}, and nothing shows which is the result", other.text()))
    });
    let rival = reading.column.as_ref().zip(reading.rival.as_ref());
    let rival = rival.map(|(own, rival)| format!("{value} could be under \"{}\" or under \"{rival}\"", own.printed()));
    let is_contested = reading.contested || (other.is_none() && contested.count_at(&reading.value.bounds) > 0);
    let untitled = is_contested.then(|| format!("{value} is in one of several untitled columns of numbers"));
    rival.or(untitled).map(|message| COLUMN_UNCLEAR.says(message)).into_iter().chain(ambiguous).collect()
}

/// The columns in which rows have several numbers that nothing tells apart. A row with only one number there is just as
/// unclear.
pub(super) fn contested(block: &Block<'_, '_>, kept: &Kept<'_, '_, '_>) -> Stacks {
    let places = |entry: &Entry<'_, '_>| {
        let reading = entry.reading().filter(|reading| reading.column_date().is_none())?;
        let rival = rivals::twin(reading, entry).or(rivals::stray(entry)).filter(|rival| rival.follows_gap())?;
        Some(entry.fields.strays.iter().chain([&reading.value, rival]).map(|token| token.bounds).collect::<Vec<_>>())
    };
    let rows: Vec<_> = kept.iter().filter_map(|(entry, _)| places(entry)).collect();
    // Without titles, several columns of values before one column of units are results from different times.
    let untitled = || {
        kept.iter()
            .filter_map(|(entry, _)| entry.reading())
            .filter(|own| own.column.is_none() && own.value.follows_gap())
    };
    let units = Stacks::of(untitled().filter_map(|own| own.unit).filter(Token::follows_gap).map(|unit| unit.bounds));
    let tabled = || untitled().filter(|own| own.unit.is_some_and(|unit| units.count_at(&unit.bounds) > 2));
    let values = Stacks::of(tabled().map(|own| own.value.bounds));
    let has_several = block.entries.iter().any(|entry| {
        entry.fields.strays.iter().any(Token::follows_gap)
            && (entry.fields.unit().is_some() || !entry.fields.range.is_empty())
    });
    match values.all().len() {
        2.. if has_several => values,
        _ => Stacks::of(rows.iter().filter(|_| rows.len() > 1 && rows.len() * 3 >= kept.len()).flatten().copied()),
    }
}
