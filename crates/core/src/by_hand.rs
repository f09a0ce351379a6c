//! Results that the reader missed, entered by a reviewer at their place on the page.

use chartgate_evidence::{Boxes, UnreadLine};
use chartgate_reader::Rect;
use serde::Deserialize;

use crate::candidate::TrustLevel;
use crate::document::is_same_value;
use crate::{Basis, Caller, Candidate, CitedRow, Content, Context, Evidence, RowKey, Support, Write, codes};

/// A box on a page, in points from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PagePlace {
    /// The page number, from 1.
    pub page: u32,
    /// The box around the result.
    pub bounds: Rect,
}

impl PagePlace {
    /// Whether the box is valid and starts on an existing page of the document.
    pub fn is_on(&self, evidence: &Evidence) -> bool {
        let Rect { left, top, right, bottom } = self.bounds;
        let page = evidence.report().pages.iter().find(|page| page.number == self.page);
        page.is_some_and(|page| {
            (0.0..right).contains(&left) && (0.0..bottom).contains(&top) && left < page.width && top < page.height
        }) && right.is_finite()
            && bottom.is_finite()
    }

    /// Whether this is the place of a line that the reader could not read.
    pub fn covers(&self, line: &UnreadLine) -> bool {
        self.page == line.page && is_same_value(&self.bounds, &line.bounds)
    }
}

impl RowKey {
    /// Keys from here up are of results that were entered by hand. They stay exact as JSON numbers.
    pub const BY_HAND: u64 = 1 << 52;

    /// Hashes the test's name together with its place, because one line can hold several results.
    fn by_hand(place: PagePlace, name: &str) -> Self {
        let text = format!("{} {}", Self::at(place.page, place.bounds).0, chartgate_terms::fold(name));
        let digest = crate::sha256_hex(text.as_bytes()).split_off(64 - 13);
        Self(Self::BY_HAND | u64::from_str_radix(&digest, 16).unwrap_or_default())
    }
}

impl Support {
    /// Where the reviewer placed the result, if it was entered by hand.
    pub fn place_by_hand(&self) -> Option<PagePlace> {
        self.row().filter(|row| row.by_hand).map(|row| PagePlace { page: row.page, bounds: row.boxes.row })
    }
}

impl Candidate {
    /// A result that a reviewer typed in at `place`. Nothing checks it against the page, so it is held without a
    /// `reason`.
    pub fn entered_by_hand(
        mut write: Write,
        reviewer: &Caller,
        reason: Option<&str>,
        (evidence, place): (&Evidence, PagePlace),
        context: Context<'_>,
    ) -> Self {
        let document = evidence.document();
        let date = document.collected().map(|date| date.to_string());
        let follows_date = write.content.date().is_none_or(|own| Some(own) == date.as_deref());
        if let Content::Lab(claim) = &mut write.content {
            (claim.page, claim.collected) = (Some(place.page), claim.collected.take().or(date));
        }
        let pages = evidence.report().pages.iter().filter(|page| page.number == place.page);
        let lines = pages.flat_map(|page| &page.lines).filter(|line| is_same_value(&line.bounds, &place.bounds));
        let (bounds, mut page) = (place.bounds, evidence.cite(None));
        page.dated_by = date_source(evidence).filter(|_| follows_date);
        page.row = Some(CitedRow {
            key: RowKey::by_hand(place, write.content.name()),
            page: place.page,
            boxes: Boxes { row: bounds, analyte: bounds, value: bounds, ..Boxes::default() },
            text: Vec::from_iter(lines.map(|line| line.text.as_str())).join(" "),
            section: None,
            possible_dates: Vec::new(),
            time: None,
            earlier: false,
            scanned: false,
            as_printed: false,
            question: None,
            reply: None,
            by_hand: true,
            follows_date,
        });
        let mut candidate = Self::new(write, Basis::Review, &reviewer.source, TrustLevel::Authority, context);
        (candidate.support.page, candidate.support.overridden) = (Some(Box::new(page)), reason.map(str::to_owned));
        candidate.findings = document.blocking_findings();
        if reason.is_none() {
            candidate.findings.push(codes::NEEDS_REASON.says("no row was read there, so it needs a reason"));
        }
        candidate.interpreted(context)
    }

    /// Gives a hand-entered result its document's current date. Returns `None` if it already has that date, or has a
    /// date of its own.
    pub fn redated(support: &Support, evidence: &Evidence, context: Context<'_>) -> Option<Self> {
        let date = evidence.document().collected().map(|date| date.to_string());
        if !support.row()?.follows_date || support.write.content.date() == date.as_deref() {
            return None;
        }
        let mut next = Support { at: context.now, ..support.clone() };
        let (Content::Lab(claim), Some(page)) = (&mut next.write.content, &mut next.page) else { return None };
        (claim.collected, page.dated_by, next.write.replaces) = (date, date_source(evidence), None);
        Some(Self { trust: TrustLevel::Reread, ..Self::from_stored(next) }.interpreted(context))
    }
}

fn date_source(evidence: &Evidence) -> Option<crate::DateSource> {
    let document = evidence.document();
    document.supplied_date.filter(|_| document.reading.dates.collected.is_none()).map(|(_, source)| source)
}
