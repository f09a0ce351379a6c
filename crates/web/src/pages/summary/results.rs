//! A summary's results: a row for each test that stands out, and the latest value of every other.

use chartgate_gateway::{Point, Summary, SummaryQuery, TestSummary};
use jiff::civil::Date;
use maud::{Markup, html};

use crate::parts::{chart, result};
use crate::words;

pub fn show(summary: &Summary, query: &SummaryQuery) -> Markup {
    let points = summary.panels.iter().flat_map(|(_, tests)| tests).flat_map(|test| &test.trend().points);
    let days = || points.clone().filter_map(|point| Some(point.printed.fact.content().when()?.date));
    let span = days().min().zip(days().max());
    let select = |stands_out: bool| {
        let panels = summary
            .panels
            .iter()
            .map(|(name, tests)| (*name, Vec::from_iter(tests.iter().filter(|test| test.stands_out() == stands_out))));
        Vec::from_iter(panels.filter(|(_, tests)| !tests.is_empty()))
    };
    let (notable, others) = (select(true), select(false));
    // With one result of each, there is nothing to chart or compare.
    let has_earlier = notable.iter().flat_map(|(_, tests)| tests).any(|test| test.previous().is_some());
    html! {
        h2 { "Abnormal and changing results " span.muted { (period(query, span)) } }
        @if notable.is_empty() {
            p.muted { "None." }
        } @else {
            div.scroll tabindex="0" role="group" aria-label="Abnormal and changing results" {
                table {
                    thead {
                        tr {
                            @for header in ["Test", "Latest", "Range"] { th scope="col" { (header) } }
                            @if has_earlier {
                                th scope="col" {
                                    span.unseen { "Chart" }
                                    @if let Some((first, last)) = span {
                                        span.ends { span { (words::month(first)) } span { (words::month(last)) } }
                                    }
                                }
                                @for header in ["Previous", "Earlier"] { th scope="col" { (header) } }
                            }
                        }
                    }
                    @for (name, tests) in &notable {
                        tbody {
                            tr.panel { th scope="rowgroup" colspan=(if has_earlier { 6 } else { 3 }) { (name) } }
                            @for test in tests { (row(test, span, has_earlier)) }
                        }
                    }
                }
            }
            @if has_earlier {
                small {
                    "Charts shade the range. Values are in their row’s unit. “Earlier” is the last critical result, "
                    "or else the first. H high, L low, A abnormal; doubled if critical."
                }
            }
        }
        @if !others.is_empty() {
            h2 { "Other results " span.muted { "the latest of each, neither flagged nor much changed" } }
            @for (name, tests) in &others { (in_brief(name, tests)) }
        }
        @if summary.tests_outside > 0 {
            p.muted.run {
                "Left out, with no result in this period: " (words::count(summary.tests_outside, "test")) "."
            }
        }
    }
}

fn period(query: &SummaryQuery, span: Option<(Date, Date)>) -> String {
    match (query.from.or(span.map(|span| span.0)), query.to.or(span.map(|_| words::today()))) {
        (Some(from), Some(to)) => format!("{} to {}", words::day(from), words::day(to)),
        (Some(from), None) => format!("from {}", words::day(from)),
        (None, Some(to)) => format!("until {}", words::day(to)),
        (None, None) => String::new(),
    }
}

fn row(test: &TestSummary, span: Option<(Date, Date)>, has_earlier: bool) -> Markup {
    let (trend, latest) = (test.trend(), test.latest());
    let (claim, unconverted) = (latest.printed.fact.content().lab(), trend.unconverted().count());
    let limits = claim.filter(|_| latest.value.is_none()).map(|claim| (&claim.ref_low, &claim.ref_high));
    let (low, high) = limits.unwrap_or((&latest.ref_low, &latest.ref_high));
    html! {
        tr {
            th scope="row" { (trend.name) }
            td {
                (result::converted(latest, trend.unit.as_deref())) " " (result::plain_marks(&latest.printed))
                small { (words::date_of(latest.printed.fact.content())) }
            }
            td.muted.tight[claim.is_some_and(|claim| claim.ref_text.is_none())] { (words::reference(low, high, claim)) }
            @if has_earlier {
                td {
                    @if let Some(chart) = span.and_then(|span| chart::small(trend, span)) { (chart) }
                    @if unconverted > 0 { small { (unconverted) " in another unit not drawn" } }
                }
                @for point in [test.previous(), test.further_back()] {
                    td { @if let Some(point) = point { (earlier(point)) } }
                }
            }
        }
    }
}

fn earlier(point: &Point) -> Markup {
    let content = point.printed.fact.content();
    let standing = content.lab().and_then(|claim| result::standing(claim).zip(claim.interpretation()));
    html! {
        span.value { (result::converted(point, None)) }
        @if let Some(((tone, text), flag)) = standing {
            " " abbr class=(tone.class()) title=(text) { (flag.code()) }
        }
        small { (words::date_of(content)) }
    }
}

/// The tests of one day share its date.
fn in_brief(panel: &str, tests: &[&TestSummary]) -> Markup {
    let day = |test: &TestSummary| test.latest().printed.fact.content().when().map(|when| when.date);
    let mut tests = tests.to_vec();
    tests.sort_by_key(|test| std::cmp::Reverse(day(test)));
    html! {
        p.run {
            b { (panel) } " "
            @for sample in tests.chunk_by(|a, b| day(a) == day(b)) {
                em.muted { (words::date_of(sample[0].latest().printed.fact.content())) ":" } " "
                @for test in sample {
                    @let view = &test.latest().printed;
                    @let flagged = test.earlier().iter().filter(|point| point.is_abnormal()).count();
                    span {
                        (test.trend().name.trim_end_matches(", %")) " "
                        span.value { (result::amount(view.fact.content())) }
                        (result::plain_marks(view))
                        @if flagged > 0 {
                            " " span.muted { "(" (flagged) " of " (test.earlier().len()) " earlier flagged)" }
                        }
                    } " "
                }
            }
        }
    }
}
