//! A gateway on a throwaway store, reached as a client reaches it: with tokens and JSON.

use std::sync::Arc;

use chartgate_core::{Caller, Decision, Write};
use chartgate_gateway::{Config, Gateway, Grant, Subject};
use chartgate_reader::Reader;
use serde_json::Value;
use tempfile::TempDir;

const QUEUE_PAGE_ITEMS: usize = 500;

pub struct Bench {
    pub gateway: Gateway,
    /// Last, so that it is removed after the store has closed.
    _folder: TempDir,
}

impl Bench {
    pub fn new() -> anyhow::Result<Self> {
        let folder = TempDir::new()?;
        let (data_dir, key_file) = (folder.path().join("data"), Some(folder.path().join("key")));
        let gateway = Gateway::open(&Config { data_dir, database: None, key_file }, Reader::in_process())?;
        Ok(Self { gateway, _folder: folder })
    }

    /// Issues a token and authenticates with it.
    pub fn sign_in(&self, grant: &Grant) -> anyhow::Result<Arc<Caller>> {
        Ok(self.gateway.credentials().authenticate(&self.gateway.issue(&Caller::operator(), grant)?.token)?)
    }

    pub fn send(&self, caller: &Caller, write: &Value) -> anyhow::Result<Decision> {
        Ok(self.gateway.submit_one(caller, &parse(write)?)?)
    }

    pub fn open_conflicts(&self) -> anyhow::Result<usize> {
        let (mut count, mut cursor) = (0, None);
        loop {
            let page = self.gateway.reviews().queue(&Caller::operator(), None, cursor.as_deref(), QUEUE_PAGE_ITEMS)?;
            count += page.items.iter().filter(|item| matches!(item.subject, Subject::Conflict(_))).count();
            cursor = page.next;
            if cursor.is_none() {
                return Ok(count);
            }
        }
    }
}

pub fn parse(write: &Value) -> anyhow::Result<Write> {
    Ok(Write::from_json(&serde_json::to_vec(write)?)?)
}
