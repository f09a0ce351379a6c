//! Detects fonts whose text mapping gives one character while the font itself names another.
//!
//! Subset fonts often have meaningless names and codes. So a font's own names are trusted only if most agree with its
//! mapping, or if they differ from it only in digits.

use foldhash::HashMap;
use hayro::hayro_interpret::font::FontData;
use hayro::hayro_interpret::hayro_cmap::{BfString, CMap};
use hayro::hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro::kurbo::Rect;
use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size};
use skrifa::raw::TableProvider;
use skrifa::raw::ps::agl::name_to_char;
use skrifa::raw::types::Version16Dot16;
use skrifa::{FontRef, GlyphId, MetadataProvider};

use super::symbol::explains;

/// How a font's own names compare with its mapping.
#[derive(Default)]
pub(super) struct Tally {
    agreeing: usize,
    differing: usize,
    digit_for_digit: usize,
}

impl Tally {
    pub fn add(&mut self, mapped: char, own: Option<char>) {
        self.agreeing += usize::from(own.is_none());
        self.differing += usize::from(own.is_some());
        self.digit_for_digit += usize::from(own.is_some_and(|own| own.is_ascii_digit() && mapped.is_ascii_digit()));
    }

    pub fn is_meaningful(&self) -> bool {
        self.agreeing > self.differing || self.differing == self.digit_for_digit
    }
}

/// The font's name for a glyph, if it is not `mapped` and the difference could change a result.
pub(super) fn contradiction(mapped: char, own: &[char]) -> Option<char> {
    let plain = |character: char| match character {
        '\u{ad}' | '\u{2010}'..='\u{2015}' | '−' => '-',
        'μ' => 'µ',
        _ => character.to_ascii_lowercase(),
    };
    let matters = |character: char| character.is_ascii_alphanumeric() || "<>≤≥+-.,/%µ".contains(plain(character));
    let same = own.iter().any(|own| plain(*own) == plain(mapped));
    own.iter().copied().find(|own| !same && matters(*own) && matters(mapped))
}

/// Infers an unmapped glyph's character when two things agree: its code in Windows-1252, and its index in TrueType's
/// standard glyph order (the Macintosh encoding without control codes).
pub(super) fn by_standard_order(code: u32, glyph: u32) -> Option<char> {
    let code = [u8::try_from(code).ok()?];
    let text = encoding_rs::WINDOWS_1252.decode_without_bom_handling(&code).0;
    let (macintosh, _, unmappable) = encoding_rs::MACINTOSH.encode(&text);
    let place = match *macintosh {
        [ascii @ 0x20..=0x7e] => ascii - 29,
        [high @ 0x80..=0xff] => high - 30,
        _ => return None,
    };
    text.chars().next().filter(|_| !unmappable && u32::from(place) == glyph)
}

/// The character map and glyph names of a TrueType or OpenType font.
pub(super) struct OwnNames {
    data: FontData,
    by_glyph: Vec<(u32, char)>,
}

impl OwnNames {
    pub fn new(data: FontData) -> Option<Self> {
        let map = FontRef::new((*data).as_ref()).ok()?.charmap();
        // A symbol font's map holds codes, not characters.
        let pairs = map.mappings().filter(|_| !map.is_symbol()).take(usize::from(u16::MAX));
        let mut by_glyph: Vec<_> = pairs.filter_map(|(code, id)| Some((id.to_u32(), char::from_u32(code)?))).collect();
        by_glyph.sort_unstable();
        Some(Self { data, by_glyph })
    }

    pub fn of(&self, glyph: u32) -> Vec<char> {
        let from = self.by_glyph.partition_point(|(id, _)| *id < glyph);
        let mapped = self.by_glyph[from..].iter().take_while(|(id, _)| *id == glyph).map(|(_, character)| *character);
        let mut own: Vec<char> = mapped.filter(|character| !character.is_control()).collect();
        if own.is_empty() {
            own.extend(self.name(glyph));
        }
        own
    }

    /// The character that the glyph's name stands for.
    pub fn name(&self, glyph: u32) -> Option<char> {
        let font = FontRef::new((*self.data).as_ref()).ok()?;
        // Version 1 of the `post` table has no names. It only claims the 258 standard Macintosh glyphs, so check the
        // count.
        if font.post().is_ok_and(|table| table.version() == Version16Dot16::VERSION_1_0)
            && font.maxp().is_ok_and(|table| table.num_glyphs() != 258)
        {
            return None;
        }
        let name = font.glyph_names().get(GlyphId::new(glyph)).filter(|name| !name.is_synthesized())?;
        name_to_char(name.as_str())
    }

    /// In thousandths of an em, the ink of the glyph that a symbol character map has for `code`.
    pub fn symbol_ink(&self, code: u8) -> Option<Rect> {
        let font = FontRef::new((*self.data).as_ref()).ok()?;
        let glyph = Some(font.charmap()).filter(Charmap::is_symbol)?.map(code)?;
        let ink = font.glyph_metrics(Size::new(1000.0), LocationRef::default()).bounds(glyph)?;
        Some(Rect::new(ink.x_min.into(), ink.y_min.into(), ink.x_max.into(), ink.y_max.into()))
            .filter(|ink| ink.area() > 0.0)
    }

    /// The one ordinary character that the font also has for the glyph that is mapped to `private`.
    pub fn explain(&self, glyph: u32, private: char) -> Option<char> {
        let own = self.of(glyph);
        let alias = match own.as_slice() {
            [alias, other] if *other == private => Some(*alias),
            _ => None,
        };
        alias.into_iter().chain(self.name(glyph)).find(|name| explains(*name, private))
    }
}

/// The codes for which a one-byte font's encoding contradicts its text mapping.
///
/// The interpreter does not say which font dictionary drew a glyph, so glyphs are keyed by code and text.
#[derive(Default)]
pub(super) struct Encodings {
    contradictions: HashMap<(u32, char), char>,
}

impl Encodings {
    pub fn own_name(&self, code: u32, mapped: char) -> Option<char> {
        self.contradictions.get(&(code, mapped)).copied()
    }

    pub fn add(&mut self, font: &Dict<'_>, map: &CMap) {
        self.contradictions.extend(contradictions(font, map).unwrap_or_default());
    }
}

/// A one-byte font's mapping from codes to text.
pub(super) fn to_unicode(font: &Dict<'_>) -> Option<CMap> {
    font.get::<Name>(b"Subtype").filter(|subtype| subtype.as_str() != "Type0")?;
    CMap::parse(&font.get::<Stream>(b"ToUnicode")?.decoded_data().ok()?, |_| None)
}

fn contradictions(font: &Dict<'_>, map: &CMap) -> Option<Vec<((u32, char), char)>> {
    let named = differences(font);
    let (mut tally, mut found) = (Tally::default(), Vec::new());
    for code in 0..=u8::MAX {
        // Every standard encoding agrees with ASCII on what matters, and so do most built-in ones.
        let own = named.get(&code).copied().unwrap_or(code.is_ascii_graphic().then_some(code.into()));
        if let (Some(own), Some(BfString::Char(mapped))) = (own, map.lookup_bf_string(code.into())) {
            let differs = contradiction(mapped, &[own]);
            tally.add(mapped, differs.or((own != mapped).then_some(own)));
            found.extend(differs.map(|own| ((code.into(), mapped), own)));
        }
    }
    let has_encoding = font.contains_key(b"Encoding") || !font.contains_key(b"FontDescriptor");
    let is_symbol = font.get::<Name>(b"BaseFont").is_some_and(|name| name.as_str().contains("Symbol"));
    if !has_encoding || is_symbol {
        found.retain(|((_, mapped), own)| mapped.is_ascii_digit() && own.is_ascii_digit());
    }
    tally.is_meaningful().then_some(found)
}

/// The codes that a font's encoding gives glyph names to, with the character that each name stands for.
pub(super) fn differences(font: &Dict<'_>) -> HashMap<u8, Option<char>> {
    let list = font.get::<Dict>(b"Encoding").and_then(|encoding| encoding.get::<Array>(b"Differences"));
    let (mut named, mut code) = (HashMap::default(), 0);
    for entry in list.iter().flat_map(|list| list.iter::<Object>()) {
        match entry {
            Object::Number(number) => code = number.as_i64(),
            Object::Name(name) => {
                named.extend(u8::try_from(code).map(|code| (code, name_to_char(name.as_str()))));
                code = code.saturating_add(1);
            }
            _ => {}
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use super::by_standard_order;

    #[test]
    fn a_code_is_read_only_where_its_glyph_has_the_standard_place() {
        let read =
            [(0x37, 26), (0x41, 36), (0xb5, 151), (0xe0, 106)].map(|(code, glyph)| by_standard_order(code, glyph));
        assert_eq!(read, ['7', 'A', 'µ', 'à'].map(Some));
        assert!(
            [(0x37, 0x37), (0x37, 27), (26, 26), (0x137, 26)]
                .iter()
                .all(|(code, glyph)| by_standard_order(*code, *glyph).is_none())
        );
    }
}
