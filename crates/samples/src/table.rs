//! Turns results into the table's cells, and labels each row as it is printed.

use fastrand::Rng;
use jiff::civil::Date;

use crate::Row;
use crate::catalogue::{Outcome, Scale, Test};
use crate::random::chance;
use crate::sheet::{Cell, Column, Line};
use crate::style::{Align, FlagPlace, Role, Shape, Style, UnitPlace};

pub(crate) struct Table<'a> {
    style: &'a Style,
    /// The collection date, then those of earlier visits.
    visits: &'a [Date],
    roles: Vec<Role>,
}

impl<'a> Table<'a> {
    pub fn new(style: &'a Style, visits: &'a [Date]) -> Self {
        let table = &style.table;
        let mut roles = if table.codes { vec![Role::Code, Role::Name] } else { vec![Role::Name] };
        for role in table.order {
            match (role, table.shape, table.flag_place) {
                (Role::Unit, ..) if table.unit_place != UnitPlace::Column => {}
                (Role::Value, Shape::Cumulative { earlier, newest_first }, _) => {
                    let mut dated: Vec<_> = [role].into_iter().chain((1..=earlier).map(Role::Earlier)).collect();
                    if !newest_first {
                        dated.reverse();
                    }
                    roles.extend(dated);
                }
                (Role::Value, _, FlagPlace::ColumnBeforeValue) => roles.extend([Role::Flag, role]),
                (Role::Value, _, FlagPlace::ColumnAfterValue) => roles.extend([role, Role::Flag]),
                _ => roles.push(role),
            }
        }
        roles.extend((table.flag_place == FlagPlace::LastColumn).then_some(Role::Flag));
        roles.extend(matches!(table.shape, Shape::Earlier { .. }).then_some(Role::Earlier(1)));
        Self { style, visits, roles }
    }

    pub fn columns(&self) -> Vec<Column> {
        let copies = if self.style.table.shape == Shape::SideBySide { 2 } else { 1 };
        self.roles.repeat(copies).into_iter().map(|role| self.column(role)).collect()
    }

    pub fn lines(&self, results: &[(&Test, Outcome)], rng: &mut Rng) -> Vec<Line> {
        let mut lines: Vec<_> = results.iter().map(|&(test, outcome)| self.line(test, outcome, rng)).collect();
        if self.style.table.odd_results && results.iter().any(|(test, _)| test.panel == "other") {
            lines.push(self.word_line());
        }
        if self.style.table.shape == Shape::SideBySide {
            let right = lines.split_off(lines.len().div_ceil(2));
            for (left, right) in lines.iter_mut().zip(right) {
                left.cells.extend(right.cells);
                left.rows.extend(right.rows);
            }
        }
        lines
    }

    fn column(&self, role: Role) -> Column {
        let phrase = |key| self.style.wording.phrase(key).to_owned();
        let lines = match (role, self.style.table.shape) {
            (Role::Value, Shape::Cumulative { .. }) => vec![self.date(0)],
            (Role::Earlier(visit), Shape::Cumulative { .. }) => vec![self.date(visit)],
            (Role::Earlier(visit), Shape::Earlier { date_in_header: true }) => {
                vec![phrase("earlier"), self.date(visit)]
            }
            (Role::Earlier(_), _) => vec![phrase("earlier")],
            (Role::Code, _) => vec![phrase("code")],
            (Role::Name, _) => vec![phrase("name")],
            (Role::Value, _) => vec![phrase("value")],
            (Role::Flag, _) if self.style.table.flag_place == FlagPlace::ColumnBeforeValue => vec![String::new()],
            (Role::Flag, _) => vec![phrase("flag")],
            (Role::Unit, _) => vec![phrase("unit")],
            (Role::Range, _) => vec![phrase("range")],
        };
        let numeric = matches!(role, Role::Value | Role::Earlier(_));
        let align = if numeric { self.style.table.value_align } else { Align::Left };
        Column { title: Cell { lines, bold: true, marked: false }, align }
    }

    fn line(&self, test: &Test, outcome: Outcome, rng: &mut Rng) -> Line {
        let Style { table, notation, wording, .. } = self.style;
        let scale = notation.scale(test);
        let mut current = vec![self.row(test, outcome, scale, 0)];
        if table.two_units && test.si.factor != 1.0 && matches!(outcome, Outcome::Measured(_)) {
            current.push(self.row(test, outcome, test.si, 0));
            current.iter_mut().for_each(|row| row.notes.push("two-units".into()));
        }
        let mut line = Line::default();
        for &role in &self.roles {
            let each =
                |text: &dyn Fn(&Row) -> String| Cell { lines: current.iter().map(text).collect(), ..Cell::default() };
            let cell = match role {
                Role::Code => Cell::new(rng.u16(1000..10_000).to_string()),
                Role::Name => self.name_cell(&current[0]),
                Role::Value if matches!(outcome, Outcome::Pending) => Cell::new(wording.phrase("pending")),
                Role::Value => Cell {
                    bold: side(&current[0]).is_some(),
                    marked: table.footnotes && chance(rng, 12),
                    ..each(&|row| self.value_text(row))
                },
                Role::Flag => each(&|row| row.flag.clone()),
                Role::Unit => each(&|row| row.unit.clone()),
                Role::Range if table.bands && test.panel == "lipids" && test.high.is_some() => {
                    self.bands(test, &current[0])
                }
                Role::Range => each(&|row| self.range_text(row)),
                Role::Earlier(_) if chance(rng, 20) => Cell::default(),
                Role::Earlier(visit) => {
                    let earlier = self.row(test, Outcome::Measured(test.draw(rng)), scale, visit);
                    self.earlier_cell(earlier, visit, &mut current[0], &mut line.rows)
                }
            };
            line.cells.push(cell);
        }
        if table.method_lines && !test.method.is_empty() {
            line.remarks.push(format!("{}: {}", wording.phrase("method"), test.method));
        }
        if let Some(high) = test.high.filter(|_| table.comments && chance(rng, 12)) {
            let limit = format!("{} {}", notation.number(&digits(high * 1.25, scale)), current[0].unit);
            line.remarks.push(wording.phrase("comment").replace('#', limit.trim_end()));
        }
        line.rows.extend(current.into_iter().filter(|row| !row.value.is_empty()));
        line
    }

    fn word_line(&self) -> Line {
        let wording = self.style.wording;
        let cell = |role: &Role| match role {
            Role::Name => Cell::wrapped(wording.phrase("antigen"), self.style.table.name_width),
            Role::Value | Role::Range => Cell::new(wording.phrase("negative")),
            _ => Cell::default(),
        };
        Line { cells: self.roles.iter().map(cell).collect(), ..Line::default() }
    }

    fn row(&self, test: &Test, outcome: Outcome, scale: Scale, visit: usize) -> Row {
        let Style { table, notation, wording, .. } = self.style;
        let name = wording.choose(&test.names);
        let [ref_low, ref_high] =
            [test.low, test.high].map(|limit| limit.map(|at| digits(at, scale)).unwrap_or_default());
        let (comparator, value) = match outcome {
            Outcome::Measured(value) => ("", digits(value, scale)),
            Outcome::Below(limit) => ("<", digits(limit, scale)),
            Outcome::Pending => ("", String::new()),
        };
        let cumulative = matches!(table.shape, Shape::Cumulative { .. });
        let mut row = Row {
            page: 1,
            analyte: if table.capitals { name.to_uppercase() } else { name.into() },
            comparator: comparator.into(),
            value,
            unit: notation.unit(scale),
            ref_text: notation.range(&ref_low, &ref_high, *wording),
            ref_low,
            ref_high,
            flag: String::new(),
            collected: self.visits[visit],
            notes: cumulative.then(|| "cumulative".into()).into_iter().collect(),
        };
        if let Some(side) = side(&row).filter(|_| table.flag_place != FlagPlace::BoldOnly) {
            row.flag = table.flags[side].into();
        }
        row
    }

    fn name_cell(&self, row: &Row) -> Cell {
        let table = &self.style.table;
        if table.unit_place == UnitPlace::InName && !row.unit.is_empty() {
            return Cell::wrapped(&format!("{} ({})", row.analyte, row.unit), table.name_width);
        }
        Cell::wrapped(&row.analyte, table.name_width)
    }

    fn value_text(&self, row: &Row) -> String {
        let table = &self.style.table;
        let number = format!("{}{}", row.comparator, self.style.notation.number(&row.value));
        let unit = if table.unit_place == UnitPlace::AfterValue { row.unit.as_str() } else { "" };
        let flag = if table.flag_place == FlagPlace::AfterValue { row.flag.as_str() } else { "" };
        spaced(&[&number, unit, flag])
    }

    fn range_text(&self, row: &Row) -> String {
        let unit = if self.style.table.unit_place == UnitPlace::AfterRange { row.unit.as_str() } else { "" };
        spaced(&[&row.ref_text, unit])
    }

    fn bands(&self, test: &Test, row: &Row) -> Cell {
        let Style { notation, wording, .. } = self.style;
        let upper = digits(test.high.unwrap_or_default() * 1.2, notation.scale(test));
        let lines = vec![
            format!("{}: {}", wording.phrase("desirable"), self.range_text(row)),
            format!("{}: {}", wording.phrase("borderline"), notation.range(&row.ref_high, &upper, *wording)),
            format!("{}: {}", wording.phrase("high"), notation.range(&upper, "", *wording)),
        ];
        Cell { lines, ..Cell::default() }
    }

    /// On a cumulative sheet an earlier result is a row of its own; elsewhere it is a note on the current one.
    fn earlier_cell(&self, earlier: Row, visit: usize, current: &mut Row, rows: &mut Vec<Row>) -> Cell {
        let Shape::Earlier { date_in_header } = self.style.table.shape else {
            let cell = Cell { bold: side(&earlier).is_some(), ..Cell::new(self.value_text(&earlier)) };
            rows.push(earlier);
            return cell;
        };
        current.notes.push(format!("previous={}", earlier.value));
        let number = self.style.notation.number(&earlier.value);
        Cell::new(if date_in_header { number } else { format!("{number} ({})", self.date(visit)) })
    }

    fn date(&self, visit: usize) -> String {
        self.style.notation.date(self.visits[visit], self.style.wording)
    }
}

/// 0 if the printed value is under its printed range, 1 if it is over.
fn side(row: &Row) -> Option<usize> {
    let value: f64 = row.value.parse().ok()?;
    let (low, high) = (row.ref_low.parse().unwrap_or(f64::MIN), row.ref_high.parse().unwrap_or(f64::MAX));
    [value < low, value > high].iter().position(|&outside| outside)
}

fn digits(conventional: f64, scale: Scale) -> String {
    format!("{:.*}", scale.decimals, conventional * scale.factor)
}

fn spaced(parts: &[&str]) -> String {
    parts.iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(" ")
}
