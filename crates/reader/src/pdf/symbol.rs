//! Fonts whose codes are not those of ordinary text: Symbol, and fonts of pictures.

/// Where word processors put such a font's codes in the private use area.
const PRIVATE_START: u32 = 0xf000;

/// The Symbol encoding (ISO 32000-1, D.5) from code 0x20 and from code 0xA0. The pieces of large brackets follow.
const LOW: &str = " !∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~";
const HIGH: &str = "€ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Family {
    #[default]
    Text,
    Symbol,
    Pictures,
}

impl Family {
    pub fn of(font_name: &str) -> Self {
        let name = font_name.rsplit('+').next().unwrap_or_default().to_ascii_lowercase();
        match name.split([',', '-']).next().unwrap_or_default() {
            "symbol" | "symbolmt" | "symbolps" | "symbolstd" | "standardsyml" | "standardsymbolsps" => Self::Symbol,
            name if name.starts_with("wingdings") || name == "webdings" || name == "marlett" => Self::Pictures,
            _ => Self::Text,
        }
    }

    /// What a font of this family draws for `code`: a private-use character where that has no known meaning.
    pub fn at(self, code: u8) -> char {
        let known = match (self, code) {
            (_, b' ') => Some(' '),
            (Self::Symbol, 0x21..0x7f) => LOW.chars().nth(usize::from(code - 0x20)),
            (Self::Symbol, 0xa0..) => HIGH.chars().nth(usize::from(code - 0xa0)),
            _ => None,
        };
        known.or(char::from_u32(PRIVATE_START + u32::from(code))).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    /// Fixes a mapped character. PDF writers map these fonts' glyphs to their raw codes, or to the private use area.
    /// Symbol has no Latin letters, so its `m` is the `µ` of `µg`.
    pub fn correct(self, mapped: char) -> char {
        let code = match (self, u8::try_from(mapped)) {
            (Self::Text, _) => None,
            (_, Err(_)) => private_code(mapped),
            (_, Ok(_)) if mapped.is_whitespace() || mapped.is_control() => None,
            (Self::Symbol, Ok(_)) if LOW.contains(mapped) || HIGH.contains(mapped) || mapped == '·' => None,
            (_, Ok(code)) => Some(code),
        };
        code.map_or(mapped, |code| self.at(code))
    }
}

pub(super) fn is_private(character: char) -> bool {
    matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// Whether a glyph's name explains its private-use character. Fonts of pictures that were made from a text font
/// still call the glyph at U+F041 `A`.
pub(super) fn explains(name: char, private: char) -> bool {
    !is_private(name) && !name.is_whitespace() && private_code(private).map(char::from) != Some(name)
}

fn private_code(character: char) -> Option<u8> {
    u32::from(character).checked_sub(PRIVATE_START)?.try_into().ok()
}
