//! Fixes some of a report's choices and leaves the rest to the seed.

use fastrand::Rng;
use jiff::Span;
use jiff::civil::{Date, date};

use crate::catalogue::{Outcome, PANELS, TESTS, Test};
use crate::language::Wording;
use crate::notation::DateStyle;
use crate::random::{chance, pick};
use crate::sheet::{Section, Sheet};
use crate::style::Style;
use crate::table::Table;
use crate::{Format, Language, Patient, Sample, Sex, pdf, text};

/// The same seed and settings always give the same bytes.
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    seed: u64,
    patient: Option<Patient>,
    collected: Option<Date>,
    language: Option<Language>,
    format: Option<Format>,
    plain: bool,
    amended: bool,
    pages: Option<usize>,
    results: Vec<(&'static Test, Outcome)>,
}

#[derive(Debug, thiserror::Error)]
#[error("the generator has no test called {0:?}; use one of `chartgate_samples::test_names()`")]
pub struct UnknownTest(String);

type Panel = Vec<(&'static Test, Outcome)>;

impl Builder {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// In a PDF, letters outside the nine languages are printed as `?`.
    pub fn patient(self, name: &str, born: Date, sex: Sex) -> Self {
        Self { patient: Some(Patient { name: name.into(), born, sex }), ..self }
    }

    pub fn collected(self, date: Date) -> Self {
        Self { collected: Some(date), ..self }
    }

    pub fn language(self, language: Language) -> Self {
        Self { language: Some(language), ..self }
    }

    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Five labelled columns, conventional units and no traps; an English PDF unless set otherwise.
    pub fn plain(self) -> Self {
        Self { plain: true, ..self }
    }

    /// Titles the report as a correction. With the same seed it keeps the original's order number and time.
    pub fn amended(self) -> Self {
        Self { amended: true, ..self }
    }

    /// Prints one panel a page, and repeats panels with new values past the sixth page.
    /// Given results fill only as many pages as they have panels, and Markdown has no pages.
    pub fn pages(self, pages: usize) -> Self {
        Self { pages: Some(pages.max(1)), ..self }
    }

    /// Prints exactly these results, by panel. Names are from [`crate::test_names`]. Values are in conventional
    /// units (`Glucose` in mg/dL), and are converted and rounded as the layout requires.
    pub fn results(self, results: &[(&str, f64)]) -> Result<Self, UnknownTest> {
        let find = |&(name, value): &(&str, f64)| {
            let test = TESTS.iter().find(|test| test.key() == name).ok_or_else(|| UnknownTest(name.into()))?;
            Ok((test, Outcome::Measured(value)))
        };
        Ok(Self { results: results.iter().map(find).collect::<Result<_, _>>()?, ..self })
    }

    pub fn build(&self) -> Sample {
        let mut rng = Rng::with_seed(self.seed);
        let language =
            if chance(&mut rng, 20) || self.plain { Language::English } else { pick(&mut rng, &Language::ALL) };
        let language = self.language.unwrap_or(language);
        let format = match rng.u8(..10) {
            0 | 1 if !self.plain => Format::Text,
            2 if !self.plain => Format::Markdown,
            _ => Format::Pdf,
        };
        let format = self.format.unwrap_or(format);
        let mut style = if self.plain { Style::plain(language) } else { Style::draw(&mut rng, language, format) };

        let drawn = (draw_patient(&mut rng, language), later(date(2021, 1, 1), rng.i32(0..1800)));
        let (patient, collected) = (self.patient.clone().unwrap_or(drawn.0), self.collected.unwrap_or(drawn.1));
        // In English, 03/04 could be either month unless another date settles the order.
        if language == Language::English && patient.born.day() <= 12 && collected.day() <= 12 {
            style.notation.dates = DateStyle::Named;
        }
        let sheet = self.sheet(&mut rng, &style, &patient, collected);
        let (extension, (bytes, rows)) = match format {
            Format::Pdf => ("pdf", pdf::print(&sheet, &style)),
            Format::Text => ("txt", text::fixed_width(&sheet, &style)),
            Format::Markdown => ("md", text::markdown(&sheet, &style)),
        };
        Sample { bytes, extension, rows, patient, collected }
    }

    fn sheet(&self, rng: &mut Rng, style: &Style, patient: &Patient, collected: Date) -> Sheet {
        let wording = style.wording;
        let fields = fields(rng, style, patient, collected);
        let visits: Vec<_> =
            std::iter::successors(Some(collected), |&visit| Some(later(visit, -rng.i32(40..300)))).take(5).collect();
        let table = Table::new(style, &visits);
        let panels = self.panels(rng, style);
        let section =
            |panel: &Panel| Section { title: wording.phrase(panel[0].0.panel), lines: table.lines(panel, rng) };
        let sections: Vec<_> = panels.iter().filter(|panel| !panel.is_empty()).map(section).collect();
        let marked =
            sections.iter().flat_map(|section| &section.lines).flat_map(|line| &line.cells).any(|cell| cell.marked);
        Sheet {
            laboratory: wording.phrase("laboratory"),
            address: wording.phrase("address"),
            title: wording.phrase(if self.amended { "amended" } else { "title" }),
            fields,
            columns: table.columns(),
            sections,
            section_per_page: self.pages.is_some(),
            footnote: marked.then(|| wording.phrase("footnote")),
        }
    }

    fn panels(&self, rng: &mut Rng, style: &Style) -> Vec<Panel> {
        if !self.results.is_empty() {
            let given = |panel| self.results.iter().filter(|(test, _)| test.panel == panel).copied().collect();
            return PANELS.map(given).into();
        }
        let names: Vec<_> = match self.pages {
            Some(pages) => PANELS.into_iter().cycle().take(pages).collect(),
            None => {
                let certain = pick(rng, &PANELS[..2]);
                PANELS.into_iter().filter(|&panel| panel == certain || chance(rng, 65)).collect()
            }
        };
        names.into_iter().map(|name| draw_panel(rng, name, style.table.odd_results)).collect()
    }
}

fn draw_panel(rng: &mut Rng, name: &str, odd_results: bool) -> Panel {
    let mut panel = Panel::new();
    for test in TESTS.iter().filter(|test| test.panel == name) {
        let outcome = match rng.u8(..100) {
            0..10 if !panel.is_empty() => continue,
            10..14 if odd_results => Outcome::Pending,
            14..60 if odd_results && test.key() == "CRP" => Outcome::Below(0.6),
            _ => Outcome::Measured(test.draw(rng)),
        };
        panel.push((test, outcome));
    }
    panel
}

fn draw_patient(rng: &mut Rng, language: Language) -> Patient {
    let wording = Wording { language, variant: rng.u16(..).into() };
    let name = format!("{} {}", wording.phrase("given"), wording.phrase("family"));
    Patient { name, born: later(date(1945, 1, 1), rng.i32(0..20_000)), sex: Sex::Female }
}

fn fields(rng: &mut Rng, style: &Style, patient: &Patient, collected: Date) -> Vec<(&'static str, String)> {
    let wording = style.wording;
    let day = |date| style.notation.date(date, wording);
    let name = match patient.name.rsplit_once(' ') {
        Some((given, family)) if style.family_name_first => format!("{}, {given}", family.to_uppercase()),
        _ => patient.name.clone(),
    };
    let fields = [
        ("patient", name),
        ("born", day(patient.born)),
        ("sex", wording.phrase(if patient.sex == Sex::Female { "female" } else { "male" }).into()),
        ("doctor", "Dr. A. Demo".into()),
        ("order", rng.u32(10_000_000..100_000_000).to_string()),
        ("collected", format!("{} {:02}:{:02}", day(collected), rng.u8(7..12), rng.u8(..60))),
        ("received", day(later(collected, rng.i32(0..2)))),
        ("reported", day(later(collected, rng.i32(1..4)))),
    ];
    fields.map(|(key, value)| (wording.phrase(key), value)).into()
}

fn later(date: Date, days: i32) -> Date {
    date.saturating_add(Span::new().days(days))
}
