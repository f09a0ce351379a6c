//! Moving a store to PostgreSQL. The destination's commit decides which of the two is live.
//!
//! Just before that commit, the source notes the destination and stops. Whoever opens it next, if the move was cut
//! short, asks the destination, and then either empties the source or lets it go on.

use std::sync::Arc;

use crate::copy::TABLES;
use crate::crypto::{Key, Nonces};
use crate::db::{self, Access, Database, Session, Value};
use crate::error::Result;
use crate::meta::{HEAD_BEFORE_MOVE, MOVING_TO};
use crate::{Config, Scope, Store, StoreError, View};

impl Store {
    /// Moves the store to an empty PostgreSQL schema, with the same key, entries and ledger. Writers wait meanwhile.
    /// Afterwards the old database is empty and refuses all use, since two copies would sign diverging ledgers.
    pub fn move_to(&self, database_url: &str) -> Result<()> {
        let mut target = begin_at(database_url)?;
        if !target.create_tables()? {
            return Err(StoreError::DestinationInUse);
        }
        let _writer = self.0.database.lock_writer();
        let mut source = View::begin_alone(&self.0)?;
        self.verify(None)?.require_sound("the store")?;
        let master = self.0.master(&mut *source.session)?.0;
        source.copy_to(&mut *target, &master, 0)?;
        let mut copy = View::of_copy(&self.0, target)?;
        copy.verify(None)?.require_sound("the copy")?;

        let destination = self.0.root.seal(&mut Nonces::new()?, MOVING_TO.as_bytes(), database_url.as_bytes())?;
        source.session.set_meta(MOVING_TO, &destination)?;
        // Without its head, no transaction starts, also in processes that have the store open.
        source.session.set_meta(HEAD_BEFORE_MOVE, &source.system.seal(&self.0.root, Scope::SYSTEM))?;
        source.session.execute("DELETE FROM heads WHERE lane = 0", &[])?;
        source.session.commit()?;
        let arrived = copy.session.commit();
        drop((source, copy));
        let settled = finish(&self.0.database, &self.0.root, &self.0.id, &destination);
        arrived.and(settled)
    }

    /// For a place that says [`StoreError::Moved`]: whether its store is the one in this database.
    pub fn was_moved_to(config: &Config, database_url: &str) -> Result<bool> {
        let id = db::connect_existing(config)?.begin(Access::Read)?.meta("id")?;
        let mut target = begin_at(database_url)?;
        Ok(target.has_tables()? && target.meta("id")? == id)
    }
}

/// Ends a move whose source has stopped.
pub(crate) fn finish(source: &Arc<dyn Database>, root: &Key, id: &[u8], destination: &[u8]) -> Result<()> {
    let url = root.open(MOVING_TO.as_bytes(), destination).and_then(|url| String::from_utf8(url).ok());
    let url = url.ok_or_else(|| StoreError::Damaged("the note of an unfinished move was changed".into()))?;
    let unasked = |error| {
        StoreError::Unavailable(format!("a move was cut short, and only its destination knows how far it got: {error}"))
    };
    // This waits for the mover's transaction to end, and keeps the next mover out. It is never committed.
    let mut target = begin_at(&url).map_err(unasked)?;
    let has_arrived = !target.create_tables().map_err(unasked)? && target.meta("id").map_err(unasked)? == id;

    let mut session = source.clone().begin(Access::Write)?;
    session.exclude_writers()?;
    if session.optional_meta(MOVING_TO)?.as_deref() != Some(destination) {
        return Ok(());
    }
    session.remove_meta(MOVING_TO)?;
    if !has_arrived {
        let head = session.meta(HEAD_BEFORE_MOVE)?;
        session.insert("heads", [[Value::Number(0), Value::Bytes(&head)]])?;
        session.remove_meta(HEAD_BEFORE_MOVE)?;
        return session.commit();
    }
    // Later erasures would not reach this copy.
    for table in TABLES.iter().filter(|table| **table != "meta") {
        session.execute(&format!("DELETE FROM {table}"), &[])?;
    }
    session.remove_meta("root")?;
    session.commit()?;
    source.wipe()
}

fn begin_at(database_url: &str) -> Result<Box<dyn Session>> {
    db::connect(&Config { database: Some(database_url.to_owned()), ..Config::default() })?.begin(Access::Write)
}
