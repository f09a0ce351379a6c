//! Exact decimals that keep their printed digits.

use std::fmt;

use rust_decimal::{Decimal, RoundingStrategy, prelude::ToPrimitive};

/// `5.10` equals `5.1`, and still prints as `5.10`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(Decimal);

/// The most digits that are held exactly.
const DIGITS_MAX: usize = 28;

impl Number {
    /// Reads an optional sign, digits and an optional dot with digits: no separators, exponents or spaces.
    pub fn parse(text: &str) -> Option<Self> {
        let (negative, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if unsigned.is_empty() || unsigned.ends_with('.') || whole.len() + fraction.len() > DIGITS_MAX {
            return None;
        }
        let mut digits = whole.bytes().chain(fraction.bytes());
        let size =
            digits.try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i128::from(digit - b'0')))?;
        Decimal::try_from_i128_with_scale(if negative { -size } else { size }, fraction.len() as u32).ok().map(Self)
    }

    /// Reads a number with an exponent, as programs write one: `1.50e3`.
    pub fn parse_scientific(text: &str) -> Option<Self> {
        let (digits, power) = text.split_once(['e', 'E'])?;
        Self::parse(digits)?.shifted(power.parse().ok()?)
    }

    /// `value` to that many significant digits.
    pub fn rounded(value: f64, digits: u32) -> Option<Self> {
        let exact = Decimal::from_f64_retain(value)?;
        exact.round_sf_with_strategy(digits, RoundingStrategy::MidpointAwayFromZero).map(Self)
    }

    /// The same digits, times ten to that power.
    pub fn shifted(self, power: i32) -> Option<Self> {
        let (digits, decimals) = (self.0.mantissa(), i64::from(self.0.scale()) - i64::from(power));
        let zeros = 10_i128.checked_pow(u32::try_from((-decimals).max(0)).ok()?)?;
        let decimals = u32::try_from(decimals.max(0)).ok()?;
        Decimal::try_from_i128_with_scale(digits.checked_mul(zeros)?, decimals).ok().map(Self)
    }

    /// How many digits follow the dot.
    pub fn decimals(self) -> u32 {
        self.0.scale()
    }

    /// How many digits are printed, leading zeros aside.
    pub fn significant_digits(self) -> u32 {
        self.0.mantissa().unsigned_abs().checked_ilog10().map_or(1, |power| power + 1)
    }

    pub fn to_f64(self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
