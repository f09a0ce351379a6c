//! HL7 v2 result messages (ORU^R01) to items, and their acknowledgements.

mod ack;
mod fields;
mod message;
mod order;
mod patient;
mod sample;
mod value;

use std::io::{self, BufRead};

pub use ack::{Acceptance, acknowledge};

use self::message::{Message, Segment};
use self::order::{MessageContext, Order};
use crate::input::{Lines, PIECE_BYTES_MAX, too_large};
use crate::options::Emit;
use crate::{Found, Item, Options, Place, TEST_DATA};

/// Why a message of another type is skipped.
pub const NOT_A_RESULT: &str = "the message is not an ORU^R01";
/// Limits results times shared bytes, since each result may copy every shared segment. It allows 1,000 results with 256
/// KiB.
const WORK_MAX: usize = 256 << 20;
const BOM: &[u8] = "\u{feff}".as_bytes();

/// Cuts a transmission before each MSH segment but the first, so that every message can have its own answer.
pub fn messages(bytes: &[u8]) -> Vec<&[u8]> {
    let starts_line = |at: &usize| *at == 0 || matches!(bytes[at - 1], b'\r' | b'\n') || bytes[..*at].ends_with(BOM);
    let cuts: Vec<usize> = memchr::memmem::find_iter(bytes, b"MSH").filter(starts_line).skip(1).collect();
    let ends = cuts.iter().copied().chain([bytes.len()]);
    std::iter::once(0).chain(cuts.iter().copied()).zip(ends).map(|(start, end)| &bytes[start..end]).collect()
}

/// Reads bytes as HL7, without detecting their format.
pub fn read_message(bytes: &[u8], options: &Options) -> Vec<Found> {
    let mut found = Vec::new();
    let mut keep = |place, name, item| {
        found.push(Found { input: 0, in_message: true, place, name, item });
        Ok(())
    };
    if let Err(error) = read(bytes, options, &mut keep) {
        keep(Place::File, None, Item::error(error.to_string())).ok();
    }
    found
}

pub(crate) fn read(reader: impl BufRead, options: &Options, emit: &mut Emit<'_>) -> io::Result<()> {
    let mut lines = Lines::new(reader);
    let (mut segments, mut bytes) = (Vec::new(), 0);
    while let Some((number, line)) = lines.next()? {
        // Files that were joined keep their byte-order marks, and captured traffic its MLLP framing.
        let line = line.strip_prefix(BOM).unwrap_or(line);
        let line = line.strip_prefix(b"\x1c").unwrap_or(line);
        let line = line.strip_prefix(b"\x0b").unwrap_or(line).trim_ascii();
        let line = line.strip_suffix(b"\x1c").unwrap_or(line);
        let is_envelope = matches!(line.get(..3), Some(b"FHS" | b"BHS" | b"BTS" | b"FTS"));
        if is_envelope || line.starts_with(b"MSH") {
            message(&std::mem::take(&mut segments), options, emit)?;
            bytes = 0;
        }
        bytes += line.len();
        if bytes > PIECE_BYTES_MAX {
            return Err(too_large(&format!("the message at line {number}"), PIECE_BYTES_MAX, "the rest was not read"));
        }
        if !is_envelope && !line.is_empty() {
            segments.push((number, line.to_vec()));
        }
    }
    message(&segments, options, emit)
}

fn message(lines: &[(u64, Vec<u8>)], options: &Options, emit: &mut Emit<'_>) -> io::Result<()> {
    let Some((first, _)) = lines.first() else { return Ok(()) };
    let message = match Message::parse(lines, options.encoding.is_some()) {
        Ok(message) => message,
        Err(why) => return emit(Place::Line(*first), None, Item::Error(why)),
    };
    let name = message.header().field(10).text();
    items(&message, options).into_iter().try_for_each(|(line, item)| emit(Place::Line(line), name.clone(), item))
}

fn items(message: &Message, options: &Options) -> Vec<(u64, Item)> {
    let header = message.header();
    let kind = header.field(9);
    if kind.at(1).as_deref() != Some("ORU") || kind.at(2).is_some_and(|event| event != "R01") {
        return vec![(header.line, Item::skip(NOT_A_RESULT))];
    }
    match fields::is_production(header) {
        Ok(false) if !options.test_data => {
            let results: Vec<_> = message.segments().filter(|segment| segment.name() == "OBX").collect();
            let answered = if results.is_empty() { vec![header] } else { results };
            return answered.iter().map(|segment| (segment.line, Item::skip(TEST_DATA))).collect();
        }
        Err(item) if !options.test_data => return vec![(header.line, item)],
        _ => {}
    }
    // A line break inside a field would otherwise cut a result short, or hide the PID of the results after it.
    let is_name =
        |name: &str| name.len() == 3 && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    if let Some(stray) = message.segments().find(|segment| !is_name(segment.name())) {
        let why = "the line is no segment, so its message was not read; write a line break in a field as \\.br\\";
        return vec![(stray.line, Item::error(why))];
    }
    let (results, shared): (Vec<_>, Vec<_>) = message.segments().partition(|segment| segment.name() == "OBX");
    let is_shared = |segment: &&Segment<'_>| matches!(segment.name(), "MSH" | "PID" | "ORC" | "OBR" | "SPM" | "NTE");
    let shared_bytes: usize = shared.iter().filter(is_shared).map(|segment| segment.text.len()).sum();
    if results.len().saturating_mul(shared_bytes) > WORK_MAX {
        return vec![(header.line, Item::error("the message has too many results and orders together; split it"))];
    }
    let sender = header.field(4).at(1).or(header.field(4).at(2)).unwrap_or_default();
    let zone = value::zone(header.field(7));
    let (mut items, mut patient, mut order) = (Vec::new(), patient::default_patient(None, options), Order::default());
    // A segment that is not understood, outside any order, holds all the results after it.
    let mut unclear = Vec::new();
    for segment in message.segments().map(Some).chain([None]) {
        if segment.is_none_or(|segment| segment.name() == "PID" || order.ends_before(segment)) {
            let context = MessageContext {
                sender: sender.clone(),
                zone: zone.clone(),
                patient: patient.as_ref(),
                unclear: &unclear,
            };
            items.extend(std::mem::take(&mut order).items(&context));
        }
        let Some(segment) = segment else { break };
        if segment.name() == "PID" {
            patient = patient::read(segment).or_else(|| patient::default_patient(Some(segment), options));
            items.extend(patient.clone().map(|patient| (segment.line, Item::Patient(patient))));
        } else if matches!(segment.name(), "AL1" | "DG1") {
            items.push((segment.line, Item::skip("an allergy or a diagnosis in a result message is not recorded")));
        } else if let Some(why) = fields::unclear_segment(segment.name()).filter(|_| !order.has_begun()) {
            unclear = vec![why];
        } else {
            order.add(segment);
        }
    }
    if items.iter().all(|(_, item)| matches!(item, Item::Patient(_))) {
        items.push((header.line, Item::skip("the message has no OBX segment")));
    }
    items
}
