//! Parses reference ranges: a single one, one for each unit, or several bands by sex, age or risk.

use super::numerals::Numeral;
use super::token::{Kind, Token};
use crate::geometry::overlap;
use crate::lexicon::{self, Sense, Senses, mentioned};
use crate::{Comparator, DecimalMark};

#[derive(Clone)]
pub(crate) struct Band<'a> {
    pub low: Option<Numeral<'a>>,
    pub high: Option<Numeral<'a>>,
    pub unit: Option<Token<'a>>,
    pub label: Label,
    pub first: Token<'a>,
    pub last: Token<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label {
    None,
    /// `Desirable`, `Optimal`.
    Normal,
    /// A sex, an age or a grade, which may or may not be the patient's.
    Other,
}

impl<'a> Band<'a> {
    pub fn limits(&self) -> impl Iterator<Item = Numeral<'a>> {
        self.low.into_iter().chain(self.high)
    }

    /// Whether the token is part of this range's text.
    pub fn has(&self, token: &Token<'_>) -> bool {
        token.is_on_line_of(&self.first) && (self.first.start..self.last.end).contains(&token.start)
    }

    /// How many powers of ten lie between `size` and the range.
    pub fn distance(&self, size: f64, mark: DecimalMark) -> f64 {
        let read = |limit: Option<Numeral<'_>>| limit?.settled(Some(mark))?.parse::<f64>().ok();
        let (low, high) = (read(self.low), read(self.high));
        if low.zip(high).is_some_and(|(low, high)| (low..=high).contains(&size)) {
            return 0.0;
        }
        let limits = low.into_iter().chain(high).filter(|limit| *limit != 0.0);
        limits.map(|limit| (size.abs().max(1e-9) / limit.abs()).log10().abs()).reduce(f64::min).unwrap_or(0.0)
    }
}

/// The ranges among a row's range tokens, which may come from several cells and lines.
pub(crate) fn bands<'a>(tokens: &[Token<'a>]) -> Vec<Band<'a>> {
    let mut bands: Vec<Band<'a>> = Vec::new();
    let mut label = Label::None;
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let same_line = at > 0 && tokens[at - 1].is_on_line_of(token);
        let Some((length, low, high)) = limits(&tokens[at..]) else {
            let trails = bands.last_mut().filter(|band| band.last.is_on_line_of(token));
            let leads = || {
                tokens[at..]
                    .iter()
                    .take(12)
                    .take_while(|later| later.is_on_line_of(token))
                    .any(|later| later.is_range() || later.is_number())
            };
            match trails {
                Some(band) if token.is_unit() && band.unit.is_none() => band.unit = Some(*token),
                // `200 - 239 Borderline`.
                Some(band) if band.label == Label::None && !token.bracketed && !leads() => band.label = label_of(token),
                _ if label != Label::Other && label_of(token) != Label::None => label = label_of(token),
                _ => {}
            }
            let is_label = token.is_word()
                || (tokens.get(at + 1).is_some_and(|next| next.text() == ":") && !token.means(Sense::RangeColumn));
            if !same_line && label_of(token) == Label::None && leads() && is_label {
                label = Label::Other;
            }
            at += 1;
            continue;
        };
        at += length;
        if tokens.get(at).is_some_and(|next| {
            let labels = tokens.get(at + 1).is_some_and(|colon| colon.text() == ":");
            (next.text().len() > 1 || labels) && Senses::of(next.text()).is(Sense::Period)
                || matches!(next.text(), "J" | "a" | "y") && next.bracketed
        }) {
            label = if token.bracketed { label } else { Label::Other };
            at += 1;
            continue;
        }
        bands.push(Band { low, high, unit: None, label, first: *token, last: tokens[at - 1] });
        label = Label::None;
    }
    bands.dedup_by(|a, b| {
        (a.low, a.high, a.label) == (b.low, b.high, b.label)
            && a.label == Label::None
            && a.unit.is_none()
            && !a.first.is_on_line_of(&b.first)
    });
    if bands.is_empty() {
        bands.extend(bare_limits(tokens));
    }
    bands
}

/// Plain numbers in a range's place: `3.5 ... 5.1`, where the dots read as a leader, and `-20` for up to 20.
fn bare_limits<'a>(tokens: &[Token<'a>]) -> Option<Band<'a>> {
    let figures: Vec<Token<'a>> =
        tokens.iter().filter(|token| token.kind != Kind::Mark && !token.is_unit()).copied().collect();
    let (first, last) = (*figures.first()?, *figures.last()?);
    // Limits in two separate columns have the same number of decimals.
    let places = |token: &Token<'_>| token.text().rsplit_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
    let is_close = last.bounds.left - first.bounds.right < 3.5 * first.em();
    let near = first.is_on_line_of(&last) && (is_close || places(&first) == places(&last) || first.text() == "0");
    let (low, high) = match (figures.len(), first.numeral()?, last.numeral()?) {
        (1, _, high) if high.is_negative() => (None, high.unsigned()),
        (2, low, high) if near && low.can_precede(high) => (Some(low), high),
        _ => return None,
    };
    Some(Band { low, high: Some(high), unit: None, label: Label::None, first, last })
}

/// The band that is plainly the row's own range.
pub(crate) fn own<'b, 'a>(bands: &'b [Band<'a>]) -> Option<&'b Band<'a>> {
    match bands {
        [only] => Some(only),
        [first, rest @ ..] => {
            let alone = |label| first.label == label && rest.iter().all(|band| band.label != label);
            // A table of grades under the row is not in its range's column.
            let is_apart = |band: &Band<'_>| {
                !band.first.is_on_line_of(&first.first)
                    && overlap(&band.first.bounds, &first.first.bounds) < -6.0 * first.first.em()
            };
            let apart = first.label == Label::None && rest.iter().all(is_apart);
            (alone(Label::None) || alone(Label::Normal) || apart).then_some(first)
        }
        [] => None,
    }
}

/// The index of the one band labelled normal, if the bands divide one scale without overlapping.
pub(crate) fn normal(bands: &[Band<'_>], mark: Option<DecimalMark>) -> Option<usize> {
    let mut normals = (0..bands.len()).filter(|&at| bands[at].label == Label::Normal);
    let only = normals.next().filter(|_| normals.next().is_none())?;
    let size = |limit: Option<Numeral<'_>>| limit?.settled(mark)?.parse::<f64>().ok();
    let is_under = |a: &Band<'_>, b: &Band<'_>| size(a.high).zip(size(b.low)).is_some_and(|(high, low)| high <= low);
    // Bands that overlap are for different patients.
    let rising = bands.windows(2).all(|pair| is_under(&pair[0], &pair[1]));
    (rising || bands.windows(2).all(|pair| is_under(&pair[1], &pair[0]))).then_some(only)
}

/// The range that starts `tokens`: one token, or two numbers with a dash or `to` between them.
fn limits<'a>(tokens: &[Token<'a>]) -> Option<(usize, Option<Numeral<'a>>, Option<Numeral<'a>>)> {
    let joins = |token: &Token<'_>| token.is_dash() || Senses::of(token.text()).is(Sense::To);
    let unit_first = usize::from(tokens.get(1).is_some_and(Token::is_unit));
    match (tokens.first()?.kind, &tokens[1 + unit_first..]) {
        (Kind::Range(low, high), _) => Some((1, Some(low), Some(high))),
        (Kind::Number(None, low), [link, Token { kind: Kind::Number(None, high), .. }, ..])
            if joins(link) && low.can_precede(*high) =>
        {
            Some((3 + unit_first, Some(low), Some(*high)))
        }
        // `- 0.5` and `60 -` leave the other limit open.
        (Kind::Sign, [high, ..])
            if tokens[0].is_dash()
                && tokens[0].starts_cell
                && high.is_plain_number()
                && high.is_on_line_of(&tokens[0]) =>
        {
            Some((2, None, high.numeral()))
        }
        (Kind::Number(None, low), [dash]) if dash.is_dash() => Some((2, Some(low), None)),
        (Kind::Number(Some(Comparator::Below | Comparator::AtMost), high), _) => Some((1, None, Some(high))),
        (Kind::Number(Some(_), low), _) => Some((1, Some(low), None)),
        _ => None,
    }
}

fn label_of(token: &Token<'_>) -> Label {
    let text = token.text();
    match mentioned(text, &[Sense::NormalBand, Sense::Band]) {
        Some(meaning) if meaning.is(Sense::NormalBand) => Label::Normal,
        Some(_) => Label::Other,
        None if matches!(text, "♂" | "♀") => Label::Other,
        None if lexicon::words(text).count() == 0 || token.is_unit() => Label::None,
        None if Senses::of(text).is_any(&[Sense::RangeColumn, Sense::From, Sense::Link, Sense::ValueColumn]) => {
            Label::None
        }
        None if text.len() <= 2 && text != "N" => Label::Other,
        None => Label::None,
    }
}
