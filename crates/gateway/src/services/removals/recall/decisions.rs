//! Takes back a recalled reviewer's answers and decisions.

use chartgate_core::{Caller, Permission};
use chartgate_evidence::Answers;

use crate::Result;
use crate::recheck::{find_identity_doubt, rebuild_identity, recheck_document, update_filing};
use crate::records::{Filing, RecallOrder, Topic};
use crate::services::documents::{Parsed, latest_filing, parse_again, read_again};
use crate::services::removals::Removals;
use crate::services::reviews::{reopen_accepted, unconfirm_recalled};
use crate::storage::{AuditAction, Stored};
use crate::txn::WriteTxn;

impl Filing {
    fn topics_under(&self, recall: &RecallOrder) -> Vec<Topic> {
        self.answerers.iter().filter(|it| recall.has_covered_decision(&it.by, it.at)).map(|it| it.topic).collect()
    }
}

impl Removals<'_> {
    /// Asks again whatever a recalled reviewer had answered, accepted or confirmed.
    pub(super) fn drop_decisions(&self, caller: &Caller, recall: &RecallOrder) -> Result<()> {
        let answered = self.backend.for_each_patient(caller, |txn, scope| {
            let event = txn.event(AuditAction::Recall, caller);
            reopen_accepted(txn, scope, recall, &event)?;
            unconfirm_recalled(txn, scope, recall, caller, &event)?;
            let mut filings = Filing::all(txn.store, scope)?;
            filings.retain(|Stored { record: filing, .. }| {
                !filing.topics_under(recall).is_empty()
                    || filing.document.replies.values().any(|given| recall.has_covered_reply(given))
            });
            Ok(filings)
        })?;
        for filing in answered.concat() {
            let (topics, given) = (filing.record.topics_under(recall), filing.record.document.answers);
            let answers = Answers {
                date_order: given.date_order.filter(|_| !topics.contains(&Topic::DateOrder)),
                decimal_mark: given.decimal_mark.filter(|_| !topics.contains(&Topic::DecimalMark)),
            };
            let parsed = parse_again(self.backend, caller, &filing, answers)?;
            self.backend.write(caller, |txn| drop_answers(txn, caller, &filing, &parsed, recall))?;
        }
        Ok(())
    }
}

fn drop_answers(
    txn: &mut WriteTxn<'_>,
    caller: &Caller,
    seen: &Stored<Filing>,
    parsed: &Parsed,
    recall: &RecallOrder,
) -> Result<()> {
    let old = latest_filing(txn, caller, seen)?;
    let (scope, topics, mut filing) = (old.scope, old.record.topics_under(recall), old.record.clone());
    filing.answerers.retain(|answerer| !topics.contains(&answerer.topic));
    read_again(txn, &old, &mut filing, parsed)?;
    let (document, event) = (&mut filing.document, txn.event(AuditAction::Recheck, caller));
    document.supplied_date.take_if(|_| topics.contains(&Topic::Date));
    let was_accepted = topics.contains(&Topic::Acceptance);
    if was_accepted {
        let filer = &document.filed_by;
        document.accepted_by = filer.may(Permission::FileEvidence).then(|| filer.source.clone());
        if std::mem::take(&mut filing.vouched) {
            document.identity_doubt = find_identity_doubt(txn, scope, document, true)?;
        }
    }
    update_filing(txn, &old, &filing, event.clone())?;
    if was_accepted {
        rebuild_identity(txn, scope, caller, &event)?;
    }
    recheck_document(txn, scope, filing.document.id, caller).map(drop)
}
