//! Charts in SVG. Places across are percentages, so a chart fits any width and its text keeps its size.

use chartgate_core::{Comparator, when};
use chartgate_gateway::{Point, Trend};
use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};

use super::result::{number, standing};
use crate::link::Link;
use crate::words;

const HEIGHT: f64 = 280.0;
const TICKS_ACROSS_MAX: usize = 5;

/// Maps an interval onto 0 to 1.
#[derive(Clone, Copy)]
pub struct Scale {
    from: f64,
    to: f64,
}

/// A result that can be drawn.
struct Dot<'a> {
    day: f64,
    date: Date,
    value: f64,
    low: Option<f64>,
    high: Option<f64>,
    point: &'a Point,
}

/// Nothing, if no result is a number.
pub fn trend(trend: &Trend) -> Option<Markup> {
    let dots = dots(trend);
    let (first, last) = (dots.first()?.date, dots.last()?.date);
    let across = Scale::around(dots.iter().map(|dot| dot.day), 0.04, 30.0);
    let values = || dots.iter().flat_map(|dot| [Some(dot.value), dot.low, dot.high]).flatten();
    let mut up = Scale::around(values(), 0.14, dots.first()?.value.abs().max(1.0) / 10.0);
    if values().all(|value| value >= 0.0) {
        up.from = up.from.max(-0.03 * up.to);
    }
    let y = |value: f64| (HEIGHT * (1.0 - up.share(value)) * 10.0).round() / 10.0;
    let line = polyline(dots.iter().map(|dot| (100.0 * across.share(dot.day), y(dot.value))));
    Some(html! {
        div.chart {
            svg height=(HEIGHT) width="100%" role="group"
                aria-label={ (trend.name) " over time; the table below has the same values" } {
                @for (from, to, dot) in bands(&dots, across) {
                    @let (top, bottom) = (dot.high.map_or(0.0, y), dot.low.map_or(HEIGHT, y));
                    rect.range x=(percent(from)) width=(percent(to - from)) y=(top) height=((bottom - top).max(0.0)) {}
                }
                @for (value, label) in up.ticks() {
                    line.grid x1="0" x2="100%" y1=(y(value)) y2=(y(value)) {}
                    text x="-8" y=(y(value) + 4.0) text-anchor="end" { (label) }
                }
                @for (share, label) in date_ticks(first, last, across) {
                    line.grid x1=(percent(share)) x2=(percent(share)) y1=(HEIGHT) y2=(HEIGHT + 5.0) {}
                    text x=(percent(share)) y=(HEIGHT + 20.0) text-anchor="middle" { (label) }
                }
                line.axis x1="0" x2="100%" y1=(HEIGHT) y2=(HEIGHT) {}
                svg viewBox={ "0 0 100 " (HEIGHT) } preserveAspectRatio="none" { polyline.line points=(line) {} }
                @for dot in &dots {
                    svg x=(percent(across.share(dot.day))) y=(y(dot.value)) { (dot.marker(trend.unit.as_deref())) }
                }
            }
        }
    })
}

/// The shape of a series, evenly spaced.
pub fn sparkline(trend: &Trend) -> Option<Markup> {
    let dots = dots(trend);
    let last = dots.last().filter(|last| last.day > dots[0].day)?;
    // The range is part of the scale, so that a wobble within it looks small.
    let up = Scale::around(dots.iter().map(|dot| dot.value).chain(last.low).chain(last.high), 0.0, 1.0);
    let y = |value: f64| (21.0 - 18.0 * up.share(value)).round();
    let places =
        dots.iter().enumerate().map(|(index, dot)| (3.0 + 82.0 * index as f64 / (dots.len() - 1) as f64, y(dot.value)));
    Some(html! {
        svg.spark width="88" height="24" aria-hidden="true" {
            polyline.line points=(polyline(places)) {}
            circle class=(last.class()) cx="85" cy=(y(last.value)) r="2.5" {}
        }
    })
}

/// A series within `first` to `last`, which the charts above and below it share.
pub fn small(trend: &Trend, (first, last): (Date, Date)) -> Option<Markup> {
    let dots = dots(trend);
    let newest = dots.last().filter(|_| dots.len() > 1)?;
    let across = Scale::around([day_number(first), day_number(last) + 1.0].into_iter(), 0.02, 1.0);
    let up = Scale::around(dots.iter().map(|dot| dot.value).chain(newest.low).chain(newest.high), 0.12, 1.0);
    let (x, y) =
        (|day| (1500.0 * across.share(day)).round() / 10.0, |value| (280.0 - 280.0 * up.share(value)).round() / 10.0);
    Some(html! {
        svg.spark width="150" height="28" aria-hidden="true" {
            @for (from, to, dot) in bands(&dots, across) {
                @let (top, bottom) = (dot.high.map_or(0.0, y), dot.low.map_or(28.0, y));
                rect.range x=(percent(from)) width=(percent(to - from)) y=(top) height=((bottom - top).max(0.0)) {}
            }
            polyline.line points=(polyline(dots.iter().map(|dot| (x(dot.day), y(dot.value))))) {}
            @for dot in dots.iter().filter(|dot| dot.point.is_abnormal() || dot.day == newest.day) {
                circle class=(dot.class()) cx=(x(dot.day)) cy=(y(dot.value)) r="1.8" {}
            }
        }
    })
}

pub fn day_number(date: Date) -> f64 {
    when::days(date) as f64
}

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// Round dates within a scale of days, or the first date itself if there are none.
pub fn date_ticks(first: Date, last: Date, across: Scale) -> Vec<(f64, String)> {
    let days = across.to - across.from;
    let months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 6000]
        .into_iter()
        .find(|months| days / (30.5 * f64::from(*months)) <= TICKS_ACROSS_MAX as f64)
        .unwrap_or(60_000);
    let shown = |date: &Date| (0.03..0.97).contains(&across.share(day_number(*date)));
    let format = if months < 12 { "%b %Y" } else { "%Y" };
    let round = first.first_of_year().series(months.months()).take_while(|date| *date <= last).filter(shown);
    let mut ticks: Vec<_> = round.map(|date| (date, date.strftime(format).to_string())).collect();
    if ticks.is_empty() {
        ticks.push((first, words::day(first)));
    }
    ticks.into_iter().map(|(date, label)| (across.share(day_number(date)), label)).collect()
}

impl Scale {
    /// `margin` is a share of the span; `spread` stands in for it when all values are equal.
    pub fn around(values: impl Iterator<Item = f64>, margin: f64, spread: f64) -> Self {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let margin = if high > low { margin * (high - low) } else { spread };
        Self { from: low - margin, to: high + margin }
    }

    pub fn share(self, value: f64) -> f64 {
        ((value - self.from) / (self.to - self.from)).clamp(0.0, 1.0)
    }

    /// Multiples of 1, 2 or 5 times a power of ten.
    fn ticks(self) -> Vec<(f64, String)> {
        let rough = (self.to - self.from) / 8.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|step| *step >= rough)
            .unwrap_or(10.0 * power);
        let decimals = (-step.log10()).ceil().clamp(0.0, 12.0) as usize;
        // Adding zero turns -0 into 0.
        let values = (0..10).map(|index| ((self.from / step).ceil() + f64::from(index)) * step + 0.0);
        values.filter(|value| *value <= self.to).map(|value| (value, format!("{value:.decimals$}"))).collect()
    }
}

impl Dot<'_> {
    fn class(&self) -> &'static str {
        if self.point.printed.fact.content().lab().and_then(standing).is_some() { "dot outside" } else { "dot" }
    }

    /// A limit is a hollow arrow towards where the true value lies.
    fn marker(&self, unit: Option<&str>) -> Markup {
        let comparator = self.point.printed.fact.content().lab().and_then(|claim| claim.comparator);
        let value = self.point.value.as_deref().unwrap_or_default();
        let label =
            format!("{}{value} {}, {}", words::sign(comparator), unit.unwrap_or_default(), words::day(self.date));
        html! {
            a href=(Link::source(&self.point.printed.fact)) tabindex="-1" aria-label=(label) {
                title { (label) }
                circle.target r="12" {}
                @match comparator {
                    None => circle class=(self.class()) r="4.5" {},
                    Some(Comparator::Below | Comparator::AtMost) => path class={ (self.class()) " limit" }
                        d="M-6 0H6L0 10Z" {},
                    Some(Comparator::Above | Comparator::AtLeast) => path class={ (self.class()) " limit" }
                        d="M-6 0H6L0-10Z" {},
                }
            }
        }
    }
}

fn dots(trend: &Trend) -> Vec<Dot<'_>> {
    let read = |text: &Option<String>| text.as_deref().and_then(number);
    let dots = trend.points.iter().filter_map(|point| {
        let when = point.printed.fact.primary().when()?;
        let day = day_number(when.date) + f64::from(when.minute().unwrap_or(0)) / 1440.0;
        Some(Dot {
            day,
            date: when.date,
            value: read(&point.value)?,
            low: read(&point.ref_low),
            high: read(&point.ref_high),
            point,
        })
    });
    dots.collect()
}

/// Each result's own range reaches halfway to its neighbours, since laboratories differ.
fn bands<'a>(dots: &'a [Dot<'a>], across: Scale) -> Vec<(f64, f64, &'a Dot<'a>)> {
    let runs: Vec<_> = dots.chunk_by(|a, b| (a.low, a.high) == (b.low, b.high)).collect();
    let borders = runs.windows(2).filter_map(|pair| Some(across.share(pair[0].last()?.day.midpoint(pair[1][0].day))));
    let edges: Vec<_> = [0.0].into_iter().chain(borders).chain([1.0]).collect();
    let all = edges.windows(2).zip(runs).map(|(edges, run)| (edges[0], edges[1], &run[0]));
    all.filter(|(_, _, dot)| dot.low.or(dot.high).is_some()).collect()
}

fn polyline(places: impl Iterator<Item = (f64, f64)>) -> String {
    places.map(|(x, y)| format!("{x:.2},{y:.1}")).collect::<Vec<_>>().join(" ")
}
