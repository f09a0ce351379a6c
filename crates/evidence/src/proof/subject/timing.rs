//! Applies a heading that says when a sample was taken, such as `120 min`, to the rows below it.

use chartgate_terms::{Name, is_test_name};

use crate::layout::codes::COLUMN_UNCLEAR;
use crate::layout::{Block, Entry};
use crate::lexicon::{Sense, mentioned};
use crate::rows::Draft;
use crate::tokens::{Kind, Token, text_of, wide_cells};

const TOKENS_MAX: usize = 8;

/// The heading such as `120 min` that is in force.
#[derive(Default)]
pub struct Timings<'a>(Option<Timing<'a>>);

impl<'a> Timings<'a> {
    /// Returns whether the line is such a heading.
    pub fn take(&mut self, line: &[Token<'a>]) -> bool {
        Timing::of(line, false).map(|timing| self.0 = Some(timing)).is_some()
    }

    /// Another heading ends the timing. If it has had no row yet, the two may be one heading, so it becomes unclear.
    pub fn pass_heading(&mut self) {
        let fresh = self.0.take().filter(|timing| timing.pitch.is_none() && !timing.unclear);
        self.0 = fresh.map(|timing| Timing { unclear: true, ..timing });
    }

    /// The first or the last line of a name may give a time too, and head the next rows.
    pub fn apply(&mut self, drafts: &mut [Draft<'a>], entry: &Entry<'_, 'a>, block: &Block<'_, 'a>) {
        let top = block.lines[entry.top][0].baseline();
        let gap = block.lines[..entry.top].last().map_or(f32::MAX, |above| top - above[0].baseline());
        let (first, last) =
            if let [first, .., last] = entry.name_lines[..] { (first, last) } else { (&[][..], &[][..]) };
        self.0 = Timing::of(first, true).filter(|_| !first[0].is_on_line_of(&entry.own[0])).or(self.0.take());
        self.0.take_if(|timing| !timing.qualify(drafts, gap));
        self.0 = Timing::of(last, true).filter(|_| entry.name_unclear).or(self.0.take());
    }
}

struct Timing<'a> {
    text: &'a str,
    /// The line may be part of one row's name instead, or the rows that it heads may have ended.
    unclear: bool,
    /// The least space above one of its rows, once it has any.
    pitch: Option<f32>,
}

impl<'a> Timing<'a> {
    /// From a line of only `120 min`, `At 2 hours`, `2 hours after glucose` or `After 75 g glucose`.
    fn of(line: &[Token<'a>], unclear: bool) -> Option<Self> {
        if line.len() > TOKENS_MAX || wide_cells(line).count() > 1 {
            return None;
        }
        let line = &line[line.iter().position(|token| token.kind != Kind::Mark)?..];
        let text = text_of(line).trim_end_matches([':', ' ', '-', '=']);
        let (before, after) =
            line.split_at(line.iter().position(|token| token.means(Sense::After)).unwrap_or(line.len()));
        let is_hours = |token: &Token<'_>| token.means(Sense::Hours) || token.text() == "h";
        let is_filler = |token: &Token<'_>| {
            token.kind == Kind::Mark
                || [Sense::Link, Sense::DateFiller, Sense::SpecimenColumn].iter().any(|sense| token.means(*sense))
        };
        let timed = before.windows(2).any(|pair| pair[0].is_plain_number() && is_hours(&pair[1]))
            && before.iter().all(|token| token.is_plain_number() || is_hours(token) || is_filler(token));
        let dosed =
            before.is_empty() && after.iter().any(|token| token.is_plain_number() || is_test_name(token.text()));
        let is_sentence = text.ends_with('.') && line.len() > 3;
        let unclear = unclear || text.starts_with(char::is_lowercase);
        ((timed || dosed) && !is_sentence && !line.iter().any(Token::is_limit)).then_some(Self {
            text,
            unclear,
            pitch: None,
        })
    }

    /// Names a row's drafts with the time, or holds them. `gap` is the space above the row.
    ///
    /// Returns false if the row has another time of its own, which ends the heading.
    fn qualify(&mut self, drafts: &mut [Draft<'_>], gap: f32) -> bool {
        let pitch = self.pitch.map_or(gap, |pitch| pitch.min(gap));
        self.unclear |= gap > 1.4 * pitch;
        self.pitch = Some(pitch);
        for Draft { naming, findings, .. } in drafts {
            let (name, time) = (&naming.analyte, self.text);
            if name.contains(time) {
                continue;
            }
            if mentioned(name, &[Sense::Hours, Sense::After]).is_some() {
                return false;
            }
            if self.unclear {
                findings.push(COLUMN_UNCLEAR.says(format!("\"{time}\" stands above {name}, and may be its time")));
            } else {
                (naming.other_names, naming.short_name) = (vec![format!("{time} {name}")], None);
                naming.analyte = format!("{name} {time}");
                naming.parsed = Name::parse(&naming.analyte);
            }
        }
        true
    }
}
