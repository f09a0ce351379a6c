//! An entry: one name with everything that is printed for it.

use chartgate_terms::{Name, unit_fits};

use crate::layout::fields::{Fields, Reading};
use crate::lexicon::{Sense, Senses};
use crate::names::{NameKind, join, kind_of, without_unit};
use crate::tokens::{Token, text_of};

/// A proposal: one name with everything that is printed for it. Only the verifier makes a row of it.
pub(crate) struct Entry<'t, 'a> {
    /// The index of its value's line in the block.
    pub line: usize,
    /// The tokens of that line.
    pub own: &'t [Token<'a>],
    pub name: String,
    pub parsed: Name,
    pub kind: NameKind,
    pub other_names: Vec<String>,
    /// A shorter name that may be the true one, if the name seems to wrap.
    pub short_name: Option<String>,
    /// Its name's last line may be a heading or a label instead.
    pub name_unclear: bool,
    /// From the top.
    pub name_lines: Vec<&'t [Token<'a>]>,
    pub lead: &'t [Token<'a>],
    pub fields: Fields<'a>,
    pub pairing: Pairing,
    /// The first and last of the lines that have its name and value.
    pub top: usize,
    pub(super) bottom: usize,
    /// Set if its line also continues the previous entry's name. It is that name's length so far.
    pub(super) continues: Option<usize>,
}

/// How the name and the value belong together.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Pairing {
    /// On one line, or in one row of cells.
    Beside,
    /// A label such as `Result:` marks the value, under the name.
    Labelled,
    /// The value is under the name, with nothing to mark it.
    Under,
    /// It is the previous entry's result in another unit or on another date.
    Follows,
    /// The value stands alone near the name, as all the page's values do.
    Card,
    /// The name is the title of the value's column.
    Sideways,
    /// They are on one line, and nothing else links them.
    Loose,
}

impl<'t, 'a> Entry<'t, 'a> {
    /// An entry for line `at`, whose tokens are `own`.
    pub fn new(at: usize, own: &'t [Token<'a>], name: &'t [Token<'a>], fields: Fields<'a>, pairing: Pairing) -> Self {
        Self {
            line: at,
            own,
            name: text_of(name).to_owned(),
            parsed: Name::default(),
            kind: NameKind::Unknown,
            other_names: Vec::new(),
            short_name: None,
            name_unclear: false,
            name_lines: vec![name],
            lead: &[],
            fields,
            pairing,
            top: at,
            bottom: at,
            continues: None,
        }
    }

    /// Looks the name up, once it is whole.
    pub fn read_name(&mut self) {
        self.parsed = Name::parse(without_unit(&self.name));
        self.kind = kind_of(without_unit(&self.name), &self.parsed);
    }

    pub fn is_known(&self) -> bool {
        self.kind == NameKind::Test
    }

    /// Its current value, or else its first earlier one.
    pub fn reading(&self) -> Option<&Reading<'a>> {
        self.fields.current().or(self.fields.readings.first())
    }

    /// Whether its range is printed before its value. `None` if it has no range on that line.
    pub fn range_first(&self) -> Option<bool> {
        let reading = self.fields.current()?;
        let band = reading.bands.first().filter(|band| {
            band.first.is_on_line_of(&reading.value) && !self.name_lines[0].iter().any(|word| word.is(&band.first))
        })?;
        Some(band.first.start < reading.value.start)
    }

    /// Takes the previous entry's name for a second unit, or combines the two, as for `Absolute` under `Lymphocytes`.
    pub(super) fn inherit_name(&mut self, before: &mut Self) {
        if let Some(rest) = self.continues.and_then(|length| self.name.get(length..)) {
            before.name.push_str(rest);
            before.name_lines.clone_from(&self.name_lines);
        }
        if self.pairing == Pairing::Follows {
            self.name.clone_from(&before.name);
            self.other_names.clone_from(&before.other_names);
        } else if Senses::of(&self.name).is(Sense::PartColumn) {
            let whole = join(&before.name, &self.name);
            let is_percent = |entry: &Self| entry.fields.unit().is_some_and(|unit| unit.text() == "%");
            let fits = self.fields.unit().and_then(|unit| unit_fits(&whole, unit.text()));
            if fits.unwrap_or(is_percent(before) != is_percent(self)) {
                self.short_name = Some(std::mem::replace(&mut self.name, whole));
            }
        }
    }
}
