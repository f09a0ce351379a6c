//! The results of one order: an OBR with its OBX, NTE and SPM segments.

use chartgate_core::{Claim, Content, ResultId, Status, When, Write};
use foldhash::HashMap;

use super::fields::{self, Action};
use super::message::{Field, Segment};
use super::sample::Sample;
use super::value;
use crate::item::{NO_VALUE, is_loinc_code, is_loinc_system, plain_number, result_of};
use crate::{Document, Item, Notes, Patient, Update, UpdateKind};

#[derive(Default)]
pub(super) struct Order<'a> {
    common: Option<Segment<'a>>,
    request: Option<Segment<'a>>,
    specimens: Vec<Segment<'a>>,
    notes: Vec<String>,
    observations: Vec<Observation<'a>>,
    /// The reasons to hold all its results.
    unclear: Vec<String>,
    follows_next_of_kin: bool,
    /// The laboratory's number for the order, or else the orderer's. These are read once the order is whole.
    number: Option<String>,
    placer_number: Option<String>,
    service: String,
    /// The code and sub-id of the result that this order's were measured on, and its name.
    parent: (String, Option<String>),
    /// The time of the results that have none of their own.
    time: std::cell::OnceCell<Result<Option<String>, Item>>,
}

/// One OBX, or several that are the lines of one text.
struct Observation<'a> {
    segments: Vec<Segment<'a>>,
    /// The fields that must be equal for OBX segments to be lines of one text.
    heading: [&'a str; 4],
    notes: Vec<String>,
    follows_specimen: bool,
}

/// What is the same for all the results of a message's patient.
pub(super) struct MessageContext<'a> {
    pub sender: String,
    /// That of MSH-7, which is the default for every time in the message.
    pub zone: Option<String>,
    pub patient: Option<&'a Patient>,
    pub unclear: &'a [String],
}

impl<'a> Order<'a> {
    pub fn ends_before(&self, segment: Segment<'_>) -> bool {
        segment.name() == "ORC"
            || (segment.name() == "OBR" && (self.request.is_some() || !self.observations.is_empty()))
    }

    pub fn has_begun(&self) -> bool {
        self.request.is_some() || self.common.is_some()
    }

    pub fn add(&mut self, segment: Segment<'a>) {
        match (segment.name(), self.observations.last_mut()) {
            ("ORC", _) => self.common = Some(segment),
            ("OBR", _) => self.request = Some(segment),
            ("SPM", _) => self.specimens.push(segment),
            ("NK1", _) => self.follows_next_of_kin = true,
            ("PV1", _) => self.follows_next_of_kin = false,
            ("NTE", Some(last)) => last.notes.extend(value::lines(segment.field(3))),
            ("NTE", None) => self.notes.extend(value::lines(segment.field(3))),
            ("OBX", Some(last)) if matches!(last.heading[0], "TX" | "FT") && last.heading == heading(segment) => {
                last.segments.push(segment)
            }
            ("OBX", _) => self.observations.push(Observation {
                segments: vec![segment],
                heading: heading(segment),
                notes: Vec::new(),
                follows_specimen: !self.specimens.is_empty(),
            }),
            (name, _) if self.unclear.is_empty() => self.unclear.extend(fields::unclear_segment(name)),
            _ => {}
        }
    }

    /// One item for each OBX, and one for a cancellation, with its line.
    pub fn items(mut self, context: &MessageContext<'_>) -> Vec<(u64, Item)> {
        self.identify();
        let status = self.status();
        let results = self.observations.iter().map(|observation| observation.segments[0]);
        let sample = Sample::of(&self.specimens, self.request).with_answers(results);
        let test_of = |obx: Segment<'_>| {
            [obx.field(3).at(1).or_else(|| obx.field(3).at(2)), obx.field(4).text()]
                .map(Option::unwrap_or_default)
                .join("|")
        };
        let tests: Vec<_> = self.observations.iter().map(|it| (test_of(it.segments[0]), it.heading[3])).collect();
        let mut totals = HashMap::<_, usize>::default();
        tests.iter().for_each(|alike| *totals.entry(alike).or_default() += 1);
        let (mut items, mut counts, mut places) = (Vec::new(), HashMap::default(), HashMap::default());
        for (observation, alike) in self.observations.iter().zip(&tests) {
            let count = *counts.entry(&alike.0).and_modify(|count| *count += 1).or_insert(1);
            let place = *places.entry(alike).and_modify(|place| *place += 1).or_insert(1);
            let name =
                ResultKey { test: &alike.0, count, among: Some((place, totals[alike])).filter(|(_, all)| *all > 1) };
            let item = self.item(observation, name, status, &sample, context);
            items.push((observation.segments[0].line, item.unwrap_or_else(|item| item)));
            let joined = || Item::skip("it is joined to the text of the OBX before it");
            items.extend(observation.segments[1..].iter().map(|more| (more.line, joined())));
        }
        if let Some(segment) = self.request.or(self.common).filter(|_| status == Some(Action::Void)) {
            items.push((segment.line, self.cancellation(&sample, context).unwrap_or_else(|item| item)));
        }
        items
    }

    fn identify(&mut self) {
        let in_either = |field| [self.request, self.common].into_iter().find_map(|segment| segment?.field(field).at(1));
        let (filler, placer) = (in_either(3), in_either(2));
        self.number = filler.or(placer.clone());
        self.placer_number = placer.filter(|placer| Some(placer) != self.number.as_ref());
        self.service = self.of_request(4).and_then(|code| code.at(1)).unwrap_or_default();
        if let Some(parent) = self.of_request(26).filter(|parent| parent.raw.contains(char::is_alphanumeric)) {
            let parts = [parent.component(1).subcomponent(1).text(), parent.at(2).or(parent.at(3))];
            self.parent = (parts.map(Option::unwrap_or_default).join("|"), parent.at(3));
        }
    }

    /// From OBR-25 and the ORC.
    fn status(&mut self) -> Option<Action> {
        let is_cancelled = self.common.map_or(Ok(false), fields::is_cancelled);
        self.unclear.extend(is_cancelled.clone().err());
        if self.follows_next_of_kin && !self.has_begun() {
            self.unclear.push("it follows an NK1 and no order, so it may be about the next of kin".into());
        }
        let code = self.of_request(25).and_then(fields::code);
        let status = code.as_deref().and_then(fields::order_status);
        let unknown = code.filter(|_| status.is_none());
        self.unclear.extend(unknown.map(|code| fields::unknown("the result status in OBR-25", &code)));
        if is_cancelled == Ok(true) { Some(Action::Void) } else { status }
    }

    fn item(
        &self,
        observation: &Observation<'_>,
        name: ResultKey<'_>,
        of_order: Option<Action>,
        sample: &Sample,
        context: &MessageContext<'_>,
    ) -> Result<Item, Item> {
        let (obx, patient) = (observation.segments[0], context.patient.ok_or_else(Item::no_patient)?);
        if sample.is_control {
            return Err(Item::skip("the specimen is a control or a calibrator, and not the patient's"));
        }
        let own = fields::code(obx.field(11)).map(|code| fields::result_status(&code)).transpose()?;
        let action = own.or(of_order).unwrap_or(Action::Record(None));
        let is_withdrawn = action == Action::Record(Some(Status::EnteredInError));
        let result = match action {
            Action::Wait => return Err(Item::skip("the result is pending")),
            Action::Void => None,
            _ if is_withdrawn => value::read(&observation.segments).ok().flatten(),
            _ if obx.field(2).raw == "ED" => return Err(document(obx, patient)),
            _ => value::read(&observation.segments)?,
        };
        let (status, update) = match (action, &result) {
            (Action::Record(status), Some(_)) => (status, None),
            (Action::Finalise, _) => (Some(Status::Final), result.is_none().then_some(UpdateKind::Finalise)),
            _ if is_withdrawn => (Some(Status::EnteredInError), None),
            // `""` is HL7's null, which deletes the value.
            (Action::Record(Some(Status::Amended)), _) if obx.field(5).raw == "\"\"" => {
                (Some(Status::EnteredInError), None)
            }
            (Action::Record(status), _) if status != Some(Status::Amended) && obx.field(5).raw != "\"\"" => {
                return Err(Item::skip("it has no value"));
            }
            _ => (Some(Status::EnteredInError), Some(UpdateKind::Void)),
        };
        let (claim, former) = self.claim(obx, result.unwrap_or_else(|| result_of(NO_VALUE)), context)?;
        let reported = self.of_request(22).filter(|_| status == Some(Status::Amended));
        let notes = Notes {
            reported: reported.and_then(|time| value::time(time).ok()?),
            notes: [self.notes.as_slice(), &observation.notes].concat(),
        };
        let unclear = [context.unclear, &self.unclear, &value::unclear_unit(obx.field(6), &claim.analyte)].concat();
        let mut write =
            Write { status, original: notes.to_original()?, unclear, ..self.write(claim, &former, name, context)? };
        if status != Some(Status::EnteredInError) {
            write.unclear.extend(fields::unclear_in_result(obx));
            write.unclear.extend((of_order == Some(Action::Void)).then(|| "its order is cancelled".into()));
        }
        self.describe(&mut write, observation, sample);
        if let Some(id) = &mut write.result_id {
            // Each of these fields has the placer's number and then the filler's.
            let pairs = [("SPM-2", self.specimen().map(|spm| spm.field(2))), ("OBR-29", self.of_request(29))];
            for (name, pair) in pairs.into_iter().filter_map(|(name, pair)| Some((name, pair?))) {
                let number = |at| Some((format!("{name}.{at}"), pair.component(at).subcomponent(1).text()?));
                id.numbers.extend([1, 2].into_iter().filter_map(number));
            }
            id.instance = obx.field(21).at(1);
            id.other_test = obx.field(3).at(4);
            id.corrects = status == Some(Status::Final) && of_order == Some(Action::Record(Some(Status::Amended)));
        }
        write.former = (write.content.lab() != Some(&former)).then(|| Box::new(former));
        Ok(match update {
            Some(kind) => Update::item(write, kind),
            None => Item::version(write, false),
        })
    }

    /// Says what the result was measured in or on.
    fn describe(&self, write: &mut Write, observation: &Observation<'_>, sample: &Sample) {
        // An OBX after an SPM is about the specimen. Some senders put the SPM first, and then laboratory tests follow.
        let is_test = |claim: &Claim| {
            let named = || chartgate_terms::identify(&claim.analyte, claim.unit.as_deref(), None);
            claim
                .loinc
                .as_deref()
                .map_or_else(named, chartgate_terms::by_loinc)
                .is_some_and(|it| it.specimen().is_some())
        };
        let is_first = self.observations.first().is_some_and(|first| first.follows_specimen);
        let is_result = is_first && self.specimens.len() == 1 && write.content.lab().is_some_and(is_test);
        if observation.follows_specimen && !is_result {
            return write.mark_as_printed("About the specimen");
        }
        sample.apply(write, self.of_request(4));
        let obx = observation.segments[0];
        let test = obx.field(3);
        [2, 5, 9].into_iter().filter_map(|at| test.at(at)).for_each(|name| write.apply_other_name(&name));
        let codes = [1, 4].into_iter().filter_map(|at| test.at(at));
        codes.filter(|code| is_loinc_code(code)).for_each(|code| write.apply_other_code(&code));
        // The sub-id, the method and the site.
        [4, 17, 20].into_iter().filter_map(|at| value::name(obx.field(at))).for_each(|it| write.apply_description(&it));
        let clinical = self.of_request(13).and_then(Field::text);
        observation.notes.iter().chain(&self.notes).chain(&clinical).for_each(|note| write.apply_comment(note));
        if let Some(organism) = &self.parent.1 {
            write.add_panel(organism);
        }
    }

    /// The result, and the same result as storage format 1 parsed it.
    fn claim(&self, obx: Segment<'_>, result: Claim, context: &MessageContext<'_>) -> Result<(Claim, Claim), Item> {
        let reference = obx.field(7).text();
        let (ref_low, ref_high) = crate::range::limits(reference.as_deref().unwrap_or_default(), plain_number);
        let test = obx.field(3);
        let analyte = value::name(test).or_else(|| value::name(self.of_request(4)?));
        let code_in = |is_system: fn(&str) -> bool| {
            let codes = [1, 4].into_iter().filter(|at| test.at(at + 2).is_some_and(|system| is_system(&system)));
            codes.filter_map(|at| test.at(at)).find(|code| is_loinc_code(code))
        };
        let former = Claim {
            analyte: analyte.ok_or_else(|| Item::error("neither OBX-3 nor OBR-4 names the test"))?,
            unit: obx.field(6).at(1).or_else(|| obx.field(6).at(2)),
            ref_low,
            ref_high,
            flag: obx.field(8).at(1),
            collected: self.collected(Some(obx))?,
            loinc: code_in(|system| matches!(system, "LN" | "LOINC")),
            specimen: self.specimen().and_then(|spm| value::name(spm.field(4))),
            ..result
        };
        let claim = Claim {
            unit: value::unit(obx.field(6)),
            ref_text: reference.filter(|_| former.ref_low.is_none() && former.ref_high.is_none()),
            collected: self.drawn(obx, former.collected.clone(), context),
            loinc: former.loinc.clone().or_else(|| code_in(is_loinc_system)),
            specimen: None,
            ..former.clone()
        };
        Ok((claim, former))
    }

    fn write(
        &self,
        claim: Claim,
        former: &Claim,
        name: ResultKey<'_>,
        context: &MessageContext<'_>,
    ) -> Result<Write, Item> {
        let patient = context.patient.ok_or_else(Item::no_patient)?;
        let ResultKey { test, count, among } = name;
        let order = self.number.as_ref().or(former.collected.as_ref());
        let record = order.map(|order| format!("{}|{order}|{}|{test}|{count}", context.sender, self.service));
        let other_order = self.placer_number.as_ref().map(|number| format!("{}|{number}", context.sender));
        let id = ResultId { parent: self.parent.0.clone(), among, other_order, ..ResultId::default() };
        Ok(Write {
            result_id: record.is_some().then(|| Box::new(id)),
            record,
            // Several results of one test on a specimen, such as two organisms, are no conflict.
            accession: self.number.clone().filter(|_| count == 1 && (test.ends_with('|') || test.ends_with("|1"))),
            subject: patient.names.first().cloned().map(Box::new),
            ..Write::new(&patient.identifier, Content::Lab(claim))
        })
    }

    fn cancellation(&self, sample: &Sample, context: &MessageContext<'_>) -> Result<Item, Item> {
        let former = Claim { analyte: "order".into(), collected: self.collected(None)?, ..result_of(NO_VALUE) };
        let collected = former.collected.clone().map(|time| value::zoned(time, context.zone.as_deref()));
        let name = ResultKey { test: "|", count: 1, among: None };
        let mut write = self.write(Claim { collected, ..former.clone() }, &former, name, context)?;
        sample.apply(&mut write, None);
        Ok(Update::item(write, UpdateKind::CancelOrder))
    }

    fn collected(&self, obx: Option<Segment<'_>>) -> Result<Option<String>, Item> {
        let of_order = || {
            let of_specimen = self.specimen().map(|spm| spm.field(17).component(1).subcomponent(1));
            [self.of_request(7), of_specimen]
                .into_iter()
                .flatten()
                .find_map(|time| value::time(time).transpose())
                .transpose()
        };
        match obx.map(|obx| value::time(obx.field(14))) {
            None | Some(Ok(None)) => self.time.get_or_init(of_order).clone(),
            Some(own) => own,
        }
    }

    /// The collection time with its zone. It is `stated`, unless that is only the order's time and the specimen has a
    /// different one.
    fn drawn(&self, obx: Segment<'_>, stated: Option<String>, context: &MessageContext<'_>) -> Option<String> {
        let zoned = |time| value::zoned(time, context.zone.as_deref());
        let stated = stated.map(zoned);
        let specimen = self.specimen().filter(|_| obx.field(14).text().is_none());
        let own = specimen.and_then(|spm| value::time(spm.field(17).component(1).subcomponent(1)).ok()?).map(zoned);
        let is_apart = |own: &String| {
            When::parse(own).zip(stated.as_deref().and_then(When::parse)).is_some_and(|(own, stated)| {
                if own.time.is_some() && stated.time.is_some() { own != stated } else { own.date != stated.date }
            })
        };
        own.filter(is_apart).or(stated)
    }

    fn specimen(&self) -> Option<Segment<'a>> {
        self.specimens.first().copied().filter(|_| self.specimens.len() == 1)
    }

    fn of_request(&self, field: usize) -> Option<Field<'a>> {
        self.request.map(|obr| obr.field(field))
    }
}

/// What tells a result from the others of its order.
#[derive(Clone, Copy)]
struct ResultKey<'a> {
    /// `TEST|SUB-ID`.
    test: &'a str,
    count: usize,
    among: Option<(usize, usize)>,
}

/// Type, test, status and time.
fn heading(obx: Segment<'_>) -> [&str; 4] {
    [2, 3, 11, 14].map(|number| obx.field(number).raw)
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
