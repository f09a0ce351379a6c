//! Whether a claimed number is a printed one, in the same unit or another.

use chartgate_terms::{Conversion, Number};

use super::stated::Amount;

/// Handbook factors, such as 18 for glucose, are this far from the molar mass at least and at most.
const FACTOR_ERROR: (f64, f64) = (0.001, 0.005);

/// Rounding that moves a value less than this hides nothing.
const ROUNDING_ERROR: f64 = 0.02;

/// `conversion` leads from the printed unit to the claimed one. `row_text` settles a claim such as `1,250`.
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
