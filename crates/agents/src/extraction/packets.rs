//! A document cut into pieces that a model is shown one at a time. A packet never leaves its page.

use std::ops::Range;

use chartgate_evidence::{PageText, Row};

/// About a thousand tokens, so that the smallest servers' contexts hold a packet and its reply.
const PACKET_BYTES_MAX: usize = 3000;
const PACKET_LINES_MAX: usize = 40;
/// A repeated line is cut here, which bounds what headers add to a packet.
const HEADER_LINE_BYTES_MAX: usize = 200;
/// Of the lines above a page's first result, and of those between results.
const TOP_LINES: usize = 6;
const HEADING_LINES: usize = 2;

#[derive(Clone)]
pub(super) struct Packet<'a> {
    pub page: &'a PageText,
    rows: &'a [Row],
    pub lines: Range<usize>,
}

/// Every line of every page is in exactly one.
pub(super) fn packets<'a>(pages: &'a [PageText], rows: &'a [Row]) -> Vec<Packet<'a>> {
    let mut packets: Vec<Packet<'a>> = Vec::new();
    for page in pages {
        let mut bytes = 0;
        for (at, line) in page.lines.iter().enumerate() {
            bytes += line.text.len() + 1;
            match packets.last_mut() {
                Some(open) if at > 0 && bytes <= PACKET_BYTES_MAX && open.lines.len() < PACKET_LINES_MAX => {
                    open.lines.end += 1;
                }
                _ => {
                    packets.push(Packet { page, rows, lines: at..at + 1 });
                    bytes = line.text.len() + 1;
                }
            }
        }
    }
    packets
}

impl Packet<'_> {
    /// Its lines, under the column titles and the heading that they stand under on the page.
    pub fn text(&self) -> String {
        let line = |at: usize| self.page.lines[at].text.as_str();
        let headers = self.headers().into_iter().map(line);
        let headers = headers.map(|text| &text[..text.floor_char_boundary(HEADER_LINE_BYTES_MAX)]);
        Vec::from_iter(headers.chain(self.lines.clone().map(line))).join("\n")
    }

    pub fn place(&self) -> String {
        format!("page {}, lines {}-{}", self.page.number, self.lines.start + 1, self.lines.end)
    }

    pub fn halves(&self) -> Option<[Self; 2]> {
        let middle = self.lines.start + self.lines.len() / 2;
        let halves = [self.lines.start..middle, middle..self.lines.end];
        (self.lines.len() > 1).then(|| halves.map(|lines| Self { lines, ..self.clone() }))
    }

    fn headers(&self) -> Vec<usize> {
        let rows: Vec<_> = self.rows.iter().filter(|row| row.page == self.page.number).collect();
        let is_result = |at: &usize| {
            let bounds = self.page.lines[*at].bounds;
            let middle = f32::midpoint(bounds.top, bounds.bottom);
            rows.iter().any(|row| (row.boxes.row.top..=row.boxes.row.bottom).contains(&middle))
        };
        let first_result = (0..self.lines.start).find(is_result).unwrap_or(self.lines.start);
        let mut heading: Vec<_> =
            (first_result..self.lines.start).rev().filter(|at| !is_result(at)).take(HEADING_LINES).collect();
        heading.reverse();
        (first_result.saturating_sub(TOP_LINES)..first_result).chain(heading).collect()
    }
}
