//! A bounded pool of connections that replaces those the server has dropped.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use postgres::{Client, Statement};

use super::url::Target;
use crate::StoreError;
use crate::cache::lock;
use crate::error::Result;

const CONNECTIONS_MAX: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);
/// Every query follows an index, so no plan needs statistics, and none made while a table was small can go bad.
const SETTINGS: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
    SET lock_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(super) struct Pool {
    pub target: Target,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    lent: usize,
}

pub(super) struct Connection {
    pub client: Client,
    statements: HashMap<String, Statement>,
}

impl Pool {
    pub fn new(target: Target) -> Self {
        Self { target, state: Mutex::default(), returned: Condvar::new() }
    }

    /// A connection on which `first` has run. It must be given back, even if broken.
    pub fn lend(&self, first: &str) -> Result<Connection> {
        let waited =
            self.returned.wait_timeout_while(lock(&self.state), PATIENCE, |state| state.lent >= CONNECTIONS_MAX);
        let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        if waited.timed_out() {
            return Err(StoreError::Unavailable("every connection is busy".into()));
        }
        state.lent += 1;
        let idle = state.idle.pop();
        drop(state);
        let start = |mut connection: Connection| Ok(connection.client.batch_execute(first).map(|()| connection)?);
        let started = idle.map(start).filter(Result::is_ok).unwrap_or_else(|| self.connect().and_then(start));
        started.inspect_err(|_| self.give_back(None))
    }

    pub fn give_back(&self, connection: Option<Connection>) {
        let mut state = lock(&self.state);
        state.lent -= 1;
        state.idle.extend(connection);
        self.returned.notify_one();
    }

    pub fn connect(&self) -> Result<Connection> {
        let mut client = self.target.config.connect(self.target.tls.clone())?;
        client.batch_execute(&format!("SET search_path = \"{}\"; {SETTINGS}", self.target.schema))?;
        Ok(Connection { client, statements: HashMap::default() })
    }
}

impl Drop for Pool {
    /// Closing a connection blocks, which panics on an async runtime's thread, where the last handle may well die.
    fn drop(&mut self) {
        let idle = std::mem::take(&mut lock(&self.state).idle);
        std::thread::scope(|scope| drop(scope.spawn(|| drop(idle))));
    }
}

impl Connection {
    pub fn prepare(&mut self, sql: &str) -> Result<Statement, postgres::Error> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(sql)?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}
