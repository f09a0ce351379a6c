//! What a reviewer's correction of a result keeps, drops and refuses.

use chartgate_evidence::Claim;
use chartgate_terms::{Flag, Number, word_result};

use crate::{Candidate, Content, Status, Support, Write};

impl Write {
    /// Drops the flag when the value was corrected, unless the reference range confirms it for the new value.
    pub fn drop_outdated_flag(&mut self, earlier: &Claim) {
        let Content::Lab(claim) = &mut self.content else { return };
        if claim.flag != earlier.flag || (&claim.value, claim.comparator) == (&earlier.value, earlier.comparator) {
            return;
        }
        let flag = claim.flag.take();
        let stated = flag.as_deref().and_then(Flag::parse);
        claim.flag = flag.filter(|_| stated.is_some() && stated == claim.interpretation());
    }
}

impl Candidate {
    /// Clears the fields that the reviewer emptied. They would otherwise be filled in from the row, as for a claim that
    /// omits them.
    pub fn keep_cleared(&mut self, typed: &Claim, earlier: &Claim, reason: Option<&str>) {
        let (Content::Lab(claim), Some(reason)) = (&mut self.support.write.content, reason) else { return };
        let fields = [
            (&mut claim.flag, &typed.flag, &earlier.flag),
            (&mut claim.ref_low, &typed.ref_low, &earlier.ref_low),
            (&mut claim.ref_high, &typed.ref_high, &earlier.ref_high),
            (&mut claim.ref_text, &typed.ref_text, &earlier.ref_text),
        ];
        for (stored, _, _) in fields.into_iter().filter(|(_, now, before)| now.is_none() && before.is_some()) {
            if typed.value == earlier.value && stored.take().is_some() {
                self.support.overridden = Some(reason.to_owned());
            }
        }
    }

    /// Fills the fields that a reviewer's override leaves out with the row's.
    pub(crate) fn fill_from_row(&mut self, printed: Claim) {
        let Content::Lab(claim) = &mut self.support.write.content else { return };
        claim.collected = claim.collected.take().or(printed.collected);
        claim.page = claim.page.or(printed.page);
        claim.specimen = claim.specimen.take().or(printed.specimen);
        claim.unit = claim.unit.take().or_else(|| printed.unit.clone());
        let has_range = claim.ref_low.is_some() || claim.ref_high.is_some() || claim.ref_text.is_some();
        if !has_range && claim.unit == printed.unit {
            (claim.ref_low, claim.ref_high, claim.ref_text) = (printed.ref_low, printed.ref_high, printed.ref_text);
        }
    }
}

impl Support {
    /// Whether this version says that `earlier` was wrong. Becoming final, gaining a date or ending an order is not a
    /// correction.
    pub fn corrects(&self, earlier: &Self) -> bool {
        let day = |support: &Self| support.when().map(|when| when.date);
        let differs = match self.write.content {
            Content::Lab(_) => !self.same_value(earlier) || day(earlier).is_some_and(|was| day(self) != Some(was)),
            _ => matches!(self.write.status(), Status::Refuted | Status::Cancelled),
        };
        // Naming the test of a result that was recorded as printed is not a correction.
        differs || self.meaning.series != earlier.meaning.series && !earlier.is_as_printed()
    }

    /// Whether a person typed a value for a numeric test that is neither a number nor a known word such as `Negative`.
    pub fn is_mistyped(&self) -> bool {
        let is_typed = self.row().is_none() || self.overridden.is_some();
        let Some(claim) = self.write.content.lab().filter(|_| is_typed) else { return false };
        let is_number = |text: &String| Number::parse(text).is_some();
        let is_measured = self.meaning.measure(claim).0.is_some_and(|test| test.unit().is_some())
            || [&claim.ref_low, &claim.ref_high].into_iter().flatten().any(is_number);
        // Microscopy counts are written `2-5`, and titres `1:40`.
        let is_pair = claim
            .value
            .split_once(['-', ':'])
            .is_some_and(|(a, b)| [a, b].map(|it| Number::parse(it.trim()).is_some()) == [true; 2]);
        is_measured && !is_number(&claim.value) && !is_pair && word_result(&claim.value).is_none()
    }
}
