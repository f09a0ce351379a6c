//! Parses a unit of the form `[factor] [amount] [/ [number] amount]...`, after normalising its spelling.

use std::borrow::Cow;

use super::atoms::{Atom, atom, basis, is_counted, multiplier};
use super::dimension::{Base, Dimension};
use crate::fold::fold;

const BYTES_MAX: usize = 48;

/// A parsed unit.
#[derive(Clone, Debug)]
pub struct Unit {
    pub(super) ucum: String,
    pub(super) dimension: Dimension,
    pub(super) scale: f64,
    pub(super) basis: Option<&'static str>,
}

pub fn parse(printed: &str) -> Option<Unit> {
    // As in `g/dL (calc)`.
    let printed = printed.trim().trim_end_matches(" (calc)");
    if printed.is_empty() || printed.len() > BYTES_MAX {
        return None;
    }
    let plain = plain(printed);
    let plain = special_spelling(printed, &plain).unwrap_or(&plain);
    let mut parts = plain.split('/').map(str::trim);
    let top = parts.next()?;
    let per = [parts.next(), parts.next()];
    if parts.next().is_some() {
        return None;
    }

    let mut unit = Unit { ucum: String::with_capacity(16), dimension: Dimension::NONE, scale: 1.0, basis: None };
    unit.dimension.0 = numerator(&mut unit, top, per[0].is_some())?;
    unit.dimension.1 = per[0].map_or(Some(Base::One), |text| denominator(&mut unit, text))?;
    unit.dimension.2 = per[1].map_or(Some(Base::One), |text| denominator(&mut unit, text))?;
    match unit.dimension {
        Dimension(Base::Volume, Base::Volume, Base::One) => unit.dimension = Dimension::FRACTION,
        Dimension(Base::One, Base::Fraction, Base::One) => unit.dimension = Dimension::FRACTION,
        _ => {}
    }
    // Without a slash, nothing may have a basis: `cmH2O` is not a length, and `MCr` is not a unit.
    let is_bare_unit = || unit.basis.is_none() && stands_alone(printed, top);
    (is_in_use(unit.dimension) && (per[0].is_some() || is_bare_unit())).then_some(unit)
}

/// Folds the text, and writes raised digits with a caret and `per` as a slash.
fn plain(printed: &str) -> String {
    if printed.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'/' || byte == b'%') {
        return printed.to_ascii_lowercase();
    }
    let mut marked = String::with_capacity(printed.len() + 2);
    for letter in latin(printed).chars() {
        match letter {
            'µ' | 'μ' | 'Μ' => marked.push('u'),
            '×' | '·' | '∙' => marked.push('x'),
            'º' => marked.push('°'),
            '(' | ')' | '[' | ']' | '{' | '}' => marked.push(' '),
            '⁰' | '¹' | '²' | '³' | '⁴'..='⁹' if marked.ends_with("10") => marked.extend(['^', letter]),
            _ => marked.push(letter),
        }
    }
    let folded = fold(&marked).replace(" per ", "/");
    let divisor = ["per ", "por ", "par ", "pro "].iter().find_map(|word| folded.strip_prefix(word));
    divisor.map(|rest| format!("/{rest}")).unwrap_or(folded)
}

/// `ммоль/л` as `mmol/l`.
fn latin(printed: &str) -> Cow<'_, str> {
    const CYRILLIC: &str = "гдеклмнопстфхчы";
    const LATIN: &str = "gdeklmnopstfxhy";
    if !printed.contains(|letter| matches!(letter, 'А'..='я')) {
        return printed.into();
    }
    let words = printed.to_lowercase().replace("ед", "u").replace("ме", "iu").replace('ь', "");
    let spelled =
        |letter| CYRILLIC.chars().zip(LATIN.chars()).find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1);
    words.chars().map(spelled).collect()
}

/// Rewrites the spellings that the grammar cannot parse, or whose case matters.
fn special_spelling(printed: &str, plain: &str) -> Option<&'static str> {
    let mut buffer = [0; BYTES_MAX];
    let kept = plain.bytes().filter(|byte| !b" .,".contains(byte));
    let length = buffer.iter_mut().zip(kept).map(|(place, byte)| *place = byte).count();
    Some(match str::from_utf8(&buffer[..length]).ok()? {
        "g/l" if printed.starts_with('G') => "10^9/l",
        "t/l" => "10^12/l",
        "g%" | "gm%" | "gms%" | "gr%" => "g/dl",
        "mg%" | "mgs%" | "mgs/dl" => "mg/dl",
        "ug%" | "mcg%" => "ug/dl",
        "mm" if printed == "mM" => "mmol/l",
        "um" if printed.ends_with('M') => "umol/l",
        "nm" if printed == "nM" => "nmol/l",
        "cel" if printed == "Cel" => "°c",
        "u3" | "u^3" | "cumicron" | "cumicrons" | "micras3" | "micron3" => "um3",
        "logiu/ml" | "logui/ml" | "log10iu/ml" | "log10ui/ml" | "logie/ml" | "log_iu/ml" => "logiuml",
        "logcopies/ml" | "log10copies/ml" | "logcopias/ml" | "logcps/ml" | "logcpy/ml" | "log_copies/ml" => {
            "logcopiesml"
        }
        "gplu/ml" | "gpl-u/ml" => "gpl/ml",
        "mplu/ml" | "mpl-u/ml" => "mpl/ml",
        "odratio" | "indexvalue" => "index",
        "vol-%" | "rel-%" | "wt%" | "%bywt" => "%",
        "pg/ery" | "pg/cell" => "pg",
        "bpm" => "/min",
        "s/co" | "s/coratio" | "cutoffindex" => "index",
        "xmm3" => "/mm3",
        "xcampo" | "p/campo" => "/hpf",
        "u/l37°c" | "u/l37c" | "ui/l37°c" | "iu/l37°c" => "u/l",
        "mmol/molifcc" => "mmol/mol",
        "jm/l" => "iu/l",
        "jm/ml" => "iu/ml",
        "in_i" => "inch",
        "lb_av" => "lb",
        "ppth" | "o/oo" | "0/00" => "‰",
        "%hb" | "%totalhb" | "%oftotalhgb" | "%oftotalhb" | "%dnorm" | "%dernorm" | "%v/v" | "%cv" | "%ngsp"
        | "%dcct" | "%oftotal" | "%total" => "%",
        "mm/1sthr" | "mm/1sthour" | "mm1sthr" | "mm1sthour" | "mmin1sthr" | "mmin1sthour" | "mmat1hr" | "mm1h"
        | "mmnw" | "mm/u" | "mm/1ahora" | "mm/1ereheure" | "mm/1ereh" | "mm/firsthour" | "mmin1hr" | "mmat1hour"
        | "mm/1ora" | "mm/1aora" | "mm/1°hora" => "mm/h",
        "%sat" | "%saturation" | "%activity" | "%act" | "%normal" | "%ofnormal" => "%",
        "ml/min/173bsa" | "ml/min/bsa" | "ml/min/173sqm" | "ml/min173m2" | "ml/minx173m2" | "ml/min/173_m2"
        | "ml/min/173m2kof" | "ml/min/173m^2" | "ml/min/173m*2" => "ml/min/1.73m2",
        _ => return None,
    })
}

fn numerator(unit: &mut Unit, text: &str, divided: bool) -> Option<Base> {
    let (mut power, text) = factor(text)?;
    let text = take_basis(unit, text);
    let mut amount = None;
    let (first, second) = text.split_once(' ').unwrap_or((text, ""));
    match multiplier(first.trim_end_matches('.')) {
        Some(word) if divided && power == 0 && (second.is_empty() || is_counted(second)) => power = word,
        _ if text.is_empty() || is_counted(text.trim_end_matches('.')) => divided.then_some(())?,
        _ => amount = Some(spaced_atom(text)?),
    }
    if power != 0 {
        unit.ucum.push_str(&format!("10*{power}{}", if amount.is_some() { "." } else { "" }));
        unit.scale = 10_f64.powi(power);
    }
    if let Some(amount) = amount {
        unit.ucum.extend([amount.prefix, amount.ucum]);
        unit.scale *= amount.scale;
    }
    annotate(unit);
    Some(amount.map_or(Base::One, |amount| amount.base))
}

/// Takes a leading `x10^9`, `10E3`, `109` (10⁹ with the superscript lost) or `x 1.000` off the text.
fn factor(text: &str) -> Option<(i32, &str)> {
    let unsigned = text.strip_prefix(['x', '*']).unwrap_or(text).trim_start();
    // `x E9/L` leaves out the ten.
    if let Some(power @ (3 | 6 | 9 | 12)) = unsigned.strip_prefix('e').and_then(|power| power.parse().ok()) {
        return Some((power, ""));
    }
    let Some(rest) = unsigned.strip_prefix('1') else { return Some((0, text)) };
    let zeros = rest.trim_start_matches(['0', '.', ',', ' ', '\'']);
    if !zeros.starts_with(|letter: char| letter.is_ascii_digit() || "^*e".contains(letter)) {
        let digits = &rest[..rest.len() - zeros.len()];
        let power = digits.bytes().filter(|&digit| digit == b'0').count();
        // `10 mg` and `1.0/L` are amounts, not units.
        return (power % 3 == 0 && (zeros.is_empty() || is_counted(zeros))).then_some((power as i32, zeros));
    }
    let exponent = rest.strip_prefix('0')?.trim_start();
    let marked = ["**", "^", "*", "exp", "e+", "e"].iter().find_map(|mark| exponent.strip_prefix(mark));
    let exponent = marked.unwrap_or(exponent).trim_start();
    let after = exponent.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let power = exponent[..exponent.len() - after.len()].parse().ok()?;
    let after = after.trim_start_matches([' ', '.']);
    let flat = matches!(power, 3 | 6 | 9 | 12) && (after.is_empty() || is_counted(after));
    (flat || (marked.is_some() && (1..=12).contains(&power))).then_some((power, after))
}

fn denominator(unit: &mut Unit, text: &str) -> Option<Base> {
    let annotated = unit.basis;
    let text = take_basis(unit, text);
    let word = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || ".,".contains(letter));
    let (count, word) = (text[..text.len() - word.len()].trim_end_matches('.'), word.trim_start());
    unit.ucum.push('/');
    let (ucum, base, scale) = match (count, spaced_atom(word)) {
        ("1.73" | "1,73", Some(Atom { base: Base::Area, .. })) => ("{1.73_m2}", Base::BodySurface, 1.0),
        ("1.73" | "1,73", _) if matches!(word, "" | "m") => ("{1.73_m2}", Base::BodySurface, 1.0),
        ("100", None) if is_counted(word) || word.starts_with("leu") => ("100{cells}", Base::Fraction, 100.0),
        ("100", Some(Atom { prefix: "m", ucum: "L", .. })) => ("dL", Base::Volume, 0.1),
        ("24", Some(Atom { ucum: "h" | "U", .. })) => ("(24.h)", Base::Time, 86400.0),
        ("2", Some(Atom { ucum: "h", .. })) => ("(2.h)", Base::Other("2h"), 1.0),
        ("" | "1", Some(amount)) if !matches!(amount.base, Base::One | Base::Fraction) => {
            unit.ucum.push_str(amount.prefix);
            (amount.ucum, amount.base, amount.scale)
        }
        _ => return None,
    };
    unit.ucum.push_str(ucum);
    unit.scale /= scale;
    if unit.basis != annotated {
        annotate(unit);
    }
    Some(base)
}

/// An atom that may be written with dots, a caret or spaces: `cu.mm`, `m^2`, `mm Hg`, `U.I.`.
fn spaced_atom(text: &str) -> Option<Atom> {
    atom(text).or_else(|| {
        text.contains([' ', '.', '^', '*']).then(|| atom(&text.replace([' ', '.', '^'], "").replace("m*", "m")))?
    })
}

fn take_basis<'a>(unit: &mut Unit, text: &'a str) -> &'a str {
    let bare = text.trim_end_matches('.');
    let joined = || {
        let split = |last| Some((bare.strip_suffix(last).filter(|rest| atom(rest).is_some())?, last));
        ["cr", "crt", "crea", "creat", "hb", "feu", "ddu", "h2o"].into_iter().find_map(split)
    };
    let Some((rest, last)) = bare.rsplit_once([' ', '-']).or_else(joined) else { return text };
    let Some(found) = basis(last) else { return text };
    unit.basis = Some(found);
    [" de", " di", " of"].iter().find_map(|word| rest.strip_suffix(word)).unwrap_or(rest)
}

fn annotate(unit: &mut Unit) {
    if let Some(basis) = unit.basis {
        unit.ucum.extend(["{", basis, "}"]);
    }
}

/// Rules out pairs of words such as `H/L` and `m/s` that only look like a unit.
fn is_in_use(Dimension(top, per, again): Dimension) -> bool {
    use Base::*;
    let first = match top {
        _ if per == One => true,
        Mass | Moles | Equivalents | Osmoles | Activity => matches!(per, Volume | Mass | Moles | Time | Area),
        One => matches!(per, Volume | Time | Other("[HPF]" | "[LPF]")),
        Volume => matches!(per, Time | Mass),
        Length => matches!(per, Time | Other("2h")),
        Other(_) => matches!(per, Volume | Mass),
        _ => false,
    };
    first && matches!(again, One | Time | Mass | Area | BodySurface)
}

/// Whether the text is a unit even without a slash. Many unit symbols are more often words, flags or initials.
fn stands_alone(printed: &str, plain: &str) -> bool {
    let word = plain.trim_end_matches('.');
    let is_word = matches!(
        word,
        "l" | "h"
            | "e"
            | "u"
            | "d"
            | "j"
            | "m"
            | "me"
            | "ke"
            | "ue"
            | "mie"
            | "ie"
            | "ms"
            | "mp"
            | "mn"
            | "mq"
            | "gr"
            | "lt"
            | "die"
            | "tag"
            | "day"
            | "dag"
            | "dia"
            | "jour"
            | "zi"
            | "ora"
            | "ore"
            | "hora"
            | "heure"
            | "uur"
            | "hr"
            | "std"
            | "au"
            | "ua"
            | "ru"
            | "eu"
            | "bau"
            | "um"
            | "val"
            | "kat"
            | "unit"
            | "units"
            | "second"
            | "seg"
            | "cc"
            | "gf"
            | "campo"
            | "champ"
            | "copie"
            | "copies"
            | "copii"
            | "mole"
            | "fraction"
            | "inr"
            | "gpl"
            | "mpl"
            | "doba"
            | "dobe"
            | "mu"
            | "nl"
            | "hs"
            | "stunden"
            | "cop"
            | "cps"
            | "cpy"
            | "gesichtsfeld"
            | "gezichtsveld"
            | "pl"
    );
    let has_wrong_case =
        (word == "mom" && printed != "MoM") || matches!(printed, "S" | "G" | "Mg" | "MG" | "S." | "s." | "g.");
    let is_bracketed = printed.starts_with(['(', '[']);
    let is_bracketed_unit = matches!(printed, "[in_i]" | "[lb_av]" | "[degF]" | "[ppth]" | "(%)" | "[%]");
    is_bracketed_unit || !(is_word || has_wrong_case || is_bracketed)
}
