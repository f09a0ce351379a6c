//! A model's replies about a document, kept so that an extraction that is cut short goes on where it stopped.

use chartgate_core::{Caller, DocumentId, Extractor, Permission};
use chartgate_store::{EntryId, Tag};
use serde::{Deserialize, Serialize};

use super::Agents;
use crate::access::{fetch, require};
use crate::records::Filing;
use crate::storage::{AuditAction, Event, Index, Record, RecordKind, Space, Writable};
use crate::{Entity, Result};

#[derive(Serialize, Deserialize)]
struct Reply {
    extractor: Extractor,
    text: String,
}

impl Record for Reply {
    const KIND: RecordKind = RecordKind::Reply;

    fn tags(&self, _: EntryId, _: &mut Index<'_>) -> Result<Vec<Tag>> {
        Ok(Vec::new())
    }
}

impl Writable for Reply {}

impl Agents<'_> {
    /// Keeping it vouches for nothing: its claims are checked each time that they are sent.
    pub fn keep_reply(&self, caller: &Caller, document: DocumentId, extractor: &Extractor, text: &str) -> Result<()> {
        require(caller, Permission::Write)?;
        self.backend.write(caller, |txn| {
            let filing = txn.fetch::<Filing>(caller, document.0, Entity::Document)?;
            let mark = key(&mut txn.index(filing.scope), caller, document, extractor)?;
            let event = Event { extractor: Some(extractor.name.clone()), ..txn.event(AuditAction::Reply, caller) };
            let reply = Reply { extractor: extractor.clone(), text: text.to_owned() };
            txn.insert(filing.scope, &event.on(&filing.record.document), &reply, &[mark]).map(drop)
        })
    }

    /// What this source kept for the same model, prompt and packet.
    pub fn kept_reply(&self, caller: &Caller, document: DocumentId, extractor: &Extractor) -> Result<Option<String>> {
        self.backend.read(caller, |view, _| {
            let scope = fetch::<Filing>(view, caller, document.0, Entity::Document)?.scope;
            let mark = key(&mut Index::new(view, scope), caller, document, extractor)?;
            Ok(Reply::tagged(view, mark)?.map(|reply| reply.record.text))
        })
    }
}

fn key(index: &mut Index<'_>, caller: &Caller, document: DocumentId, extractor: &Extractor) -> Result<Tag> {
    let what = serde_json::to_vec(&(&caller.source, caller.role, document, extractor)).unwrap_or_default();
    index.key(Space::Replies, &[&what])
}
