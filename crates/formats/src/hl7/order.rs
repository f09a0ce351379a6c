//! The results of one order: an OBR with its OBX, NTE and SPM segments.

use chartgate_core::{Claim, Content, Status, Write};
use foldhash::HashMap;

use super::message::{Field, Segment};
use super::value;
use crate::item::{NO_VALUE, is_loinc_code, plain_number, result_of};
use crate::{Document, Item, Notes, Patient};

#[derive(Default)]
pub(super) struct Order<'a> {
    common: Option<Segment<'a>>,
    request: Option<Segment<'a>>,
    specimens: Vec<Segment<'a>>,
    notes: Vec<String>,
    observations: Vec<Observation<'a>>,
}

/// One OBX, or several that are the lines of one text.
struct Observation<'a> {
    segments: Vec<Segment<'a>>,
    /// What the lines of one text have in common.
    heading: [&'a str; 4],
    notes: Vec<String>,
}

impl<'a> Order<'a> {
    pub fn ends_before(&self, segment: Segment<'_>) -> bool {
        segment.name() == "ORC"
            || (segment.name() == "OBR" && (self.request.is_some() || !self.observations.is_empty()))
    }

    pub fn add(&mut self, segment: Segment<'a>) {
        match (segment.name(), self.observations.last_mut()) {
            ("ORC", _) => self.common = Some(segment),
            ("OBR", _) => self.request = Some(segment),
            ("SPM", _) => self.specimens.push(segment),
            ("NTE", Some(last)) => last.notes.extend(value::lines(segment.field(3))),
            ("NTE", None) => self.notes.extend(value::lines(segment.field(3))),
            ("OBX", Some(last)) if matches!(last.heading[0], "TX" | "FT") && last.heading == heading(segment) => {
                last.segments.push(segment)
            }
            ("OBX", _) => self.observations.push(Observation {
                segments: vec![segment],
                heading: heading(segment),
                notes: Vec::new(),
            }),
            _ => {}
        }
    }

    /// One item for each OBX, with its line.
    pub fn items(self, header: Segment<'_>, patient: Option<&Patient>) -> Vec<(u64, Item)> {
        let mut items = Vec::new();
        let mut seen = HashMap::<String, usize>::default();
        for observation in &self.observations {
            let obx = observation.segments[0];
            let test = [obx.field(3).at(1).or(obx.field(3).at(2)), obx.field(4).text()].map(Option::unwrap_or_default);
            let count = *seen.entry(test.join("|")).and_modify(|count| *count += 1).or_insert(1);
            let item = patient.ok_or_else(Item::no_patient).and_then(|patient| {
                let mut write = self.write(observation, patient)?;
                let order = self.number().or(write.content.date().map(str::to_owned));
                let [sender, service] =
                    [header.field(4).at(1).or(header.field(4).at(2)), self.of_request(4).and_then(|code| code.at(1))]
                        .map(Option::unwrap_or_default);
                write.record = order.map(|order| format!("{sender}|{order}|{service}|{}|{count}", test.join("|")));
                // Several results of one test on a specimen, such as two organisms, are no conflict.
                write.accession = self.number().filter(|_| count == 1 && matches!(test[1].as_str(), "" | "1"));
                Ok(Item::version(write, false))
            });
            items.push((obx.line, item.unwrap_or_else(|item| item)));
            let joined = || Item::skip("it is joined to the text of the OBX before it");
            items.extend(observation.segments[1..].iter().map(|more| (more.line, joined())));
        }
        items
    }

    fn write(&self, observation: &Observation<'_>, patient: &Patient) -> Result<Write, Item> {
        let obx = observation.segments[0];
        let status = status(obx.field(11).at(1).or_else(|| self.of_request(25)?.at(1)).as_deref())?;
        let is_withdrawn = status == Some(Status::EnteredInError);
        if obx.field(2).raw == "ED" && !is_withdrawn {
            return Err(document(obx, patient));
        }
        let result = match value::read(&observation.segments) {
            Ok(Some(result)) => result,
            _ if is_withdrawn => result_of(NO_VALUE),
            Ok(None) => return Err(Item::skip("it has no value")),
            Err(item) => return Err(item),
        };
        let specimen = <[_; 1]>::try_from(self.specimens.as_slice()).ok().map(|[only]| only);
        let times =
            [Some(obx.field(14)), self.of_request(7), specimen.map(|spm| spm.field(17).component(1).subcomponent(1))];
        let collected = times.into_iter().flatten().find_map(|time| value::time(time).transpose()).transpose()?;
        let (ref_low, ref_high) = crate::range::limits(&obx.field(7).text().unwrap_or_default(), plain_number);
        let test = obx.field(3);
        let analyte = value::name(test).or_else(|| value::name(self.of_request(4)?));
        let is_loinc = |at: &usize| matches!(test.at(at + 2).as_deref(), Some("LN" | "LOINC"));
        let claim = Claim {
            analyte: analyte.ok_or_else(|| Item::error("neither OBX-3 nor OBR-4 names the test"))?,
            unit: obx.field(6).at(1).or(obx.field(6).at(2)),
            ref_low,
            ref_high,
            flag: obx.field(8).at(1),
            collected,
            loinc: [1, 4].into_iter().filter(is_loinc).find_map(|at| test.at(at).filter(|code| is_loinc_code(code))),
            specimen: specimen
                .and_then(|spm| value::name(spm.field(4)))
                .filter(|name| chartgate_terms::Specimen::parse(name).is_some()),
            ..result
        };
        let notes = Notes {
            reported: self
                .of_request(22)
                .and_then(|time| value::time(time).ok()?)
                .filter(|_| status == Some(Status::Amended)),
            notes: [self.notes.as_slice(), &observation.notes].concat(),
        };
        Ok(Write {
            status,
            subject: patient.names.first().cloned().map(Box::new),
            original: notes.to_original()?,
            ..Write::new(&patient.identifier, Content::Lab(claim))
        })
    }

    /// The laboratory's number for the order, or else the orderer's.
    fn number(&self) -> Option<String> {
        [3, 2]
            .into_iter()
            .find_map(|field| [self.request, self.common].into_iter().find_map(|segment| segment?.field(field).at(1)))
    }

    fn of_request(&self, field: usize) -> Option<Field<'a>> {
        self.request.map(|obr| obr.field(field))
    }
}

/// Type, test, status and time.
fn heading(obx: Segment<'_>) -> [&str; 4] {
    [2, 3, 11, 14].map(|number| obx.field(number).raw)
}

/// From HL7's tables 0085 and 0123.
fn status(code: Option<&str>) -> Result<Option<Status>, Item> {
    match code.map(str::to_ascii_uppercase).as_deref() {
        None => Ok(None),
        Some("F" | "U" | "V") => Ok(Some(Status::Final)),
        Some("P" | "R" | "S") => Ok(Some(Status::Preliminary)),
        Some("C" | "A" | "B") => Ok(Some(Status::Amended)),
        Some("D" | "W") => Ok(Some(Status::EnteredInError)),
        Some("I" | "O") => Err(Item::skip("the result is pending")),
        Some("N" | "X") => Err(Item::skip("the result was not sought or could not be obtained")),
        Some(_) => Err(Item::error("the result status in OBX-11 is not one of HL7's")),
    }
}

fn document(obx: Segment<'_>, patient: &Patient) -> Item {
    let content = obx.field(5);
    match (content.at(4), content.at(5)) {
        (_, None) => Item::skip("it has no value"),
        (Some(encoding), Some(data)) if encoding.eq_ignore_ascii_case("base64") => {
            Document::from_base64(&data, |bytes| Document {
                patient: patient.identifier.clone(),
                subject: patient.names.first().cloned(),
                title: value::name(obx.field(3)),
                bytes,
                by_model: false,
            })
        }
        _ => Item::error("the embedded file is not in Base64"),
    }
}
