//! One value of an entry, before the document's number format and dates are applied.

use chartgate_reader::{Page, Rect};
use chartgate_terms::{Name, Specimen, Test, changes_test};

use crate::layout::{Column, Entry, Header, Reading, Role, looks_like_unit};
use crate::lexicon::{self, Sense, Senses};
use crate::methods::mentions_method;
use crate::names::{is_latin, is_minutes, join, split_unit, without_unit};
use crate::tokens::{Kind, SMALLER, Token, bounds_of, printed, ranges, spanning, text_of};
use crate::{Finding, Row};

pub(crate) struct Draft<'a> {
    pub page: u32,
    pub scanned: bool,
    pub naming: Naming<'a>,
    pub reading: Reading<'a>,
    /// Everything in the row's range cells.
    pub range: Vec<Token<'a>>,
    /// The row's date, and whether its column calls it the collection date.
    pub date: Option<(Token<'a>, bool)>,
    /// A time of day without a date, on or above the row, and whether it is labelled as the collection time.
    pub time: Option<(Token<'a>, bool)>,
    /// The dates of all the columns, on a cumulative sheet.
    pub series: Vec<Token<'a>>,
    /// The indexes of the headings above it, outermost first.
    pub headings: Vec<usize>,
    pub section: Option<&'a str>,
    /// The words that the row itself gives for its specimen.
    pub stated_specimen: Option<&'a str>,
    /// Words between its name and its value are not understood, and may be a specimen.
    pub has_aside: bool,
    /// Unexplained words are so close to the name that they may be part of it.
    pub has_qualifier: bool,
    pub text: String,
    pub bounds: Rect,
    /// The rest of a unit that wrapped.
    pub unit_half: Option<Token<'a>>,
    /// What looks like a unit on the row, where the value was given none.
    pub spare_unit: Option<Token<'a>>,
    /// What the verifier has found so far.
    pub findings: Vec<Finding>,
    pub unconfirmed: Vec<Finding>,
    pub is_in_table: bool,
    pub unproved_title: Option<Column<'a>>,
}

#[derive(Clone)]
pub(crate) struct Naming<'a> {
    pub analyte: String,
    pub parsed: Name,
    pub other_names: Vec<String>,
    /// Offered as another name unless it is some other row's.
    pub short_name: Option<String>,
    /// The unit in the name's brackets.
    pub unit: Option<String>,
    /// One token for each of its lines.
    pub lines: Vec<Token<'a>>,
}

/// The headings and dates that apply to an entry.
pub(crate) struct Scope<'a> {
    pub headings: Vec<usize>,
    pub section: Option<&'a str>,
    /// It is under a heading such as `Previous results`, with the date that this gives.
    pub earlier: Option<Option<Token<'a>>>,
    /// It is under a line such as `Collected 14:30`.
    pub time: Option<Token<'a>>,
}

/// One draft for each of an entry's values. An earlier result is kept only with its own date.
pub(crate) fn drafts<'a>(
    entry: &Entry<'_, 'a>,
    page: &Page,
    header: Option<&Header<'a>>,
    scope: &Scope<'a>,
) -> Vec<Draft<'a>> {
    let (naming, fields) = (Naming::of(entry, scope.section), &entry.fields);
    let (text, bounds) = text_and_bounds(entry);
    let name = bounds_of(&naming.lines);
    let spare_unit = entry.own.iter().find(|token| token.bounds.left >= name.right && looks_like_unit(token)).copied();
    let columns = header.into_iter().flat_map(|header| &header.columns).filter(|column| column.role == Role::Value);
    let series: Vec<Token<'a>> = columns.filter_map(|column| column.date).collect();
    let is_own = |reading: &&Reading<'a>| {
        reading.date.is_none_or(|date| {
            (date.baseline() - reading.value.baseline()).abs() < 0.9 * date.em() || reading.column.is_some()
        })
    };
    // A word on another line is more likely a band's label than an earlier result's flag.
    let flag =
        |reading: &Reading<'a>| reading.flag.filter(|flag| !reading.previous || flag.is_on_line_of(&reading.value));
    let readings =
        fields.readings.iter().filter(is_own).map(|own| Reading { flag: flag(own), ..own.clone() }).map(|reading| {
            match scope.earlier {
                Some(date) => {
                    Reading { previous: true, date: reading.date.or(fields.date.map(|own| own.0)).or(date), ..reading }
                }
                None => reading,
            }
        });
    let own_time =
        entry.own.iter().find(|token| token.kind == Kind::Time && entry.own.iter().all(|it| it.date().is_none()));
    let asides = || fields.asides.iter().filter(|aside| is_latin(aside.text()) && !mentions_method(aside.text()));
    // `IDL` just before `Cholesterol` is no code.
    let is_prefix = |word: &Token<'_>| {
        let is_close = name.left - word.bounds.right < 0.9 * word.em() && word.is_on_line_of(&entry.name_lines[0][0]);
        is_close && !word.is_flag() && word.text().chars().filter(|c| c.is_alphabetic()).count() > 1
    };
    let draft = |reading: Reading<'a>| Draft {
        page: page.number,
        scanned: page.scanned,
        naming: naming.clone(),
        range: fields.range.clone(),
        date: fields.date,
        time: own_time.map(|time| (*time, false)).or(scope.time.map(|time| (time, true))),
        series: series.clone(),
        headings: scope.headings.clone(),
        section: scope.section,
        stated_specimen: fields.specimen,
        has_aside: asides().next().is_some(),
        has_qualifier: entry.lead.last().is_some_and(is_prefix)
            || asides().any(|aside| aside.bounds.left - name.right < 1.5 * aside.em()),
        text: text.clone(),
        bounds,
        unit_half: fields.unit_half,
        spare_unit: spare_unit.filter(|_| reading.unit.is_none()),
        findings: Vec::new(),
        unconfirmed: Vec::new(),
        is_in_table: false,
        unproved_title: None,
        reading,
    };
    readings
        .filter(|reading| !reading.previous || reading.date.or(reading.column_date()).is_some())
        .map(draft)
        .collect()
}

impl<'a> Draft<'a> {
    pub fn unit(&self) -> Option<&str> {
        self.reading.unit.map(|unit| unit.text()).or(self.naming.unit.as_deref())
    }

    /// The specimen that its `row` was given.
    pub fn specimen(&self, row: &Row) -> Option<Specimen> {
        self.naming.parsed.specimen().or_else(|| Specimen::parse(row.specimen.as_deref()?))
    }

    /// The test that the name, unit and specimen of its `row` suggest.
    pub fn test(&self, row: &Row) -> Option<Test> {
        self.naming.parsed.identify(row.unit.as_deref(), self.specimen(row))
    }

    /// The row's range cells, or its own part of them where each of two units has a range.
    pub fn own_range(&self) -> Vec<Token<'a>> {
        let all = &self.range;
        match &self.reading.bands[..] {
            [only] if all.iter().any(Token::is_unit) || ranges::bands(all).len() > 1 => {
                let from = all.iter().position(|token| token.is(&only.first)).unwrap_or(0);
                let to = all.iter().position(|token| token.is(&only.last)).unwrap_or(from);
                all.get(from..=to).unwrap_or_default().to_vec()
            }
            [] if !ranges::bands(all).is_empty() => Vec::new(),
            _ if all.iter().all(|token| token.is_dash() || token.kind == Kind::Mark || token.is_unit()) => Vec::new(),
            _ => all.clone(),
        }
    }
}

impl<'a> Naming<'a> {
    fn of(entry: &Entry<'_, 'a>, section: Option<&str>) -> Self {
        let (mut name, mut parsed, mut other_names) =
            (entry.name.clone(), entry.parsed.clone(), entry.other_names.clone());
        // `Direct` under `Bilirubin`, and `IgG` under `Rubella` unless its unit is that of total IgG.
        let unit = entry.fields.unit().map(|unit| unit.text()).or(split_unit(&entry.name).map(|(_, unit)| unit));
        let generic = Senses::of(without_unit(&name)).is(Sense::Generic) || is_minutes(&name);
        let leans = generic && unit.is_none_or(|unit| parsed.fits(unit) != Some(true));
        let short = !parsed.is_known() && lexicon::words(&name).count() <= 3;
        if let Some(section) = section.filter(|section| (generic || short) && *section != name) {
            let whole = join(section, &name);
            let named = Name::parse(without_unit(&whole));
            if leans || named.is_known() {
                (parsed, name) = (named, whole);
            } else {
                other_names.push(whole);
            }
        }
        let (analyte, unit) = split_unit(&name).unzip();
        let analyte = analyte.unwrap_or(&name).to_owned();
        other_names.splice(..0, unit.map(|_| name.clone()));
        let short_name = entry.short_name.clone().or_else(|| without_small_print(entry.name_lines[0]));
        Self {
            short_name: short_name.filter(|short| *short != analyte),
            analyte,
            parsed,
            other_names,
            unit: unit.map(str::to_owned),
            lines: entry.name_lines.iter().map(|line| spanning(line, Kind::Word)).collect(),
        }
    }
}

/// A name without the method that follows it in smaller type.
fn without_small_print(name: &[Token<'_>]) -> Option<String> {
    let (large, small) = name.split_at(name.iter().position(|token| token.em() < SMALLER * name[0].em())?);
    let small = &small[..small
        .iter()
        .position(|token| token.text() == "(" && token.em() >= SMALLER * name[0].em())
        .unwrap_or(small.len())];
    let is_aside = text_of(small).len() > 3 && small[0].start > large.last()?.end && !changes_test(text_of(small));
    is_aside.then(|| text_of(large).to_owned())
}

/// The row's own words, line by line, and the box around them.
fn text_and_bounds(entry: &Entry<'_, '_>) -> (String, Rect) {
    let others = entry.name_lines.iter().copied().filter(|line| !line[0].is_on_line_of(&entry.own[0]));
    let mut lines: Vec<&[Token<'_>]> = others.chain([entry.own]).collect();
    lines.sort_by(|a, b| a[0].baseline().total_cmp(&b[0].baseline()));
    let text = lines.iter().map(|line| printed(line)).collect::<Vec<_>>().join(" ");
    (text, lines.iter().fold(bounds_of(entry.own), |all, line| all.union(&bounds_of(line))))
}
