//! Builds acknowledgements: a commit acknowledgement if MSH-15 asks for one, and otherwise an application
//! acknowledgement.

use jiff::Timestamp;

use super::message::Delimiters;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acceptance {
    /// AA: everything in the message is stored, as a fact or for review.
    Accepted,
    /// AE: something in it is wrong, so sending it again will not help.
    Error,
    /// AR: it was not processed.
    Rejected,
}

/// The ACK for `message`, in its delimiters. `note` goes in MSA-3.
pub fn acknowledge(message: &[u8], acceptance: Acceptance, note: &str, now: Timestamp) -> String {
    const USUAL: &str = "MSH|^~\\&|||||||||P|2.5.1";
    let mut lines = message.split(|byte| matches!(byte, b'\r' | b'\n' | 0x0b)).map(String::from_utf8_lossy);
    let header = lines.find_map(|line| {
        let line = line.trim_start_matches('\u{feff}');
        Delimiters::of(line).map(|_| line.to_owned())
    });
    let header = header.as_deref().unwrap_or(USUAL);
    let Some(delimiters) = Delimiters::of(header) else { return String::new() };
    let (msh, field, component) = (delimiters.segment(header), delimiters.field.to_string(), delimiters.component);
    let sent = |number| msh.field(number).raw;
    // Table 0155: always, on success, or on error. Either kind is sent only after the commit.
    let is_commit = match sent(15) {
        "AL" => true,
        "SU" => acceptance == Acceptance::Accepted,
        "ER" => acceptance != Acceptance::Accepted,
        _ => false,
    };
    let code = match acceptance {
        Acceptance::Accepted => ["AA", "CA"],
        Acceptance::Error => ["AE", "CE"],
        Acceptance::Rejected => ["AR", "CR"],
    }[usize::from(is_commit)];
    let escaped = |character: char| match delimiters.escapes().iter().find(|(mark, _)| *mark == character) {
        Some((_, letter)) => format!("{0}{letter}{0}", delimiters.escape),
        None if character.is_control() || !character.is_ascii() => " ".to_owned(),
        None => character.to_string(),
    };
    let note: String = note.chars().map(escaped).collect();
    let time = now.strftime("%Y%m%d%H%M%S+0000").to_string();
    let kind = format!("ACK{component}{}{component}ACK", msh.field(9).component(2).raw);
    let id = now.as_nanosecond().to_string();
    let reply = ["MSH", sent(2), sent(5), sent(6), sent(3), sent(4), &time, "", &kind, &id, sent(11), sent(12)];
    format!("{}\r{}\r", reply.join(&field), ["MSA", code, sent(10), &note].join(&field))
}
