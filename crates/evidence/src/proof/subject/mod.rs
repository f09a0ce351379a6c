//! Subject and time: each heading above a row is understood, or is evidently harmless.
//!
//! A heading is harmless when it has no date, person or sentence, its tests do not appear elsewhere in the report, and
//! their printed ranges are the usual ones. `outline` finds the headings, and `headings` classifies each one.

mod headings;
mod outline;
pub mod remarks;
mod timing;
mod typography;

use chartgate_terms::fold;
use foldhash::HashMap;

use self::headings::Remark;
pub(super) use self::headings::{Heading, HeadingKind, OtherLine, is_personal};
pub(super) use self::outline::Outline;
pub(super) use self::typography::is_other_subject;
use crate::Row;
use crate::dates::find_dates;
use crate::lexicon::{Sense, mentioned};
use crate::rows::Draft;

/// Why a row is not proved to be this patient's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SubjectDoubt {
    /// The index of a heading that is neither understood nor harmless.
    Heading(usize),
    /// A comment quotes the figure, or sets it as a goal.
    Quoted,
    /// Neither the row nor its heading is proved, so there is nothing to ask about.
    Unread,
    /// The report gives the test twice, and nothing says how the two differ.
    Repeated,
}

/// With this many usual ranges in its block, an unusual one casts doubt only on its own test.
const USUAL_ROWS_MIN: usize = 4;
/// A quality control sample's range is narrower than this.
const CONTROL_RANGE_RATIO: f64 = 2.0;
/// Very few tests have a patient's range as narrow as this, and those are common ones.
const TIGHT_RANGE_RATIO: f64 = 1.2;

/// For each row, the doubt from the outermost heading that raises one. `usual` says which rows print their test's usual
/// range.
pub(super) fn doubts(
    headings: &[Heading<'_>],
    drafts: &[Draft<'_>],
    rows: &mut [Row],
    usual: &[Option<bool>],
    replied: &[bool],
) -> Vec<Option<SubjectDoubt>> {
    let mut blocks = vec![Vec::new(); headings.len()];
    for (at, draft) in drafts.iter().enumerate() {
        draft.headings.iter().for_each(|heading| blocks[*heading].push(at));
    }
    // Under an unknown heading, a usual range for urine counts as much as one for blood.
    let in_urine = |at: usize| usual[at] != Some(true) && super::specimen::is_usual_in_urine(&rows[at], &drafts[at]);
    let anywhere = |at: usize| match usual[at] {
        _ if in_urine(at) => Some(true),
        // Any other range is another specimen's or method's, and its row is recorded as printed.
        Some(false) if !is_narrower_than(&rows[at], CONTROL_RANGE_RATIO) => None,
        own => own,
    };
    let anywhere: Vec<Option<bool>> = (0..rows.len()).map(anywhere).collect();
    let in_blood = |at: &usize| usual[*at] == Some(true) && super::specimen::is_in_blood(&rows[*at], &drafts[*at]);
    let usual = &anywhere[..];
    let report = AllRows::of(headings, drafts, rows, usual);
    let mut doubts = vec![None; rows.len()];
    let mut uncoded = Vec::new();
    for (heading, block) in blocks.iter().enumerate().filter(|(_, block)| !block.is_empty()) {
        let says = headings[heading].says;
        let is_harmless = report.is_harmless(block, heading, says);
        let usual_rows = block.iter().filter(|at| usual[**at] == Some(true)).count();
        let shows_blood = block.iter().any(in_blood);
        let is_worth_asking = block.iter().any(|at| report.looks_like_result(*at));
        for &at in block {
            let has_usual_range = usual[at] != Some(false) || usual_rows >= USUAL_ROWS_MIN;
            let doubt = match says {
                HeadingKind::Topic(_) | HeadingKind::Specimen => None,
                HeadingKind::Remark(remark) => report.under_remark(at, heading, remark, is_harmless),
                // Other titles have come between the row and the date over its column.
                HeadingKind::Title { .. } if drafts[at].reading.column_date().is_some() => {
                    Some(SubjectDoubt::Heading(heading))
                }
                HeadingKind::Other if dates_row(&headings[heading], &rows[at]) => None,
                _ if is_harmless && has_usual_range && !report.is_given_elsewhere(at, heading) => None,
                _ => Some(SubjectDoubt::Heading(heading)),
            };
            doubts[at] = doubts[at].or(match doubt {
                Some(SubjectDoubt::Heading(_)) if !is_worth_asking => Some(doubt_without_question(&drafts[at])),
                _ => doubt,
            });
            // Nothing shows the specimen of these rows, or that the report's own is theirs.
            let is_in_name = rows[at].analyte.starts_with(headings[heading].words);
            if says == HeadingKind::Unknown && !shows_blood && !is_in_name && !replied[at] {
                uncoded.push(at);
            }
        }
    }
    for (at, doubt) in doubts.iter_mut().enumerate() {
        *doubt = doubt.or_else(|| report.may_be_goal(at).then_some(SubjectDoubt::Repeated));
    }
    for at in uncoded {
        super::specimen::demote_blood_test(&mut rows[at], &drafts[at]);
    }
    doubts
}

/// The rest of a name whose first line may be a heading instead.
fn without_heading<'r>(row: &'r Row, draft: &Draft<'_>) -> Option<&'r str> {
    row.analyte.strip_prefix(draft.section?).filter(|_| draft.naming.lines.len() > 1).map(str::trim_start)
}

/// Whether the row's upper limit is less than `ratio` times its lower one.
fn is_narrower_than(row: &Row, ratio: f64) -> bool {
    let size = |limit: &Option<String>| limit.as_deref()?.parse::<f64>().ok();
    size(&row.ref_low).zip(size(&row.ref_high)).is_some_and(|(low, high)| high < ratio * low)
}

/// The doubt for a row that is not worth a question. It is listed as unread if it names a test, and dropped otherwise.
fn doubt_without_question(draft: &Draft<'_>) -> SubjectDoubt {
    if draft.naming.parsed.is_known() { SubjectDoubt::Unread } else { SubjectDoubt::Quoted }
}

/// Whether the heading is doubtful only for its date, and the row already has that date.
fn dates_row(heading: &Heading<'_>, row: &Row) -> bool {
    let mut days = find_dates(heading.words).into_iter().flat_map(|(_, date)| date.readings(None));
    days.any(|day| row.collected == Some(day)) && mentioned(heading.words, &[Sense::OtherSubject]).is_none()
}

struct AllRows<'r, 'a> {
    drafts: &'r [Draft<'a>],
    rows: &'r [Row],
    usual: &'r [Option<bool>],
    /// For each row, the rows with the same test, specimen and time but another value. Rows about another subject are
    /// left out.
    rivals: Vec<Vec<usize>>,
    has_ranges: bool,
}

/// Bounds the comparisons for a test that appears many times. The first few are enough to raise the doubt.
const RIVALS_MAX: usize = 8;

impl<'r, 'a> AllRows<'r, 'a> {
    fn of(headings: &[Heading<'_>], drafts: &'r [Draft<'a>], rows: &'r [Row], usual: &'r [Option<bool>]) -> Self {
        let specimen = |at: usize| drafts[at].specimen(&rows[at]).filter(|specimen| !specimen.is_blood());
        let key = |at: usize| {
            let (row, draft) = (&rows[at], &drafts[at]);
            let (test, specimen) = match draft.test(row) {
                Some(test) => (test.key().to_owned(), specimen(at)),
                None => (fold(without_heading(row, draft).unwrap_or(&row.analyte)), None),
            };
            (
                test,
                row.unit.as_deref().map(fold),
                specimen,
                row.collected,
                row.collected_time,
                row.possible_dates.clone(),
            )
        };
        let is_other_subject =
            |heading: &usize| matches!(headings[*heading].says, HeadingKind::Other | HeadingKind::Sentence);
        let keys: Vec<_> = (0..rows.len()).map(key).collect();
        let mut given: HashMap<_, Vec<usize>> = HashMap::default();
        for at in (0..rows.len())
            .filter(|at| rows[*at].unconfirmed.is_empty() && !drafts[*at].headings.iter().any(is_other_subject))
        {
            let same = given.entry(&keys[at]).or_default();
            same.extend((same.len() < RIVALS_MAX).then_some(at));
        }
        // A name that is not known may mean something else under each heading, as it does for each isolate.
        let is_unknown =
            |at: usize| drafts[at].headings.iter().any(|heading| headings[*heading].says == HeadingKind::Unknown);
        let differs = |a: usize, b: usize| {
            let is_local = !drafts[a].reading.value.is_number() || (is_unknown(a) && is_unknown(b));
            // An unknown heading may have ended the specimen above it.
            let may_share_specimen = specimen(a) == specimen(b) || is_unknown(a) || is_unknown(b);
            (&rows[a].value, rows[a].comparator) != (&rows[b].value, rows[b].comparator)
                && may_share_specimen
                && (drafts[a].naming.parsed.is_known() || !is_local)
        };
        let rivals = |at: usize| {
            given.get(&keys[at]).into_iter().flatten().copied().filter(|other| differs(at, *other)).collect()
        };
        let has_ranges = drafts.iter().any(|draft| !draft.reading.bands.is_empty());
        Self { drafts, rows, usual, rivals: (0..rows.len()).map(rivals).collect(), has_ranges }
    }

    /// Whether the rows in `block` show that their heading does not change whose results they are, or their date.
    fn is_harmless(&self, block: &[usize], heading: usize, says: HeadingKind) -> bool {
        let count = |is: &dyn Fn(usize) -> bool| block.iter().filter(|at| is(**at)).count();
        let (usual, unusual) = (count(&|at| self.usual[at] == Some(true)), count(&|at| self.usual[at] == Some(false)));
        let is_new = count(&|at| self.is_given_elsewhere(at, heading)) * 4 <= block.len() && unusual * 2 <= usual;
        let described = count(&|at| self.is_described(at));
        let is_tight = |at: usize| self.usual[at].is_none() && is_narrower_than(&self.rows[at], TIGHT_RANGE_RATIO);
        match says {
            // They may be a control sample's, of tests that are not known.
            HeadingKind::Unknown if count(&is_tight) == block.len() => false,
            // Goals and doses are round numbers for common tests, so look for rows that are not.
            HeadingKind::Unknown => {
                let rare = count(&|at| self.is_rare(at));
                let rare_or_held = count(&|at| self.is_rare(at) || !self.rows[at].unconfirmed.is_empty());
                is_new && (described + count(&|at| self.is_exact(at)) > 0 || (rare > 0 && rare_or_held == block.len()))
            }
            HeadingKind::Title { among_known: false } => {
                is_new && (usual >= block.len().min(2) || described == block.len())
            }
            HeadingKind::Remark(_) => described > 0 || !self.has_ranges,
            _ => false,
        }
    }

    /// The doubt for a row that follows a comment. The row passes if it could only be a result, and not a figure quoted
    /// in the comment.
    fn under_remark(&self, at: usize, heading: usize, remark: Remark, resumes: bool) -> Option<SubjectDoubt> {
        let (draft, described) = (&self.drafts[at], self.is_described(at));
        let quoted = self.rivals[at].iter().any(|other| *other < at);
        let is_proved = self.rows[at].unconfirmed.is_empty();
        let is_placed = draft.is_in_table && (resumes || remark.belongs_above || !remark.goals);
        if remark.notes && !described && (quoted || !(is_proved || is_placed)) {
            return Some(if quoted || remark.goals { SubjectDoubt::Quoted } else { doubt_without_question(draft) });
        }
        if quoted && !(remark.belongs_above && described) {
            return Some(SubjectDoubt::Heading(heading));
        }
        if described || self.is_exact(at) || remark.belongs_above {
            return None;
        }
        // What is left is a round figure with no range, which the remark may have introduced.
        match remark {
            Remark { goals: true, .. } if !(resumes && self.has_ranges) => Some(SubjectDoubt::Quoted),
            _ if resumes => None,
            Remark { notes: true, .. } => is_proved.then_some(SubjectDoubt::Unread),
            _ => Some(SubjectDoubt::Heading(heading)),
        }
    }

    /// Whether its role is proved, or it is a number with a range or a flag.
    fn looks_like_result(&self, at: usize) -> bool {
        self.drafts[at].unconfirmed.is_empty() || (self.is_described(at) && self.drafts[at].reading.value.is_number())
    }

    /// It has a range, a flag or words for a value, which goals and scores do not.
    fn is_described(&self, at: usize) -> bool {
        let reading = &self.drafts[at].reading;
        !reading.bands.is_empty() || self.rows[at].flag.is_some() || !reading.value.is_number()
    }

    /// A concentration, in a table, of a test that has no usual range.
    fn is_rare(&self, at: usize) -> bool {
        let (draft, row) = (&self.drafts[at], &self.rows[at]);
        let has_range = draft.test(row).is_some_and(|test| test.range_is_usual(None, Some(1.0), None).is_some());
        // The name may be unknown only because the heading was joined to it.
        let is_joined = without_heading(row, draft).is_some();
        let is_concentration = row.unit.as_deref().is_some_and(|unit| unit.contains('/'));
        is_concentration
            && (draft.reading.column.is_some() || draft.is_in_table)
            && !is_joined
            && (!has_range || row.ref_text.is_some())
    }

    fn is_exact(&self, at: usize) -> bool {
        let value = &self.drafts[at].reading.value;
        value.is_number() && !value.is_round()
    }

    fn is_given_elsewhere(&self, at: usize, heading: usize) -> bool {
        self.rivals[at].iter().any(|other| !self.drafts[*other].headings.contains(&heading))
    }

    /// Whether it may be a goal: the same test appears above with a range, and this row has another value and no range.
    fn may_be_goal(&self, at: usize) -> bool {
        let is_first = |other: &usize| {
            *other < at && self.is_described(*other) && self.rows[*other].analyte == self.rows[at].analyte
        };
        !self.is_described(at) && self.rivals[at].iter().any(is_first)
    }
}
