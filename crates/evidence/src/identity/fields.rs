//! Splits a page's cells into labels and their values, such as `Name:` and `Jane Doe`.

use std::borrow::Cow;

use chartgate_reader::Rect;

use super::words::{Sense, Token, leading, tokens};
use crate::lexicon::{Sense as ReportSense, Senses};
use crate::lines::Line;

pub(super) const LABELS: &[Sense] = &[
    Sense::Patient,
    Sense::Name,
    Sense::Client,
    Sense::FurtherName,
    Sense::Surname,
    Sense::Given,
    Sense::OtherName,
    Sense::Born,
    Sense::Age,
    Sense::Sex,
    Sense::Party,
    Sense::Field,
];

/// A label with the text that follows it in its cell, or text without a label.
pub(super) struct Field<'a> {
    pub label: Option<Sense>,
    pub colon: bool,
    pub text: Cow<'a, str>,
    pub line: usize,
    /// The box of its cell.
    pub bounds: Rect,
}

/// A page's fields in reading order.
pub(super) struct Fields<'a> {
    pub all: Vec<Field<'a>>,
}

impl<'a> Fields<'a> {
    pub fn of(lines: &'a [Line]) -> Self {
        let mut all: Vec<Field> = Vec::new();
        for (number, line) in lines.iter().enumerate() {
            let first = all.len();
            for cell in &line.cells {
                let mut text = cell.text.as_str();
                // A colon in a column of its own belongs to the cell before it.
                if let (Some(rest), Some(last)) = (text.strip_prefix(':'), all[first..].last_mut()) {
                    if last.label.is_none() || !last.text.is_empty() {
                        (last.label, last.text) =
                            (last.label.filter(|label| *label == Sense::Party).or(Some(Sense::Field)), "".into());
                    }
                    last.colon = true;
                    text = rest;
                }
                let count = all.len();
                cut(text.trim(), number, cell.bounds, &mut all);
                if all.len() == count + 1
                    && is_continued(&all[first..])
                    && let Some(rest) = all.pop()
                {
                    all[count - 1].text += Cow::from(format!(" {}", rest.text));
                }
            }
            // Blank out words that may be misread, so that they can never match a patient.
            for word in line.words.iter().filter(|word| word.doubt.is_some() && word.text.chars().count() > 1) {
                for field in all[first..].iter_mut().filter(|field| field.bounds.overlap(&word.bounds).0 > 0.0) {
                    field.text = field.text.replace(&word.text, "\u{fffd}").into();
                }
            }
            // `Name` over a column of tests labels no person.
            if all[first..].iter().any(|field| field.label == Some(Sense::Name) && !field.colon) && heads_results(line)
            {
                all.truncate(first);
            }
        }
        Self { all }
    }

    /// The fields that may hold a label's value, likeliest first: itself, or the one beside and the one below.
    pub fn values(&self, at: usize) -> impl Iterator<Item = usize> {
        let field = &self.all[at];
        let unlabelled = |index: &usize| self.all[*index].label.is_none();
        let beside = Some(at + 1).filter(|next| self.all.get(*next).is_some_and(|next| next.line == field.line));
        let places = match &*field.text {
            "" => [beside.filter(unlabelled), self.below(at).filter(unlabelled)],
            _ => [Some(at), None],
        };
        places.into_iter().flatten()
    }

    pub fn below(&self, at: usize) -> Option<usize> {
        self.stacked(at, at + 1..self.all.len())
    }

    pub fn above(&self, at: usize) -> Option<usize> {
        let found = self.stacked(at, (0..at).rev())?;
        (0..=found).rev().take_while(|index| self.all[*index].bounds == self.all[found].bounds).last()
    }

    /// The first of `others` that is in the same column, and no more than a blank line away.
    fn stacked(&self, at: usize, others: impl Iterator<Item = usize>) -> Option<usize> {
        let Field { line, bounds, .. } = self.all[at];
        others
            .take(NEIGHBOURS_MAX)
            .filter(|other| self.all[*other].line != line)
            .take_while(|other| -self.all[*other].bounds.overlap(&bounds).1 < 2.0 * bounds.height())
            .find(|other| self.all[*other].bounds.overlap(&bounds).0 > 0.0)
    }
}

/// Bounds every search around a field, which keeps a crowded page linear.
pub(super) const NEIGHBOURS_MAX: usize = 60;

/// Whether a line's last field goes on with the one-word value before it, as in `Name:  DOE   JANE`.
fn is_continued(line: &[Field]) -> bool {
    let [before @ .., value, rest] = line else { return false };
    let labelled = value.colon || value.label.is_none() && before.last().is_some_and(|l| l.colon && l.text.is_empty());
    let close = rest.bounds.left - value.bounds.right < 2.0 * rest.bounds.height();
    labelled && close && rest.label.is_none() && !value.text.is_empty() && !value.text.contains(' ')
}

fn heads_results(line: &Line) -> bool {
    let columns = [ReportSense::ValueColumn, ReportSense::UnitColumn, ReportSense::RangeColumn];
    line.cells.iter().any(|cell| Senses::of(&cell.text).is_any(&columns))
}

fn cut<'a>(text: &'a str, line: usize, bounds: Rect, fields: &mut Vec<Field<'a>>) {
    let tokens = tokens(text);
    let mut open = Field { label: None, colon: false, text: "".into(), line, bounds };
    let (mut start, mut at) = (0, 0);
    let mut close = |field: Field<'a>, value: &'a str| {
        let text = value.trim_start_matches([' ', '.']).trim_end_matches(SEPARATORS);
        if field.label.is_some() || !text.is_empty() {
            fields.push(Field { text: text.into(), ..field });
        }
    };
    while at < tokens.len() {
        let before = &text[start..tokens[at].span.start];
        let Some(label) = label_at(text, &tokens[at..], before, &open) else {
            at += 1;
            continue;
        };
        close(open, before);
        open = Field { label: Some(label.sense), colon: label.colon, text: "".into(), line, bounds };
        start = label.end;
        at += tokens[at..].iter().take_while(|token| token.span.start < start).count();
    }
    close(open, &text[start..]);
}

const SEPARATORS: [char; 10] = [' ', '|', ',', ';', '/', '-', '–', '·', '•', '('];

struct Label {
    sense: Sense,
    colon: bool,
    end: usize,
}

/// `before` is the text between the open field's label and `tokens`.
fn label_at(text: &str, tokens: &[Token], before: &str, open: &Field) -> Option<Label> {
    let first = before.trim().is_empty();
    let after_break =
        first || before.trim_end().ends_with(|c: char| c.is_ascii_digit() || c == ')' || SEPARATORS.contains(&c));
    let colon_after = |length: usize| colon_at(text, tokens.get(length - 1)?.span.end);
    // `Mr/Mrs:`
    let titles = tokens
        .iter()
        .take(4)
        .take_while(|token| token.is(&[Sense::Title, Sense::TitleFirst]) || token.folded.len() < 3);
    if first
        && open.label.is_none()
        && tokens[0].is(&[Sense::Title])
        && let Some(end) = (1..=titles.count()).find_map(colon_after)
    {
        return Some(Label { sense: Sense::Name, colon: true, end });
    }
    let Some((mut length, mut sense)) = leading(tokens, LABELS) else {
        // An unknown word before a colon is a label too, but not the hour of a time.
        let end = colon_after(1).filter(|_| tokens[0].number().is_none())?;
        let words_of_label = open.label.is_none() && !before.contains(|c: char| c.is_ascii_digit() || c == ',');
        return (!words_of_label || first).then_some(Label { sense: Sense::Field, colon: true, end });
    };
    // A label in two languages: `Nom / Name`.
    while let Some((more, second)) = leading(&tokens[length..], LABELS)
        && text[tokens[length - 1].span.end..tokens[length].span.start].trim() == "/"
    {
        (length, sense) = (length + more, if sense == Sense::Field { second } else { sense });
    }
    let own_end = tokens[length - 1].span.end;
    let is_detail = matches!(sense, Sense::Born | Sense::Age | Sense::Sex);
    if let Some(end) = colon_after(length) {
        // `Test name:` and `Mother's date of birth:` are not the patient's.
        let qualified = !after_break && open.label.is_none() && !is_detail && sense != Sense::Party;
        let of_party = open.label == Some(Sense::Party) && !open.colon && before.len() <= 4;
        let sense = if of_party {
            Sense::Party
        } else if qualified {
            Sense::Field
        } else {
            sense
        };
        return Some(Label { sense, colon: true, end });
    }
    // `Patient location:` and `Name of the doctor:` are other labels that start alike.
    let longer = (length + 1..=length + 3).find_map(|longer| Some((longer, colon_after(longer)?)));
    if let Some((longer, end)) = longer.filter(|_| after_break && !is_detail)
        && tokens[..longer].iter().all(|token| token.number().is_none())
        && !(open.colon && first)
    {
        let names_party = tokens[..longer].iter().any(|token| token.is(&[Sense::Party]));
        return Some(Label { sense: if names_party { Sense::Party } else { Sense::Field }, colon: true, end });
    }
    // `Ward`, `Page` and `Pat` are names too.
    let rest = &text[own_end..];
    let in_name = rest.starts_with([',', '-']) || sense == Sense::Field && !rest.contains(|c: char| c.is_ascii_digit());
    let starts_cell = first && open.label.is_none() && (!in_name || tokens.len() == length);
    let has_value = tokens
        .iter()
        .skip(length)
        .take(2)
        .any(|next| next.number().is_some() || next.is(&[Sense::Female, Sense::Male]));
    let of_party = open.label == Some(Sense::Party) && !open.colon && before.len() <= 4;
    let is_label = starts_cell || !of_party && has_value && (is_detail || sense == Sense::Field && !first);
    let end = if text[own_end..].contains(char::is_alphanumeric) { own_end } else { text.len() };
    is_label.then_some(Label { sense, colon: false, end })
}

/// The end of the colon that follows `at`, past a full stop or a hint in brackets. A row of dots does as well.
fn colon_at(text: &str, at: usize) -> Option<usize> {
    let mut rest = text[at..].trim_start_matches([' ', '.', '_', '#', '°', 'º', ')']);
    if rest.starts_with('(') {
        rest = rest[..rest.floor_char_boundary(40)].find(')').map(|close| rest[close + 1..].trim_start())?;
    }
    let leader = text[at..].trim_start().starts_with("...").then_some(rest);
    rest.strip_prefix([':', '：']).or(leader).map(|after| text.len() - after.len())
}
