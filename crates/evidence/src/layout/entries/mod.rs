//! A region's lines gathered into entries: one name with everything that is printed for it.

mod halves;
mod naming;
mod reaching;
mod sheet;

use chartgate_terms::{Name, unit_fits};

use self::sheet::Sheet;
use super::fields::{Fields, Reading, Table};
use super::header::Header;
use super::parts::Parts;
use crate::lexicon::{Meaning, Sense};
use crate::lines::Rules;
use crate::names::join;
use crate::names::{NameKind, kind_of, without_unit};
use crate::tokens::Token;
use crate::tokens::text_of;

/// Lines that were read together, and the entries proposed for them.
pub(crate) struct Block<'t, 'a> {
    pub header: Option<Header<'a>>,
    /// The header is on an earlier page.
    pub carried: bool,
    /// A header follows on its page.
    pub before_header: bool,
    pub lines: Vec<&'t [Token<'a>]>,
    /// In the order of their lines.
    pub entries: Vec<Entry<'t, 'a>>,
}

/// A proposal: one name with everything that is printed for it. Only the verifier makes a row of it.
pub(crate) struct Entry<'t, 'a> {
    /// The place of its value's line among the region's lines.
    pub line: usize,
    /// The tokens of that line.
    pub own: &'t [Token<'a>],
    pub name: String,
    pub parsed: Name,
    pub kind: NameKind,
    pub other_names: Vec<String>,
    /// A shorter name that it may have instead.
    pub short_name: Option<String>,
    /// Its name's last line may be a heading or a label instead.
    pub name_unclear: bool,
    /// From the top.
    pub name_lines: Vec<&'t [Token<'a>]>,
    pub lead: &'t [Token<'a>],
    pub fields: Fields<'a>,
    pub tie: Tie,
    /// The first and last of the lines that have its name and value.
    pub top: usize,
    bottom: usize,
    /// Its line also goes on with the name before it, which was this long.
    continues: Option<usize>,
}

/// How the name and the value belong together.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Tie {
    /// On one line, or in one row of cells.
    Beside,
    /// A label such as `Result:` marks the value, under the name.
    Labelled,
    /// The value is under the name, with nothing to mark it.
    Under,
    /// A further unit or date of the entry before.
    Follows,
    /// The value stands alone near the name, as all the page's values do.
    Card,
    /// The name is the title of the value's column.
    Sideways,
    /// They are on one line, and that is all.
    Loose,
}

/// A region's entries.
///
/// Each pass takes lines that later ones then cannot, so the surest evidence goes first.
pub(crate) fn entries<'t, 'a>(
    lines: &[&'t [Token<'a>]],
    parts: &[Parts<'t, 'a>],
    table: Table<'_, 'a>,
    rules: &Rules,
) -> Vec<Entry<'t, 'a>> {
    let (mut sheet, valued) = Sheet::new(lines, parts, table, rules);
    let mut entries: Vec<Entry<'t, 'a>> = Vec::new();
    for (at, fields) in valued {
        if let Some(entry) = sheet.entry(at, fields, entries.last()) {
            sheet.taken[at] = true;
            entries.push(entry);
        }
    }
    for entry in entries.iter_mut().filter(|entry| entry.tie == Tie::Beside) {
        sheet.complete_name(entry);
    }
    for (at, entry) in entries.iter_mut().enumerate() {
        sheet.reach_up(entry, at == 0);
    }
    for entry in &mut entries {
        sheet.reach_down(entry);
        // A block's heading also starts a section.
        sheet.taken[entry.top] &= entry.tie != Tie::Labelled;
    }
    for at in 1..entries.len() {
        if let [.., before, entry] = &mut entries[..=at] {
            entry.inherit_name(before);
        }
    }
    entries
}

impl<'t, 'a> Entry<'t, 'a> {
    /// An entry for line `at`, whose tokens are `own`.
    pub fn new(at: usize, own: &'t [Token<'a>], name: &'t [Token<'a>], fields: Fields<'a>, tie: Tie) -> Self {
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
            tie,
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

    /// Whether it prints its range before its value; nothing if it has no range on that line.
    pub fn range_first(&self) -> Option<bool> {
        let reading = self.fields.current()?;
        let band = reading.bands.first().filter(|band| {
            band.first.is_beside(&reading.value) && !self.name_lines[0].iter().any(|word| word.is(&band.first))
        })?;
        Some(band.first.start < reading.value.start)
    }

    /// A second unit has the name above it, and `Absolute` under `Lymphocytes` completes it.
    fn inherit_name(&mut self, before: &mut Self) {
        if let Some(rest) = self.continues.and_then(|length| self.name.get(length..)) {
            before.name.push_str(rest);
            before.name_lines.clone_from(&self.name_lines);
        }
        if self.tie == Tie::Follows {
            self.name.clone_from(&before.name);
            self.other_names.clone_from(&before.other_names);
        } else if Meaning::of(&self.name).is(Sense::PartColumn) {
            let whole = join(&before.name, &self.name);
            let is_percent = |entry: &Self| entry.fields.unit().is_some_and(|unit| unit.text() == "%");
            let fits = self.fields.unit().and_then(|unit| unit_fits(&whole, unit.text()));
            if fits.unwrap_or(is_percent(before) != is_percent(self)) {
                self.short_name = Some(std::mem::replace(&mut self.name, whole));
            }
        }
    }
}
