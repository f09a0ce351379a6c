//! Adding a result that the reader missed, at its place on the page.

use axum::response::Response;
use chartgate_core::{Claim, Content, DocumentId, Kind, PagePlace, Write};
use chartgate_evidence::{PageText, Row, TextLine};
use chartgate_gateway::DocumentView;
use chartgate_reader::Rect;
use chartgate_server::Result;
use chartgate_terms::{Number, Unit};
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::editor;
use crate::visit::{Visit, malformed, redirect};
use crate::words;

/// The box that the request names, as its left, top, right and bottom in points.
pub fn chosen_box(visit: &Visit<'_>) -> Result<Option<Rect>> {
    let Some(text) = visit.fields.get("box") else { return Ok(None) };
    let sides = text.split(',').map(|side| side.parse().ok().filter(|side: &f32| side.is_finite()));
    match sides.collect::<Option<Vec<_>>>().as_deref() {
        Some(&[left, top, right, bottom]) if left < right && top < bottom => {
            Ok(Some(Rect { left, top, right, bottom }))
        }
        _ => Err(malformed("box")),
    }
}

/// Opens the form at a place.
pub fn link(document: DocumentId, page: u32, bounds: Rect) -> Link {
    Link::document(document).with("page", page).with("box", spelt(bounds))
}

/// `row` was read and is not in the record. With neither it nor `bounds`, the form asks for a line.
pub fn form(
    visit: &Visit<'_>,
    view: &DocumentView,
    page: &PageText,
    bounds: Option<Rect>,
    row: Option<&Row>,
) -> Markup {
    let place = bounds.map(|bounds| PagePlace { page: page.number, bounds });
    let lines = Vec::from_iter(page.lines.iter().filter(|line| bounds.is_some_and(|bounds| crosses(bounds, line))));
    let covered = view.report.unread.iter().filter(|line| place.is_some_and(|place| place.covers(line))).count();
    let collected = view.document.collected().map(|date| date.to_string());
    let guess = if let [line] = lines[..] { guess(&line.text) } else { Claim::default() };
    let write = Write::new(&view.patient, Content::Lab(row.map_or(Claim { collected, ..guess }, Claim::from_row)));
    let action = Link::of("/document", &view.patient).with("id", view.document.id).with("page", page.number);
    let is_open = row.is_some() || bounds.is_some();
    html! {
        details.drawer.missed open[is_open] data-focus[bounds.is_some()] {
            summary { "Add a missed result" }
            (visit.form(action.each("box", bounds.map(spelt)), "stack", html! {
                @if !lines.is_empty() { pre { @for line in &lines { (line.text) "\n" } } }
                @if covered > 1 {
                    small { "This box covers " (words::count(covered, "unread line")) ". All will count as read." }
                }
                @if !is_open {
                    label {
                        "Click a line that was not read, draw a box on the page, or choose a line"
                        select name="box" required {
                            option value="" { "Choose a line" }
                            @for line in &page.lines { option value=(spelt(line.bounds)) { (line.text) } }
                            @if page.lines.is_empty() {
                                @let whole = Rect { left: 0.0, top: 0.0, right: page.width, bottom: page.height };
                                option value=(spelt(whole)) { "The whole page" }
                            }
                        }
                    }
                }
                (editor::inputs_on_page(&write))
                label { "Reason, kept with the result" input name="reason" value="Typed from the page" required; }
                div.buttons {
                    button.primary { "Record it" }
                    @if is_open {
                        a.button.quiet href=(Link::document(view.document.id).with("page", page.number)) data-swap {
                            "Cancel"
                        }
                    }
                }
            }))
        }
    }
}

pub fn add(visit: &Visit<'_>) -> Result<Response> {
    let (id, patient) = (visit.fields.one::<DocumentId>("id")?, visit.patient()?.patient);
    let blank = Write { document: Some(id.to_string()), ..Write::new(patient.id(), editor::blank(Kind::Lab)) };
    let write = editor::typed(&blank, &visit.fields)?;
    let place = chosen_box(visit)?.map(|bounds| visit.fields.one("page").map(|page| PagePlace { page, bounds }));
    let decision =
        visit.gateway.reviews().enter(&visit.caller, &write, place.transpose()?, visit.fields.get("reason"))?;
    let Some(fact) = decision.fact else { return redirect(Link::document(id)) };
    let supports = visit.gateway.ledger().why(&visit.caller, fact)?.supports;
    let own = supports.iter().map(|reason| &reason.support).rfind(|support| support.document() == Some(id));
    redirect(own.and_then(Link::cell).unwrap_or(Link::why(fact)))
}

fn spelt(Rect { left, top, right, bottom }: Rect) -> String {
    format!("{:.1},{:.1},{right:.1},{bottom:.1}", left.max(0.0), top.max(0.0))
}

fn crosses(bounds: Rect, line: &TextLine) -> bool {
    let (across, down) = bounds.overlap(&line.bounds);
    across > 0.0 && down > bounds.height().min(line.bounds.height()) / 2.0
}

/// Fills in only the cells that are plainly a value, a unit or a range. The reviewer types the rest.
fn guess(line: &str) -> Claim {
    let cells = Vec::from_iter(line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()));
    let [name, rest @ ..] = &cells[..] else { return Claim::default() };
    // `1.250` may be a thousand and more.
    let is_plain = |text: &str| Number::parse(text).is_some_and(|number| number.decimals() != 3);
    let only = |fits: &dyn Fn(&str) -> bool| match Vec::from_iter(rest.iter().filter(|cell| fits(cell)))[..] {
        [cell] => Some(*cell),
        _ => None,
    };
    let limits = |cell: &str| {
        let (low, high) = cell.split_once(['-', '–'])?;
        (is_plain(low.trim()) && is_plain(high.trim())).then(|| (low.trim().to_owned(), high.trim().to_owned()))
    };
    let (ref_low, ref_high) = only(&|cell| limits(cell).is_some()).and_then(limits).unzip();
    Claim {
        analyte: (*name).to_owned(),
        value: only(&|cell| Number::parse(cell).is_some()).filter(|cell| is_plain(cell)).unwrap_or_default().to_owned(),
        unit: only(&|cell| !cell.starts_with(char::is_numeric) && Unit::parse(cell).is_some()).map(str::to_owned),
        ref_low,
        ref_high,
        ..Claim::default()
    }
}
