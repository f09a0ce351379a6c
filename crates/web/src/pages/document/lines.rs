//! The results on one page of a document, and what became of each.

use std::collections::HashMap;

use chartgate_core::{Claim, Content, DocumentId, FactView, State, Support};
use chartgate_evidence::Row;
use chartgate_gateway::DocumentView;
use chartgate_reader::Rect;
use maud::{Markup, html};

use crate::link::Link;
use crate::parts::result;
use crate::parts::sheet::outline;
use crate::words;

#[derive(Clone, Copy)]
pub enum Fate<'a> {
    Admitted(&'a FactView),
    Held(u64),
    Retired(&'a FactView),
    /// It was rejected, or nothing proposed it.
    Unrecorded,
    /// With its document. Another may still give the same result.
    Recalled,
}

pub struct Line<'a> {
    /// Nothing, for a result that a reviewer entered.
    pub row: Option<&'a Row>,
    pub fate: Fate<'a>,
    printed: Content,
    page: u32,
    /// Nothing, for one that was entered at no place.
    place: Option<Place>,
}

struct Place {
    key: u64,
    outline: Rect,
    value: Rect,
}

pub fn lines(view: &DocumentView, page: u32) -> Vec<Line<'_>> {
    let (document, rows) = (&view.document, &view.report.rows);
    let supports = view.facts.iter().flat_map(|fact| fact.fact.supports().iter().map(move |support| (fact, support)));
    let own = supports.filter(|(_, support)| support.document() == Some(document.id));
    let (current, retired): (Vec<_>, Vec<_>) = own.partition(|(fact, _)| fact.fact.is_current());
    // Later inserts win: a current fact over a held write over a retired fact.
    let mut fates = HashMap::new();
    fates.extend(retired.iter().filter_map(|(fact, support)| Some((support.row()?.key, Fate::Retired(fact)))));
    fates.extend(view.items.iter().filter_map(|item| {
        Some((item.held().filter(|held| held.about_row)?.row.as_ref()?.key, Fate::Held(item.entry)))
    }));
    fates.extend(current.iter().filter_map(|(fact, support)| Some((support.row()?.key, Fate::Admitted(fact)))));
    let read = rows.iter().filter(|row| row.page == page).map(|row| {
        let key = document.reading.key_of(row.repeats.and_then(|index| rows.get(index)).unwrap_or(row));
        let fate =
            if document.recalled { Fate::Recalled } else { fates.get(&key).copied().unwrap_or(Fate::Unrecorded) };
        let outline = if !row.earlier && row.repeats.is_none() { row.boxes.row } else { row.boxes.value };
        let place = Some(Place { key: key.0, outline, value: row.boxes.value });
        Line { row: Some(row), fate, printed: Content::Lab(Claim::from_row(row)), page, place }
    });
    let mut lines = Vec::from_iter(read);
    for line in current.into_iter().filter_map(|(fact, support)| Line::entered(fact, support)) {
        let top = |line: &Line<'_>| line.place.as_ref().map_or(f32::MAX, |place| place.outline.top);
        if line.page == page {
            lines.insert(lines.iter().position(|other| top(other) > top(&line)).unwrap_or(lines.len()), line);
        }
    }
    lines
}

impl Fate<'_> {
    fn class(self) -> &'static str {
        match self {
            Self::Admitted(_) => "admitted",
            Self::Held(_) => "held",
            Self::Retired(_) | Self::Unrecorded | Self::Recalled => "unread",
        }
    }
}

impl<'a> Line<'a> {
    fn entered(fact: &'a FactView, support: &Support) -> Option<Self> {
        let (cited, printed) = (support.row(), support.write.content.clone());
        let page = cited.map(|row| row.page).or(printed.lab().and_then(|claim| claim.page)).unwrap_or(1);
        let place = cited.map(|row| Place { key: row.key.0, outline: row.boxes.row, value: row.boxes.row });
        cited.is_none_or(|row| row.by_hand).then_some(Self {
            row: None,
            fate: Fate::Admitted(fact),
            printed,
            page,
            place,
        })
    }

    pub fn is(&self, chosen: Option<u64>) -> bool {
        self.place.as_ref().is_some_and(|place| Some(place.key) == chosen)
    }

    pub fn outline(&self, document: DocumentId, chosen: Option<u64>) -> Markup {
        html! {
            @if let Some(place) = &self.place {
                a href=(Link::row(document, self.page, place.key)) tabindex="-1" data-swap {
                    (outline(place.outline, self.fate.class()))
                }
                @if self.is(chosen) { (outline(place.value, "cell chosen")) }
            }
        }
    }

    pub fn entry(&self, document: DocumentId, patient: &str, chosen: Option<u64>) -> Markup {
        html! {
            li class=(self.fate.class()) aria-current=[self.is(chosen).then_some("true")] {
                div {
                    @match &self.place {
                        Some(place) => a.cover href=(Link::row(document, self.page, place.key)) data-swap {
                            (self.printed.name())
                        },
                        None => (self.printed.name()),
                    }
                    @if self.row.is_some_and(|row| row.earlier) { small { (words::date_of(&self.printed)) } }
                    @if matches!(self.fate, Fate::Admitted(view) if view.fact.primary().is_as_printed()) {
                        small { "As printed, with no test code" }
                    }
                    (self.standing(patient, self.is(chosen)))
                }
                span { (result::amount(&self.printed)) }
            }
        }
    }

    fn standing(&self, patient: &str, is_chosen: bool) -> Markup {
        let why = |view: &FactView, text: &str| html! { a href=(Link::why(view.fact.id())) { (text) } };
        let words = match (self.fate, self.row) {
            (Fate::Recalled, _) => return html! {},
            (Fate::Admitted(view), None) => why(view, "Entered by a reviewer"),
            (Fate::Admitted(view), _) if view.fact.primary().overridden.is_some() => {
                why(view, &format!("Recorded as {}", view.fact.content().detail()))
            }
            (Fate::Admitted(view), Some(row)) if view.fact.primary().is_unconfirmed_scan() => {
                let read = [words::range(&row.ref_low, &row.ref_high)].into_iter().chain(row.flag.clone());
                html! { (why(view, "Unconfirmed")) @for read in read.filter(|read| !read.is_empty()) { " · " (read) } }
            }
            (Fate::Admitted(view), _) if is_chosen => html! {
                (why(view, "Why it is here")) " · "
                a href=(Link::trend(patient, &view.fact.meaning().series)) { "Trend" }
            },
            (Fate::Admitted(_), _) => return html! {},
            (Fate::Held(_) | Fate::Unrecorded, Some(row)) if row.question.is_some() => {
                html! { "Waits for the question" }
            }
            (Fate::Held(entry), _) => html! { a href=(Link::item(entry)) { "Held: review it" } },
            (Fate::Retired(view), _) => why(
                view,
                if matches!(view.fact.state(), State::Superseded { .. }) { "Superseded" } else { "Withdrawn" },
            ),
            (Fate::Unrecorded, _) => html! { "Not recorded" @if is_chosen { ". Record it below, if it is a result." } },
        };
        html! { small { (words) } }
    }
}
