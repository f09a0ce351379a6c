//! Whether the person on a report is the patient.

use jiff::civil::Date;

use super::Person;
use super::words::{Sense, leading, tokens};

/// The result of [`compare`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdentityMatch {
    /// Nothing contradicts what is known of the patient.
    Agrees,
    /// The name is none of the patient's known names.
    NameDiffers,
    /// The birth date is not the patient's.
    BirthDiffers,
    /// The age does not fit the patient's birth date.
    AgeDiffers,
    /// The report shows nothing to compare. A birth date without the name is not enough: twins share one.
    Unreadable,
}

/// Compares a printed identity with what is known of a patient. `on` is the report's date, for its age.
///
/// A differing birth date or age is reported before a differing name, since confirming the name cannot mend it.
pub fn compare(printed: &Person, known_names: &[String], known_born: Option<Date>, on: Option<Date>) -> IdentityMatch {
    let birth_agrees = known_born.filter(|_| !printed.born.is_empty()).map(|born| printed.born.contains(&born));
    // Laboratories round ages, and work them out on the day of collection or of printing.
    let age_agrees =
        known_born.zip(on).zip(printed.age_years).map(|((born, on), age)| years(born, on).abs_diff(age.into()) <= 1);
    let agrees = |name: &str| {
        let is_born_alike = birth_agrees.is_some();
        known_names.iter().any(|known| {
            is_born_alike && name == known || same_name(name, known) || is_born_alike && initials_apart(name, known)
        })
    };
    match (&printed.name, birth_agrees, age_agrees) {
        (_, Some(false), _) => IdentityMatch::BirthDiffers,
        (_, None, Some(false)) => IdentityMatch::AgeDiffers,
        (_, None, None) if known_names.is_empty() && known_born.is_some() => IdentityMatch::Unreadable,
        _ if known_names.is_empty() => IdentityMatch::Agrees,
        (None, ..) => IdentityMatch::Unreadable,
        (Some(name), ..) if agrees(name) => IdentityMatch::Agrees,
        (Some(_), ..) => IdentityMatch::NameDiffers,
    }
}

/// Whether two names have the same words, whatever their order, case, accents, punctuation and titles.
pub fn same_name(a: &str, b: &str) -> bool {
    let same = |a: &str, b: &str| {
        let (mut a, mut b) = (parts(a), parts(b));
        let spaced_differently = a.concat() == b.concat();
        a.sort();
        b.sort();
        !a.is_empty() && (spaced_differently || a == b)
    };
    same(a, b) || same(&spell_out_umlauts(a), &spell_out_umlauts(b))
}

/// A name's words, folded and without titles. `Jr` and `Sr` after a name stay: they tell a parent from a child.
pub(super) fn parts(name: &str) -> Vec<String> {
    let tokens = tokens(&name.replace(['\'', '’'], ""));
    let (mut parts, mut rest) = (Vec::new(), tokens.as_slice());
    while let [first, others @ ..] = rest {
        match leading(rest, &[Sense::Title, Sense::Doctor, Sense::TitleFirst]) {
            Some((length, sense)) if sense != Sense::TitleFirst || parts.is_empty() && others.len() >= 2 => {
                rest = &rest[length..];
            }
            _ => {
                parts.push(first.folded.clone());
                rest = others;
            }
        }
    }
    parts
}

/// Whether `short` is an abbreviation of `long`: each of its words or initials matches a word there.
pub(super) fn abbreviates(short: &[String], long: &[String]) -> bool {
    let mut left: Vec<&String> = long.iter().collect();
    let (initials, words): (Vec<_>, Vec<_>) = short.iter().partition(|part| is_initial(part));
    words.into_iter().chain(initials).all(|part| {
        let found = left.iter().position(|other| *other == part || is_initial(part) && other.starts_with(part));
        found.map(|at| left.swap_remove(at)).is_some()
    })
}

/// Two full words agree, and the rest is a middle initial that one name omits or spells out.
fn initials_apart(a: &str, b: &str) -> bool {
    let (a, b) = (parts(a), parts(b));
    let full = |parts: &[String]| parts.iter().filter(|part| !is_initial(part)).count();
    [(&a, &b), (&b, &a)].into_iter().any(|(short, long)| {
        full(short) >= 2 && abbreviates(short, long) && (short.len() == long.len() || full(short) == full(long))
    })
}

/// A lone `V` or `I` may be a numeral. That is safe, because initials only count when the birth date agrees too.
fn is_initial(part: &str) -> bool {
    matches!(part.as_bytes(), [letter] if letter.is_ascii_alphabetic())
}

fn spell_out_umlauts(name: &str) -> String {
    [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ø', "oe"), ('å', "aa")]
        .into_iter()
        .fold(name.to_lowercase(), |name, (letter, spelled)| name.replace(letter, spelled))
}

/// Completed years.
pub fn years(born: Date, on: Date) -> i16 {
    on.year() - born.year() - i16::from((on.month(), on.day()) < (born.month(), born.day()))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::IdentityMatch::{AgeDiffers, Agrees, BirthDiffers, NameDiffers, Unreadable};
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        for (a, b) in [
            ("BANKS, Mia Leanne", "Mia Leanne Banks"),
            ("Dr. Maria Musterfrau, BSc", "musterfrau maria"),
            ("M. Jean-Luc LÉVÊQUE", "Leveque Jean Luc"),
            ("Jürgen Weiß", "WEISS, JUERGEN"),
            ("Jürgen Weiß", "Jurgen Weiss"),
            ("Pani Łucja Wałęsa", "WALESA LUCJA"),
            ("O'Brien, Mrs Ann", "Ann O’BRIEN"),
            ("Sig.ra Anna Rossi", "ROSSI^ANNA"),
            ("王 小明", "王小明"),
        ] {
            assert!(same_name(a, b), "{a} / {b}");
        }
    }

    #[test]
    fn relatives_differ() {
        for (a, b) in [
            ("John Smith Jr", "John Smith"),
            ("John Smith Sr.", "John Smith"),
            ("Ana Maria Silva", "Maria Silva"),
            ("Baby of Jane Doe", "Jane Doe"),
            ("M. Smith", "Smith"),
            ("J. Smith", "John Smith"),
            ("Pan Wei", "Wei"),
            ("Twin 1 Doe", "Twin 2 Doe"),
            ("Mr", "Mrs"),
        ] {
            assert!(!same_name(a, b), "{a} / {b}");
        }
    }

    #[test]
    fn name_birth_and_age_are_each_compared() {
        let born = date(1980, 4, 3);
        let check = |name: Option<&str>, printed: &[Date], age_years| {
            let person = Person { name: name.map(String::from), born: printed.to_vec(), age_years, sex: None };
            compare(&person, &["John Alan Smith".into()], Some(born), Some(date(2025, 1, 1)))
        };
        let name = Some("SMITH, John Alan");
        assert_eq!(check(name, &[date(1980, 3, 4), born], None), Agrees);
        assert_eq!(check(name, &[], Some(45)), Agrees);
        assert_eq!(check(name, &[], Some(19)), AgeDiffers);
        assert_eq!(check(name, &[date(2005, 4, 3)], None), BirthDiffers);
        assert_eq!(check(Some("John A. Smith"), &[born], None), Agrees);
        assert_eq!(check(Some("John A. Smith"), &[], None), NameDiffers);
        assert_eq!(check(Some("John B. Smith"), &[born], None), NameDiffers);
        assert_eq!(check(Some("James Alan Smith"), &[born], None), NameDiffers);
        assert_eq!(check(None, &[born], None), Unreadable);
    }
}
