//! Parses printed numbers, which can have two values until the decimal mark is known.

use crate::DecimalMark;

/// A number as printed: its sign, digits and separators.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Numeral<'a>(pub &'a str);

impl<'a> Numeral<'a> {
    /// The number that starts `text`. With `spaces`, groups of three after a space belong to it.
    pub fn scan(text: &'a str, spaces: bool) -> Option<Self> {
        let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
        let sign = text.chars().next().filter(|c| matches!(c, '-' | '+' | '–')).map_or(0, char::len_utf8);
        let mut end = sign + digits(sign);
        let mut grouping = spaces && (1..=3).contains(&(end - sign)) && !text[sign..].starts_with('0');
        while let Some(mark) = text[end..].chars().next() {
            let group = digits(end + mark.len_utf8());
            match mark {
                '.' | ',' if group > 0 => grouping = false,
                '\'' | '’' if group == 3 && end > sign => {}
                ' ' if group == 3 && grouping => {}
                _ => break,
            }
            end += mark.len_utf8() + group;
        }
        if let Some(power) = power_of_ten(text) {
            return Some(Self(&text[..power.0]));
        }
        let numeral = Self(&text[..end]);
        (end > sign
            && end <= BYTES_MAX
            && (numeral.is_whole()
                || numeral.with(DecimalMark::Dot).or_else(|| numeral.with(DecimalMark::Comma)).is_some()))
        .then_some(numeral)
    }

    /// The number with a decimal dot and no grouping, if it is valid with `mark` as its decimal mark.
    pub fn with(self, mark: DecimalMark) -> Option<String> {
        if let Some((_, power)) = power_of_ten(self.0) {
            return Some(format!("1{}", "0".repeat(power)));
        }
        let (decimal, group) = if mark == DecimalMark::Dot { ('.', ',') } else { (',', '.') };
        let unsigned = self.unsigned().0;
        let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) || !well_grouped(whole, group) {
            return None;
        }
        let mut plain = String::from(if self.is_negative() { "-" } else { "" });
        let sign = plain.len();
        plain.extend(whole.chars().filter(char::is_ascii_digit).skip_while(|digit| *digit == '0'));
        if plain.len() == sign {
            plain.push('0');
        }
        if !fraction.is_empty() {
            plain.push('.');
            plain.push_str(fraction);
        }
        Some(plain)
    }

    /// Its value as text, if it has only one or `mark` decides between the two.
    pub fn settled(self, mark: Option<DecimalMark>) -> Option<String> {
        match (self.readings(), mark) {
            ([Some(only), None] | [None, Some(only)], _) => Some(only),
            ([dot, _], Some(DecimalMark::Dot)) => dot,
            ([_, comma], Some(DecimalMark::Comma)) => comma,
            ([dot, comma], None) => dot.filter(|dot| Some(dot) == comma.as_ref()),
        }
    }

    /// The decimal mark that this number proves, as `5,9` does and `1,250` does not.
    pub fn proves(self) -> Option<DecimalMark> {
        match self.readings() {
            [Some(_), None] => Some(DecimalMark::Dot),
            [None, Some(_)] => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    /// With a decimal dot, and with a decimal comma.
    pub fn readings(self) -> [Option<String>; 2] {
        [self.with(DecimalMark::Dot), self.with(DecimalMark::Comma)]
    }

    /// Its possible values.
    pub fn sizes(self) -> impl Iterator<Item = f64> + Clone {
        self.readings().map(|reading| reading?.parse().ok()).into_iter().flatten()
    }

    /// Whether some reading of it is no greater than some reading of `other`.
    pub fn can_precede(self, other: Self) -> bool {
        let others = other.sizes();
        self.sizes().any(|size| others.clone().any(|other| size <= other))
    }

    pub fn unsigned(self) -> Self {
        Self(self.0.trim_start_matches(['-', '+', '–']))
    }

    pub fn is_negative(self) -> bool {
        self.0.starts_with(['-', '–'])
    }

    /// `10^5` or `10⁵`.
    pub fn is_power(self) -> bool {
        power_of_ten(self.0).is_some()
    }

    pub fn is_whole(self) -> bool {
        self.0.bytes().all(|byte| byte.is_ascii_digit())
    }
}

/// Longer runs of digits are identifiers.
const BYTES_MAX: usize = 18;

/// The length and the exponent of a power of ten, of one digit, that starts `text`.
fn power_of_ten(text: &str) -> Option<(usize, usize)> {
    let rest = text.strip_prefix("10")?;
    let (digits, rest) =
        rest.strip_prefix('^').map_or(("⁰¹²³⁴⁵⁶⁷⁸⁹", rest), |rest| ("0123456789", rest));
    let mut chars = rest.chars();
    let power = chars.next().and_then(|digit| digits.chars().position(|other| other == digit))?;
    (!chars.as_str().starts_with(char::is_numeric)).then(|| (text.len() - chars.as_str().len(), power))
}

/// Groups of three, or India's twos before a last three.
fn well_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.split([mark, ' ', '\'', '’']);
    let first = groups.next().unwrap_or_default();
    let Some(last) = groups.next_back() else { return true };
    let indian = mark == ',' && first.len() <= 2 && groups.clone().all(|group| group.len() == 2);
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (indian || groups.all(|group| group.len() == 3))
}

/// `1st`, `95th`.
pub(crate) fn is_ordinal(word: &str) -> bool {
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit());
    suffix.len() < word.len() && matches!(suffix, "st" | "nd" | "rd" | "th")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_three_digits_after_one_mark_need_the_document() {
        for (printed, expected) in [
            ("5,9", Some("5.9")),
            ("0.600", Some("0.600")),
            ("1.234,50", Some("1234.50")),
            ("2,50,000", Some("250000")),
            ("4'500", Some("4500")),
            ("250 000", Some("250000")),
            ("-.5", Some("-0.5")),
            ("06", Some("6")),
            ("1234.567", Some("1234.567")),
            ("1.250", None),
            ("185,000", None),
        ] {
            let numeral = Numeral::scan(printed, true).unwrap();
            assert_eq!((numeral.0, numeral.settled(None).as_deref()), (printed, expected));
        }
        assert_eq!(Numeral("185,000").settled(Some(DecimalMark::Dot)).as_deref(), Some("185000"));
        assert_eq!(Numeral::scan("1.2.3", false), None);
    }
}
