//! Checking a whole file of claims. The command line, HTTP and the library all answer with what this returns.

use std::sync::OnceLock;

use chartgate_evidence::claim::codes::EARLIER_RESULT;
use chartgate_evidence::claim::{Checker, Kind, ProvedRow, Statement, Submitted, check_subject};
use chartgate_evidence::layout::codes::{FLAG_CONTRADICTS, NUMBER_AMBIGUOUS, TEXT_DOUBTFUL, VALUE_IMPLAUSIBLE};
use chartgate_evidence::{Answers, Finding, Report};
use chartgate_reader::Document;
use chartgate_terms::fold;
use serde::{Serialize, Serializer};

use crate::claim::Outcome;
use crate::headings::Heading;
use crate::item::Item;
use crate::letter::Letter;
use crate::text::Excerpt;

/// A line that starts with more bytes before its colon has no heading.
const HEADING_BYTES_MAX: usize = 60;
/// With so many results, a document is a laboratory report even if it prints no ranges.
const REPORT_ROWS_MIN: usize = 10;

/// Checks claims of every kind against one document, which it reads as a report, a letter or both as they need.
#[derive(Debug)]
pub struct DocumentChecker {
    document: Document,
    answers: Answers,
    report: OnceLock<Checker>,
    letter: OnceLock<Letter>,
    is_letter: OnceLock<bool>,
}

/// What a document says to a list of claims.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckedClaims {
    /// One for each claim, in order.
    pub claims: Vec<CheckedClaim>,
    /// A note for each result or item that no admitted claim covers, and for each line that gave no row.
    pub omitted: Vec<Finding>,
}

/// The answer to one claim.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckedClaim {
    /// The claim's `id`, or else its place in the list, from 1.
    pub id: String,
    /// Whether every stated field is proved. In JSON it is the `verdict`: `admit` or `hold`.
    #[serde(rename = "verdict", serialize_with = "verdict")]
    #[cfg_attr(feature = "schema", schemars(with = "String", extend("enum" = ["admit", "hold"])))]
    pub admitted: bool,
    /// Why it is held, and any notes.
    pub findings: Vec<Finding>,
    /// The row or item that the claim points at, even where the claim gets some of it wrong.
    pub proved: Option<Proved>,
    /// The stated fields that the page does not confirm.
    pub unproved: Vec<String>,
    /// The fields that were not checked.
    pub ignored: Vec<String>,
    /// In a letter, the item or sentence that the claim was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passage: Option<Excerpt>,
}

/// What a page is proved to say.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ProvedRowOrItem"))]
pub enum Proved {
    /// An item of a letter. It has a `kind`.
    Item(Box<Item>),
    /// A row of a report.
    Row(Box<ProvedRow>),
}

/// The rows and items that admitted claims are about.
#[derive(Default)]
struct Covered {
    rows: Vec<usize>,
    items: Vec<usize>,
}

impl DocumentChecker {
    /// `answers` settle dates and numbers that the document leaves open.
    pub fn new(document: Document, answers: Answers) -> Self {
        Self { document, answers, report: OnceLock::new(), letter: OnceLock::new(), is_letter: OnceLock::new() }
    }

    /// The document as a laboratory report.
    pub fn report(&self) -> &Checker {
        self.report.get_or_init(|| Checker::new(chartgate_evidence::read(&self.document, &self.answers)))
    }

    /// The document as a letter.
    pub fn letter(&self) -> &Letter {
        self.letter.get_or_init(|| Letter::read(&self.document, &self.answers))
    }

    /// Judges each claim on its own. A malformed one is held.
    pub fn check_all(&self, claims: &[Submitted]) -> CheckedClaims {
        let mut covered = Covered::default();
        let judge = |claim: &Submitted| match &claim.statement {
            None => self.check_result(claim, &mut covered),
            Some(Ok(statement)) => self.check_statement(claim, statement, &mut covered),
            Some(Err(finding)) => CheckedClaim {
                id: claim.id.clone(),
                unproved: finding.field.iter().map(ToString::to_string).collect(),
                findings: vec![finding.clone()],
                ..CheckedClaim::default()
            },
        };
        let checked = claims.iter().map(judge).collect();
        let statements = claims.iter().filter(|claim| claim.statement.is_some()).count();
        let mut omitted =
            if statements < claims.len().max(1) { self.report().omitted(covered.rows) } else { Vec::new() };
        if statements > 0 {
            omitted.extend(self.letter().omitted(covered.items));
        }
        CheckedClaims { claims: checked, omitted }
    }

    fn check_statement(&self, claim: &Submitted, statement: &Statement, covered: &mut Covered) -> CheckedClaim {
        self.answer(claim, self.letter().check(statement), &statement.ignored, covered)
    }

    /// The report's verifier decides. A letter may also have results in lists and sentences that it does not read.
    fn check_result(&self, submitted: &Submitted, covered: &mut Covered) -> CheckedClaim {
        let checker = self.report();
        let outcome = checker.judge(submitted);
        let (admitted, answer) = (outcome.admitted(), checker.answer(&outcome, &submitted.ignored));
        let row = outcome.row.filter(|_| admitted);
        let is_letter = || *self.is_letter.get_or_init(|| is_letter(checker.report()));
        // A value with no range or date may stand in a story that goes on to give a later one.
        let is_bare = row.is_some_and(|at| checker.report().rows[at].ref_text.is_none());
        if let Some(claim) =
            submitted.claim.as_ref().ok().filter(|claim| is_bare && claim.collected.is_none() && is_letter())
        {
            let by_letter = self.letter().check_result(claim);
            if by_letter.findings.iter().any(|finding| finding.is(&EARLIER_RESULT)) {
                return self.answer(submitted, by_letter, &submitted.ignored, covered);
            }
        }
        covered.rows.extend(row);
        let is_unsound = outcome.row.is_some()
            && outcome.findings.iter().any(|finding| {
                [TEXT_DOUBTFUL, FLAG_CONTRADICTS, VALUE_IMPLAUSIBLE, NUMBER_AMBIGUOUS]
                    .iter()
                    .any(|code| finding.is(code))
            });
        let by_report = CheckedClaim {
            id: submitted.id.clone(),
            admitted,
            findings: outcome.findings,
            proved: answer.proved.map(|row| Proved::Row(row.into())),
            unproved: answer.unproved,
            ignored: answer.ignored,
            passage: None,
        };
        let claim = submitted.claim.as_ref().ok().filter(|_| !admitted && !is_unsound);
        let Some(claim) = claim.filter(|_| is_letter()) else { return by_report };
        let by_letter = self.letter().check_result(claim);
        let knows_more = by_letter.admitted()
            || by_letter.passage.is_some() && (by_report.proved.is_none() || by_letter.unproved.is_empty());
        if knows_more { self.answer(submitted, by_letter, &submitted.ignored, covered) } else { by_report }
    }

    fn answer(
        &self,
        claim: &Submitted,
        mut outcome: Outcome,
        ignored: &[String],
        covered: &mut Covered,
    ) -> CheckedClaim {
        let mut ignored = ignored.to_vec();
        match claim.subject.as_ref().map(|subject| check_subject(subject, self.report().report())) {
            None => {}
            Some(Ok(unchecked)) => ignored.extend(unchecked.into_iter().map(String::from)),
            Some(Err(finding)) => {
                outcome.item = None;
                outcome.findings.push(finding);
                outcome.unproved.push("subject");
            }
        }
        let admitted = outcome.admitted();
        covered.items.extend(outcome.item.filter(|_| admitted));
        CheckedClaim {
            id: claim.id.clone(),
            admitted,
            findings: outcome.findings,
            proved: outcome.item.and_then(|at| self.letter().item(at)).map(|item| Proved::Item(item.into())),
            unproved: outcome.unproved.into_iter().map(String::from).collect(),
            ignored,
            passage: outcome.passage,
        }
    }
}

/// Whether it has vital signs, or more sections than a laboratory report's line for a diagnosis or a drug.
fn is_letter(report: &Report) -> bool {
    let mut headings = Vec::new();
    for line in report.pages.iter().flat_map(|page| &page.lines) {
        let has_colon = line.text.contains(':');
        let labels = line.text.split(':').take(line.text.matches(':').count().max(1));
        let labels = labels.filter_map(|label| if has_colon { label.rsplit(['.', ',']).next() } else { Some(label) });
        let labels = labels.map(str::trim).filter(|it| {
            it.len() <= HEADING_BYTES_MAX && it.starts_with(char::is_uppercase) && !it.ends_with(['.', ','])
        });
        for label in labels.map(fold) {
            let words: Vec<&str> = label.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
            let is_clinical = |it: &Heading| it.topic.is_some() && (it.kind() != Some(Kind::Lab) || it.is_vital_signs);
            headings.extend(Heading::of_words(&words).filter(|it| is_clinical(it) && !headings.contains(it)));
        }
    }
    let has_rows = report.rows.iter().any(|row| !row.findings.iter().any(Finding::blocks));
    let is_tabular = report.rows.len() >= REPORT_ROWS_MIN || report.rows.iter().any(|row| row.ref_text.is_some());
    let has_story = headings.iter().any(|it| it.kind().is_none()) && report.questions.is_empty();
    // A laboratory report may have a diagnosis and pages of comment, but it lists no drugs.
    let has_list = headings.iter().filter_map(Heading::kind).any(|kind| !is_tabular || kind != Kind::Diagnosis);
    headings.iter().any(|it| it.is_vital_signs)
        || has_list && headings.len() >= 3
        || has_story && !is_tabular
        || !has_rows && !headings.is_empty() && report.questions.is_empty()
}

fn verdict<S: Serializer>(admitted: &bool, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(if *admitted { "admit" } else { "hold" })
}
