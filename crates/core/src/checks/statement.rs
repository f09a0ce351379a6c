//! What a source stated, and the gate did not understand or use, is never passed over in silence.

use chartgate_terms::{Specimen, Test};

use super::Found;
use crate::chart::Case;
use crate::placement::Placement;
use crate::{Basis, Status, Support, codes};

/// How many of a write's unused fields are named.
const FIELDS_SHOWN_MAX: usize = 8;

pub(super) fn check(case: &Case<'_>, placement: Placement<'_>, found: &mut Found) {
    let support = case.support();
    let write = &support.write;
    if write.document.is_none() && !write.ignored.is_empty() {
        let names: Vec<_> = write.ignored.iter().take(FIELDS_SHOWN_MAX).map(|name| format!("`{name:.40}`")).collect();
        found.findings.push(codes::FIELD_IGNORED.says(format!("not recorded: {}", names.join(", "))));
    }
    if matches!(placement, Placement::Repeats(_)) {
        return;
    }
    let stands = write.status() != Status::EnteredInError;
    if support.basis != Basis::Review {
        found.findings.extend(write.unclear.iter().map(|what| codes::NOT_UNDERSTOOD.says(what.clone())));
        if let Some((stated, coded)) = other_specimen(support).filter(|_| stands) {
            let message = format!("its specimen is {}, and its code is for {}", stated.as_str(), coded.as_str());
            found.findings.push(codes::NOT_UNDERSTOOD.says(message).on("specimen"));
        }
    }
    if support.meaning.as_printed && stands {
        let message = match (write.panel.as_ref(), write.content.lab().and_then(|claim| claim.specimen.as_ref())) {
            (Some(panel), _) => format!("it stands under \"{panel}\", so it may not be the usual test of its name"),
            (None, Some(specimen)) => format!("the specimen \"{specimen}\" is not understood"),
            (None, None) => "its source does not know it to be the usual test of its name".into(),
        };
        found.findings.push(codes::AS_PRINTED.says(message));
    }
}

/// The stated specimen and the test's own, if one sample cannot be both.
fn other_specimen(support: &Support) -> Option<(Specimen, Specimen)> {
    let claim = support.write.content.lab().filter(|_| support.basis == Basis::Source)?;
    let stated = Specimen::parse(claim.specimen.as_deref()?)?;
    let coded = support.meaning.measure(claim).0.as_ref().and_then(Test::specimen)?;
    // Laboratories report a cord blood under the codes for blood, and a swab's site in many ways.
    let is_blood = |specimen: Specimen| specimen.is_blood() || specimen == Specimen::CordBlood;
    (is_blood(stated) != is_blood(coded) || [stated, coded].contains(&Specimen::Urine) && stated != coded)
        .then_some((stated, coded))
}
