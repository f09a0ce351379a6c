//! Numbers as doses and results are written.

use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// A number's digits with a decimal dot. `None` if it has two readings or none.
pub fn digits(text: &Text, token: &Token) -> Option<String> {
    let printed = Some(token.text.as_str()).filter(|_| token.is_number())?;
    let group = if text.decimal_comma { '.' } else { ',' };
    let mut parts = printed.split(group);
    let leads = parts.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    let is_grouped = printed.contains(group)
        && leads
        && parts.all(|part| part.split(['.', ',']).next().is_some_and(|it| it.len() == 3));
    let may_be_grouped = printed
        .split_once(['.', ','])
        .is_some_and(|(whole, part)| whole != "0" && !whole.is_empty() && part.len() == 3);
    if is_grouped && text.mixes_marks || may_be_grouped && text.marks_unsettled {
        return None;
    }
    let plain = if is_grouped { printed.replace(group, "") } else { printed.to_owned() }.replace(',', ".");
    plain.parse::<f64>().is_ok().then_some(plain)
}

/// The number that the tokens start with, such as `2.5`, `two`, `1/2` or `1½`, and how many tokens it has.
pub fn number(text: &Text, tokens: &[Token]) -> Option<(usize, f64)> {
    if let Some(fraction) = fraction(tokens) {
        return Some(fraction);
    }
    let first = tokens.first()?;
    let whole: f64 = first.value(Sense::Number).map(str::to_owned).or_else(|| digits(text, first))?.parse().ok()?;
    // In `Seloken 50 1/2` the half is of a tablet.
    let (more, part) = fraction(&tokens[1..])
        .filter(|_| first.is_number() && whole < 10.0 && whole.fract() == 0.0)
        .unwrap_or_default();
    Some((1 + more, whole + part))
}

fn fraction(tokens: &[Token]) -> Option<(usize, f64)> {
    let texts: Vec<&str> = tokens.iter().take(3).map(|token| token.text.as_str()).collect();
    match texts[..] {
        ["½", ..] => Some((1, 0.5)),
        ["¼", ..] => Some((1, 0.25)),
        ["¾", ..] => Some((1, 0.75)),
        ["1", "/", "2"] => Some((3, 0.5)),
        ["1", "/", "4"] => Some((3, 0.25)),
        ["3", "/", "4"] => Some((3, 0.75)),
        _ => None,
    }
}

/// Numbers with such a token between each two, as in `1-0-1`, `10/20` or `6 to 8`.
pub fn series(text: &Text, tokens: &[Token], is_between: impl Fn(&Token) -> bool) -> Option<(usize, Vec<f64>)> {
    let (mut length, first) = number(text, tokens)?;
    let mut values = vec![first];
    while tokens.get(length).is_some_and(&is_between)
        && let Some((more, value)) = number(text, &tokens[length + 1..])
    {
        length += 1 + more;
        values.push(value);
    }
    Some((length, values))
}

/// One number, or two that make a range.
pub fn range(text: &Text, tokens: &[Token]) -> Option<(usize, [f64; 2])> {
    match series(text, tokens, |token| token.is_mark("-") || token.is(Sense::To))? {
        (length, values) if values.len() == 1 => Some((length, [values[0]; 2])),
        (length, values) => Some((length, <[f64; 2]>::try_from(values).ok().filter(|[low, high]| low < high)?)),
    }
}

pub fn same(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-9 * one.abs()
}
