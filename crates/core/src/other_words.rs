//! What a source says of a result beside its name: its other names and codes, its site and method, and its comments.
//!
//! None of them is kept as a field. Each can give the specimen, or show that the name does not say all.

use chartgate_terms::{Disagreement, Name, Specimen, by_loinc, fold, specimen_of_code};

use crate::meaning::resolve;
use crate::statement::is_usual_only_in_blood;
use crate::{Claim, Content, Write, test_of};

/// A longer comment is advice, which may mention any specimen.
const REMARK_WORDS_MAX: usize = 5;
/// With these alone, a label asks which specimen it was.
const LABEL_WORDS: [&str; 9] =
    ["specimen", "sample", "source", "fluid", "material", "type", "body", "of", "identified"];

impl Write {
    /// Takes in another of the source's names for the same result. Call it once the specimen is set.
    pub fn also_named(&mut self, name: &str) {
        let Some(claim) = self.content.lab().filter(|claim| claim.analyte != name && !self.as_printed) else { return };
        let Some(code) = test_of(claim).and_then(|test| test.loinc()).filter(|loinc| loinc.name != name) else {
            return;
        };
        let renamed = Claim { analyte: name.to_owned(), loinc: Some(code.code.to_owned()), ..claim.clone() };
        match resolve(&renamed, claim.unit.as_deref()) {
            // A name without a specimen fits any.
            Err(Disagreement::Specimen(other)) => self.said_to_be_in(other.as_str()),
            // With a code, two of the three agree.
            Err(_) if claim.loinc.is_none() => self.set_apart(&format!("Also named {name}")),
            _ => self.described_as(name),
        }
    }

    /// The same for a code that is LOINC's, or has the form of one.
    pub fn also_coded(&mut self, code: &str) {
        let Some(claim) = self.content.lab().filter(|claim| claim.loinc.as_deref() != Some(code)) else { return };
        if by_loinc(code).is_none() {
            return;
        }
        match resolve(&Claim { loinc: Some(code.to_owned()), specimen: None, ..claim.clone() }, claim.unit.as_deref()) {
            Err(_) if claim.loinc.is_none() => self.set_apart(&format!("Also coded {code}")),
            _ => specimen_of_code(code).into_iter().for_each(|specimen| self.said_to_be_in(specimen.as_str())),
        }
    }

    /// Takes in a site, a method or a category. It counts only if it names a specimen other than blood.
    pub fn described_as(&mut self, words: &str) {
        if self.may_be_in_any_specimen() && other_specimen(words).is_some() {
            self.place_under(words);
        }
    }

    /// Takes in a comment, which may state the specimen: `Specimen: urine`, `Done on CSF`.
    pub fn remarked(&mut self, comment: &str) {
        for sentence in comment.split(['\n', '.', ';']) {
            match sentence.split_once(':').filter(|(label, _)| asks_for_specimen(label)) {
                // A source is as often a guideline.
                Some((label, stated))
                    if label.trim().eq_ignore_ascii_case("source") && other_specimen(stated).is_none() => {}
                Some((_, stated)) => self.said_to_be_in(stated.trim()),
                None if sentence.split_whitespace().count() <= REMARK_WORDS_MAX => self.mentioned(sentence.trim()),
                None => {}
            }
        }
    }

    /// `Urine` gives the specimen. `Urine culture sent` only puts blood in doubt, unless the range is that of blood.
    fn mentioned(&mut self, words: &str) {
        let Some(other) = self.may_be_in_any_specimen().then(|| other_specimen(words)).flatten() else { return };
        // `Stone` is also a surname.
        let is_plain = matches!(other, Specimen::Urine | Specimen::CerebrospinalFluid | Specimen::Stool);
        match self.content.lab() {
            _ if is_plain && Specimen::parse_whole(words).is_some() => self.place_under(words),
            Some(claim) if own_specimen(claim).is_none() && !is_usual_only_in_blood(claim, other) => {
                self.add_panel(words)
            }
            _ => {}
        }
    }

    /// Takes in words that state the specimen, somewhere else than in the field for it.
    pub fn said_to_be_in(&mut self, words: &str) {
        let Some(claim) = self.content.lab() else { return };
        let is_cord = |specimen| specimen == Specimen::CordBlood;
        match own_specimen(claim).zip(Specimen::parse(words)) {
            Some((own, other)) if own.is_blood() != other.is_blood() && !is_cord(own) && !is_cord(other) => {
                let why = format!("it is said to be both in {} and in {}", own.as_str(), other.as_str());
                self.unclear.extend((!self.unclear.contains(&why)).then_some(why));
            }
            _ if !words.is_empty() && self.may_be_in_any_specimen() => self.place_under(words),
            _ => {}
        }
    }

    /// Nothing has said yet, and it is no vital sign.
    fn may_be_in_any_specimen(&self) -> bool {
        let Content::Lab(claim) = &self.content else { return false };
        claim.loinc.is_none()
            && claim.specimen.is_none()
            && !self.as_printed
            && test_of(claim).is_none_or(|test| test.specimen().is_some())
    }
}

/// Whether a result with this name or code gives the specimen of the results beside it.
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

/// What its specimen, its code or its name states.
fn own_specimen(claim: &Claim) -> Option<Specimen> {
    (claim.specimen.as_deref().and_then(Specimen::parse))
        .or_else(|| specimen_of_code(claim.loinc.as_deref()?))
        .or_else(|| Name::parse(&claim.analyte).specimen())
}
