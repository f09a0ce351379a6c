//! Reading a document into rows, under the answers and replies that it has.

use std::borrow::Cow;

use chartgate_core::{Caller, Document, ReportSummary, StoredReply, codes, question_id, read_with_answered_rows};
use chartgate_evidence::{Answers, Replies, Report};
use chartgate_reader::{Format, Options};
use chartgate_store::Scope;

use crate::recheck::find_identity_doubt;
use crate::records::{Filing, LaboratoryReply, RecallOrder, question_digest};
use crate::storage::{Digest, Record, Space, Span, Stored};
use crate::txn::{Backend, WriteTxn};
use crate::{Entity, Invalid, Result, Stale};

/// A file that has been parsed, outside any transaction.
pub(crate) struct Parsed {
    pub format: Format,
    pub answers: Answers,
    /// As it reads with no replies.
    pub report: Report,
    /// Kept only if it asks questions, since replies are looked up inside the transaction.
    pages: Option<chartgate_reader::Document>,
}

pub(super) fn parse_file(backend: &Backend, bytes: &[u8], options: &Options, answers: Answers) -> Result<Parsed> {
    let pages = backend.reader.read(bytes, options)?;
    let report = chartgate_evidence::read(&pages, &answers);
    Ok(Parsed { format: pages.format, answers, pages: (!report.questions.is_empty()).then_some(pages), report })
}

/// Makes this the filing's reading, under its own replies and its laboratory's. `earlier` is the one that it had.
pub(super) fn apply_reading(
    txn: &mut WriteTxn<'_>,
    scope: Scope,
    filing: &mut Filing,
    parsed: &Parsed,
    earlier: Option<&Report>,
) -> Result<()> {
    let document = &mut filing.document;
    let (mut report, mut answered, mut replies) = (Cow::Borrowed(&parsed.report), Vec::new(), Replies::new());
    update_copied_replies(txn, scope, document)?;
    // A reply can uncover another question.
    while let Some(pages) = &parsed.pages
        && add_replies(txn, document, &report, &mut replies)?
    {
        let (read, covered) = read_with_answered_rows(pages, &parsed.answers, &replies);
        (report, answered) = (Cow::Owned(read), covered);
    }
    let report = &*report;
    let asked: Vec<_> = report.questions.iter().map(question_id).collect();
    document.replies.retain(|id, given| !given.inherited || asked.contains(id));

    let mut reading = ReportSummary::of(report, chartgate_evidence::VERSION);
    reading.answered = answered;
    if let Some(earlier) = earlier {
        reading.keep_keys(report, &document.reading, earlier);
    }
    (document.answers, document.reading) = (parsed.answers, reading);
    filing.open_questions.clear();
    for question in report.questions.iter().filter(|question| question.reply.is_none()) {
        filing.open_questions.extend(question_digest(txn.store, document, report, question)?);
    }
    filing.open_questions.sort_unstable();
    filing.open_questions.dedup();
    if earlier != Some(report) {
        filing.report = put_report(txn, scope, report)?;
    }
    Ok(())
}

/// A copy of a remembered reply changes with it. Once that is forgotten, it stays only where it was first given.
/// A recalled reviewer's replies go.
fn update_copied_replies(txn: &mut WriteTxn<'_>, scope: Scope, document: &mut Document) -> Result<()> {
    let recalls = if document.replies.is_empty() { Vec::new() } else { RecallOrder::over(txn.store, scope)? };
    document.replies.retain(|_, given| !recalls.iter().any(|recall| recall.has_covered_reply(given)));
    for (id, given) in std::mem::take(&mut document.replies) {
        let original = given.remembered.map(|id| LaboratoryReply::get(txn.store, id)).transpose()?.flatten();
        let latest = match original.and_then(|original| original.copy()) {
            Some(copy) if (&copy.reply, copy.at) != (&given.reply, given.at) => Some(copy),
            Some(_) => Some(given),
            None => Some(StoredReply { remembered: None, ..given }).filter(|given| !given.inherited),
        };
        document.replies.extend(latest.map(|latest| (id, latest)));
    }
    Ok(())
}

/// True if any of the report's questions got a reply that it was not read with.
fn add_replies(
    txn: &mut WriteTxn<'_>,
    document: &mut Document,
    report: &Report,
    replies: &mut Replies,
) -> Result<bool> {
    let before = replies.len();
    for question in &report.questions {
        let id = question_id(question);
        if !document.replies.contains_key(&id)
            && let Some(digest) = question_digest(txn.store, document, report, question)?
        {
            let copy = find_remembered(txn, digest)?.and_then(|original| original.copy());
            document.replies.extend(copy.map(|copy| (id.clone(), copy)));
        }
        replies.extend(document.replies.get(&id).map(|given| (question.key(), given.reply.clone())));
    }
    Ok(replies.len() > before)
}

fn put_report(txn: &mut WriteTxn<'_>, scope: Scope, report: &Report) -> Result<[u8; 32]> {
    let json = serde_json::to_vec(report).map_err(|_| Invalid::Unencodable("the document's rows"))?;
    Ok(txn.store.put_blob(scope, &json)?)
}

/// The filing, with its file and its rows stored again under another patient's key.
pub(crate) fn copy_files(txn: &mut WriteTxn<'_>, old: &Stored<Filing>, to: Scope) -> Result<Filing> {
    let (bytes, report) = (old.original(txn.store)?, old.report(txn.store)?);
    Ok(Filing {
        original: txn.store.put_blob(to, &bytes)?,
        report: put_report(txn, to, &report)?,
        ..old.record.clone()
    })
}

/// It takes the system's lock, so that a report cannot be filed under a reply while another writer changes it.
pub(super) fn find_remembered(txn: &mut WriteTxn<'_>, digest: Digest) -> Result<Option<Stored<LaboratoryReply>>> {
    txn.store.lock(&[Scope::SYSTEM])?;
    Ok(LaboratoryReply::within(txn.store, Span::of(Space::RememberedReplies.digest_tag(digest)))?.pop())
}

pub(crate) fn parse_again(
    backend: &Backend,
    caller: &Caller,
    filing: &Stored<Filing>,
    answers: Answers,
) -> Result<Parsed> {
    let bytes = backend.read(caller, |view, _| filing.original(view))?;
    parse_file(backend, &bytes, &filing.read_options(), answers)
}

/// The filing, locked, if it still has the answers that `seen` was parsed with.
pub(crate) fn latest_filing(txn: &mut WriteTxn<'_>, caller: &Caller, seen: &Stored<Filing>) -> Result<Stored<Filing>> {
    let latest = txn.fetch::<Filing>(caller, seen.id, Entity::Document)?;
    if latest.record.document.answers != seen.record.document.answers || latest.record.moved_to.is_some() {
        return Err(Stale::DocumentSettled.into());
    }
    Ok(latest)
}

/// Gives `filing` a new reading, and compares whom that names with the patient.
pub(crate) fn read_again(
    txn: &mut WriteTxn<'_>,
    old: &Stored<Filing>,
    filing: &mut Filing,
    parsed: &Parsed,
) -> Result<()> {
    let earlier = old.report(txn.store)?;
    apply_reading(txn, old.scope, filing, parsed, Some(&earlier))?;
    let (document, before) = (&mut filing.document, &old.record.document.reading);
    let reads_differently = document.reading.identity != before.identity;
    if document.identity_doubt.is_some() {
        document.identity_doubt = find_identity_doubt(txn, old.scope, document, false)?;
    } else if (reads_differently || document.reading.reader != before.reader) && !was_ever_doubted(txn, old)? {
        // A report that names nobody was taken while the patient had no name, and nothing says that was wrong.
        let doubt = find_identity_doubt(txn, old.scope, document, false)?;
        document.identity_doubt = doubt.filter(|doubt| !doubt.is(&codes::IDENTITY_UNREADABLE));
    }
    Ok(())
}

/// If so and it no longer is, a person has said whose it is.
fn was_ever_doubted(txn: &mut WriteTxn<'_>, filing: &Stored<Filing>) -> Result<bool> {
    let later = Space::Versions.group(filing.scope, filing.id).entries(txn.store)?;
    let versions = Filing::at_each(txn.store, [filing.id].into_iter().chain(later))?;
    Ok(versions.iter().any(|version| version.record.document.identity_doubt.is_some()))
}
