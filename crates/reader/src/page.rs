//! What a reader returns: pages of words that a person can see, each with its place.

use serde::{Deserialize, Serialize};

/// A file's visible text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// The kind of file that it was read from.
    pub format: Format,
    /// Its pages, in order.
    pub pages: Vec<Page>,
}

/// The kinds of file that can be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Format {
    /// A PDF, whether typed or scanned.
    #[default]
    Pdf,
    /// Fixed-width, tab-separated or Markdown text, laid out on a grid of character cells.
    Text,
    /// A PNG or JPEG scan or photo.
    Image,
}

/// Everything that was found on one page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// From 1.
    pub number: u32,
    /// The page's width in points.
    pub width: f32,
    /// The page's height in points.
    pub height: f32,
    /// Upright, visible words, in the order that they were drawn. Watermarks are left out.
    pub words: Vec<Word>,
    /// Horizontal and vertical strokes, and the edges of filled cells.
    pub rules: Vec<Rect>,
    /// Small visible drawings and pictures near a word with a digit, which may be signs that are not text: a drawn
    /// `<`, a decimal point, an arrow. Ruling, underlines and backgrounds are left out.
    pub marks: Vec<Rect>,
    /// Text that is in the file but that a person cannot see. It is never used as evidence.
    pub hidden: Vec<HiddenWord>,
    /// The words come from OCR.
    pub scanned: bool,
    /// Part of the page could not be read, and why.
    pub damage: Option<String>,
}

/// A run of glyphs with no space, and no change of size or baseline, inside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// Its characters, with ligatures spelled out.
    pub text: String,
    /// The box around it.
    pub bounds: Rect,
    /// The distance of its baseline from the top of the page, in points.
    pub baseline: f32,
    /// The font size in points.
    pub size: f32,
    /// It is in a bold font, or is drawn twice to look bold.
    pub bold: bool,
    /// Set when it is smaller than the word beside it and off that word's baseline.
    pub script: Option<Script>,
    /// It touches the word before it, as the `9` and the `/L` of `10⁹/L` do.
    pub joined: bool,
    /// Why its text may not be what the page shows. A result that uses the word is held.
    pub doubt: Option<Doubt>,
}

/// How a word is moved off its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Script {
    /// A superscript, such as an exponent or a footnote mark.
    Raised,
    /// A subscript.
    Lowered,
}

/// Why a word's text may not be what a person sees on the page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// The font's text mapping and its own glyphs disagree; the glyphs spell `shown`.
    FontMapping {
        /// The text by the font's own glyph names.
        shown: String,
    },
    /// Other text is printed over it.
    Overprinted,
    /// A line is drawn through it.
    StruckThrough,
    /// It runs on into text that cannot be seen, as under a box or past the edge of its cell.
    PartlyHidden,
    /// The font does not say what one of its glyphs means; the text has U+FFFD there.
    Unmapped,
    /// Another OCR reading gave `other`.
    ReadingsDiffer {
        /// The text of the reading that disagreed.
        other: String,
    },
    /// The scan's ink has a point, a sign or a character that the readings lack, or is too faint to tell.
    Unclear,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::FontMapping { shown } => write!(f, "its font draws it as \"{shown}\""),
            Self::Overprinted => f.write_str("other text is printed over it"),
            Self::StruckThrough => f.write_str("it is struck through"),
            Self::PartlyHidden => f.write_str("part of it is hidden or cut off"),
            Self::Unmapped => f.write_str("its font does not say what a character means"),
            Self::Unclear => f.write_str("the scan does not show it clearly"),
            Self::ReadingsDiffer { other } => write!(f, "another reading of the scan gave \"{other}\""),
        }
    }
}

/// A word that is in the file but cannot be seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HiddenWord {
    /// Its characters.
    pub text: String,
    /// Where it would be.
    pub bounds: Rect,
    /// Why it cannot be seen.
    pub cause: Concealment,
}

/// Why a word cannot be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concealment {
    /// It has the colour of its background.
    NoContrast,
    /// Something is painted over it, or it is clipped away.
    Covered,
    /// It lies outside the page.
    OffPage,
    /// It is too small to read.
    TooSmall,
    /// Drawn in an invisible mode, or in a layer that is switched off.
    NotDrawn,
}

/// Points from the top left corner of the page as it is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rect {
    /// The left edge.
    pub left: f32,
    /// The top edge, which is less than `bottom`.
    pub top: f32,
    /// The right edge.
    pub right: f32,
    /// The bottom edge.
    pub bottom: f32,
}

impl Rect {
    /// Its width in points.
    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    /// Its height in points.
    pub fn height(&self) -> f32 {
        self.bottom - self.top
    }

    /// The width and height that the two share; negative where they lie apart.
    pub fn overlap(&self, other: &Self) -> (f32, f32) {
        (
            self.right.min(other.right) - self.left.max(other.left),
            self.bottom.min(other.bottom) - self.top.max(other.top),
        )
    }

    /// The smallest box that contains both.
    pub fn union(&self, other: &Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}
