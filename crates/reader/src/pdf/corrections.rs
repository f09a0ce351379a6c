//! Corrects the text of one-byte fonts where the interpreter would have to guess.
//!
//! A code that the mapping lacks is read by its glyph name or by the font's encoding (ISO 32000-1, 9.10.2). But a
//! TrueType font that is marked as symbolic draws by code whatever its encoding (9.6.6.4), and subsets renumber their
//! glyphs. So such a font is trusted only if its glyphs have the shapes of their characters.

use std::ops::RangeInclusive;

use hayro::hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::{BfString, CMap};
use hayro::hayro_syntax::object::{Dict, Name};
use hayro::kurbo::Rect;

use super::inventory::ListedFont;
use super::mapping::{OwnNames, differences};
use super::probe::Probe;
use super::symbol::{Family, explains, is_private};

const UNKNOWN: char = char::REPLACEMENT_CHARACTER;
/// The flag of a font descriptor that says that the font has only Latin characters.
const NONSYMBOLIC: u32 = 1 << 5;

#[derive(Default)]
pub(super) struct CodeCorrections<'a> {
    tables: Vec<Table>,
    /// Ordinary fonts that are not embedded. They need tables only if a corrected font may use the same substitute.
    substituted: Vec<ListedFont<'a>>,
    corrects_substitute: bool,
}

/// For each code of a font, its glyph, and its meaning if that is not the interpreter's.
struct Table {
    program: u128,
    codes: Vec<(OutlineGlyph, Option<char>)>,
}

impl<'a> CodeCorrections<'a> {
    pub fn add(&mut self, listed: ListedFont<'a>, map: Option<&CMap>, probe: Probe<'_, 'a>) {
        let font = Font::new(&listed, map);
        let glyphs = if font.is_in_doubt() { probe.glyphs(&listed.list, &listed.name) } else { Vec::new() };
        let meanings = font.meanings(&glyphs);
        if meanings.iter().any(Option::is_some) {
            self.tables.extend(Table::new(glyphs, meanings));
            self.corrects_substitute |= !font.is_embedded;
        } else if !font.is_embedded {
            self.substituted.push(listed);
        }
        if self.corrects_substitute {
            let glyphs = self.substituted.drain(..).map(|listed| probe.glyphs(&listed.list, &listed.name));
            self.tables.extend(glyphs.filter_map(|glyphs| Table::new(glyphs, std::iter::repeat(None))));
        }
    }

    /// The correction for each glyph of a run. It is empty if the font needs none.
    ///
    /// The interpreter does not say which font drew a run, so every font that has all of its glyphs is tried.
    pub fn of(&self, run: &GlyphRun<'_, '_>) -> Vec<Option<char>> {
        let each = self.tables.iter().filter_map(|table| {
            let glyphs = run.glyphs().iter().map(|glyph| match &**glyph {
                Glyph::Outline(glyph) => table.meaning(glyph),
                Glyph::Type3(_) => None,
            });
            glyphs.collect::<Option<Vec<_>>>()
        });
        let agreed = |(a, b): (Option<char>, Option<char>)| if a == b { a } else { Some(UNKNOWN) };
        each.reduce(|a, b| a.into_iter().zip(b).map(agreed).collect()).unwrap_or_default()
    }
}

impl Table {
    fn new(glyphs: Vec<OutlineGlyph>, meanings: impl IntoIterator<Item = Option<char>>) -> Option<Self> {
        let program = glyphs.first()?.identifier().font_key();
        Some(Self { program, codes: glyphs.into_iter().zip(meanings).collect() })
    }

    /// `None` if the glyph is another font's.
    fn meaning(&self, glyph: &OutlineGlyph) -> Option<Option<char>> {
        let (own, meaning) = self.codes.get(glyph.char_code() as usize)?;
        let traits = |glyph: &OutlineGlyph| (glyph.glyph_id(), glyph.advance_width(), glyph.as_unicode());
        (glyph.identifier().font_key() == self.program && traits(own) == traits(glyph)).then_some(*meaning)
    }
}

/// What the dictionary of a one-byte font says.
struct Font<'f> {
    dictionary: &'f Dict<'f>,
    map: Option<&'f CMap>,
    family: Family,
    used: RangeInclusive<u8>,
    is_embedded: bool,
    /// It is an embedded TrueType font that finds its glyphs by code and not by name.
    draws_by_code: bool,
}

impl<'f> Font<'f> {
    fn new(listed: &'f ListedFont<'f>, map: Option<&'f CMap>) -> Self {
        let dictionary = &listed.font;
        let descriptor = dictionary.get::<Dict>(b"FontDescriptor").unwrap_or_default();
        let family = dictionary.get::<Name>(b"BaseFont").map(|name| Family::of(name.as_str())).unwrap_or_default();
        let is_symbolic = family != Family::Text || descriptor.get::<u32>(b"Flags").unwrap_or(0) & NONSYMBOLIC == 0;
        Self {
            dictionary,
            map,
            family,
            used: dictionary.get(b"FirstChar").unwrap_or(0)..=dictionary.get(b"LastChar").unwrap_or(u8::MAX),
            is_embedded: listed.is_embedded(),
            draws_by_code: is_symbolic && descriptor.contains_key(b"FontFile2"),
        }
    }

    fn stated(&self, code: u8) -> Option<BfString> {
        self.map?.lookup_bf_string(code.into())
    }

    fn is_in_doubt(&self) -> bool {
        self.family != Family::Text
            || self.used.clone().any(|code| match self.stated(code) {
                Some(BfString::Char(mapped)) => is_private(mapped),
                Some(BfString::String(_)) => false,
                None => self.draws_by_code && code > b' ',
            })
    }

    fn meanings(&self, glyphs: &[OutlineGlyph]) -> Vec<Option<char>> {
        let Some(first) = glyphs.first() else { return Vec::new() };
        let (named, names) =
            (differences(self.dictionary), first.font_data().and_then(|font| OwnNames::new(font.data)));
        let by_code = || glyphs.iter().zip(0..=u8::MAX);
        let is_drawn = |glyph: &OutlineGlyph| glyph.glyph_id().to_u32() != 0 && glyph.advance_width() != Some(0.0);
        let judged = by_code().filter(|(glyph, code)| {
            self.draws_by_code
                && is_drawn(glyph)
                && self.used.contains(code)
                && *code < 0x7f
                && !named.contains_key(code)
        });
        let inks =
            judged.map(|(glyph, code)| (code, glyph.outline().control_box())).filter(|(_, ink)| ink.area() > 0.0);
        let is_believed = self.keeps_its_codes(&inks.collect::<Vec<_>>());
        let meaning = |glyph: &OutlineGlyph, code: u8| match (self.stated(code), named.get(&code)) {
            (Some(BfString::Char(mapped)), Some(Some(name))) if is_private(mapped) && explains(*name, mapped) => {
                Some(*name)
            }
            (Some(BfString::Char(mapped)), _) => Some(self.family.correct(mapped)),
            (Some(BfString::String(_)), _) => None,
            (None, Some(name)) => name.map(|name| self.family.correct(name)),
            (None, None) if !self.is_embedded => (self.family != Family::Text).then(|| self.family.at(code)),
            (None, None) if self.family == Family::Pictures => Some(self.family.at(code)),
            (None, None) if self.draws_by_code && is_drawn(glyph) => {
                self.of_program(glyph, code, names.as_ref(), is_believed)
            }
            (None, None) => None,
        };
        let differs = |glyph: &OutlineGlyph, meaning: char| glyph.as_unicode() != Some(BfString::Char(meaning));
        by_code().map(|(glyph, code)| meaning(glyph, code).filter(|meaning| differs(glyph, *meaning))).collect()
    }

    /// The meaning of a glyph that is drawn by its code, and that neither the mapping nor the encoding names.
    fn of_program(&self, glyph: &OutlineGlyph, code: u8, names: Option<&OwnNames>, is_believed: bool) -> Option<char> {
        let id = glyph.glyph_id().to_u32();
        let base = self.dictionary.get::<Dict>(b"Encoding").and_then(|encoding| encoding.get::<Name>(b"BaseEncoding"));
        let has_base = base.or(self.dictionary.get(b"Encoding")).is_some();
        Some(match names.and_then(|names| names.name(id)) {
            _ if is_believed && has_base && self.family == Family::Text => return None,
            Some(name) => self.family.correct(name),
            None if glyph.outline().is_empty() => ' ',
            None if !is_believed => UNKNOWN,
            None if self.family == Family::Symbol => self.family.at(code),
            None if code.is_ascii_graphic() => code.into(),
            // The standard encodings differ above ASCII.
            None => names.and_then(|names| names.of(id).first().copied()).unwrap_or(UNKNOWN),
        })
    }

    /// Whether the glyphs' shapes, in thousandths of an em, fit their codes. A renumbered subset starts at 1 or 33, so
    /// it has letters where control codes and punctuation belong.
    fn keeps_its_codes(&self, inks: &[(u8, Rect)]) -> bool {
        let fits = |(code, ink): &(u8, Rect)| match code {
            ..=b' ' => false,
            b'!' => ink.width() < 0.45 * ink.height(),
            b'.' | b',' => ink.y1 < 350.0,
            b'-' => ink.height() < 250.0,
            b'"' | b'\'' if self.family == Family::Text => ink.y0 > 200.0,
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => ink.height() > 300.0,
            _ => true,
        };
        // A few narrow letters could pass for `!` and what follows it.
        let is_short_run =
            (1..12).contains(&inks.len()) && inks.iter().zip(b'!'..).all(|((code, _), next)| *code == next);
        inks.iter().all(fits) && !is_short_run
    }
}
