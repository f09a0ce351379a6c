//! The segments and coded fields of a result message that can change what a result means.
//!
//! Each value is used, or known to be harmless, or holds the result. The other fields say who ordered, performed or
//! pays for the test, and where.

use chartgate_core::Status;

use super::message::{Field, Segment};
use crate::Item;

/// Those of ORU^R01 in any version, and those that senders carry over from admissions.
const SEGMENTS: &str = "MSH SFT UAC ARV EVN PID PD1 PRT OH1 OH2 OH3 OH4 GSP GSR GSC NTE NK1 PV1 PV2 ORC OBR TXA TQ1 TQ2 \
    CTD OBX FT1 CTI SPM SAC DEV IN1 IN2 IN3 GT1 DG1 AL1 ROL";

/// What a result or order status tells us to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Record(Option<Status>),
    /// The preliminary result is final, and need not be sent again.
    Finalise,
    /// There is no result, and will be none.
    Void,
    Wait,
}

/// MSH-11, table 0103.
pub(super) fn is_production(header: Segment<'_>) -> Result<bool, Item> {
    match code(header.field(11)).as_deref() {
        None | Some("P") => Ok(true),
        Some("T" | "D" | "N" | "V") => Ok(false),
        Some(_) => Err(Item::error("the processing ID in MSH-11 is not one of HL7's, so it may not be real data")),
    }
}

/// Why an unexpected segment holds the results around it. Z segments are allowed, since HL7 leaves them to local
/// agreement.
pub(super) fn unclear_segment(name: &str) -> Option<String> {
    match name {
        "DSC" => Some("the message goes on in another (DSC), so this order may be cut short".into()),
        _ if name.starts_with('Z') || SEGMENTS.split(' ').any(|known| known == name) => None,
        _ => Some(format!("the segment {name} is not part of a result message")),
    }
}

/// OBX-11, table 0085.
pub(super) fn result_status(code: &str) -> Result<Action, Item> {
    Ok(match code {
        "F" | "V" => Action::Record(Some(Status::Final)),
        "U" => Action::Finalise,
        "P" | "R" | "S" => Action::Record(Some(Status::Preliminary)),
        "C" | "A" | "B" => Action::Record(Some(Status::Amended)),
        "D" | "W" => Action::Record(Some(Status::EnteredInError)),
        "I" | "O" => Action::Wait,
        "N" | "X" => Action::Void,
        _ => return Err(Item::error("the result status in OBX-11 is not one of HL7's")),
    })
}

/// OBR-25, table 0123, in which `A`, `N` and `S` mean other things than in OBX-11.
pub(super) fn order_status(code: &str) -> Option<Action> {
    Some(match code {
        "F" => Action::Record(Some(Status::Final)),
        "P" | "R" | "A" => Action::Record(Some(Status::Preliminary)),
        "C" | "M" => Action::Record(Some(Status::Amended)),
        "I" | "O" | "S" | "N" => Action::Wait,
        "X" => Action::Void,
        _ => return None,
    })
}

/// Whether ORC-1 (table 0119) or ORC-5 (table 0038) says that the order is cancelled.
pub(super) fn is_cancelled(orc: Segment<'_>) -> Result<bool, String> {
    let by_control = match code(orc.field(1)).as_deref() {
        Some("CA" | "CR" | "OC") => true,
        None
        | Some("RE" | "NW" | "SC" | "OK" | "CH" | "PA" | "CN" | "XO" | "XX" | "XR" | "RO" | "PR" | "SN" | "NA") => {
            false
        }
        // A discontinued order keeps the results that it already has.
        Some("DC" | "DR" | "OD") => false,
        Some(other) => return Err(unknown("the order control in ORC-1", other)),
    };
    match code(orc.field(5)).as_deref() {
        Some("CA") => Ok(true),
        None | Some("A" | "CM" | "IP" | "SC" | "DC" | "HD" | "RP") => Ok(by_control),
        // Some senders repeat OBR-25 here.
        Some("F" | "P" | "C") => Ok(by_control),
        Some(other) => Err(unknown("the order status in ORC-5", other)),
    }
}

/// Whether SPM-11 or OBR-15.7 (table 0369) says that the specimen is the patient's, and not a control or a calibrator.
pub(super) fn is_patients(role: Field<'_>) -> Result<bool, String> {
    match role.component(1).subcomponent(1).text().map(|code| code.to_ascii_uppercase()).as_deref() {
        None | Some("P") => Ok(true),
        Some("B" | "C" | "E" | "F" | "O" | "Q" | "R" | "V") => Ok(false),
        Some("G" | "L") => Err("the specimen is a group or a pool, so the result may not be this patient's".into()),
        Some(other) => Err(unknown("the specimen's role", other)),
    }
}

/// The reasons to hold an OBX's value, from its type, probability, mood and other coded fields.
pub(super) fn unclear_in_result(obx: Segment<'_>) -> Vec<String> {
    const TYPES: &str =
        "NM SN ST TX FT CE CWE CNE CF DT TS DTM TM DR ID IS NR MO CP CQ CX EI AD XAD PN XPN XCN XON TN XTN";
    let mut unclear = Vec::new();
    for (number, field) in
        obx.fields().filter(|(number, field)| matches!(number, 2 | 9 | 22..) && !field.raw.is_empty())
    {
        let outside = |what, known: &str| {
            code(field).filter(|code| known.split(' ').all(|it| it != code)).map(|code| unknown(what, &code))
        };
        unclear.extend(match number {
            2 => outside("the value type in OBX-2", TYPES),
            9 => code(field).filter(|it| it.parse() != Ok(1.0)).map(|_| "OBX-9 gives it only a probability".into()),
            // Table 0725: any mood but an event is a goal, a plan or a criterion.
            22 => outside("the mood in OBX-22", "EVN"),
            29 => outside("the observation type in OBX-29", "RSLT QST SCI"),
            32 => code(field).map(|_| "it has a value, and OBX-32 says why it has none".into()),
            _ => None,
        });
    }
    unclear
}

pub(super) fn code(field: Field<'_>) -> Option<String> {
    field.at(1).map(|code| code.to_ascii_uppercase())
}

pub(super) fn unknown(what: &str, code: &str) -> String {
    format!("{what}, {code:.20}, is not understood")
}
