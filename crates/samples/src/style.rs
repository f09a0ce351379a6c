//! One laboratory's house style, as independent seeded choices.

use fastrand::Rng;

use crate::font::Family;
use crate::notation::{DateStyle, Notation, RangeStyle, UnitStyle};
use crate::random::{chance, pick};
use crate::{Format, Language, language::Wording};

pub(crate) struct Style {
    pub wording: Wording,
    pub notation: Notation,
    pub table: TableStyle,
    pub look: Look,
    /// Prints the family name first, in capitals.
    pub family_name_first: bool,
}

/// What goes into the table, whatever the file format.
pub(crate) struct TableStyle {
    pub order: [Role; 3],
    pub shape: Shape,
    pub header: bool,
    pub codes: bool,
    pub value_align: Align,
    pub unit_place: UnitPlace,
    pub flag_place: FlagPlace,
    /// The marks for low and high.
    pub flags: [&'static str; 2],
    /// Names wrap at this many characters.
    pub name_width: usize,
    pub capitals: bool,
    pub method_lines: bool,
    pub two_units: bool,
    pub bands: bool,
    pub comments: bool,
    pub footnotes: bool,
    /// Word results, pending results and results under the limit of detection.
    pub odd_results: bool,
}

/// How a page is drawn.
pub(crate) struct Look {
    pub family: Family,
    pub size: f32,
    pub leading: f32,
    pub accent: [f32; 3],
    pub banner: bool,
    pub rules: Rules,
    pub header_each_section: bool,
    pub header_each_page: bool,
    /// Where a one-line cell sits beside a taller one: 0 at the top, 1 at the bottom.
    pub vertical: f32,
    pub superscripts: bool,
    pub watermark: bool,
    pub field_columns: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Code,
    Name,
    Value,
    Flag,
    Unit,
    Range,
    /// The result of this many visits ago.
    Earlier(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Single,
    SideBySide,
    Earlier { date_in_header: bool },
    Cumulative { earlier: usize, newest_first: bool },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnitPlace {
    Column,
    AfterValue,
    AfterRange,
    InName,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FlagPlace {
    ColumnAfterValue,
    ColumnBeforeValue,
    LastColumn,
    AfterValue,
    BoldOnly,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rules {
    None,
    Lines,
    Stripes,
    Grid,
}

const ACCENTS: [[f32; 3]; 5] =
    [[0.09, 0.25, 0.42], [0.0, 0.38, 0.36], [0.45, 0.1, 0.16], [0.15, 0.15, 0.15], [0.25, 0.2, 0.5]];

impl Style {
    /// Five labelled columns, conventional units, unambiguous dates and no traps.
    pub fn plain(language: Language) -> Self {
        let english = language == Language::English;
        Self {
            wording: Wording { language, variant: 0 },
            notation: Notation {
                decimal_comma: !english,
                si: false,
                units: UnitStyle::Standard,
                ranges: RangeStyle::Spaced,
                dates: if english { DateStyle::Named } else { DateStyle::Iso },
            },
            table: TableStyle {
                order: [Role::Value, Role::Unit, Role::Range],
                shape: Shape::Single,
                header: true,
                codes: false,
                value_align: Align::Right,
                unit_place: UnitPlace::Column,
                flag_place: FlagPlace::ColumnAfterValue,
                flags: ["L", "H"],
                name_width: usize::MAX,
                capitals: false,
                method_lines: false,
                two_units: false,
                bands: false,
                comments: false,
                footnotes: false,
                odd_results: false,
            },
            look: Look {
                family: Family::Helvetica,
                size: 10.0,
                leading: 1.9,
                accent: ACCENTS[0],
                banner: true,
                rules: Rules::Stripes,
                header_each_section: false,
                header_each_page: true,
                vertical: 0.0,
                superscripts: true,
                watermark: false,
                field_columns: 2,
            },
            family_name_first: false,
        }
    }

    pub fn draw(rng: &mut Rng, language: Language, format: Format) -> Self {
        let wording = Wording { language, variant: rng.u16(..).into() };
        let table = TableStyle::draw(rng, wording, format);
        let mut notation = Notation::draw(rng, language);
        notation.si &= !table.two_units;
        let mut look = Look::draw(rng);
        // The first band or unit belongs on the name's line.
        if table.bands || table.two_units {
            look.vertical = 0.0;
        }
        Self { wording, notation, table, look, family_name_first: rng.bool() }
    }
}

impl TableStyle {
    fn draw(rng: &mut Rng, wording: Wording, format: Format) -> Self {
        use {FlagPlace as F, Role::*, UnitPlace as U};
        let shape = match rng.u8(..10) {
            0 => Shape::SideBySide,
            1 | 2 => Shape::Earlier { date_in_header: rng.bool() },
            3 => Shape::Cumulative { earlier: rng.u8(2..5).into(), newest_first: rng.bool() },
            _ => Shape::Single,
        };
        let cumulative = matches!(shape, Shape::Cumulative { .. });
        let roomy = !cumulative && shape != Shape::SideBySide;
        let markdown = format == Format::Markdown;
        let unit_place = match pick(rng, &[U::Column, U::Column, U::Column, U::AfterValue, U::AfterRange, U::InName]) {
            U::AfterValue if cumulative => U::Column,
            place => place,
        };
        let flag_place = if cumulative {
            pick(rng, &[F::AfterValue, F::BoldOnly])
        } else {
            pick(rng, &[F::ColumnAfterValue, F::ColumnBeforeValue, F::LastColumn, F::AfterValue, F::BoldOnly])
        };
        let (usual, words) = ([Value, Unit, Range], [wording.phrase("low"), wording.phrase("high")]);
        let orders = [usual, usual, [Value, Range, Unit], [Unit, Range, Value], [Range, Unit, Value]];
        let two_units = shape == Shape::Single && !markdown && unit_place != U::InName && chance(rng, 25);
        Self {
            order: pick(rng, if cumulative { &orders[2..] } else { &orders }),
            shape,
            header: shape != Shape::Single || markdown || chance(rng, 75),
            codes: roomy && chance(rng, 12),
            value_align: pick(rng, &[Align::Left, Align::Right, Align::Right, Align::Centre]),
            unit_place,
            flag_place,
            flags: pick(rng, &[["L", "H"], ["L", "H"], ["-", "+"], ["*", "*"], ["(L)", "(H)"], words]),
            name_width: if markdown { usize::MAX } else { pick(rng, &[18, 22, if roomy { 48 } else { 20 }]) },
            capitals: chance(rng, 15),
            method_lines: roomy && !markdown && chance(rng, 30),
            two_units,
            bands: roomy && !two_units && chance(rng, 30),
            comments: roomy && chance(rng, 40),
            footnotes: roomy && chance(rng, 25),
            odd_results: !cumulative && chance(rng, 60),
        }
    }
}

impl Look {
    fn draw(rng: &mut Rng) -> Self {
        Self {
            family: pick(rng, &[Family::Helvetica, Family::Helvetica, Family::Times, Family::Courier]),
            size: pick(rng, &[8.0, 9.0, 9.5, 10.0]),
            leading: pick(rng, &[1.25, 1.45, 1.7, 2.0]),
            accent: pick(rng, &ACCENTS),
            banner: rng.bool(),
            rules: pick(rng, &[Rules::None, Rules::None, Rules::Lines, Rules::Stripes, Rules::Grid]),
            header_each_section: chance(rng, 30),
            header_each_page: chance(rng, 70),
            vertical: pick(rng, &[0.0, 0.0, 0.0, 0.5, 1.0]),
            superscripts: rng.bool(),
            watermark: chance(rng, 20),
            field_columns: pick(rng, &[1, 2, 2, 3]),
        }
    }
}
