//! Picks the patient's range where one is printed for each sex.

use super::draft::Draft;
use crate::Sex;
use crate::lexicon::Sense;
use crate::tokens::Token;
use crate::tokens::ranges::{Band, Label};

/// Keeps only the ranges for the `patient`'s sex. If that is unknown, both are kept and neither is the row's own range.
pub(crate) fn narrow(draft: &mut Draft<'_>, patient: Option<Sex>) {
    let bands = &mut draft.reading.bands;
    let Some(sexes) = (bands.len() > 1).then(|| sexes(&draft.range, bands)).flatten() else { return };
    bands.iter_mut().for_each(|band| band.label = Label::Other);
    if let Some(patient) = patient {
        let mut sexes = sexes.into_iter();
        bands.retain(|_| sexes.next() == Some(patient));
    }
}

/// The sex of each band, if each has one and both sexes occur. Labels come either after each band or before a group of
/// them.
fn sexes(range: &[Token<'_>], bands: &[Band<'_>]) -> Option<Vec<Sex>> {
    // `M` means male beside `F`, but female (mujer) beside `H` (hombre).
    let m = match (range.iter().any(|token| named(token) == Some(Sex::Female)), range.iter().find_map(named)) {
        (true, _) => Sex::Male,
        (false, other) => other.map(|_| Sex::Female)?,
    };
    let sex = |token: &Token<'_>| named(token).or(matches!(token.text(), "M" | "m").then_some(m));
    let starts = |band: &Band<'_>| range.iter().position(|token| token.is(&band.first));
    let places: Vec<usize> = bands.iter().map(starts).collect::<Option<_>>()?;
    let leads = range[..places[0]].iter().any(|token| sex(token).is_some());
    let of_band = |&place: &usize| {
        if leads {
            range[..place].iter().rev().find_map(sex)
        } else {
            range[place + 1..].iter().take_while(|token| !token.is_limit()).find_map(sex)
        }
    };
    let sexes: Vec<Sex> = places.iter().map(of_band).collect::<Option<_>>()?;
    (sexes.contains(&Sex::Female) && sexes.contains(&Sex::Male)).then_some(sexes)
}

fn named(token: &Token<'_>) -> Option<Sex> {
    match token.text() {
        "F" | "f" | "W" | "w" | "K" | "♀" => Some(Sex::Female),
        "H" | "♂" => Some(Sex::Male),
        _ if token.means(Sense::Female) => Some(Sex::Female),
        _ => token.means(Sense::Male).then_some(Sex::Male),
    }
}
