//! A rendered page with outlines on it. A crop is a view of the same picture, so each page is drawn once.

use chartgate_core::DocumentId;
use chartgate_evidence::{Boxes, PageText, Report};
use chartgate_reader::Rect;
use maud::{Markup, html};

use crate::link::Link;

/// In points, as are all lengths here. A narrower crop would magnify a short row absurdly.
const CROP_WIDTH_MIN: f32 = 480.0;
const CROP_MARGIN: f32 = 14.0;
const PADDING: f32 = 1.5;

#[derive(Clone, Copy)]
pub struct Sheet<'a> {
    document: DocumentId,
    pub page: &'a PageText,
}

impl<'a> Sheet<'a> {
    pub fn of(document: DocumentId, report: &'a Report, number: u32) -> Option<Self> {
        report.pages.iter().find(|page| page.number == number).map(|page| Self { document, page })
    }

    pub fn whole(self, outlines: Markup) -> Markup {
        self.view(Rect { left: 0.0, top: 0.0, right: self.page.width, bottom: self.page.height }, outlines)
    }

    /// As much of its top as a letterhead takes.
    pub fn top(self, link: &Link) -> Markup {
        let area =
            Rect { left: 0.0, top: 0.0, right: self.page.width, bottom: self.page.height.min(self.page.width / 2.0) };
        html! { a.crop href=(link) aria-label="The top of the document" { (self.view(area, html! {})) } }
    }

    /// A row with `context` points above and below it, and one of its cells marked. It leads to the whole page.
    pub fn crop(self, row: Rect, cell: Option<Rect>, context: f32, link: &Link) -> Markup {
        let (top, bottom) = ((row.top - context).max(0.0), (row.bottom + context).min(self.page.height));
        let nearby =
            self.page.lines.iter().map(|line| line.bounds).filter(|line| line.bottom > top && line.top < bottom);
        let across = nearby.clone().fold(row, |all, line| all.union(&line));
        // It ends between lines, and not through one.
        let whole =
            nearby.filter(|line| line.top >= top && line.bottom <= bottom).fold(row, |all, line| all.union(&line));
        let (top, bottom) = (whole.top - 2.5 * PADDING, whole.bottom + 2.5 * PADDING);
        let width = (across.width() + 2.0 * CROP_MARGIN).max(CROP_WIDTH_MIN).min(self.page.width);
        let left = (across.left - CROP_MARGIN).min(self.page.width - width).max(0.0);
        let outlines = html! { (outline(row, "band")) @if let Some(cell) = cell { (outline(cell, "cell")) } };
        html! {
            a.crop href=(link) aria-label={ "The row on page " (self.page.number) " of its document" } {
                (self.view(Rect { left, top, right: left + width, bottom }, outlines))
            }
        }
    }

    fn view(self, area: Rect, outlines: Markup) -> Markup {
        let image = Link::picture(self.document, self.page.number);
        html! {
            svg.sheet aria-hidden="true"
                viewBox=(format!("{:.1} {:.1} {:.1} {:.1}", area.left, area.top, area.width(), area.height())) {
                image href=(image) width=(self.page.width) height=(self.page.height) preserveAspectRatio="none" {}
                (outlines)
            }
        }
    }
}

pub fn outline(area: Rect, class: &str) -> Markup {
    let length = |points: f32| format!("{points:.1}");
    html! {
        rect class=(class) rx="2" x=(length(area.left - 2.0 * PADDING)) y=(length(area.top - PADDING))
            width=(length(area.width() + 4.0 * PADDING)) height=(length(area.height() + 2.0 * PADDING)) {}
    }
}

/// The cell that prints a claim's field; the value's, if none does.
pub fn cell(boxes: &Boxes, field: Option<&str>) -> Rect {
    let own = match field {
        Some("analyte" | "loinc") => Some(boxes.analyte),
        Some("unit") => boxes.unit,
        Some("ref_low" | "ref_high") => boxes.range,
        Some("flag") => boxes.flag,
        _ => None,
    };
    own.unwrap_or(boxes.value)
}
