//! What becomes of a support when its document is read again.

use chartgate_evidence::Reply;

use crate::candidate::Standing;
use crate::{Basis, Candidate, Content, Context, Evidence, GivenReply, Meaning, Support};

impl Candidate {
    /// Notes that a reviewer left the row's date as it was.
    pub(crate) fn follow_date(&mut self, evidence: &Evidence) {
        let Support { write, page, .. } = &mut self.support;
        if let Some(row) = page.as_mut().and_then(|page| page.row.as_mut()) {
            let printed = evidence.find_cited(row).and_then(|row| evidence.claim(row));
            row.follows_date = printed.is_some_and(|printed| printed.collected.as_deref() == write.content.date());
        }
    }

    /// A reviewer's values stand whatever the reader makes of their row. They follow only what people say of
    /// the document: its date unless the reviewer chose another, its decimal mark, and the specimen of a reply.
    pub fn reviewed_again(support: &Support, evidence: &Evidence, row: usize, context: Context<'_>) -> Option<Self> {
        let (printed, cited, mut page) = (evidence.claim(row)?, support.row()?, evidence.cite(Some(row)));
        let mut next = support.clone();
        let (Content::Lab(claim), Some(fresh)) = (&mut next.write.content, &mut page.row) else { return None };
        // An approval took the reader's word for what the marks in a number mean, and a person has now said.
        if support.overridden.is_none()
            && evidence.document().answers.decimal_mark.is_some()
            && digits(&claim.value) == digits(&printed.value)
        {
            claim.value.clone_from(&printed.value);
            (claim.ref_low, claim.ref_high) = (printed.ref_low.clone(), printed.ref_high.clone());
        }
        let is_as_read = support.overridden.is_none() && claim.value == printed.value;
        fresh.follows_date = cited.follows_date;
        let follows = match printed.collected {
            Some(_) => claim.collected.is_none() || is_as_read || cited.follows_date,
            None => cited.follows_date && support.page.as_ref()?.dated_by.is_some(),
        };
        if follows {
            claim.collected = printed.collected;
        } else {
            (page.dated_by, fresh.time) = (support.page.as_ref()?.dated_by, cited.time);
        }
        let (was, now) = (reply(&cited.reply), reply(&fresh.reply));
        let is_reviewers_own = !cited.as_printed && claim.specimen.is_some() && specimen(was).is_none();
        if was != now && (specimen(now).is_some() || !is_reviewers_own) && claim.loinc.is_none() {
            claim.specimen = printed.specimen;
        } else {
            fresh.as_printed = cited.as_printed;
        }
        (next.write.replaces, next.page, next.at) = (None, Some(Box::new(page)), context.now);
        next.meaning = context.interpret(&next);
        Some(Self {
            support: next,
            findings: Vec::new(),
            sent: None,
            standing: Standing::Reread,
            row: Some(row),
            misdated: false,
        })
    }
}

impl Support {
    /// Whether two readings of one row would record the same.
    pub fn reads_as(&self, other: &Self) -> bool {
        let meaning = |support: &Self| Meaning { bad_dates: false, ..support.meaning.clone() };
        self.write.content == other.write.content
            && meaning(self) == meaning(other)
            && (self.when(), self.is_earlier()) == (other.when(), other.is_earlier())
            && (self.basis == Basis::Review || self.write.status() == other.write.status())
    }

    /// Whether both stand on one row of one document.
    pub fn shares_row(&self, other: &Self) -> bool {
        self.document() == other.document() && self.row().zip(other.row()).is_some_and(|(a, b)| a.key == b.key)
    }
}

fn reply(given: &Option<GivenReply>) -> Option<&Reply> {
    given.as_ref().map(|given| &given.reply)
}

fn specimen(reply: Option<&Reply>) -> Option<&str> {
    if let Some(Reply::Results { specimen }) = reply { specimen.as_deref() } else { None }
}

/// What is left of a number whichever mark is the decimal one.
fn digits(value: &str) -> String {
    value.replace(['.', ','], "").trim_start_matches('0').to_owned()
}
