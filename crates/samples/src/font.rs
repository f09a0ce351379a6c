//! The standard PDF fonts: names, one shared encoding, and widths.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::language::records;

pub(crate) static GLYPHS: LazyLock<BTreeMap<char, Glyph>> = LazyLock::new(|| {
    let glyph = |record: &Vec<&'static str>| {
        let widths = record[3..].iter().filter_map(|width| width.parse().ok()).collect();
        Some((record[1].chars().next()?, Glyph { code: record[0].parse().ok()?, name: record[2], widths }))
    };
    records(include_str!("../data/glyphs.tsv")).iter().filter_map(glyph).collect()
});

/// Codes are Latin-1, with Polish and Romanian letters in its gap from 128.
pub(crate) struct Glyph {
    pub code: u8,
    pub name: &'static str,
    widths: Vec<f32>,
}

#[derive(Clone, Copy)]
pub(crate) enum Family {
    Helvetica,
    Times,
    Courier,
}

#[derive(Clone, Copy)]
pub(crate) enum Face {
    Regular,
    Bold,
    Italic,
}

impl Face {
    pub const ALL: [Self; 3] = [Self::Regular, Self::Bold, Self::Italic];

    /// Its name among a page's resources.
    pub fn resource(self) -> &'static [u8] {
        [b"F1", b"F2", b"F3"][self as usize]
    }
}

impl Family {
    pub fn font_name(self, face: Face) -> &'static str {
        let names = match self {
            Self::Helvetica => ["Helvetica", "Helvetica-Bold", "Helvetica-Oblique"],
            Self::Times => ["Times-Roman", "Times-Bold", "Times-Italic"],
            Self::Courier => ["Courier", "Courier-Bold", "Courier-Oblique"],
        };
        names[face as usize]
    }

    /// In thousandths of the font size.
    pub fn advance(self, face: Face, glyph: &Glyph) -> f32 {
        match (self, face) {
            (Self::Courier, _) => 600.0,
            (Self::Helvetica, Face::Bold) => glyph.widths[1],
            (Self::Helvetica, _) => glyph.widths[0],
            (Self::Times, face) => glyph.widths[2 + face as usize],
        }
    }

    pub fn width(self, face: Face, size: f32, text: &str) -> f32 {
        glyphs(text).map(|glyph| self.advance(face, glyph)).sum::<f32>() * size / 1000.0
    }
}

/// A character that the fonts lack is printed as a question mark.
pub(crate) fn glyphs(text: &str) -> impl Iterator<Item = &'static Glyph> {
    text.chars().filter_map(|character| GLYPHS.get(&character).or(GLYPHS.get(&'?')))
}
