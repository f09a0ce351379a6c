//! Settles the column roles that depend on the other titles of the header.

use super::{Column, Role};
use crate::lexicon::{self, Sense, Senses, leading, mentioned};

/// Decides the roles that depend on the other columns. `at_margin` says that the names are under the first.
pub(super) fn roles(columns: &mut [Column<'_>], at_margin: bool) {
    let has = |role| columns.iter().any(|column| column.role == role);
    let (valued, named, limits) = (has(Role::Value), has(Role::Name), has(Role::Low) && has(Role::High));
    let ranged = has(Role::Range) || limits;
    let mut split = columns.iter().filter(|column| column.role == Role::Split).map(|column| &column.title);
    let trio = columns
        .windows(3)
        .position(|three| three.iter().map(|column| column.role).eq([Role::Low, Role::Split, Role::High]));
    let paired = !valued && (trio.is_some() || split.next().zip(split.next()).is_some_and(|(a, b)| a != b));
    let undated = columns.iter().any(|column| column.date.is_none() && column.is_titled_value());
    let is_exact = |column: &Column<'_>| Senses::of(&column.title).is(Sense::ValueColumn);
    let exact = columns.iter().any(is_exact);
    let first_result = columns.iter().position(|column| column.role.holds_results() || column.role == Role::Split);
    let names = columns[..first_result.unwrap_or(0)].iter().rposition(|column| column.role == Role::Name);
    let before_dates = columns[0].date.is_none() && columns.get(1).is_some_and(|next| next.date.is_some());
    for (at, column) in columns.iter_mut().enumerate() {
        let over_names = at == 0 && at_margin && !named;
        column.role = match column.role {
            // A section's or specimen's name above the test names is not that column's title.
            role if over_names && (before_dates || matches!(role, Role::Specimen | Role::Other)) => Role::Unknown,
            // Beside a column called `Result`, one that has only a date holds earlier results.
            Role::Value if undated && column.date.is_some() && column.is_wordless() => Role::Previous,
            // Beside `Result`, a `Stored result` may be anything.
            Role::Value if exact && column.date.is_none() && column.unit.is_none() && is_qualified(&column.title) => {
                Role::Other
            }
            Role::Split if paired => Role::Value,
            Role::Low | Role::High if paired && trio.is_some_and(|low| (low..low + 3).contains(&at)) => Role::Value,
            Role::Split if !valued => Role::Unknown,
            Role::Split if !ranged && Senses::of(&column.title).is(Sense::NormalBand) => Role::Range,
            Role::Split => Role::Flag,
            // A lone low or high column is part of the range only if its title says so, as `Lower reference limit`
            // does.
            Role::Low | Role::High
                if !limits && (ranged || mentioned(&column.title, &[Sense::RangeColumn]).is_none()) =>
            {
                Role::Other
            }
            Role::Name if names.is_some_and(|name| at < name) => Role::Code,
            // `%` and `/mm3` alone head the two halves of a differential count.
            Role::Unknown if (at > 0 || !at_margin) && column.is_only_unit() => Role::Value,
            role => role,
        };
    }
}

/// It starts with a word that the lexicon does not have.
fn is_qualified(title: &str) -> bool {
    lexicon::words(title).next().is_some() && leading(lexicon::words(title), &Role::senses()).is_none()
}
