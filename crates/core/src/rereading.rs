//! What becomes of a support when its document is read again.

use chartgate_evidence::Reply;

use crate::candidate::TrustLevel;
use crate::{Basis, Candidate, Content, Context, Evidence, Meaning, StoredReply, Support};

impl Candidate {
    /// Records whether the reviewer kept the row's printed date.
    pub(crate) fn follow_date(&mut self, evidence: &Evidence) {
        let Support { write, page, .. } = &mut self.support;
        if let Some(row) = page.as_mut().and_then(|page| page.row.as_mut()) {
            let printed = evidence.find_cited(row).and_then(|row| evidence.claim(row));
            row.follows_date = printed.is_some_and(|printed| printed.collected.as_deref() == write.content.date());
        }
    }

    /// Updates a reviewed result after its document is read again. The reviewer's values are kept, except where a
    /// person has since set the document's date, its decimal mark, or the specimen. A date that the reviewer chose is
    /// kept too.
    pub fn reviewed_and_reread(
        support: &Support,
        evidence: &Evidence,
        row: usize,
        context: Context<'_>,
    ) -> Option<Self> {
        let (printed, cited, mut page) = (evidence.claim(row)?, support.row()?, evidence.cite(Some(row)));
        let mut next = support.clone();
        let (Content::Lab(claim), Some(fresh)) = (&mut next.write.content, &mut page.row) else { return None };
        // The reviewer approved the reader's guess at the decimal mark. A person has now set the mark, so use the new
        // reading.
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
            trust: TrustLevel::Reread,
            row: Some(row),
            misdated: false,
        })
    }
}

impl Support {
    /// Whether two readings of one row would be recorded identically.
    pub fn reads_as(&self, other: &Self) -> bool {
        let meaning = |support: &Self| Meaning { bad_dates: false, ..support.meaning.clone() };
        self.write.content == other.write.content
            && meaning(self) == meaning(other)
            && (self.when(), self.is_earlier()) == (other.when(), other.is_earlier())
            && (self.basis == Basis::Review || self.write.status() == other.write.status())
    }

    /// Whether both come from the same row of the same document.
    pub fn shares_row(&self, other: &Self) -> bool {
        self.document() == other.document() && self.row().zip(other.row()).is_some_and(|(a, b)| a.key == b.key)
    }
}

fn reply(given: &Option<StoredReply>) -> Option<&Reply> {
    given.as_ref().map(|given| &given.reply)
}

fn specimen(reply: Option<&Reply>) -> Option<&str> {
    if let Some(Reply::Results { specimen }) = reply { specimen.as_deref() } else { None }
}

/// A number's digits without separators, which are the same whichever mark is the decimal one.
fn digits(value: &str) -> String {
    value.replace(['.', ','], "").trim_start_matches('0').to_owned()
}
