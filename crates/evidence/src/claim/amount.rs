//! Parses a claimed number, and compares it with a printed one, in the same unit or another.

use chartgate_terms::{Conversion, Number};

/// The least and most relative error allowed for a rounded conversion factor, such as 18 for glucose.
const FACTOR_ERROR: (f64, f64) = (0.001, 0.005);

/// Rounding may always change a converted value by this fraction.
const ROUNDING_ERROR: f64 = 0.02;

/// Whether the claimed number equals the printed one. `conversion` goes from the printed unit to the claimed unit. An
/// ambiguous claim such as `1,250` must appear verbatim in `row_text`.
pub fn agrees(claimed: &Amount, printed: Number, conversion: Option<Conversion>, row_text: &str) -> bool {
    if matches!(claimed.readings, [Some(one), Some(other)] if one != other) {
        return conversion.is_none()
            && row_text.contains(claimed.text)
            && claimed.numbers().any(|number| number == printed);
    }
    claimed.numbers().any(|number| match conversion {
        None => number == printed,
        Some(conversion) => converts(number, printed, conversion),
    })
}

fn converts(claimed: Number, printed: Number, conversion: Conversion) -> bool {
    // Moving the decimal point loses no digit, so a claim may lose none either.
    if let Some(power) = conversion.shift() {
        return printed.shifted(power) == Some(claimed);
    }
    let exact = conversion.apply(printed.to_f64());
    let error = (claimed.to_f64() - exact).abs();
    let printed_step = (conversion.apply(printed.to_f64() + half_step(printed)) - exact).abs();
    let factor_error = printed_step.min(exact.abs() * FACTOR_ERROR.1).max(exact.abs() * FACTOR_ERROR.0);

    let digits = claimed.significant_digits();
    let fine_enough = error <= printed_step.max(exact.abs() * ROUNDING_ERROR)
        || (digits >= 2 && (claimed.decimals() > 0 || digits >= printed.significant_digits().min(3)));
    error <= half_step(claimed) + factor_error && fine_enough
}

/// Half a unit of the last digit.
fn half_step(number: Number) -> f64 {
    0.5 / 10_f64.powi(number.decimals() as i32)
}

/// A number as a claim writes it.
#[derive(Clone, Copy)]
pub struct Amount<'a> {
    pub text: &'a str,
    /// `1,250` has two readings; words have none.
    pub readings: [Option<Number>; 2],
}

impl<'a> Amount<'a> {
    pub fn new(text: &'a str) -> Self {
        let readings = match Number::parse(text).or_else(|| Number::parse_scientific(text)) {
            Some(number) => [Some(number), None],
            None => [grouped(text, ',', '.'), grouped(text, '.', ',')],
        };
        Self { text, readings }
    }

    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        self.readings.into_iter().flatten()
    }
}

/// Reads a number with this decimal mark, and the other mark or spaces between its thousands or lakhs.
fn grouped(text: &str, decimal: char, group: char) -> Option<Number> {
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let groups: Vec<&str> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'']).collect();
    if let [first, middle @ .., last] = groups.as_slice() {
        let first = first.trim_start_matches('-');
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        (leads && last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3))).then_some(())?;
    }
    Number::parse(&(groups.concat() + &fraction.map_or(String::new(), |digits| format!(".{digits}"))))
}
