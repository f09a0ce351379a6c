//! Who gave each answer about a whole document, so that it falls if they are recalled.

use chartgate_core::{Caller, Permission};
use chartgate_evidence::Answers;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::reading::Parsed;
use super::{Filing, Settlement};
use crate::recall::Ordered;
use crate::storage::{Record, Space, Stored};
use crate::work::Work;
use crate::{Gateway, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Answerer {
    topic: Topic,
    by: String,
    at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Topic {
    Date,
    DateOrder,
    DecimalMark,
    Acceptance,
}

impl Filing {
    /// `earlier` is what the document had before this settlement, which may come from another of its laboratory's.
    pub(super) fn note_answerer(&mut self, settlement: &Settlement, earlier: Answers, by: &str, at: Timestamp) {
        let now = self.document.answers;
        for (topic, is_answered) in [
            (Topic::Date, settlement.date.is_some()),
            (Topic::DateOrder, settlement.date_order.is_some() || now.date_order != earlier.date_order),
            (Topic::DecimalMark, settlement.decimal_mark.is_some() || now.decimal_mark != earlier.decimal_mark),
            (Topic::Acceptance, settlement.accept),
        ] {
            if is_answered {
                self.answerers.retain(|other| other.topic != topic);
                self.answerers.push(Answerer { topic, by: by.to_owned(), at });
            }
        }
    }

    fn topics_under(&self, recall: &Ordered) -> Vec<Topic> {
        self.answerers.iter().filter(|it| recall.has_covered_decision(&it.by, it.at)).map(|it| it.topic).collect()
    }
}

impl Gateway {
    /// Asks again whatever a recalled reviewer had answered, accepted or confirmed.
    pub(crate) fn drop_decisions(&self, caller: &Caller, recall: &Ordered) -> Result<()> {
        let answered = self.for_each_patient(caller, true, |work, scope| {
            let event = work.event("recall", caller);
            work.reopen_accepted(scope, recall, &event)?;
            work.unconfirm_recalled(scope, recall, caller, &event)?;
            let mut filings = Filing::within(work.txn, Space::Documents.all(scope))?;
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
            let parsed = self.parse_again(caller, &filing, answers)?;
            self.write(caller, |work| work.drop_answers(caller, &filing, &parsed, recall))?;
        }
        Ok(())
    }
}

impl Work<'_> {
    fn drop_answers(
        &mut self,
        caller: &Caller,
        seen: &Stored<Filing>,
        parsed: &Parsed,
        recall: &Ordered,
    ) -> Result<()> {
        let old = self.latest_filing(caller, seen)?;
        let (scope, topics, mut filing) = (old.scope, old.record.topics_under(recall), old.record.clone());
        filing.answerers.retain(|answerer| !topics.contains(&answerer.topic));
        self.read_again(&old, &mut filing, parsed)?;
        let (document, event) = (&mut filing.document, self.event("recheck", caller));
        document.supplied_date.take_if(|_| topics.contains(&Topic::Date));
        let was_accepted = topics.contains(&Topic::Acceptance);
        if was_accepted {
            let filer = &document.filed_by;
            document.accepted_by = filer.may(Permission::FileEvidence).then(|| filer.source.clone());
            if std::mem::take(&mut filing.vouched) {
                document.identity_doubt = self.identity_doubt(scope, document, true)?;
            }
        }
        self.update_filing(&old, &filing, event.clone())?;
        if was_accepted {
            self.rebuild_identity(scope, caller, &event)?;
        }
        self.revisit(scope, filing.document.id, caller).map(drop)
    }
}
