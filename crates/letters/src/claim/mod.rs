//! A claim against a letter. It is admitted when a proved item bears out every field that it states.

mod claimed;
mod names;
mod prose;

use std::ops::Range;

use chartgate_evidence::Finding;
use chartgate_evidence::claim::Kind;
use chartgate_evidence::claim::codes::{EARLIER_RESULT, PAGE_DIFFERS, QUOTE_ABSENT, QUOTE_ELSEWHERE};

pub use self::claimed::Claimed;
use crate::codes::{FIELD_DIFFERS, ITEM_ABSENT, ITEM_CONTRADICTED, ONLY_IN_PROSE};
use crate::entries::Entry;
use crate::grammar::Status;
use crate::proof::{Verifier, is_superseded, later_result, starts_ahead};
use crate::text::{Excerpt, span};

/// How many places are compared, only to show the reviewer the nearest.
const CANDIDATES_MAX: usize = 64;

/// The result of checking one claim against a letter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The number, for [`Letter::item`](crate::Letter::item), of the proved item that the claim is about. The claim
    /// may still get its fields wrong.
    pub item: Option<usize>,
    /// The item or sentence to show to a reviewer.
    pub passage: Option<Excerpt>,
    /// Why the claim is held.
    pub findings: Vec<Finding>,
    /// The stated fields that the passage does not bear out.
    pub unproved: Vec<&'static str>,
}

impl Outcome {
    /// Whether a proved item bears out every field.
    pub fn admitted(&self) -> bool {
        self.item.is_some() && self.findings.is_empty()
    }
}

/// An entry or a sentence that a claim may be about.
struct Candidate {
    entry: Option<usize>,
    tokens: Range<usize>,
    differences: Vec<&'static str>,
    /// What holds it whatever the claim says.
    findings: Vec<Finding>,
    is_quoted: bool,
    is_on_page: bool,
}

struct Comparison<'a> {
    verifier: &'a Verifier,
    claimed: &'a Claimed<'a>,
    /// The bytes of the words that the claim quotes.
    quoted: Option<&'a [Range<usize>]>,
}

pub fn check(verifier: &Verifier, claimed: &Claimed<'_>, quoted: Option<&[Range<usize>]>) -> Outcome {
    let comparison = Comparison { verifier, claimed, quoted };
    let mut candidates = Vec::new();
    for at in comparison.entries() {
        let candidate = comparison.with_entry(at);
        if candidate.differences.is_empty()
            && candidate.is_quoted
            && candidate.is_on_page
            && candidate.findings.is_empty()
        {
            return comparison.outcome(candidate);
        }
        candidates.push(candidate);
    }
    let contents = &verifier.contents;
    let listed: Vec<Range<usize>> = candidates.iter().map(|it| it.tokens.clone()).collect();
    let mut places = prose::places(contents, claimed);
    places.retain(|place| !listed.iter().any(|tokens| tokens.contains(&place.start)));
    let sentences = places.into_iter().take(CANDIDATES_MAX).filter_map(|place| prose::read(contents, claimed, place));
    candidates.extend(sentences.map(|it| comparison.candidate(None, it.tokens, it.differences, it.findings)));
    let Some(mut nearest) = candidates.into_iter().min_by_key(Candidate::rank) else { return comparison.absent() };
    if nearest.entry.is_none() && nearest.differences.is_empty() {
        let told = claimed.measurement().filter(|_| !claimed.states("collected"));
        let other = told.and_then(|told| later_result(contents, &told, None, &nearest.tokens));
        nearest.findings.extend(other.map(|other| comparison.earlier_result(&other)));
    }
    comparison.outcome(nearest)
}

impl Candidate {
    /// The nearest comes first.
    fn rank(&self) -> impl Ord + use<> {
        (!self.is_quoted, !self.is_on_page, self.differences.len(), self.entry.is_none(), self.findings.len())
    }
}

impl Comparison<'_> {
    /// The entries that have the claim's name.
    fn entries(&self) -> Vec<usize> {
        let (contents, claimed) = (&self.verifier.contents, self.claimed);
        let mut entries: Vec<usize> = match claimed.kind {
            Kind::Lab => (0..contents.entries.len()).collect(),
            kind => {
                let places = contents.words.about(kind, claimed.named.name_tokens());
                places.iter().flat_map(|place| contents.entries_at(place.start)).map(|(at, _)| at).collect()
            }
        };
        entries.sort_unstable();
        entries.dedup();
        entries.retain(|at| {
            let entry = &contents.entries[*at];
            entry.kind == claimed.kind && claimed.is_named_by(&contents.text, &entry.reading)
        });
        entries
    }

    fn with_entry(&self, at: usize) -> Candidate {
        let (contents, claimed) = (&self.verifier.contents, self.claimed);
        let entry = &contents.entries[at];
        let status = self.verifier.status(entry);
        let mut differences = claimed.differences(&entry.reading, status);
        if !claimed.name_is_borne_out(&entry.reading, status) {
            differences.insert(0, claimed.kind.name_field());
        }
        // Without a status, a claim would be taken to be about the present.
        let has_ended = matches!(status, Some(Status::Stopped | Status::OnHold | Status::Resolved))
            || status.is_none() && entry.reading.end.is_some() && entry.kind != Kind::Lab;
        let says_so = claimed.states("status")
            || claimed.named.status.is_some()
            || claimed.states("end") && status != Some(Status::OnHold);
        if has_ended && !says_so && !(claimed.named.is_history && entry.kind == Kind::Diagnosis) {
            differences.push("status");
        } else if entry.kind == Kind::Medication
            && !says_so
            && !claimed.states("start")
            && starts_ahead(contents, entry)
        {
            differences.push("start");
        }
        let mut findings = self.verifier.findings(at).to_vec();
        if differences.is_empty() {
            findings.extend(self.ambiguity(entry, has_ended));
        }
        self.candidate(Some(at), entry.tokens.clone(), differences, findings)
    }

    /// A finding if the claim says too little to be about this entry alone.
    fn ambiguity(&self, entry: &Entry, has_ended: bool) -> Option<Finding> {
        let (contents, claimed) = (&self.verifier.contents, self.claimed);
        if entry.kind == Kind::Lab && !claimed.states("collected") {
            let other = later_result(
                contents,
                entry.reading.measurement.as_ref()?,
                entry.reading.start.as_ref(),
                &entry.tokens,
            )?;
            return Some(self.earlier_result(&other));
        }
        let tells_apart = ["dose", "strength", "start", "end", "onset"].iter().any(|field| claimed.states(field))
            || !claimed.named.regimen.amounts.is_empty();
        if !has_ended || tells_apart {
            return None;
        }
        let mut others = self.entries().into_iter().map(|at| &contents.entries[at]);
        let active = others
            .find(|other| self.verifier.status(other) == Some(Status::Active) && !is_superseded(contents, other))?;
        Some(ITEM_CONTRADICTED.says(format!("{} too.", contents.cite(&active.tokens))).on("status"))
    }

    fn earlier_result(&self, other: &Range<usize>) -> Finding {
        EARLIER_RESULT
            .says(format!("{} too, and the claim gives no date.", self.verifier.contents.cite(other)))
            .on("collected")
    }

    fn candidate(
        &self,
        entry: Option<usize>,
        tokens: Range<usize>,
        differences: Vec<&'static str>,
        findings: Vec<Finding>,
    ) -> Candidate {
        let contents = &self.verifier.contents;
        let is_on_page = self.claimed.page.is_none_or(|page| contents.text.is_on_page(contents.tokens(&tokens), page));
        Candidate { entry, is_quoted: self.is_quoted(&tokens), is_on_page, tokens, differences, findings }
    }

    fn is_quoted(&self, tokens: &Range<usize>) -> bool {
        let own = span(self.verifier.contents.tokens(tokens));
        self.quoted.is_none_or(|words| words.iter().any(|word| word.start < own.end && own.start < word.end))
    }

    fn outcome(&self, candidate: Candidate) -> Outcome {
        let Candidate { entry, tokens, differences: mut unproved, mut findings, is_quoted, is_on_page } = candidate;
        let contents = &self.verifier.contents;
        let item = entry.filter(|at| self.verifier.findings(*at).is_empty());
        let cited = contents.cite(&tokens);
        let differences = unproved
            .iter()
            .map(|field| FIELD_DIFFERS.says(format!("{cited}, which does not bear out `{field}`.")).on(field));
        let differences: Vec<Finding> = differences.collect();
        let disputed = findings.iter().filter_map(|it| {
            self.claimed.fields.iter().map(|(field, _)| *field).find(|field| it.field.as_deref() == Some(field))
        });
        unproved.extend(disputed.filter(|field| !differences.iter().any(|it| it.field.as_deref() == Some(field))));
        findings.splice(0..0, differences);
        if entry.is_none() {
            findings.push(ONLY_IN_PROSE.says(format!("{cited}.")));
        }
        if !is_on_page {
            findings.push(PAGE_DIFFERS.says(format!("{cited}.")).on("page"));
            unproved.push("page");
        }
        if !is_quoted {
            // Words that are there and are about something else do not bear out the name.
            let name = self.claimed.kind.name_field();
            let is_elsewhere = self.quoted_part().is_some();
            unproved.splice(0..0, (is_elsewhere && !unproved.contains(&name)).then_some(name));
            findings.push(self.quote_finding());
            unproved.push("quote");
        }
        Outcome { item, passage: Some(contents.text.excerpt(contents.tokens(&tokens))), findings, unproved }
    }

    fn absent(&self) -> Outcome {
        let (contents, claimed) = (&self.verifier.contents, self.claimed);
        let name = claimed.kind.name_field();
        let absent = ITEM_ABSENT
            .says(format!("No item or sentence names \"{}\".", claimed.text.show(&claimed.text.tokens)))
            .on(name);
        let is_missing = self.quoted.is_some_and(<[_]>::is_empty);
        Outcome {
            item: None,
            passage: self.quoted_part().map(|tokens| contents.text.excerpt(contents.tokens(&tokens))),
            findings: [absent].into_iter().chain(is_missing.then(|| self.quote_finding())).collect(),
            unproved: [name].into_iter().chain(is_missing.then_some("quote")).collect(),
        }
    }

    /// The sentence or row in which the quote first occurs.
    fn quoted_part(&self) -> Option<Range<usize>> {
        let contents = &self.verifier.contents;
        self.quoted?.iter().find_map(|word| {
            let token = contents.text.tokens.partition_point(|token| token.span.end <= word.start);
            Some(contents.parts[contents.part_at(token)?].tokens.clone())
        })
    }

    fn quote_finding(&self) -> Finding {
        match self.quoted_part() {
            Some(tokens) => {
                QUOTE_ELSEWHERE.says(format!("The quote is elsewhere. {}.", self.verifier.contents.cite(&tokens)))
            }
            None => QUOTE_ABSENT.says("The document's visible text does not have the quote."),
        }
        .on("quote")
    }
}
