//! Reports whatever a source stated that was not understood or not used, so that nothing is dropped silently.

use chartgate_terms::{Disagreement, by_loinc};

use super::CheckOutput;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::{Basis, Status, Support, codes};

/// How many of a write's unused fields are named.
const FIELDS_SHOWN_MAX: usize = 8;

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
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
        // Hold it, because the code would be exported and could pass off a urine result as a blood result.
        if support.basis == Basis::Source && stands && is_of_other_specimen(support) {
            found.findings.push(codes::NOT_UNDERSTOOD.says("its specimen is not that of its code").on("specimen"));
        }
    }
    if let Some(claim) = write.content.lab().filter(|_| stands && !support.meaning.recognised)
        && crate::interpret::unit_contradicts_code(claim, &support.meaning)
    {
        let message = "its code is for the same test in another kind of unit, so it is not for care";
        found.findings.push(codes::UNIT_AGAINST_CODE.says(message).on("unit"));
    }
    found.findings.extend(dispute(support).filter(|_| stands).map(|text| codes::CODE_DISPUTED.says(text).on("loinc")));
    if support.meaning.as_printed && stands {
        let message = match (write.panel.as_ref(), write.content.lab().and_then(|claim| claim.specimen.as_ref())) {
            (Some(panel), _) => format!("it stands under \"{panel}\", so it may not be the usual test of its name"),
            (None, Some(specimen)) => format!("the specimen \"{specimen}\" is not understood"),
            (None, None) => "its source does not know it to be the usual test of its name".into(),
        };
        found.findings.push(codes::AS_PRINTED.says(message));
    }
}

fn is_of_other_specimen(support: &Support) -> bool {
    support.write.content.lab().filter(|claim| support.meaning.disputed && claim.specimen.is_some()).is_some_and(
        |claim| matches!(crate::meaning::resolve(claim, claim.unit.as_deref()), Err(Disagreement::Specimen(_))),
    )
}

/// Describes how the result contradicts its own LOINC code.
fn dispute(support: &Support) -> Option<String> {
    let claim = support.write.content.lab().filter(|_| support.meaning.disputed)?;
    let coded = by_loinc(claim.loinc.as_deref()?)?.loinc()?;
    let against = match crate::meaning::resolve(claim, support.meaning.measure(claim).1).err()? {
        Disagreement::Name(test) => format!("its name means {}", test.name()),
        Disagreement::Specimen(specimen) => format!("it is said to be in {}", specimen.as_str()),
        Disagreement::Unit => "its unit is on another scale".to_owned(),
    };
    Some(format!("{} is \"{}\", but {against}", coded.code, coded.name))
}
