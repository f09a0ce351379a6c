//! Applies a result's secondary details: its other names and codes, its site and method, and its comments.
//!
//! None is stored as a field. But each can reveal the specimen, or show that the name alone would mislead.

use chartgate_terms::{Disagreement, Name, Specimen, by_loinc, fold, specimen_of_code};

use crate::interpret::is_usual_only_in_blood;
use crate::meaning::resolve;
use crate::{Claim, Content, Write, test_of};

/// Longer comments are usually advice, and may mention specimens that were not tested.
const REMARK_WORDS_MAX: usize = 5;
/// A label made only of these words, such as `Specimen type`, introduces the specimen.
const LABEL_WORDS: [&str; 9] =
    ["specimen", "sample", "source", "fluid", "material", "type", "body", "of", "identified"];

impl Write {
    /// Applies another name that the source gives the result. Call it after the specimen is set.
    pub fn apply_other_name(&mut self, name: &str) {
        let Some(claim) = self.content.lab().filter(|claim| claim.analyte != name && !self.as_printed) else { return };
        let Some(code) = test_of(claim).and_then(|test| test.loinc()).filter(|loinc| loinc.name != name) else {
            return;
        };
        let renamed = Claim { analyte: name.to_owned(), loinc: Some(code.code.to_owned()), ..claim.clone() };
        match resolve(&renamed, claim.unit.as_deref()) {
            // A name that states no specimen never gets here, so this one does state it.
            Err(Disagreement::Specimen(other)) => self.apply_specimen_text(other.as_str()),
            // Two names disagree. If there were a code, it would settle which is right.
            Err(_) if claim.loinc.is_none() => self.mark_as_printed(&format!("Also named {name}")),
            _ => self.apply_description(name),
        }
    }

    /// Applies another LOINC code that the source gives the result. Unknown codes are ignored.
    pub fn apply_other_code(&mut self, code: &str) {
        let Some(claim) = self.content.lab().filter(|claim| claim.loinc.as_deref() != Some(code)) else { return };
        if by_loinc(code).is_none() {
            return;
        }
        match resolve(&Claim { loinc: Some(code.to_owned()), specimen: None, ..claim.clone() }, claim.unit.as_deref()) {
            Err(_) if claim.loinc.is_none() => self.mark_as_printed(&format!("Also coded {code}")),
            _ => specimen_of_code(code).into_iter().for_each(|specimen| self.apply_specimen_text(specimen.as_str())),
        }
    }

    /// Applies a site, method or category. It has an effect only if it names a specimen other than blood.
    pub fn apply_description(&mut self, words: &str) {
        if self.may_be_in_any_specimen() && other_specimen(words).is_some() {
            self.apply_heading(words);
        }
    }

    /// Applies a comment, which may state the specimen: `Specimen: urine`, `Done on CSF`.
    pub fn apply_comment(&mut self, comment: &str) {
        for sentence in comment.split(['\n', '.', ';']) {
            match sentence.split_once(':').filter(|(label, _)| asks_for_specimen(label)) {
                // `Source:` often introduces a guideline and not a specimen.
                Some((label, stated))
                    if label.trim().eq_ignore_ascii_case("source") && other_specimen(stated).is_none() => {}
                Some((_, stated)) => self.apply_specimen_text(stated.trim()),
                None if sentence.split_whitespace().count() <= REMARK_WORDS_MAX => self.mentioned(sentence.trim()),
                None => {}
            }
        }
    }

    /// Applies a short comment. `Urine` sets the specimen. `Urine culture sent` only casts doubt on blood, and not even
    /// that if the range is the usual one for blood.
    fn mentioned(&mut self, words: &str) {
        let Some(other) = self.may_be_in_any_specimen().then(|| other_specimen(words)).flatten() else { return };
        // Only these are unambiguous. `Stone`, for example, is also a surname.
        let is_plain = matches!(other, Specimen::Urine | Specimen::CerebrospinalFluid | Specimen::Stool);
        match self.content.lab() {
            _ if is_plain && Specimen::parse_whole(words).is_some() => self.apply_heading(words),
            Some(claim) if own_specimen(claim).is_none() && !is_usual_only_in_blood(claim, other) => {
                self.add_panel(words)
            }
            _ => {}
        }
    }

    /// Applies a specimen that was stated outside the specimen field. A contradiction holds the write.
    pub fn apply_specimen_text(&mut self, words: &str) {
        let Some(claim) = self.content.lab() else { return };
        let is_cord = |specimen| specimen == Specimen::CordBlood;
        match own_specimen(claim).zip(Specimen::parse(words)) {
            Some((own, other)) if own.is_blood() != other.is_blood() && !is_cord(own) && !is_cord(other) => {
                let why = format!("it is said to be both in {} and in {}", own.as_str(), other.as_str());
                self.unclear.extend((!self.unclear.contains(&why)).then_some(why));
            }
            _ if !words.is_empty() && self.may_be_in_any_specimen() => self.apply_heading(words),
            _ => {}
        }
    }

    /// Whether no code or specimen is set yet, and the test has a specimen at all, which a vital sign does not.
    fn may_be_in_any_specimen(&self) -> bool {
        let Content::Lab(claim) = &self.content else { return false };
        claim.loinc.is_none()
            && claim.specimen.is_none()
            && !self.as_printed
            && test_of(claim).is_none_or(|test| test.specimen().is_some())
    }
}

/// Whether a result with this name or code, such as `Specimen source`, states the specimen of the other results in its
/// group.
pub fn asks_for_specimen(name: &str) -> bool {
    const CODES: [&str; 3] = ["31208-2", "66746-9", "14725-6"];
    const BYTES_MAX: usize = 40;
    if name.len() > BYTES_MAX {
        return false;
    }
    let folded = fold(name);
    let words = || folded.split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty());
    CODES.contains(&name)
        || (words().all(|word| LABEL_WORDS.contains(&word)) && words().any(|word| LABEL_WORDS[..5].contains(&word)))
}

fn other_specimen(words: &str) -> Option<Specimen> {
    let named = Specimen::parse(words).or_else(|| chartgate_terms::heading(words)?.specimen);
    named.filter(|specimen| !specimen.is_blood())
}

/// The specimen that the claim states in its `specimen` field, its code or its name.
fn own_specimen(claim: &Claim) -> Option<Specimen> {
    (claim.specimen.as_deref().and_then(Specimen::parse))
        .or_else(|| specimen_of_code(claim.loinc.as_deref()?))
        .or_else(|| Name::parse(&claim.analyte).specimen())
}
