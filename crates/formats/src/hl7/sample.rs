//! What an order's SPM segments, OBR-15 and OBR-4 say that its results were measured in.

use chartgate_core::{Write, asks_for_specimen};
use chartgate_terms::{Specimen, heading};

use super::message::{Field, Segment};
use super::{fields, value};
use crate::specimen::StatedSpecimen;

#[derive(Default)]
pub(super) struct Sample {
    /// More than one if the order has specimens that differ.
    kinds: Vec<StatedSpecimen>,
    /// A control or a calibrator.
    pub is_control: bool,
    unclear: Vec<String>,
    /// The specimen's site, description or collection method, for when its type is not given.
    description: Option<String>,
    /// The specimens that the order's own results give, as an answer to `Specimen source` does.
    answers: Vec<String>,
    panel: std::cell::OnceCell<Option<String>>,
}

impl Sample {
    pub fn of(specimens: &[Segment<'_>], request: Option<Segment<'_>>) -> Self {
        let mut sample = Self::default();
        let source = request.map(|obr| obr.field(15)).filter(|source| !source.raw.is_empty());
        let roles = specimens.iter().flat_map(|spm| spm.field(11).repeats()).chain(source.map(|it| it.component(7)));
        let (mut patients, mut controls) = (false, false);
        for role in roles {
            match fields::is_patients(role) {
                Ok(is_patients) => *if is_patients { &mut patients } else { &mut controls } = true,
                Err(why) => sample.note(why),
            }
        }
        sample.is_control = controls && (specimens.len() <= 1 || !patients);
        if controls && !sample.is_control {
            sample.note("one of the order's specimens is a control".into());
        }
        if specimens.iter().any(|spm| spm.field(21).text().is_some()) {
            sample.note("SPM-21 says that the specimen was rejected".into());
        }
        let of_specimens = specimens.iter().flat_map(|spm| [5, 14, 8, 7].map(|at| value::name(spm.field(at))));
        let of_source = source
            .into_iter()
            .flat_map(|it| [3, 4].map(|at| it.component(at)))
            .map(|part| part.subcomponent(2).text().or_else(|| part.subcomponent(1).text()));
        let details: Vec<String> = of_specimens.chain(of_source).flatten().take(DETAILS_MAX).collect();
        sample.description = crate::item::filled(&details.join(", "));
        let source = source.map(source_parts).unwrap_or_default();
        let mut described: Vec<_> = specimens.iter().map(|spm| type_parts(spm.field(4))).collect();
        match described.as_mut_slice() {
            [] => described.push(source),
            [(texts, codes)] if texts.is_empty() && codes.is_empty() => (*texts, *codes) = source,
            // OBR-15 is the older field. Beside an SPM, it is used only to detect a contradiction.
            [(texts, codes)] => {
                let both = StatedSpecimen::of(&[&texts[..], &source.0].concat(), &[&codes[..], &source.1].concat());
                if both == Some(StatedSpecimen::Contradiction) && StatedSpecimen::of(texts, codes) != both {
                    sample.note("SPM-4 and OBR-15 name different specimens".into());
                }
            }
            _ => {}
        }
        for kind in described.iter().filter_map(|(texts, codes)| StatedSpecimen::of(texts, codes)) {
            let kind = kind.drawn_from(&details);
            if sample.kinds.first().is_none_or(|first| !agree(first, &kind)) {
                sample.kinds.push(kind);
            }
        }
        sample
    }

    pub fn with_answers<'a>(mut self, results: impl Iterator<Item = Segment<'a>>) -> Self {
        for obx in results.filter(|obx| !matches!(obx.field(2).raw, "NM" | "SN")) {
            if [1, 2, 4, 5].into_iter().filter_map(|at| obx.field(3).at(at)).any(|name| asks_for_specimen(&name))
                && let (texts, codes) = type_parts(obx.field(5))
                && let Some(StatedSpecimen::Words(words)) = StatedSpecimen::of(&texts, &codes)
                && self.answers.len() < DETAILS_MAX
            {
                self.answers.push(words);
            }
        }
        self
    }

    /// `service` is OBR-4.
    pub fn apply(&self, write: &mut Write, service: Option<Field<'_>>) {
        write.unclear.extend_from_slice(&self.unclear);
        let is_coded = write.content.lab().is_some_and(|claim| claim.loinc.is_some());
        match self.kinds.as_slice() {
            [only] => only.apply(write),
            _ if is_coded => {}
            [] if self.answers.len() <= 1 => {
                let panel = self.panel.get_or_init(|| panel(service?));
                self.answers.iter().chain(&self.description).chain(panel).for_each(|words| write.apply_heading(words));
            }
            _ => write.apply_heading("one of several specimens"),
        }
    }

    fn note(&mut self, why: String) {
        if self.unclear.len() < 4 && !self.unclear.contains(&why) {
            self.unclear.push(why);
        }
    }
}

fn agree(one: &StatedSpecimen, other: &StatedSpecimen) -> bool {
    let known = |stated: &StatedSpecimen| {
        if let StatedSpecimen::Words(words) = stated { Specimen::parse_whole(words) } else { None }
    };
    one == other || known(one).zip(known(other)).is_some_and(|(one, other)| one.agrees_with(other))
}

const DETAILS_MAX: usize = 8;

/// The texts and codes of every repeat of a field.
fn type_parts(field: Field<'_>) -> (Vec<String>, Vec<String>) {
    let (texts, codes): (Vec<_>, Vec<_>) =
        field.repeats().take(DETAILS_MAX).map(|repeat| coded_parts(|at| repeat.at(at))).unzip();
    (texts.concat(), codes.concat())
}

/// The texts and the codes of a coded element.
fn coded_parts(part: impl Fn(usize) -> Option<String>) -> (Vec<String>, Vec<String>) {
    ([2, 5, 9].into_iter().filter_map(&part).collect(), [1, 4].into_iter().filter_map(&part).collect())
}

/// OBR-15's first component is a coded element, which many senders spread over the components instead.
fn source_parts(source: Field<'_>) -> (Vec<String>, Vec<String>) {
    let (mut texts, codes) = coded_parts(|at| source.component(1).subcomponent(at).text());
    let is_spread = source.at(3).is_none_or(|system| system.starts_with("HL7") || system.len() <= 3);
    if texts.is_empty() {
        // Otherwise the second is an additive, and the third free text.
        texts.extend(source.at(2).filter(|text| is_spread && Specimen::parse(text).is_some()));
        texts.extend(source.at(3).filter(|text| !is_spread && codes.is_empty() && Specimen::parse(text).is_some()));
    }
    (texts, codes)
}

/// The order's most informative name: one with a specimen other than blood, or else a known heading.
fn panel(service: Field<'_>) -> Option<String> {
    let (texts, codes) = coded_parts(|at| service.at(at));
    let mut names: Vec<String> = codes.iter().filter_map(|code| crate::item::panel_of_code(code)).collect();
    names.extend(if texts.is_empty() { codes } else { texts });
    let rank = |name: &String| (Specimen::parse(name).is_none_or(Specimen::is_blood), heading(name).is_none());
    names.into_iter().min_by_key(rank)
}
