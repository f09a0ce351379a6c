//! A filed document through a model, packet by packet, and the model's claims through the gate.

mod packets;
mod tasks;

use std::collections::VecDeque;
use std::sync::Arc;

use chartgate_core::{Caller, Content, DocumentId, Extractor, Finding, Write};
use chartgate_evidence::Report;
use chartgate_evidence::claim::Checker;
use chartgate_evidence::claim::codes::CLAIM_MALFORMED;
use chartgate_gateway::{Entity, Error, Gateway, Result, Submission};
use chartgate_server::{Extract, Extracted, ExtractionKind, Problem, Proposal, Unfinished};

use crate::{Model, ModelError, Prompt};
use packets::{Packet, packets};
use tasks::{Task, contents, short_digest};

/// How many times a packet whose reply is cut off is halved.
const HALVINGS_MAX: u8 = 2;

/// One document to extract from.
pub struct Extraction<'a> {
    pub gateway: &'a Gateway,
    pub caller: &'a Arc<Caller>,
    pub patient: &'a str,
    pub document: DocumentId,
    /// The built-in reading of it, which shows where headers end and what the model left out.
    pub report: &'a Report,
    pub kind: ExtractionKind,
}

type Contents = Vec<Result<Content, Finding>>;

impl Extraction<'_> {
    /// Each packet is committed as it is answered. A failure of the model is in the result, and is not an error.
    pub fn run(&self, model: &Model) -> Result<Extracted> {
        let mut extracted = Extracted::default();
        let pages = match self.gateway.documents().text(self.caller, self.document) {
            Err(Error::Forbidden(reason)) => {
                extracted.unfinished.push(Unfinished { packet: "every page".into(), reason: reason.to_string() });
                return Ok(extracted);
            }
            pages => pages?,
        };
        let mut waiting: VecDeque<_> = packets(&pages, &self.report.rows).into_iter().map(|one| (one, 0)).collect();
        let mut outage = None;
        while let Some((packet, halvings)) = waiting.pop_front() {
            let extractor = Extractor {
                name: model.name().to_owned(),
                prompt: Some(Task::of(self.kind).version()),
                packet: Some(format!("{}, {}", packet.place(), short_digest(&packet.text()))),
            };
            match (self.answer(model, &packet, &extractor, outage.as_ref())?, packet.halves()) {
                (Ok(contents), _) => extracted.proposals.extend(self.propose(contents, &extractor)?),
                (Err(ModelError::CutOff), Some([first, second])) if halvings < HALVINGS_MAX => {
                    waiting.push_front((second, halvings + 1));
                    waiting.push_front((first, halvings + 1));
                }
                (Err(error), _) => {
                    extracted.unfinished.push(Unfinished { packet: packet.place(), reason: error.to_string() });
                    outage = outage.or((!error.is_about_reply()).then_some(error));
                }
            }
        }
        if self.kind == ExtractionKind::Results {
            let checker = Checker::new(self.report.clone());
            let claims = extracted.proposals.iter().filter_map(|proposal| proposal.content.as_ref()?.lab());
            extracted.omitted = checker.omitted(claims.filter_map(|claim| checker.check(claim).recorded_row()));
        }
        Ok(extracted)
    }

    /// From an earlier run if there was one. After an `outage` the model is not asked again.
    fn answer(
        &self,
        model: &Model,
        packet: &Packet<'_>,
        extractor: &Extractor,
        outage: Option<&ModelError>,
    ) -> Result<Result<Contents, ModelError>> {
        let (task, text) = (Task::of(self.kind), packet.text());
        let lines = text.lines().count();
        let read = |reply: &str| contents(self.kind, reply, packet.page.number, lines);
        if let Some(kept) = self.gateway.agents().kept_reply(self.caller, self.document, extractor)? {
            return Ok(read(&kept));
        }
        let ask = || {
            outage.cloned().map_or(Ok(()), Err)?;
            let prompt = Prompt { instructions: task.instructions, text: &text, schema: &task.schema(lines)? };
            let reply = model.complete(&prompt)?;
            Ok((read(&reply)?, reply))
        };
        match ask() {
            Ok((contents, reply)) => {
                self.gateway.agents().keep_reply(self.caller, self.document, extractor, &reply)?;
                Ok(Ok(contents))
            }
            Err(error) => Ok(Err(error)),
        }
    }

    fn propose(&self, contents: Contents, extractor: &Extractor) -> Result<Vec<Proposal>> {
        let submission = |content: &Content| {
            let mut write = Write::new(self.patient, content.clone());
            (write.document, write.extractor) = (Some(self.document.to_string()), Some(extractor.clone().into()));
            // A run that is resumed gets its first decisions again, and queues nothing that a reviewer has turned down.
            write.id = Some(short_digest(&write.digest()));
            Submission { caller: Arc::clone(self.caller), write }
        };
        let mut decisions =
            self.gateway.writes().submit(&Vec::from_iter(contents.iter().flatten().map(submission)))?.into_iter();
        let mut proposals = Vec::new();
        for content in contents {
            let decision = match &content {
                Err(finding) => Err(finding.clone()),
                Ok(_) => match decisions.next().unwrap_or(Err(Error::NotFound(Entity::Custom("decision")))) {
                    Err(Error::Invalid(fault)) => Err(CLAIM_MALFORMED.says(fault.to_string())),
                    decision => Ok(decision?),
                },
            };
            proposals.push(Proposal { content: content.ok(), decision });
        }
        Ok(proposals)
    }
}

impl Extract for Model {
    fn extract(&self, gateway: &Gateway, job: &chartgate_server::ExtractionJob) -> Result<Extracted, Problem> {
        let (caller, patient, document, kind) = (&job.caller, job.patient.as_str(), job.document, job.kind);
        Ok(Extraction { gateway, caller, patient, document, report: &job.report, kind }.run(self)?)
    }
}
