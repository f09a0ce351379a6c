//! Characters as fonts store them, turned into the text that a person reads.

use unicode_normalization::UnicodeNormalization;

/// Zero-width and direction marks.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Whether a glyph's text has nothing to read.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || is_invisible(character))
}

/// The combining form of an accent, which some typesetters draw as a glyph of its own.
pub(crate) fn combining_accent(character: char) -> Option<char> {
    const SPACING: [char; 13] = ['`', '´', 'ˆ', '˜', '¯', '˘', '˙', '¨', '˚', '˝', 'ˇ', '¸', '˛'];
    const COMBINING: [char; 13] = [
        '\u{300}', '\u{301}', '\u{302}', '\u{303}', '\u{304}', '\u{306}', '\u{307}', '\u{308}', '\u{30a}', '\u{30b}',
        '\u{30c}', '\u{327}', '\u{328}',
    ];
    match character {
        '\u{300}'..='\u{36f}' => Some(character),
        _ => SPACING.iter().position(|accent| *accent == character).map(|index| COMBINING[index]),
    }
}

/// Hebrew and Arabic letters, without the Arabic digits, which run left to right.
pub(crate) fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        && !matches!(character, '\u{660}'..='\u{66c}' | '\u{6f0}'..='\u{6f9}')
}

/// Spells out ligatures and presentation forms and composes accents. Raised digits and `µ` stay as they are.
pub(crate) fn tidy(text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    let mut plain = String::with_capacity(text.len());
    for character in text.chars().filter(|character| !is_invisible(*character)) {
        match character {
            // A soft hyphen that is drawn is a hyphen.
            '\u{ad}' | '\u{2010}' | '\u{2011}' => plain.push('-'),
            '\u{2f00}'..='\u{2fd5}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{ff5e}' => {
                plain.extend(std::iter::once(character).nfkc());
            }
            _ => plain.push(character),
        }
    }
    plain.nfc().collect()
}
