//! Claims against a report: exactly one row must agree with every field that a claim states.

use std::sync::OnceLock;

use chartgate_terms::{Number, fold};
use foldhash::{HashMap, HashSet};
use jiff::civil::{Date, Time};

use super::amount::Amount;
use super::codes::{CODE_DROPPED, DATE_DIFFERS, LINE_OMITTED, ROW_OMITTED, ROWS_ALIKE, TIME_DROPPED, VALUE_HIDDEN};
use super::compare::{Comparison, Difference};
use super::names::{NameIndex, both_names};
use super::parsed_claim::{Collected, ParsedClaim};
use super::parsed_row::ParsedRow;
use super::quote::{QuotePlace, SearchableText};
use super::{Answer, Claim, ProvedRow, explain, subject};
use crate::dates::find_dates;
use crate::{Finding, Person, Report, UnreadLine};

/// How many rows on other pages are tried, only to tell the reviewer which is nearest.
const ELSEWHERE_MAX: usize = 32;

/// Checks claims against one report. Its indexes are built when a claim first needs them, so reuse it for many claims.
#[derive(Debug)]
pub struct Checker {
    report: Report,
    index: OnceLock<Index>,
    text: OnceLock<SearchableText>,
    /// Every reading of every date on the pages, without its time and with it.
    dates: OnceLock<HashSet<(Date, Option<Time>)>>,
}

/// The result of checking one claim. Start with [`Outcome::admitted`] and `findings`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The index in [`Report::rows`] of the one row that agrees with the claim.
    pub row: Option<usize>,
    /// The agreeing row or, if there is none, the closest row, to show to a reviewer.
    pub nearest: Option<usize>,
    /// Why the claim is held, and any notes. An admitted claim has only notes.
    pub findings: Vec<Finding>,
    /// The one row that the claim is about, if that row is itself sound. The claim may still get its fields wrong.
    pub proved: Option<usize>,
    /// The claim would be admitted but for its date, which the page gives for something other than the collection.
    pub misdated: bool,
    /// The stated fields that the page does not confirm.
    pub unproved: Vec<&'static str>,
    /// The stated fields that the page neither confirms nor contradicts. They are not recorded.
    pub unchecked: Vec<&'static str>,
}

#[derive(Debug)]
struct Index {
    parsed_rows: Vec<ParsedRow>,
    names: NameIndex,
    /// The first row with each value, on each page and (under `None`) in the report.
    by_value: HashMap<(Option<u32>, Number), usize>,
    /// Hidden words, and numbers in their shortest form, with the first page that has them.
    hidden: HashMap<String, u32>,
}

impl Outcome {
    /// The row that a store would record for the claim.
    pub fn recorded_row(&self) -> Option<usize> {
        self.proved.filter(|_| self.admitted() || self.misdated)
    }

    /// Whether exactly one row agrees with the claim, and no finding blocks it.
    pub fn admitted(&self) -> bool {
        self.row.is_some() && !self.findings.iter().any(Finding::blocks)
    }
}

impl Checker {
    /// Takes a report to check claims against.
    pub fn new(report: Report) -> Self {
        Self { report, index: OnceLock::new(), text: OnceLock::new(), dates: OnceLock::new() }
    }

    /// The report that claims are checked against.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Compares a claim with the report. The findings include the row's own, and any that block the whole report.
    pub fn check(&self, claim: &Claim) -> Outcome {
        self.check_about(claim, None)
    }

    /// As [`Self::check`], for a claim that says whose result it is.
    pub fn check_about(&self, claim: &Claim, subject: Option<&Person>) -> Outcome {
        let stated = ParsedClaim::new(claim);
        let quote = stated.quote.as_ref().map(|quote| self.text().locate(quote, claim.page));
        let compared = self.compare_named(&stated, quote.as_ref());
        let mut outcome = match compared.iter().min_by_key(|(row, comparison)| self.rank(*row, *comparison)) {
            None => self.absent(&stated),
            Some(&(at, comparison)) => self.against_row(&stated, at, comparison, &compared, quote.as_ref()),
        };
        outcome.findings.extend(self.blocking());
        // No row is proved, so no field is.
        if outcome.unproved.is_empty() && !outcome.admitted() {
            outcome.unproved = stated.fields().collect();
        }
        match subject.map(|subject| subject::check(subject, &self.report)) {
            None => {}
            Some(Ok(unchecked)) => outcome.unchecked.extend(unchecked),
            Some(Err(finding)) => {
                (outcome.proved, outcome.misdated) = (None, false);
                outcome.findings.push(finding);
                outcome.unproved.push("subject");
            }
        }
        outcome
    }

    /// As [`Self::check_about`]; a malformed claim is held.
    pub fn judge(&self, submitted: &super::Submitted) -> Outcome {
        match &submitted.claim {
            Ok(claim) => self.check_about(claim, submitted.subject.as_ref()),
            Err(finding) => Outcome { findings: vec![finding.clone()], ..Outcome::default() },
        }
    }

    /// Builds the details for the claim's sender. `ignored` is [`Submitted::ignored`](super::Submitted::ignored).
    pub fn answer(&self, outcome: &Outcome, ignored: &[String]) -> Answer {
        if let ([], Some(finding)) = (outcome.unproved.as_slice(), outcome.findings.iter().find(|it| it.blocks())) {
            return Answer::malformed(finding, ignored);
        }
        Answer {
            proved: outcome.proved.and_then(|at| self.report.rows.get(at)).map(ProvedRow::of),
            unproved: outcome.unproved.iter().map(|&field| field.into()).collect(),
            ignored: ignored.iter().cloned().chain(outcome.unchecked.iter().map(|&field| field.into())).collect(),
        }
    }

    /// The findings that apply if the reader proposes this row without a claim. It is admitted if none blocks.
    pub fn vouch(&self, row: usize) -> Vec<Finding> {
        let own = self.report.rows.get(row).into_iter().flat_map(|row| row.findings.iter().chain(&row.unconfirmed));
        own.cloned().chain(self.blocking()).collect()
    }

    /// A note for each current result outside `claimed_rows`, and for each line that gave no row.
    pub fn omitted(&self, claimed_rows: impl IntoIterator<Item = usize>) -> Vec<Finding> {
        let rows = &self.report.rows;
        let claimed: HashSet<usize> =
            claimed_rows.into_iter().filter_map(|at| Some(rows.get(at)?.repeats.unwrap_or(at))).collect();
        let left =
            rows.iter().enumerate().filter(|(at, row)| !row.earlier && row.repeats.is_none() && !claimed.contains(at));
        let left = left.map(|(_, row)| {
            ROW_OMITTED.says(format!("Page {} also has {} {}.", row.page, row.analyte, explain::result(row)))
        });
        let unread = self.report.unread.iter().map(UnreadLine::finding);
        left.chain(unread).collect()
    }

    /// Sorts rows by how well they match a claim, best first.
    fn rank(&self, row: usize, comparison: Comparison) -> impl Ord + use<> {
        (comparison.distance(), comparison.converted, self.report.rows[row].earlier)
    }

    fn against_row(
        &self,
        stated: &ParsedClaim,
        at: usize,
        comparison: Comparison,
        compared: &[(usize, Comparison)],
        quote: Option<&QuotePlace>,
    ) -> Outcome {
        let (row, parsed_rows) = (&self.report.rows[at], &self.index().parsed_rows);
        let mut findings = explain::differences(stated, row, &parsed_rows[at], comparison, quote);
        let mut unproved: Vec<_> = comparison.fields().collect();
        let dropped = [(CODE_DROPPED, "loinc"), (TIME_DROPPED, "collected_time")].into_iter();
        let unchecked =
            dropped.filter(|(code, _)| findings.iter().any(|it| it.is(code))).map(|(_, field)| field).collect();
        findings.extend(comparison.has(Difference::Value).then(|| self.hidden(stated)).flatten());
        let rival = comparison.agrees().then(|| self.rival(at, comparison, compared)).flatten();
        let agreed = comparison.agrees() && rival.is_none();
        findings.extend(rival.into_iter().chain(row.findings.iter().cloned()));

        let is_as_near = |&(other, theirs): &(usize, Comparison)| {
            parsed_rows[other].original != parsed_rows[at].original
                && self.rank(other, theirs) == self.rank(at, comparison)
        };
        let is_sound = !row.findings.iter().chain(&self.report.findings).any(Finding::blocks);
        let is_only = agreed || !compared.iter().any(is_as_near);
        let misdated =
            is_sound && is_only && comparison.has_only(Difference::Date) && !row.earlier && self.prints_date(stated);
        if let Some(finding) = findings.iter_mut().find(|finding| misdated && finding.is(&DATE_DIFFERS)) {
            finding.message.push_str(" The claim's date is on the page, but is not proved to be this row's.");
        }
        let is_vouched = agreed || misdated || !row.unconfirmed.iter().any(Finding::blocks);
        if !is_sound {
            unproved.clear();
        }
        let proved = (is_sound && is_only && is_vouched).then_some(at);
        Outcome { row: agreed.then_some(at), nearest: Some(at), findings, proved, misdated, unproved, unchecked }
    }

    fn prints_date(&self, stated: &ParsedClaim) -> bool {
        let Some(Collected::On(date, time)) = stated.collected else { return false };
        let dates = self.dates.get_or_init(|| {
            let printed = self.report.pages.iter().flat_map(|page| &page.lines).flat_map(|line| find_dates(&line.text));
            let readings = printed.flat_map(|(_, it)| it.readings(None).into_iter().map(move |date| (date, it.time)));
            readings.flat_map(|(date, time)| [(date, None), (date, time)]).collect()
        });
        dates.contains(&(date, time.and_then(|time| time.with().second(0).subsec_nanosecond(0).build().ok())))
    }

    /// For a claim with two names, such as `Glucose (Glicemia)`, the rows that match both.
    fn rows_with_both_names(&self, stated: &ParsedClaim) -> Vec<usize> {
        let Index { parsed_rows, names, .. } = self.index();
        let Some(both) = both_names(&stated.claim.analyte) else { return Vec::new() };
        let [mut rows, others] = both.map(|name| {
            let claim = Claim { analyte: name.into(), ..stated.claim.clone() };
            let mut rows =
                names.by_meaning(&ParsedClaim::new(&claim), parsed_rows, |rows| self.on_page(rows, claim.page));
            rows.extend(self.on_page(names.printed(name), claim.page));
            rows.sort_unstable();
            rows
        });
        rows.retain(|row| others.binary_search(row).is_ok());
        rows
    }

    /// Compares the rows that have the claim's name, widening the search only while none agrees.
    fn compare_named(&self, stated: &ParsedClaim, quote: Option<&QuotePlace>) -> Vec<(usize, Comparison)> {
        let Index { parsed_rows, names, .. } = self.index();
        let compare = |&at: &usize| {
            let row = &self.report.rows[at];
            let mut comparison = Comparison::new(stated, row, &parsed_rows[at]);
            if let Some((quote, place)) = stated.quote.as_ref().zip(quote) {
                comparison.require(Difference::Quote, self.text().is_on(quote, place, at, row));
            }
            (at, comparison)
        };
        let page = stated.claim.page;
        let printed = names.printed(&stated.claim.analyte);
        let mut compared: Vec<_> = self.on_page(printed, page).iter().map(compare).collect();
        if !compared.iter().any(|(_, comparison)| comparison.agrees() && !comparison.converted) {
            compared.extend(names.by_meaning(stated, parsed_rows, |rows| self.on_page(rows, page)).iter().map(compare));
        }
        if compared.is_empty() {
            compared.extend(self.rows_with_both_names(stated).iter().map(compare));
        }
        if compared.is_empty() && printed.is_empty() {
            let rows = names.by_series(stated, &self.report.rows, parsed_rows, |rows| self.on_page(rows, page));
            compared.extend(rows.iter().map(compare));
        }
        if compared.is_empty() && page.is_some() {
            compared.extend(
                first_few(printed).iter().chain(&names.by_meaning(stated, parsed_rows, first_few)).map(compare),
            );
        }
        self.prefer_printed_unit(&mut compared);
        self.require_own_unit(stated, self.on_page(printed, page), &mut compared);
        compared
    }

    /// If a test is printed once for each unit, as `HbA1c` and `HbA1c (IFCC)` are, a claim that uses one row's name
    /// must use that row's unit.
    fn require_own_unit(&self, stated: &ParsedClaim, printed: &[usize], compared: &mut Vec<(usize, Comparison)>) {
        let Index { parsed_rows, names, .. } = self.index();
        let Some((&own, claimed)) = printed.first().zip(stated.parsed_unit()) else { return };
        let has_unit = |at: usize| parsed_rows[at].unit.as_ref().is_some_and(|unit| unit.same_as(claimed));
        let same_test = parsed_rows[own].tests.first().map_or(&[][..], |test| names.of_test(test.key()));
        let is_other = |&at: &usize| has_unit(at) && parsed_rows[at].original != parsed_rows[own].original;
        if !printed.iter().any(|&at| has_unit(at)) && self.on_page(same_test, stated.claim.page).iter().any(is_other) {
            compared.retain(|(at, _)| printed.contains(at));
            compared.iter_mut().for_each(|(_, comparison)| comparison.require(Difference::Unit, false));
        }
    }

    /// If the result is also printed in the claim's own unit and contradicts the claim there, a match by conversion
    /// does not count.
    fn prefer_printed_unit(&self, compared: &mut Vec<(usize, Comparison)>) {
        if !compared.iter().any(|(_, comparison)| comparison.converted) {
            return;
        }
        let sample = |at: usize| {
            self.report
                .rows
                .get(at)
                .map(|row| (row.page, row.earlier, row.collected, row.collected_time, &row.specimen))
        };
        let contradicts = |comparison: &Comparison| {
            let differs = comparison.has(Difference::Value) || comparison.has(Difference::Range);
            !comparison.converted && !comparison.has(Difference::Unit) && differs
        };
        let printed: HashSet<_> =
            compared.iter().filter(|(_, comparison)| contradicts(comparison)).map(|&(at, _)| sample(at)).collect();
        compared.retain(|&(at, comparison)| !comparison.converted || !printed.contains(&sample(at)));
    }

    fn on_page<'a>(&self, rows: &'a [usize], page: Option<u32>) -> &'a [usize] {
        let Some(page) = page else { return rows };
        let rows = &rows[rows.partition_point(|&at| self.report.rows[at].page < page)..];
        &rows[..rows.partition_point(|&at| self.report.rows[at].page == page)]
    }

    /// A finding if another result agrees with the claim as well as row `at` does.
    fn rival(&self, at: usize, comparison: Comparison, compared: &[(usize, Comparison)]) -> Option<Finding> {
        let parsed_rows = &self.index().parsed_rows;
        let &(other, _) = compared.iter().find(|&&(other, theirs)| {
            theirs == comparison && parsed_rows[other].original != parsed_rows[at].original
        })?;
        let [one, other] = [at, other].map(|at| &self.report.rows[at]);
        Some(
            ROWS_ALIKE.says(format!(
                "Page {} has \"{}\", and page {} has \"{}\".",
                one.page, one.text, other.page, other.text
            )),
        )
    }

    fn absent(&self, stated: &ParsedClaim) -> Outcome {
        let by_value = &self.index().by_value;
        let nearest = stated.value.numbers().find_map(|value| by_value.get(&(stated.claim.page, value))).copied();
        let absent = explain::absent(stated, nearest.map(|at| &self.report.rows[at]));
        Outcome { nearest, findings: [absent].into_iter().chain(self.hidden(stated)).collect(), ..Outcome::default() }
    }

    fn hidden(&self, stated: &ParsedClaim) -> Option<Finding> {
        let hidden = Some(&self.index().hidden).filter(|hidden| !hidden.is_empty())?;
        let page = spellings(stated.value).find_map(|spelling| hidden.get(&spelling))?;
        Some(
            VALUE_HIDDEN
                .says(format!("Page {page} has {} in text that cannot be seen.", stated.value.text))
                .on("value"),
        )
    }

    fn blocking(&self) -> impl Iterator<Item = Finding> {
        self.report.findings.iter().filter(|finding| finding.blocks()).cloned()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.report))
    }

    fn text(&self) -> &SearchableText {
        self.text.get_or_init(|| SearchableText::new(&self.report))
    }
}

impl Index {
    fn new(report: &Report) -> Self {
        let parsed_rows: Vec<ParsedRow> =
            report.rows.iter().enumerate().map(|(at, row)| ParsedRow::new(at, row)).collect();
        let mut by_value = HashMap::default();
        for (at, (row, parsed_row)) in report.rows.iter().zip(&parsed_rows).enumerate().rev() {
            by_value.extend(
                parsed_row.value.into_iter().flat_map(|value| [((Some(row.page), value), at), ((None, value), at)]),
            );
        }
        let mut hidden = HashMap::default();
        for page in report.pages.iter().rev() {
            let words =
                page.hidden.iter().flat_map(|word| spellings(Amount::new(crate::Comparator::split(&word.text).1)));
            hidden.extend(words.map(|spelling| (spelling, page.number)));
        }
        Self { names: NameIndex::new(&report.rows, &parsed_rows), parsed_rows, by_value, hidden }
    }
}

fn first_few(rows: &[usize]) -> &[usize] {
    &rows[..rows.len().min(ELSEWHERE_MAX)]
}

fn spellings(amount: Amount) -> impl Iterator<Item = String> {
    amount.readings.into_iter().flatten().map(|number| number.to_f64().to_string()).chain([fold(amount.text)])
}

impl UnreadLine {
    /// The note that tells a sender that this line was not read.
    pub fn finding(&self) -> Finding {
        LINE_OMITTED.says(format!("Page {} has an unread line: {}", self.page, self.text))
    }
}
