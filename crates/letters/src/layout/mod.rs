//! Pages to paragraphs and tables. It may guess, since it admits nothing.

mod lines;
mod table;

use chartgate_reader::{Document, Word};

use self::lines::TextLine;
pub use self::table::Table;
use crate::text::Placed;
use crate::vocabulary::Sense;

/// A line with fewer letters was not broken for lack of room.
const FULL_LINE_LETTERS_MIN: usize = 48;
/// In ems from baseline to baseline. Lines that are further apart are in different paragraphs.
const PARAGRAPH_PITCH_MAX: f32 = 1.85;

pub enum Block<'a> {
    Paragraph(Paragraph<'a>),
    Table(Table<Vec<Placed<'a>>>),
}

pub struct Paragraph<'a> {
    /// Its bullet or number.
    pub marker: Vec<Placed<'a>>,
    pub words: Vec<Placed<'a>>,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// It starts with a bullet or a number, which is not among its words.
    pub marked: bool,
    pub number: Option<u8>,
    /// Where its first line starts, and the size of its type, in points.
    pub left: f32,
    pub size: f32,
    pub bold: bool,
    /// There is white space above it.
    pub apart: bool,
}

pub fn blocks(document: &Document) -> Vec<Block<'_>> {
    let lines = lines::of(document);
    let (mut blocks, mut at) = (Vec::new(), 0);
    while let Some(line) = lines.get(at) {
        if let Some((table, length)) = table::starting(&lines[at..]) {
            blocks.push(Block::Table(table));
            at += length;
            continue;
        }
        let above = at.checked_sub(1).map(|above| &lines[above]);
        match (blocks.last_mut(), above) {
            (Some(Block::Paragraph(paragraph)), Some(above)) if continues(paragraph, above, line) => {
                paragraph.words.extend(&line.words);
            }
            _ => {
                let marker = marker_words(line);
                let apart = above.and_then(|above| line.pitch_from(above)).is_none_or(|it| it > PARAGRAPH_PITCH_MAX);
                let number = line.words[..marker]
                    .first()
                    .and_then(|it| it.word.text.trim_matches(['(', ')', '#', '.']).parse().ok());
                let style =
                    Style { marked: marker > 0, number, left: line.left(), size: line.size, bold: line.bold, apart };
                blocks.push(Block::Paragraph(Paragraph {
                    marker: line.words[..marker].to_vec(),
                    words: line.words[marker..].to_vec(),
                    style,
                }));
            }
        }
        at += 1;
    }
    blocks
}

fn continues(paragraph: &Paragraph<'_>, above: &TextLine<'_>, line: &TextLine<'_>) -> bool {
    let (Some(last), Some(first)) = (above.words.last(), line.words.first()) else { return false };
    let is_near = line.pitch_from(above).is_none_or(|pitch| pitch <= PARAGRAPH_PITCH_MAX);
    let is_alike = above.bold == line.bold && (above.size - line.size).abs() < 0.5;
    if !is_near || !is_alike || marker_words(line) > 0 || last.word.text.ends_with(':') && starts_capital(first.word) {
        return false;
    }
    let letters: usize = above.words.iter().map(|it| it.word.text.chars().count() + 1).sum();
    let room = above.margin - last.word.bounds.right;
    let is_full = letters >= FULL_LINE_LETTERS_MIN && room < first.word.bounds.width() + 2.0 * line.size;
    let is_cut = last.word.text.ends_with([',', '-', '/', '(', '+'])
        || {
            let tokens = crate::tokens::tokens(&last.word.text, 0);
            matches!(&tokens[..], [only] if only.text.len() > 1 && only.is_any(&[Sense::And, Sense::With, Sense::For, Sense::Every]))
        };
    let hangs =
        paragraph.style.marked && line.left() > paragraph.style.left + 0.5 * line.size && !starts_capital(first.word);
    let runs_on = letters >= FULL_LINE_LETTERS_MIN
        && first.word.text.starts_with(char::is_numeric)
        && last.word.text.ends_with(char::is_alphabetic)
        && above.words.iter().any(|it| it.word.text.ends_with(','));
    is_full || is_cut || hangs || runs_on
}

fn starts_capital(word: &Word) -> bool {
    word.text.starts_with(char::is_uppercase)
}

/// 1 if the line starts with a bullet or with a number such as `3.`, `3)` or `#3`, and has more; otherwise 0.
fn marker_words(line: &TextLine<'_>) -> usize {
    let [first, _, ..] = line.words.as_slice() else { return 0 };
    let text = first.word.text.as_str();
    let bare = text.trim_start_matches(['(', '#']).trim_end_matches(['.', ')']);
    let is_number = bare.len() < text.len() && (1..=2).contains(&bare.len()) && bare.parse::<u8>().is_ok();
    let is_letter = text.ends_with(')') && bare.len() == 1 && bare.starts_with(char::is_alphabetic);
    usize::from(is_number || is_letter || text.chars().count() == 1 && text.starts_with(BULLETS))
}

const BULLETS: [char; 12] = ['-', '–', '—', '•', '·', '*', '◦', '▪', '■', '●', '‣', '#'];
