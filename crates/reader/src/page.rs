//! What a reader returns: pages of words that a person can see, each with its place.

use serde::{Deserialize, Serialize};

/// A file's visible text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub format: Format,
    pub pages: Vec<Page>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Format {
    #[default]
    Pdf,
    /// Fixed-width, tab-separated or Markdown text, laid out on a grid of character cells.
    Text,
    Image,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// From 1.
    pub number: u32,
    pub width: f32,
    pub height: f32,
    /// Upright, visible words, in the order that they were drawn. Watermarks are left out.
    pub words: Vec<Word>,
    /// Horizontal and vertical strokes, and the edges of filled cells.
    pub rules: Vec<Rect>,
    /// Small visible drawings and pictures near a word with a digit, which may be signs that are not text: a drawn
    /// `<`, a decimal point, an arrow. Ruling, underlines and backgrounds are left out.
    pub marks: Vec<Rect>,
    /// Text that is in the file but that a person cannot see. It supports nothing.
    pub hidden: Vec<HiddenWord>,
    /// The words come from OCR.
    pub scanned: bool,
    /// Part of the page could not be read, and why.
    pub damage: Option<String>,
}

/// A run of glyphs with no space, and no change of size or baseline, inside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub text: String,
    pub bounds: Rect,
    pub baseline: f32,
    /// The font size in points.
    pub size: f32,
    pub bold: bool,
    /// Set when it is smaller than the word beside it and off that word's baseline.
    pub script: Option<Script>,
    /// It touches the word before it, as the `9` and the `/L` of `10⁹/L` do.
    pub joined: bool,
    /// Why its text may not be what the page shows. A result that rests on it is held.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Script {
    Raised,
    Lowered,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// The font's text mapping and its own glyphs disagree; the glyphs spell `shown`.
    FontMapping {
        shown: String,
    },
    /// Other text is printed over it.
    Overprinted,
    StruckThrough,
    /// It runs on into text that cannot be seen, as under a box or past the edge of its cell.
    PartlyHidden,
    /// The font does not say what one of its glyphs means; the text has U+FFFD there.
    Unmapped,
    /// Another OCR reading gave `other`.
    ReadingsDiffer {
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HiddenWord {
    pub text: String,
    pub bounds: Rect,
    pub cause: Concealment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concealment {
    NoContrast,
    Covered,
    OffPage,
    TooSmall,
    /// Drawn in an invisible mode, or in a layer that is switched off.
    NotDrawn,
}

/// Points from the top left corner of the page as it is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    pub fn width(&self) -> f32 {
        self.right - self.left
    }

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

    pub fn union(&self, other: &Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}
