//! An order's duration and directions, and the codes that a write carries beside its name.

use super::{Content, Malformed, Medication, TEXT_BYTES_MAX};
use crate::{Coding, Part};

/// Far more than any product has, and few enough to compare with every order.
const CODINGS_MAX: usize = 512;
const DAY: f64 = 86_400.0;
/// A month and a year are as long as they can be, so that no overlap is missed.
const UNITS: [(&[&str], f64); 6] = [
    (&["min", "minute"], 60.0),
    (&["h", "hr", "hour"], 3600.0),
    (&["d", "day"], DAY),
    (&["wk", "week"], 7.0 * DAY),
    (&["mo", "month"], 31.0 * DAY),
    (&["a", "yr", "year"], 366.0 * DAY),
];

/// Parses `7 days` or `2 to 3 weeks` to the most seconds that it can mean. Returns `None` for anything else.
pub fn duration_seconds(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    let text = text.strip_prefix("for ").unwrap_or(&text);
    let (numbers, unit) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let (_, size) = UNITS.iter().find(|(names, _)| names.contains(&unit.trim().trim_end_matches('s')))?;
    let numbers =
        numbers.split(" to ").flat_map(|part| part.split('-')).map(|number| number.trim().parse::<f64>().ok());
    let most = numbers.collect::<Option<Vec<_>>>()?.into_iter().fold(0.0, f64::max);
    (most > 0.0 && most < 1e6).then_some((most * size) as i64)
}

impl Medication {
    /// `5 mg oral once a day for 7 days`.
    pub(super) fn directions(&self) -> String {
        let lasting = |duration: &String| format!("for {}", duration.strip_prefix("for ").unwrap_or(duration));
        let has_steps = self.frequency.as_ref().is_some_and(|frequency| frequency.contains("; "));
        let duration = self.duration.as_ref().map(|it| if has_steps { format!("({it} in all)") } else { lasting(it) });
        // The steps of a taper have their own amounts.
        let is_in_steps = |dose: &String| {
            let steps = || self.frequency.iter().flat_map(|frequency| frequency.split("; "));
            has_steps && dose.split("; ").all(|dose| steps().any(|step| step.starts_with(dose)))
        };
        let dose = self.dose.clone().filter(|dose| !is_in_steps(dose));
        let parts = [&dose, &self.route, &self.frequency, &duration];
        parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}

impl Content {
    /// The source's other names and codes for the drug, condition, procedure or substance.
    pub fn codings(&self) -> &[Coding] {
        match self {
            Self::Lab(_) => &[],
            Self::Medication(order) => &order.codings,
            Self::Diagnosis(diagnosis) => &diagnosis.codings,
            Self::Treatment(treatment) => &treatment.codings,
            Self::Allergy(allergy) => &allergy.codings,
        }
    }

    /// An order's ingredients or the substances of an allergy's reactions, where the source lists them.
    pub fn parts(&self) -> &[Part] {
        match self {
            Self::Medication(order) => &order.parts,
            Self::Allergy(allergy) => &allergy.parts,
            Self::Lab(_) | Self::Diagnosis(_) | Self::Treatment(_) => &[],
        }
    }

    /// A copy without its codings and parts.
    pub fn uncoded(&self) -> Self {
        let mut copy = self.clone();
        match &mut copy {
            Self::Lab(_) => {}
            Self::Medication(order) => (order.codings, order.parts) = (Vec::new(), Vec::new()),
            Self::Diagnosis(diagnosis) => diagnosis.codings.clear(),
            Self::Treatment(treatment) => treatment.codings.clear(),
            Self::Allergy(allergy) => (allergy.codings, allergy.parts) = (Vec::new(), Vec::new()),
        }
        copy
    }

    pub(super) fn validate_codings(&self) -> Result<(), Malformed> {
        let all = || self.codings().iter().chain(self.parts().iter().flat_map(|part| &part.codings));
        let bytes: usize = all().flat_map(|it| [&it.system, &it.code, &it.display]).flatten().map(String::len).sum();
        if all().count() + self.parts().len() > CODINGS_MAX || bytes > TEXT_BYTES_MAX {
            return Err(Malformed(format!(
                "`codings` and `parts` exceed {CODINGS_MAX} items or {TEXT_BYTES_MAX} bytes"
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_length_of_time_ends_a_course() {
        for (text, days) in [("7 days", 7), ("for 2 Weeks", 14), ("5 to 7 d", 7), ("5-7 days", 7), ("48h", 2)] {
            assert_eq!(duration_seconds(text), Some(days * 86_400), "{text}");
        }
        for text in ["7", "at least 7 days", ">7 days", "7 days, then review", "3 cycles", "0 days", "1 week 2 days"] {
            assert_eq!(duration_seconds(text), None, "{text}");
        }
    }
}
