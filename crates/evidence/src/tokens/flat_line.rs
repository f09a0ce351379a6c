//! Flattens a line to one string, and remembers where each character is printed.

use std::ops::Range;

use chartgate_reader::{Doubt, Rect, Script, Word};

use super::callouts;
use super::numerals::is_ordinal;
use crate::lines::{Cell, Line};

/// Separates cells in the text. Dotted leaders and drawn bars also become this.
pub(crate) const BREAK: char = '\t';

/// A line without its footnote marks, call-outs and leaders, and with raised exponents written `^9`.
pub(crate) struct FlatLine<'a> {
    pub text: String,
    pub line: &'a Line<'a>,
    pieces: Vec<Piece<'a>>,
}

struct Piece<'a> {
    at: Range<usize>,
    bounds: Rect,
    word: &'a Word,
}

impl<'a> FlatLine<'a> {
    pub fn all(lines: &'a [Line<'a>]) -> Vec<Self> {
        let starts = lines.iter().filter_map(|line| line.words[0].text.get(..2));
        let mut notes: Vec<&str> =
            starts.filter(|mark| mark.starts_with(|c: char| c.is_ascii_digit()) && mark.ends_with(')')).collect();
        notes.sort_unstable();
        notes.dedup();
        let callout_size = callouts::size(lines);
        lines.iter().map(|line| Self::new(line, &notes, callout_size)).collect()
    }

    /// `notes` are the marks such as `1)` that start the page's footnotes.
    fn new(line: &'a Line<'a>, notes: &[&str], callout_size: Option<f32>) -> Self {
        let mut flat = Self { text: String::new(), line, pieces: Vec::new() };
        for (place, cell) in line.cells.iter().enumerate() {
            if !ends_range(&line.cells[..=place], line.words[cell.words.start].size) {
                flat.end_cell();
            }
            let words = &line.words[cell.words.clone()];
            if callout_size.is_some_and(|size| callouts::is_callout(words, line, size)) {
                continue;
            }
            for (at, word) in words.iter().enumerate() {
                let spaced = !word.joined && !flat.text.is_empty() && !flat.text.ends_with([BREAK, ' ']);
                match word.script.map(|script| flat.written(script, word, words.get(at + 1).copied())) {
                    Some(None) if flat.text.is_empty() || flat.text.ends_with([BREAK, ' ']) => continue,
                    // What follows a footnote mark must not join the number before it.
                    Some(None) => {
                        flat.text.push(' ');
                        continue;
                    }
                    Some(Some(lead)) => flat.text.push_str(lead),
                    None if spaced => flat.text.push(' '),
                    None => {}
                }
                let marked = notes.iter().find_map(|mark| word.text.strip_suffix(mark));
                let bare = marked.filter(|bare| {
                    let before = if bare.is_empty() { flat.text.trim_end() } else { bare };
                    before.ends_with(|c: char| c.is_ascii_digit()) && !bare.contains('(') && !is_unclosed(&flat.text)
                });
                flat.push(word, bare.map_or(word.text.len(), str::len));
            }
        }
        flat.text.truncate(flat.text.trim_end().len());
        flat
    }

    pub fn bounds(&self, at: &Range<usize>) -> Rect {
        let parts = self.pieces_in(at).map(|piece| {
            let (from, to) = (at.start.max(piece.at.start), at.end.min(piece.at.end));
            part_of(piece.bounds, &self.text[piece.at.clone()], from - piece.at.start..to - piece.at.start)
        });
        parts.reduce(|all, part| all.union(&part)).unwrap_or(self.line.bounds)
    }

    pub fn words(&self, at: &Range<usize>) -> impl Iterator<Item = &'a Word> {
        self.pieces_in(at).map(|piece| piece.word)
    }

    pub fn doubt(&self, at: &Range<usize>) -> Option<(&'a str, &'a Doubt)> {
        self.words(at).find_map(|word| Some((word.text.as_str(), word.doubt.as_ref()?)))
    }

    /// The words between two places as they are printed, footnote marks and leaders included.
    pub fn printed(&self, left: f32, right: f32) -> String {
        let words = &self.line.words;
        let from = words.partition_point(|word| word.bounds.right <= left);
        let mut text = String::new();
        for word in words[from..].iter().take_while(|word| word.bounds.left < right || word.script.is_some()) {
            if !word.joined && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(&word.text);
        }
        text
    }

    fn pieces_in(&self, at: &Range<usize>) -> impl Iterator<Item = &Piece<'a>> {
        let (from, end) = (self.pieces.partition_point(|piece| piece.at.end <= at.start), at.end);
        self.pieces[from..].iter().take_while(move |piece| piece.at.start < end)
    }

    /// The text to put before a superscript or subscript word, or `None` if it is a footnote mark to drop.
    fn written(&self, script: Script, word: &Word, next: Option<&Word>) -> Option<&'static str> {
        let before = self.text.rsplit([' ', BREAK]).next().unwrap_or_default();
        let text = word.text.as_str();
        let digits = text.trim_start_matches(['-', '−']).bytes().all(|byte| byte.is_ascii_digit());
        let power = before.strip_suffix("10").is_some_and(|lead| {
            // `2.10⁴` is twenty thousand in French, so its digit is not dropped as a footnote's.
            let is_french = matches!(lead.trim_start_matches(['<', '>']).as_bytes(), [b'1'..=b'9', b'.']) && text > "2";
            is_french
                || !lead.ends_with(|c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '-' | '–'))
                    && (lead.ends_with(['x', 'X']) || !lead.ends_with(char::is_alphabetic))
        });
        let minus = matches!(text, "-" | "−" | "–") && next.is_some_and(|next| next.text.starts_with(char::is_numeric));
        let metres = before.ends_with(['m', 'µ', 'μ']) && (before.contains('/') || before.chars().count() <= 5);
        let charge = text.ends_with(['+', '-']) && before.ends_with(char::is_alphabetic);
        match script {
            Script::Lowered => Some(if word.joined { "" } else { " " }),
            Script::Raised if minus && !word.joined => Some(if before.is_empty() { "" } else { " " }),
            Script::Raised if digits && power => Some("^"),
            Script::Raised if word.joined && (charge || (metres && matches!(text, "2" | "3"))) => Some(""),
            Script::Raised if word.joined && is_ordinal(&format!("{before}{text}")) => Some(""),
            Script::Raised if matches!(text, "H" | "L" | "↑" | "↓") => Some(" "),
            // A unit in small type, set on the top line of its value.
            Script::Raised if text.contains('/') && text.contains(char::is_alphabetic) => Some(" "),
            Script::Raised => None,
        }
    }

    fn push(&mut self, word: &'a Word, length: usize) {
        let text = &word.text[..length];
        if is_gauge(text) {
            return self.end_cell();
        }
        let mut from = 0;
        while from < text.len() {
            let (end, next) =
                leader(&text[from..]).map_or((text.len(), text.len()), |at| (from + at.start, from + at.end));
            let start = self.text.len();
            self.text.extend(text[from..end].chars().filter_map(plain));
            if self.text.len() > start {
                let bounds = part_of(word.bounds, &word.text, from..end);
                self.pieces.push(Piece { at: start..self.text.len(), bounds, word });
            }
            if end < next {
                self.end_cell();
            }
            from = next;
        }
    }

    fn end_cell(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        if !self.text.is_empty() {
            self.text.push(BREAK);
        }
    }
}

/// Whether the last cell is the upper limit of `3.5 -  12.5`, padded to line up with longer ones.
fn ends_range(cells: &[Cell], em: f32) -> bool {
    let [.., before, last] = cells else { return false };
    let opens = before.text.strip_suffix(" -").is_some_and(|low| low.ends_with(|c: char| c.is_ascii_digit()));
    let closes = last.text.starts_with(|c: char| c.is_ascii_digit()) && !last.text.contains('-');
    opens && closes && last.bounds.left - before.bounds.right < 2.0 * em
}

/// `[...*....]` shows where a value lies in its range, and its mark is no flag.
fn is_gauge(word: &str) -> bool {
    let inside = word.strip_prefix(['[', '(', '|']).and_then(|rest| rest.strip_suffix([']', ')', '|']));
    inside.is_some_and(|bar| bar.matches(['.', '-', '_', '·']).count() > 3 && !bar.contains(char::is_numeric))
}

/// The first dotted leader, typed rule or bar in a word.
fn leader(word: &str) -> Option<Range<usize>> {
    if matches!(word, "." | ".." | "·" | "•") {
        return Some(0..word.len());
    }
    let mut from = 0;
    while let Some(found) = word[from..].find(['.', '_', '-', '=', '·', '…', '|', '¦', '│', '║', '─', '═'])
    {
        let start = from + found;
        let mark = word[start..].chars().next()?;
        from = word.len() - word[start..].trim_start_matches(mark).len();
        let shortest = match mark {
            '.' if word[from..].starts_with(['%', ':']) => 2,
            '.' | '_' | '·' | '=' => 3,
            '-' => 4,
            _ => 1,
        };
        if (from - start) / mark.len_utf8() >= shortest {
            return Some(start..from);
        }
    }
    None
}

fn plain(c: char) -> Option<char> {
    match c {
        '\u{e000}'..='\u{f8ff}' | '\u{200b}' | '\u{feff}' => None,
        '\u{ad}' | '‐' | '‑' | '−' => Some('-'),
        '：' => Some(':'),
        '〜' => Some('~'),
        '（' => Some('('),
        '）' => Some(')'),
        '＜' => Some('<'),
        '＞' => Some('>'),
        '⩽' | '≦' => Some('≤'),
        '⩾' | '≧' => Some('≥'),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    }
}

/// Where some bytes of `text` lie, if its characters are equally wide.
fn part_of(bounds: Rect, text: &str, at: Range<usize>) -> Rect {
    if at.len() == text.len() {
        return bounds;
    }
    let step = bounds.width() / text.chars().count() as f32;
    let x = |byte: usize| bounds.left + step * text[..byte].chars().count() as f32;
    Rect { left: x(at.start), right: x(at.end), ..bounds }
}

pub(crate) fn is_unclosed(text: &str) -> bool {
    text.matches('(').count() > text.matches(')').count()
}
