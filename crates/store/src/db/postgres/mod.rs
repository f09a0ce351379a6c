//! PostgreSQL: writers lock the heads of their scopes and nothing else, so different patients proceed in parallel.
//!
//! The usual write takes two round trips: one begins and locks, and one inserts and commits.

mod connection;
mod convert;
mod heartbeat;
mod pending;
mod pool;
mod url;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{ArcMutexGuard, Mutex, MutexGuard, RawMutex};
use tokio_postgres::error::SqlState;

use self::connection::{Connection, Failure, IDLE_TIMEOUT};
use self::pending::{Pending, Statement};
use self::pool::{Pool, PooledSlot};
use self::url::Target;
use super::session::{Access, Database, EachRow, SealedHeads, Session, Value, signed};
use crate::crash_points::crash_point;
use crate::error::Result;
use crate::{EntryId, Scope, StoreError};

/// Ids are drawn from the sequence in blocks of this size.
const BLOCK_IDS: u64 = 256;
/// A block's rest serves later transactions for this long, which keeps ids roughly in order of time across gateways.
const BLOCK_LIFE: Duration = Duration::from_millis(200);

/// A write that has been idle for this long sends a sign of life.
const KEEP_ALIVE: Duration = Duration::from_millis(150);
/// As the server's `lock_timeout`.
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

const TABLES: &str = include_str!("tables.sql");
const NO_IDLE_LIMIT: &str = "SET LOCAL idle_in_transaction_session_timeout = 0";

pub(super) struct Postgres {
    target: Target,
    pool: Pool,
    spare: Mutex<Vec<Block>>,
    /// For the system's partition. If several of a frozen gateway's writes queued for it, each would hold it in turn.
    system_lock: Arc<Mutex<()>>,
}

struct Block {
    ids: Range<EntryId>,
    drawn: Instant,
}

struct Transaction {
    database: Arc<Postgres>,
    access: Access,
    connection: PooledSlot,
    pending: Pending,
    /// Whether the server has heard of it, and it has not ended.
    is_open: bool,
    /// The first error. The server refuses everything after it, and answers COMMIT by rolling back.
    failure: Option<StoreError>,
    lost_race: bool,
    began: Instant,
    was_slow: bool,
    system_lock: Option<ArcMutexGuard<RawMutex, ()>>,
    highest_lock: Option<Scope>,
    block: Option<Block>,
    has_entries: bool,
}

impl Postgres {
    pub fn open(url: &str) -> Result<Self> {
        heartbeat::start();
        Ok(Self {
            target: Target::parse(url)?,
            pool: Pool::new(),
            spare: Mutex::default(),
            system_lock: Arc::default(),
        })
    }

    /// Removes the store's schema and everything in it.
    pub fn destroy(&self) -> Result<()> {
        let sql = format!("DROP SCHEMA IF EXISTS \"{}\" CASCADE", self.target.schema);
        Ok(Connection::open(&self.target)?.script(&sql)?)
    }

    /// The spare block that starts soonest above `after`.
    fn take_spare(&self, after: EntryId) -> Option<Block> {
        let mut spare = self.spare.lock();
        spare.retain(|block| !block.ids.is_empty() && block.drawn.elapsed() < BLOCK_LIFE);
        let fitting = spare.iter().enumerate().filter(|(_, block)| block.ids.start > after);
        let (at, _) = fitting.min_by_key(|(_, block)| block.ids.start)?;
        Some(spare.swap_remove(at))
    }
}

impl Database for Postgres {
    fn lock_writer(&self) -> Option<MutexGuard<'_, ()>> {
        None
    }

    fn begin(self: Arc<Self>, access: Access) -> Result<Box<dyn Session>> {
        let connection = self.pool.get()?;
        let (pending, is_open, failure, lost_race, highest_lock, block, has_entries) = Default::default();
        Ok(Box::new(Transaction {
            database: self,
            access,
            connection,
            pending,
            is_open,
            failure,
            lost_race,
            began: Instant::now(),
            was_slow: false,
            system_lock: None,
            highest_lock,
            block,
            has_entries,
        }))
    }

    fn wipe(&self) -> Result<()> {
        let connection = Connection::open(&self.target)?;
        // While this waits for a long reader, everyone else waits behind it.
        connection.script("SET lock_timeout = '3s'")?;
        connection.script("VACUUM FULL scopes").map_err(|_| StoreError::NotScrubbed)
    }
}

impl Transaction {
    fn sql(&mut self) -> &mut dyn Session {
        self
    }

    fn ask(&mut self, statement: Statement, each: &mut EachRow<'_>) -> Result<()> {
        self.pending.push(statement, 0);
        self.send(each)
    }

    fn send_if_full(&mut self) -> Result<()> {
        if self.pending.is_full() { self.send(&mut |_| Ok(())) } else { Ok(()) }
    }

    /// Sends what is pending, and gives the last statement's rows to `each`.
    fn send(&mut self, each: &mut EachRow<'_>) -> Result<()> {
        let statements = self.due();
        self.run(&statements, each)
    }

    /// What is pending, after whatever begins the transaction.
    fn due(&mut self) -> Vec<Statement> {
        let opening: &[&str] = match self.access {
            _ if self.is_open => &[],
            Access::Read => &["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", NO_IDLE_LIMIT],
            Access::Write => &["BEGIN"],
        };
        opening.iter().map(|sql| Statement::new(sql, &[])).chain(self.pending.take()).collect()
    }

    fn run(&mut self, statements: &[Statement], each: &mut EachRow<'_>) -> Result<()> {
        self.attempt(|connection| connection.run(statements, each))?.unwrap_or_else(|(error, _)| Err(self.fail(error)))
    }

    /// The outer error means that nothing was sent.
    fn attempt<T>(
        &mut self,
        mut work: impl FnMut(&mut Connection) -> Result<T, Failure>,
    ) -> Result<Result<T, Failure>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        // Otherwise a commit on a transaction that has timed out would have an unknown outcome.
        self.keep_alive()?;
        let is_first = !std::mem::replace(&mut self.is_open, true);
        match self.connection.0.as_mut().map(&mut work) {
            // The server may have dropped an idle connection.
            Some(Err((_, 0))) if is_first => self.connection.0 = None,
            Some(outcome) => return Ok(outcome),
            None => {}
        }
        let connection = Connection::open(&self.database.target);
        Ok(work(self.connection.0.insert(connection.inspect_err(|error| self.failure = Some(error.clone()))?)))
    }

    /// Runs statements whose last one commits.
    fn finish(&mut self, statements: &[Statement]) -> Result<()> {
        crash_point();
        let outcome = self.attempt(|connection| connection.run(statements, &mut |_| Ok(())))?;
        crash_point();
        if let Err((error, answered)) = outcome {
            let rolled_back = [SqlState::T_R_SERIALIZATION_FAILURE, SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT];
            let is_outdated = error.code().is_some_and(|code| rolled_back.contains(code));
            let was_refused = (answered + 1 < statements.len() && error.as_db_error().is_some()) || is_outdated;
            return Err(match self.fail(error) {
                StoreError::Unavailable(cause) | StoreError::Database(cause) if !was_refused => {
                    (self.lost_race, self.was_slow) = (false, false);
                    StoreError::Unconfirmed(cause)
                }
                certain => certain,
            });
        }
        self.is_open = false;
        // Only a commit that wrote has made the draw durable; after a crash the server could hand it out again.
        self.database.spare.lock().extend(self.block.take().filter(|_| self.has_entries));
        Ok(())
    }

    fn fail(&mut self, error: tokio_postgres::Error) -> StoreError {
        let code = error.code().map(|code| code.code());
        let was_idle = self.connection.0.as_ref().is_some_and(|it| it.last_answer.elapsed() >= IDLE_TIMEOUT);
        // The server's last words can be lost with the connection.
        let timed_out = code == Some("25P03") || (code.is_none() && was_idle);
        // A process that was stopped may stop again, and must not then hold its locks for longer.
        self.was_slow = timed_out && !heartbeat::was_stopped_since(self.began);
        self.lost_race = timed_out || matches!(code, Some("40001" | "40P01" | "55P03"));
        self.failure.insert(error.into()).clone()
    }

    /// A transaction that holds other locks must not wait, for the same reason as at the server.
    fn take_system_lock(&mut self) -> Result<()> {
        let (started, may_wait) = (Instant::now(), self.highest_lock.is_none());
        loop {
            let wait = if may_wait { KEEP_ALIVE } else { Duration::ZERO };
            self.system_lock = self.database.system_lock.try_lock_arc_for(wait);
            if self.system_lock.is_some() {
                return Ok(());
            } else if !may_wait || started.elapsed() > LOCK_TIMEOUT {
                self.lost_race = true;
                return Err(self.failure.insert(StoreError::lost_race()).clone());
            }
            self.keep_alive()?;
        }
    }
}

impl Session for Transaction {
    fn query(&mut self, sql: &str, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
        self.ask(Statement::new(sql, parameters), each)
    }

    fn query_many(&mut self, sql: &str, width: usize, parameters: &[Value<'_>], each: &mut EachRow<'_>) -> Result<()> {
        self.ask(Statement::for_each(sql, width, parameters), each)
    }

    fn execute(&mut self, sql: &str, parameters: &[Value<'_>]) -> Result<()> {
        self.pending.push(Statement::new(sql, parameters), parameters.iter().map(Value::bytes).sum());
        self.send_if_full()
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.send(&mut |_| Ok(()))?;
        self.attempt(|connection| connection.script(sql).map_err(|error| (error, 0)))?
            .map_err(|(error, _)| self.fail(error))
    }

    fn insert_many(&mut self, table: &'static str, width: usize, values: &[Value<'_>]) -> Result<()> {
        self.has_entries |= table == "entries";
        self.pending.insert(table, width, values);
        self.send_if_full()
    }

    fn insert_tags(&mut self, keys: &[Vec<u8>]) -> Result<()> {
        self.insert_many("tags", 1, &Vec::from_iter(keys.iter().map(|key| Value::Bytes(key))))
    }

    fn delete_tags(&mut self, keys: &[Vec<u8>]) -> Result<()> {
        let sql = "DELETE FROM tags WHERE pair = ANY ($1)".to_owned();
        self.pending
            .push(Statement { sql, parameters: vec![Box::new(keys.to_vec())] }, keys.iter().map(Vec::len).sum());
        self.send_if_full()
    }

    fn commit(&mut self) -> Result<()> {
        self.pending.push(Statement::new("COMMIT", &[]), 0);
        let statements = self.due();
        self.finish(&statements)
    }

    fn has_tables(&mut self) -> Result<bool> {
        let schema = &self.database.target.schema;
        let sql = format!("SELECT count(*) FROM pg_tables WHERE schemaname = '{schema}' AND tablename = 'meta'");
        Ok(self.sql().number(&sql)? > 0)
    }

    fn create_tables(&mut self) -> Result<bool> {
        let schema = self.database.target.schema.clone();
        self.script(&format!("{NO_IDLE_LIMIT}; SELECT pg_advisory_xact_lock(hashtext('chartgate {schema}'))"))?;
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

    /// Operators add indexes and triggers of their own, for monitoring and replication.
    fn check_tables(&mut self) -> Result<()> {
        Ok(())
    }

    fn skip_ids_to(&mut self, last: EntryId) -> Result<()> {
        self.script(&format!("SELECT setval('ids', greatest(last_value, {last})) FROM ids"))
    }

    fn is_serial(&self) -> bool {
        false
    }

    fn heads(&mut self, partitions: &[Scope]) -> Result<SealedHeads> {
        if self.access == Access::Write && self.system_lock.is_none() && partitions.contains(&Scope::SYSTEM) {
            self.take_system_lock()?;
        }
        let locking = match self.access {
            Access::Read => "",
            // Waiting out of order could deadlock. Failing instead runs the write again, with its locks in order.
            Access::Write if partitions.iter().min().copied() < self.highest_lock => "FOR UPDATE NOWAIT",
            Access::Write => "FOR UPDATE",
        };
        self.highest_lock = self.highest_lock.max(partitions.iter().max().copied());
        let sql = format!(
            "SELECT * FROM (SELECT lane, head FROM heads WHERE lane = ANY ($1) ORDER BY lane {locking}) AS wanted
             UNION ALL SELECT -1, coalesce(system_head(), '')"
        );
        let partitions = Box::new(Vec::from_iter(partitions.iter().map(|partition| signed(partition.0))));
        let mut heads = SealedHeads::default();
        self.ask(Statement { sql, parameters: vec![partitions] }, &mut |row| {
            match (row.number(0)?, row.bytes(1)?.to_vec()) {
                (u64::MAX, head) => heads.system = Some(head),
                (partition, head) => heads.partitions.push((Scope(partition), head)),
            }
            Ok(())
        })?;
        Ok(heads)
    }

    fn exclude_writers(&mut self) -> Result<()> {
        self.script(&format!("{NO_IDLE_LIMIT}; LOCK heads, meta IN EXCLUSIVE MODE"))
    }

    fn lost_race(&self) -> bool {
        self.lost_race
    }

    fn keep_alive(&mut self) -> Result<()> {
        let is_timed = self.is_open && self.access == Access::Write && self.failure.is_none();
        let due = self.connection.0.as_mut().filter(|it| is_timed && it.last_answer.elapsed() >= KEEP_ALIVE);
        let Some(connection) = due else { return Ok(()) };
        let sent = Instant::now();
        connection.script("SELECT").map(|()| connection.last_answer = sent).map_err(|error| self.fail(error))
    }

    fn was_slow(&self) -> bool {
        self.was_slow
    }

    fn set_idle_timeout(&mut self, silence: Duration) -> Result<()> {
        self.script(&format!("SET LOCAL idle_in_transaction_session_timeout = {}", silence.as_millis()))
    }

    fn next_id(&mut self, after: EntryId) -> Result<EntryId> {
        self.keep_alive()?;
        let own = self.block.take().filter(|block| !block.ids.is_empty() && block.ids.start > after);
        let block = match own.or_else(|| self.database.take_spare(after)) {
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
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.connection.0.take_if(|connection| match self.is_open {
            true => connection.script("ROLLBACK").is_err(),
            false => self.failure.is_some() && !self.lost_race,
        });
    }
}
