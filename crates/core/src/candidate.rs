//! Works out who, if anyone, vouches for a write, and so what would be stored if it were admitted.

use chartgate_evidence::{Claim, Finding, prose};

use crate::{
    Basis, Caller, Content, Context, Decision, Evidence, Meaning, Permission, RowKey, Status, Support, Write, codes,
};

/// A write whose provenance has been worked out, ready for [`decide`](crate::decide) to compare with the record.
pub struct Candidate {
    pub(crate) support: Support,
    pub(crate) findings: Vec<Finding>,
    /// The original write, if `support` now holds the page's version of it.
    pub(crate) sent: Option<Box<Write>>,
    pub(crate) trust: TrustLevel,
    pub(crate) row: Option<usize>,
    /// The claim's only fault is its date, which the page prints for something other than the collection.
    pub(crate) misdated: bool,
}

/// Where values that a reviewer approves came from.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    /// Who sent the held write.
    pub sender: &'a Caller,
    /// The built-in reader proposed the values, and `sender` only filed the document.
    pub by_reader: bool,
    /// The row that they were read from.
    pub row: Option<RowKey>,
}

/// Who vouches for a candidate, which limits what it may change in the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrustLevel {
    /// Nothing vouches for it.
    Unproved,
    /// It was exported by this store, so it can repeat a fact but never add one.
    OwnExport,
    /// The reader is unsure of the row, but an independent claim agrees with it.
    ConfirmedByClaim,
    /// The reader proved the row by itself.
    Read,
    /// The document was read again after a person answered a question about it. This replaces the row's earlier
    /// reading.
    Reread,
    /// An authoritative source or a reviewer vouches for it.
    Authority,
}

impl Candidate {
    /// A write sent by `caller`. `evidence` is the document that it cites, if this patient has that document.
    pub fn sent(write: Write, caller: &Caller, evidence: Option<&Evidence>, context: Context<'_>) -> Self {
        let claims_authority = write.origin.as_deref().map(|origin| context.policy.origin_claims_authority(origin));
        let has_authority = caller.has_authority();
        let own_name = write.origin.as_ref() == Some(&caller.source);
        let echo = write.exported_by.as_deref() == Some(context.store_id);
        let names_weaker_origin = claims_authority == Some(false) && !own_name;
        // An authoritative source does not vouch for what it only passes on.
        let is_passed_on = write.document.is_some() || write.extractor.is_some() || echo || names_weaker_origin;
        if has_authority && !is_passed_on {
            let basis = if caller.may(Permission::Review) { Basis::Review } else { Basis::Source };
            return Self::new(write, basis, &caller.source, TrustLevel::Authority, context).interpreted(context);
        }

        let trust = if echo && has_authority { TrustLevel::OwnExport } else { TrustLevel::Unproved };
        let mut candidate =
            Self::new(Write { original: None, ..write }, Basis::Document, &caller.source, trust, context);
        candidate.support.by_model = true;
        candidate.support.proposed_by = caller.minted_by.as_ref().map(|minter| minter.source.clone());
        if claims_authority == Some(true) && !has_authority {
            let message = format!("the origin claims authority, but the credential's role is {}", caller.role.as_str());
            candidate.findings.push(codes::ORIGIN_OVERSTATED.says(message).on("origin"));
        }
        match (evidence, &candidate.support.write.document) {
            (Some(evidence), _) => candidate.compare(evidence, context),
            (None, Some(_)) => {
                candidate
                    .findings
                    .push(codes::DOCUMENT_UNKNOWN.says("this patient has no such document").on("document"));
            }
            (None, None) => {}
        }
        candidate.interpreted(context)
    }

    /// A row that the built-in reader proposes.
    pub fn read(patient: &str, evidence: &Evidence, row: usize, context: Context<'_>) -> Option<Self> {
        let mut write = Write::new(patient, Content::Lab(evidence.claim(row)?));
        write.document = Some(evidence.document().id.to_string());
        let mut candidate =
            Self::new(write, Basis::Document, &evidence.document().filed_by.source, TrustLevel::Read, context);
        candidate.findings = evidence.document().blocking_findings();
        candidate.findings.extend(evidence.checker().vouch(row));
        candidate.take_row(evidence, row);
        Some(candidate.interpreted(context))
    }

    /// The row that `support` came from, as the reader sees it now. If the value is unchanged, the claim or reviewer
    /// that confirmed it still counts.
    pub fn reread(support: &Support, evidence: &Evidence, row: usize, context: Context<'_>) -> Option<Self> {
        let mut candidate = Self::read(&support.write.patient, evidence, row, context)?;
        let value = |support: &Support| support.write.content.lab().map(|claim| claim.value.clone());
        if value(support) == value(&candidate.support) {
            let unconfirmed = &evidence.report().rows.get(row)?.unconfirmed;
            match support.basis {
                Basis::Review => candidate.findings.clear(),
                _ => candidate.findings.retain(|finding| !support.by_model || !unconfirmed.contains(finding)),
            }
            let fresh = &mut candidate.support;
            fresh.write.extractor.clone_from(&support.write.extractor);
            (fresh.basis, fresh.source, fresh.by_model) = (support.basis, support.source.clone(), support.by_model);
            fresh.proposed_by.clone_from(&support.proposed_by);
        }
        candidate.trust = TrustLevel::Reread;
        Some(candidate)
    }

    /// Values that a reviewer approved or typed. If they contradict the page, they are held unless there is a `reason`.
    pub fn approved(
        write: Write,
        reviewer: &Caller,
        proposal: Option<Proposal<'_>>,
        reason: Option<&str>,
        evidence: Option<&Evidence>,
        context: Context<'_>,
    ) -> Self {
        let by_model = write.extractor.is_some()
            || proposal.is_some_and(|proposal| !proposal.by_reader && !proposal.sender.has_authority())
            || write.origin.as_deref().is_some_and(|origin| !context.policy.origin_claims_authority(origin));
        let original = write.original.clone().filter(|_| !by_model);
        let mut candidate =
            Self::new(Write { original, ..write }, Basis::Review, &reviewer.source, TrustLevel::Authority, context);
        candidate.support.by_model = by_model;
        candidate.support.proposed_by = proposal.map(|proposal| proposal.sender.source.clone());
        if let Some(evidence) = evidence {
            let own_row = proposal.and_then(|proposal| evidence.find(proposal.row?));
            // Keep the write's status if the reviewer changed it, or if it restricts the result's use. Otherwise the
            // page's status applies.
            let is_change = proposal.map_or(candidate.support.write.replaces.is_some(), |proposal| proposal.by_reader);
            let status = (candidate.support.write.status)
                .filter(|status| is_change || matches!(status, Status::EnteredInError | Status::Preliminary));
            // The page does not prove a specimen or code that a model suggested, so approving one needs a reason.
            let named =
                (!by_model || reason.is_some()).then(|| candidate.take_reviewer_test(evidence, own_row)).flatten();
            let mut against = candidate.place_on_page(evidence, own_row, context);
            candidate.restore_reviewer_test(named);
            candidate.follow_date(evidence);
            candidate.support.write.status = status.or(candidate.support.write.status);
            against.extend(evidence.document().identity_doubt.clone());
            if reason.is_none() && !against.is_empty() {
                candidate.findings = against;
                candidate
                    .findings
                    .push(codes::NEEDS_REASON.says("the document does not bear this out, so it needs a reason"));
            } else if !against.is_empty() {
                candidate.support.overridden = reason.map(str::to_owned);
            }
        }
        candidate.interpreted(context)
    }

    /// A support that is already stored, to be compared with a record again, as when two patients are merged.
    pub fn from_stored(support: Support) -> Self {
        Self { support, findings: Vec::new(), sent: None, trust: TrustLevel::Authority, row: None, misdated: false }
    }

    /// What would be stored.
    pub fn support(&self) -> &Support {
        &self.support
    }

    /// What was found before comparing it with the record.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether an authoritative source or a reviewer vouches for it. Only then may its `record` key select a fact to
    /// replace.
    pub fn has_authority(&self) -> bool {
        self.trust == TrustLevel::Authority
    }

    /// The same claim without its date, if the date is its only fault and is one that the page prints.
    pub fn without_date(&self) -> Option<Write> {
        let write = &self.support.write;
        let claim = write.content.lab().filter(|_| self.misdated && write.replaces.is_none())?;
        Some(Write { id: None, content: Content::Lab(Claim { collected: None, ..claim.clone() }), ..write.clone() })
    }

    /// Adds a note that the claim's row was admitted without the claim's date; see
    /// [`without_date`](Self::without_date).
    pub fn note_row(&mut self, recorded: &Decision) {
        let Some(fact) = recorded.fact else { return };
        self.findings.push(codes::ROW_RECORDED.says(format!("its row is fact {fact}, without the claim's date")));
        self.findings.extend(recorded.findings.iter().filter(|finding| finding.is(&codes::UNDATED)).cloned());
    }

    pub(crate) fn new(write: Write, basis: Basis, source: &str, trust: TrustLevel, context: Context<'_>) -> Self {
        let support = Support {
            entry: 0,
            at: context.now,
            basis,
            source: source.to_owned(),
            write,
            meaning: Meaning::default(),
            page: None,
            proposed_by: None,
            by_model: false,
            overridden: None,
        };
        Self { support, findings: Vec::new(), sent: None, trust, row: None, misdated: false }
    }

    pub(crate) fn interpreted(mut self, context: Context<'_>) -> Self {
        self.support.meaning = context.interpret(&self.support);
        self
    }

    fn compare(&mut self, evidence: &Evidence, context: Context<'_>) {
        self.findings.extend(evidence.document().blocking_findings());
        self.support.page = Some(Box::new(evidence.cite(None)));
        let content = &self.support.write.content;
        let Some(claim) = content.lab() else {
            self.findings.push(codes::NEEDS_REVIEWER.says("a statement in prose is never proved by its words alone"));
            if let Some(quote) = content.quote() {
                self.findings.extend(prose::locate(evidence.report(), quote, content.name()).findings);
            }
            return;
        };
        let outcome = evidence.checker().check_about(claim, self.support.write.subject.as_deref());
        self.findings.extend(outcome.findings);
        self.misdated = outcome.misdated;
        if let Some(row) = outcome.row {
            let vouched = !evidence.checker().vouch(row).iter().any(Finding::blocks);
            self.trust = if vouched { TrustLevel::Read } else { TrustLevel::ConfirmedByClaim };
            self.sent = Some(Box::new(self.support.write.clone()));
            self.take_row(evidence, row);
        } else {
            self.row = outcome.nearest;
            let about = outcome.nearest.filter(|row| self.misdated || self.is_about(evidence, *row, context));
            self.support.page = Some(Box::new(evidence.cite(about)));
        }
    }

    /// Cites the row that a reviewer's values are about, and returns the ways in which they differ from it.
    fn place_on_page(&mut self, evidence: &Evidence, own_row: Option<usize>, context: Context<'_>) -> Vec<Finding> {
        self.support.page = Some(Box::new(evidence.cite(own_row)));
        let Some(claim) = self.support.write.content.lab() else { return Vec::new() };
        let outcome = evidence.checker().check(claim);
        // Rows that were held before `ref_text` was stored lack that field, so a missing one is not a difference.
        let is_same = |read: Claim| *claim == Claim { ref_text: claim.ref_text.as_ref().and(read.ref_text), ..read };
        let as_read = own_row.into_iter().chain(outcome.nearest).find(|row| evidence.claim(*row).is_some_and(is_same));
        if let Some(row) = as_read.or(outcome.row) {
            self.take_row(evidence, row);
            return Vec::new();
        }
        // Cite the row even though the values differ. Without it, an "as printed" result would pass for the usual test
        // of its name.
        let as_printed = evidence.row_as_printed(claim);
        let row = own_row.or(outcome.nearest.filter(|row| self.is_about(evidence, *row, context))).or(as_printed);
        self.support.page = Some(Box::new(evidence.cite(row)));
        // Only a claim has its missing fields filled in. A fact or a proposed row starts with every field, so a missing
        // one was cleared on purpose.
        let is_claim = own_row.is_none() && self.support.write.replaces.is_none();
        if let Some(printed) = row.filter(|_| is_claim).and_then(|row| evidence.claim(row)) {
            self.fill_from_row(printed);
        }
        outcome.findings.into_iter().filter(Finding::blocks).collect()
    }

    /// Replaces the claim's content with the row's. Only the request's own fields, such as `id` and `replaces`, are
    /// kept.
    fn take_row(&mut self, evidence: &Evidence, row: usize) {
        let (Some(claim), sent) = (evidence.claim(row), &mut self.support.write) else { return };
        let earlier = evidence.report().rows.get(row).is_some_and(|row| row.earlier);
        *sent = Write {
            id: sent.id.take(),
            document: sent.document.take(),
            replaces: sent.replaces,
            extractor: sent.extractor.take(),
            status: evidence.status().filter(|_| !earlier),
            accession: evidence.report().accession.clone().filter(|_| !earlier),
            ..Write::new(std::mem::take(&mut sent.patient), Content::Lab(claim))
        };
        self.support.page = Some(Box::new(evidence.cite(Some(row))));
        self.row = Some(row);
    }

    /// Whether the write is about a row's test and day, whatever it says of the value.
    fn is_about(&self, evidence: &Evidence, row: usize, context: Context<'_>) -> bool {
        let (Some(claim), Some(printed)) = (self.support.write.content.lab(), evidence.claim(row)) else {
            return false;
        };
        let day = |claim: &Claim| claim.collected.as_deref().and_then(crate::When::parse).map(|when| when.date);
        let series = |claim: Claim| Meaning::of(&Content::Lab(claim), context, &[]).series;
        day(claim).zip(day(&printed)).is_none_or(|(claimed, printed)| claimed == printed)
            && series(Claim { analyte: claim.analyte.clone(), ..printed.clone() }) == series(printed)
    }
}

impl Support {
    /// Whether `source` sent or proposed it or, for a result on a document, filed or issued that document.
    pub fn comes_from(&self, source: &str) -> bool {
        match &self.page {
            Some(page) => page.filed_by == source || page.laboratory.as_deref() == Some(source),
            None => self.source == source || self.proposed_by.as_deref() == Some(source),
        }
    }
}
