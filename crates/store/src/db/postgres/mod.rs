//! PostgreSQL: writers lock the heads of their scopes and nothing else, so different patients proceed in parallel.

mod driver;
mod pool;
mod summary;
mod url;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;

use self::pool::{Connection, Pool};
use self::summary::{Summaries, Summary};
use self::url::Target;
use super::{Access, Batch, Changes, Database, EachRow, EntryRow, Session, Value, signed};
use crate::cache::lock;
use crate::encoding::{Op, decode_pair, encode_pair};
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;
use crate::{EntryId, Scan, Scope, StoreError, Tag};

/// Ids are drawn from the sequence in blocks of this size.
const BLOCK_IDS: u64 = 256;
/// A block's rest serves later transactions for this long, which keeps ids roughly in order of time across gateways.
const BLOCK_LIFE: Duration = Duration::from_millis(200);
const IMPORT_PAIRS: usize = 1 << 15;

const TABLES: &str = include_str!("tables.sql");

/// Everything that a commit writes, in one round trip.
const WRITE: &str = "
    WITH a AS (INSERT INTO entries
               SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bytea[])),
         b AS (INSERT INTO tags SELECT unnest($6::bytea[])),
         c AS (DELETE FROM tags WHERE pair = ANY ($7::bytea[])),
         d AS (INSERT INTO unplaced SELECT * FROM unnest($8::bigint[], $9::bigint[]))
    INSERT INTO heads SELECT * FROM unnest($10::bigint[], $11::bytea[])
    ON CONFLICT (lane) DO UPDATE SET head = excluded.head";

pub(super) struct Postgres {
    pool: Pool,
    spare: Mutex<Option<Block>>,
    summaries: Mutex<Summaries>,
}

struct Block {
    ids: Range<EntryId>,
    drawn: Instant,
}

struct Transaction {
    database: Arc<Postgres>,
    access: Access,
    connection: Option<Connection>,
    /// The first error. The server refuses everything after it, and answers COMMIT by rolling back.
    failure: Option<StoreError>,
    lost_race: bool,
    ended: bool,
    highest_lock: Option<Scope>,
    block: Option<Block>,
    prefetched: HashMap<Tag, Vec<Pair>>,
    /// Of locked scopes, each with the epoch in which it was taken.
    summaries: HashMap<Scope, (u64, Summary)>,
}

impl Postgres {
    pub fn open(url: &str) -> Result<Self> {
        Ok(Self { pool: Pool::new(Target::parse(url)?), spare: Mutex::default(), summaries: Mutex::default() })
    }

    /// Removes the store's schema and everything in it.
    pub fn destroy(&self) -> Result<()> {
        let sql = format!("DROP SCHEMA IF EXISTS \"{}\" CASCADE", self.pool.target.schema);
        Ok(self.pool.connect()?.client.batch_execute(&sql)?)
    }
}

impl Database for Postgres {
    fn turn(&self) -> Option<MutexGuard<'_, ()>> {
        None
    }

    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>> {
        let connection = self.pool.lend(match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            // Each statement must see what was committed before a lock was won. A frozen gateway loses its locks.
            Access::Write => {
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s'"
            }
        })?;
        Ok(Box::new(Transaction {
            database: self,
            access,
            connection: Some(connection),
            failure: None,
            lost_race: false,
            ended: false,
            highest_lock: None,
            block: None,
            prefetched: HashMap::default(),
            summaries: HashMap::default(),
        }))
    }

    fn scrub(&self) -> Result<()> {
        let mut client = self.pool.connect()?.client;
        // While this waits for a long reader, everyone else waits behind it.
        client.batch_execute("SET lock_timeout = '3s'")?;
        client.batch_execute("VACUUM FULL scopes").map_err(|_| StoreError::NotScrubbed)
    }
}

impl Transaction {
    fn sql(&mut self) -> &mut dyn Session {
        self
    }

    fn run(&mut self, sql: &str, parameters: &[&(dyn ToSql + Sync)], each: &mut EachRow<'_>) -> Result<()> {
        self.attempt(|connection| {
            let statement = connection.prepare(sql)?;
            let mut rows = connection.client.query_raw(&statement, parameters.iter().copied())?;
            while let Some(row) = rows.next()? {
                if let Err(error) = each(&row) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    fn may_hold(&self, scan: &Scan) -> bool {
        self.summaries.get(&scan.from.0.scope).is_none_or(|(_, summary)| summary.may_hold(scan))
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.attempt(|connection| connection.client.batch_execute(sql))
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Connection) -> Result<T, postgres::Error>) -> Result<T> {
        let (None, Some(connection)) = (&self.failure, &mut self.connection) else {
            return Err(self.failure.clone().unwrap_or(StoreError::Unavailable("the connection is closed".into())));
        };
        work(connection).map_err(|error| {
            let code = error.code().map(|code| code.code());
            self.lost_race = matches!(code, Some("40001" | "40P01" | "55P03"));
            self.failure.insert(error.into()).clone()
        })
    }

    fn write(
        &mut self,
        entries: &[EntryRow],
        changes: &Changes,
        spans: &[Range<EntryId>],
        heads: &[(Scope, Vec<u8>)],
    ) -> Result<()> {
        fn column<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
            rows.iter().map(field).collect()
        }
        let pairs = |wanted| -> Vec<_> {
            changes.iter().filter(|(_, added)| **added == wanted).map(|(pair, _)| encode_pair(pair).to_vec()).collect()
        };
        let parameters: [&(dyn ToSql + Sync); 11] = [
            &column(entries, |row| signed(row.id)),
            &column(entries, |row| signed(row.scope.0)),
            &column(entries, |row| &row.leaf[..]),
            &column(entries, |row| &row.ops),
            &column(entries, |row| &row.body),
            &pairs(true),
            &pairs(false),
            &column(spans, |span| signed(span.start)),
            &column(spans, |span| signed(span.end - span.start)),
            &column(heads, |(lane, _)| signed(lane.0)),
            &column(heads, |(_, head)| head),
        ];
        self.run(WRITE, &parameters, &mut |_| Ok(()))
    }
}

impl Session for Transaction {
    fn query(&mut self, sql: &str, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
        let boxed = parameters.iter().map(|value| -> Box<dyn ToSql + Sync> {
            match *value {
                Value::Number(number) => Box::new(signed(number)),
                Value::Bytes(bytes) => Box::new(bytes),
            }
        });
        let boxed: Vec<_> = boxed.collect();
        self.run(sql, &boxed.iter().map(Box::as_ref).collect::<Vec<_>>(), each)
    }

    fn has_tables(&mut self) -> Result<bool> {
        let schema = &self.database.pool.target.schema;
        let sql = format!("SELECT count(*) FROM pg_tables WHERE schemaname = '{schema}' AND tablename = 'meta'");
        Ok(self.sql().number(&sql)? > 0)
    }

    fn create_tables(&mut self) -> Result<bool> {
        let schema = self.database.pool.target.schema.clone();
        self.script(&format!("SELECT pg_advisory_xact_lock(hashtext('chartgate {schema}'))"))?;
        if self.has_tables()? {
            return Ok(false);
        }
        // IF NOT EXISTS would demand the right to create schemas even of an operator who has made this one.
        if self.sql().number(&format!("SELECT count(*) FROM pg_namespace WHERE nspname = '{schema}'"))? == 0 {
            self.script(&format!("CREATE SCHEMA \"{schema}\""))?;
        }
        self.script(&format!("{TABLES} CREATE SEQUENCE ids INCREMENT {BLOCK_IDS}"))?;
        Ok(true)
    }

    fn is_serial(&self) -> bool {
        false
    }

    fn heads(&mut self, lanes: &[Scope]) -> Result<Vec<(Scope, Vec<u8>)>> {
        let locking = match self.access {
            Access::Read => "",
            // Waiting out of order could deadlock. Failing instead runs the write again, with its locks in order.
            Access::Write if lanes.iter().min().copied() < self.highest_lock => "FOR UPDATE NOWAIT",
            Access::Write => "FOR UPDATE",
        };
        if self.access == Access::Write {
            self.highest_lock = self.highest_lock.max(lanes.iter().max().copied());
            self.prefetched.retain(|tag, _| !lanes.contains(&tag.scope));
        }
        let sql = format!("SELECT lane, head FROM heads WHERE lane = ANY ($1) ORDER BY lane {locking}");
        let (lanes, mut heads): (Vec<_>, _) = (lanes.iter().map(|lane| signed(lane.0)).collect(), Vec::new());
        self.run(&sql, &[&lanes], &mut |row| {
            heads.push((Scope(row.number(0)?), row.bytes(1)?.to_vec()));
            Ok(())
        })?;
        Ok(heads)
    }

    fn expect_scans(&mut self, epoch: u64, lanes: &[(Scope, Head)]) -> Result<()> {
        let mut behind = HashMap::default();
        // Any scope's entries add tags to the system scope, so its head does not vouch for them.
        for (scope, head) in lanes.iter().filter(|(scope, _)| self.access == Access::Write && *scope != Scope::SYSTEM) {
            let Some(summary) = lock(&self.database.summaries).take(epoch, *scope, head) else { continue };
            if summary.last == head.last {
                self.summaries.insert(*scope, (epoch, summary));
            } else {
                behind.insert(*scope, (summary, head));
            }
        }
        if behind.is_empty() {
            return Ok(());
        }
        let (scopes, lasts): (Vec<_>, Vec<_>) =
            behind.iter().map(|(scope, (summary, _))| (signed(scope.0), signed(summary.last))).unzip();
        let sql = "SELECT lane, id, ops FROM unnest($1::bigint[], $2::bigint[]) AS known (lane, seen),
                   LATERAL (SELECT id, ops FROM entries WHERE scope = lane AND id > seen OFFSET 0) AS newer";
        let mut added = Changes::new();
        self.run(sql, &[&scopes, &lasts], &mut |row| {
            for op in Op::decode_all(Scope(row.number(0)?), row.bytes(2)?) {
                if let Op::Add(tag) = op? {
                    added.insert((tag, row.number(1)?), true);
                }
            }
            Ok(())
        })?;
        for (scope, (mut summary, head)) in behind {
            summary.advance(&added_in(scope, &added), head);
            self.summaries.insert(scope, (epoch, summary));
        }
        Ok(())
    }

    fn exclude_writers(&mut self) -> Result<()> {
        self.script("SET LOCAL idle_in_transaction_session_timeout = 0; LOCK heads, meta IN EXCLUSIVE MODE")
    }

    fn lost_race(&self) -> bool {
        self.lost_race
    }

    fn next_id(&mut self, after: EntryId) -> Result<EntryId> {
        let mut block = self.block.take();
        block = block.or_else(|| lock(&self.database.spare).take().filter(|spare| spare.drawn.elapsed() < BLOCK_LIFE));
        let block = match block.filter(|block| !block.ids.is_empty() && block.ids.start > after) {
            Some(block) => block,
            None => {
                let start = self.sql().number("SELECT nextval('ids')")?;
                Block { ids: start..start + BLOCK_IDS, drawn: Instant::now() }
            }
        };
        let block = self.block.insert(block);
        block.ids.start += 1;
        Ok(block.ids.start - 1)
    }

    fn scan(&mut self, _: &Head, scan: &Scan) -> Result<Vec<Pair>> {
        if !self.may_hold(scan) {
            return Ok(Vec::new());
        }
        if let Some(pairs) = self.prefetched.get(&scan.from.0).filter(|_| scan.from.0 == scan.to.0) {
            let pairs = pairs
                [pairs.partition_point(|pair| *pair < scan.from)..pairs.partition_point(|pair| *pair <= scan.to)]
                .iter()
                .copied();
            return Ok(if scan.reverse {
                pairs.rev().take(scan.limit).collect()
            } else {
                pairs.take(scan.limit).collect()
            });
        }
        let order = if scan.reverse { "DESC" } else { "ASC" };
        let sql = format!("SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2 ORDER BY pair {order} LIMIT $3");
        let (from, to) = (encode_pair(&scan.from), encode_pair(&scan.to));
        let parameters = [Value::Bytes(&from), Value::Bytes(&to), Value::Number(scan.limit as u64)];
        self.sql().rows(&sql, &parameters, |row| decode_pair(row.bytes(0)?))
    }

    fn prefetch(&mut self, tags: &[Tag]) -> Result<()> {
        let missing = tags.iter().filter(|tag| !self.prefetched.contains_key(tag) && self.may_hold(&Scan::tag(**tag)));
        let mut found: HashMap<Tag, Vec<Pair>> = missing.map(|tag| (*tag, Vec::new())).collect();
        if found.is_empty() {
            return Ok(());
        }
        let bounds = |id| found.keys().map(|tag| encode_pair(&(*tag, id)).to_vec()).collect::<Vec<_>>();
        let sql = "SELECT pair FROM unnest($1::bytea[], $2::bytea[]) AS bounds (low, high),
                   LATERAL (SELECT pair FROM tags WHERE pair BETWEEN low AND high OFFSET 0) AS found ORDER BY pair";
        self.run(sql, &[&bounds(0), &bounds(EntryId::MAX)], &mut |row| {
            decode_pair(row.bytes(0)?).map(|pair| found.entry(pair.0).or_default().push(pair))
        })?;
        self.prefetched.extend(found);
        Ok(())
    }

    fn prefetch_entries(&mut self, ids: &[EntryId], each: &mut EachRow<'_>) -> Result<()> {
        let sql = "SELECT *, (SELECT wrapped FROM scopes WHERE scope = entries.scope) FROM entries WHERE id = ANY ($1)";
        self.run(sql, &[&Vec::from_iter(ids.iter().copied().map(signed))], each)
    }

    fn insert_scopes(&mut self, scopes: &[(Scope, Vec<u8>)]) -> Result<()> {
        let (scopes, keys): (Vec<_>, Vec<_>) = scopes.iter().map(|(scope, key)| (signed(scope.0), key)).unzip();
        let sql = "INSERT INTO scopes SELECT * FROM unnest($1::bigint[], $2::bytea[])";
        self.run(sql, &[&scopes, &keys], &mut |_| Ok(()))
    }

    fn insert(&mut self, entries: &[EntryRow]) -> Result<()> {
        self.write(entries, &Changes::new(), &[], &[])
    }

    fn purge(&mut self, _: &Head, _: &mut Head, changes: &Changes, gone: &[Pair]) -> Result<()> {
        self.prefetched.clear();
        self.summaries.clear();
        self.write(&[], changes, &[], &[])?;
        self.write(&[], &gone.iter().map(|pair| (*pair, false)).collect(), &[], &[])
    }

    fn reset(&mut self, last: EntryId) -> Result<()> {
        self.script(&format!("DELETE FROM tags; SELECT setval('ids', greatest(last_value, {last})) FROM ids"))
    }

    fn import(&mut self, pairs: &[Pair]) -> Result<()> {
        let added = |pairs: &[Pair]| pairs.iter().map(|pair| (*pair, true)).collect();
        pairs.chunks(IMPORT_PAIRS).try_for_each(|pairs| self.write(&[], &added(pairs), &[], &[]))
    }

    fn inspect(&mut self, _: &Head) -> Result<()> {
        // Pairs are compared page by page between the lowest and the highest possible one; these would be missed.
        let sql = format!("SELECT count(*) FROM tags WHERE length(pair) <> {}", crate::encoding::PAIR_BYTES);
        let malformed = || StoreError::Damaged("an index key is malformed".into());
        (self.sql().number(&sql)? == 0).then_some(()).ok_or_else(malformed)
    }

    fn commit(&mut self, batch: Batch<'_>) -> Result<()> {
        let heads: Vec<_> = batch.heads.iter().map(|(lane, head)| (*lane, head.seal(batch.root, *lane))).collect();
        if !heads.is_empty() {
            self.write(batch.entries, batch.changes, batch.spans, &heads)?;
        }
        self.failure.clone().map_or(Ok(()), Err)?;
        self.script("COMMIT").map_err(|error| match error {
            StoreError::Unavailable(cause) | StoreError::Database(cause) => StoreError::Unconfirmed(cause),
            certain => certain,
        })?;
        self.ended = true;
        for (scope, head) in &batch.heads {
            if let Some((_, summary)) = self.summaries.get_mut(scope) {
                summary.advance(&added_in(*scope, batch.changes), head);
            }
        }
        // Only a commit that wrote has made the draw durable; after a crash the server could hand it out again.
        if !heads.is_empty() && self.block.is_some() {
            *lock(&self.database.spare) = self.block.take();
        }
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        for (scope, (epoch, summary)) in self.summaries.drain() {
            lock(&self.database.summaries).put(epoch, scope, summary);
        }
        let mut connection = self.connection.take();
        if !self.ended {
            connection.take_if(|connection| connection.client.batch_execute("ROLLBACK").is_err());
        }
        self.database.pool.give_back(connection);
    }
}

fn added_in(scope: Scope, changes: &Changes) -> Vec<Pair> {
    let own = changes.range((Tag { scope, ..Scan::ALL.from.0 }, 0)..).take_while(|((tag, _), _)| tag.scope == scope);
    own.filter(|(_, added)| **added).map(|(pair, _)| *pair).collect()
}
