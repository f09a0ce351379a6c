//! Markdown's inline marks, turned into styles.

use unicode_width::UnicodeWidthChar;

use crate::Script;
use crate::letters::is_invisible;

#[derive(Clone, Copy)]
pub(super) struct Letter {
    pub character: char,
    pub style: Style,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    pub bold: bool,
    pub struck: bool,
    pub script: Option<Script>,
}

impl Letter {
    pub fn is_space(&self) -> bool {
        self.character.is_whitespace() || self.character.is_control()
    }
}

/// In character cells.
pub(super) fn width(letters: &[Letter]) -> usize {
    letters.iter().map(|letter| letter.character.width().unwrap_or(1)).sum()
}

/// A Markdown viewer does not show comments, so they support nothing.
pub(super) fn without_comments(mut text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    while let Some((before, rest)) = text.split_once("<!--")
        && let Some((_, after)) = rest.split_once("-->")
    {
        kept.push_str(before);
        text = after;
    }
    kept + text
}

/// The letters that a viewer shows. What follows a gap of two spaces keeps its column.
pub(super) fn letters(text: &str) -> Vec<Letter> {
    let heading = text.trim_start_matches('#').strip_prefix(' ').filter(|_| text.starts_with('#'));
    // `# Neutrophils   4.2` is a count in a fixed-width table.
    let heading = heading.filter(|title| !title.trim().contains("  "));
    let mut shown = Shown { letters: Vec::with_capacity(text.len()), removed: 0 };
    shown.add(heading.unwrap_or(text), Style { bold: heading.is_some(), ..Style::default() });
    shown.letters
}

struct Shown {
    letters: Vec<Letter>,
    /// The columns that removed markup took up, to be added back at the next gap.
    removed: usize,
}

type Restyle = fn(Style) -> Style;

const SPANS: [(&str, &str, Restyle); 11] = [
    ("***", "***", bold),
    ("**", "**", bold),
    ("__", "__", bold),
    ("<b>", "</b>", bold),
    ("<strong>", "</strong>", bold),
    ("~~", "~~", |style| Style { struck: true, ..style }),
    ("<del>", "</del>", |style| Style { struck: true, ..style }),
    ("<sup>", "</sup>", |style| Style { script: Some(Script::Raised), ..style }),
    ("<sub>", "</sub>", |style| Style { script: Some(Script::Lowered), ..style }),
    ("`", "`", |style| style),
    ("*", "*", |style| style),
];
const ESCAPES: [(&str, char); 9] = [
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&le;", '≤'),
    ("&ge;", '≥'),
    ("&amp;", '&'),
    ("&nbsp;", ' '),
    ("<br>", ' '),
    ("<br/>", ' '),
    ("<br />", ' '),
];
/// Bounds the search for a closing mark, which keeps a long line linear.
const SPAN_BYTES_MAX: usize = 400;

fn bold(style: Style) -> Style {
    Style { bold: true, ..style }
}

impl Shown {
    fn add(&mut self, mut text: &str, style: Style) {
        while let Some(mut character) = text.chars().next() {
            let mut length = character.len_utf8();
            if matches!(character, '*' | '_' | '<' | '~' | '`' | '&' | '\\') {
                if let Some((inner, after, restyle)) = self.span(text) {
                    self.removed += text.len() - after.len() - inner.len();
                    self.add(inner, restyle(style));
                    text = after;
                    continue;
                }
                if let Some((escaped, source_length)) = escape(text) {
                    (character, length) = (escaped, source_length);
                    self.removed += length - 1;
                }
            }
            let copies = if text.starts_with("  ") { 1 + std::mem::take(&mut self.removed) } else { 1 };
            if !is_invisible(character) {
                self.letters.extend(std::iter::repeat_n(Letter { character, style }, copies));
            }
            text = &text[length..];
        }
    }

    /// Stars that flag a result (`6.8 **`) or multiply (`10*9/L`) enclose nothing, and stay.
    fn span<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str, Restyle)> {
        let in_word = self.letters.last().is_some_and(|last| last.character.is_alphanumeric());
        SPANS.iter().find_map(|&(open, close, restyle)| {
            let rest = text.strip_prefix(open)?;
            let end = rest[..rest.floor_char_boundary(SPAN_BYTES_MAX)].find(close)?;
            let (inner, after) = (&rest[..end], &rest[end + close.len()..]);
            let loose = |c: char| c.is_whitespace() || open.starts_with(c) && open == close;
            let tight = !inner.is_empty() && !inner.starts_with(loose) && !inner.ends_with(loose);
            let apart = open != close || !in_word && !inner.contains("  ") && !after.starts_with(char::is_numeric);
            (tight && apart).then_some((inner, after, restyle))
        })
    }
}

fn escape(text: &str) -> Option<(char, usize)> {
    let escaped = text.strip_prefix('\\').and_then(|rest| rest.chars().next()).filter(char::is_ascii_punctuation);
    escaped.map(|character| (character, 2)).or_else(|| {
        ESCAPES.iter().find(|(source, _)| text.starts_with(source)).map(|(source, shown)| (*shown, source.len()))
    })
}
