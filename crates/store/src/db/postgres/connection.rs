//! A blocking connection that sends several statements in one round trip.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures_util::{FutureExt, StreamExt};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Error};

use super::pending::Statement;
use super::url::Target;
use crate::StoreError;
use crate::db::session::EachRow;
use crate::error::Result;

/// Every query follows an index, so no plan needs statistics, and none made while a table was small can go bad.
/// Each statement of a write must see what was committed before a lock was won.
const SETTINGS: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// The server ends a write that is idle for this long, so a frozen gateway keeps others waiting for under a second.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_millis(600);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const ROWS_AT_ONCE_MAX: usize = 256;

pub(super) struct Connection {
    // In the order in which they must end.
    client: Client,
    prepared: HashMap<String, tokio_postgres::Statement>,
    socket: Socket,
    /// When the last request that was answered was sent. The server has not been idle for longer.
    pub last_answer: Instant,
}

/// Moves bytes only while its runtime is blocked on.
struct Socket {
    runtime: Runtime,
    task: JoinHandle<Result<(), Error>>,
}

/// An error, and how many statements had been answered before it.
pub(super) type Failure = (Error, usize);

impl Connection {
    pub fn open(target: &Target) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| StoreError::Unavailable(error.to_string()))?;
        let (client, socket) =
            runtime.block_on(target.config.connect(target.tls.clone())).map_err(super::convert::not_connected)?;
        let socket = Socket { task: runtime.spawn(socket), runtime };
        let connection = Self { client, prepared: HashMap::default(), socket, last_answer: Instant::now() };
        let idle_timeout = format!("SET idle_in_transaction_session_timeout = {}", IDLE_TIMEOUT.as_millis());
        connection.script(&format!("SET search_path = \"{}\"; {idle_timeout}; {SETTINGS}", target.schema))?;
        Ok(connection)
    }

    pub fn script(&self, sql: &str) -> Result<(), Error> {
        self.socket.runtime.block_on(self.client.batch_execute(sql))
    }

    /// Gives the last statement's rows to `each`, whose own error is the inner one.
    pub fn run(&mut self, statements: &[Statement], each: &mut EachRow<'_>) -> Result<Result<()>, Failure> {
        let Self { client, prepared, socket: Socket { runtime, .. }, last_answer } = self;
        for Statement { sql, .. } in statements {
            if !prepared.contains_key(sql) {
                prepared.insert(sql.clone(), runtime.block_on(client.prepare(sql)).map_err(|error| (error, 0))?);
            }
        }
        let (sent, mut requests) = (Instant::now(), Vec::with_capacity(statements.len()));
        for Statement { sql, parameters } in statements {
            let parameters = parameters.iter().map(|parameter| &**parameter as &dyn ToSql);
            let mut request = Box::pin(client.query_raw(&prepared[sql], parameters));
            // The first poll queues it. If that fails, no COMMIT may follow.
            request.as_mut().now_or_never().transpose().map_err(|error| (error, 0))?;
            requests.push(request);
        }
        for (answered, request) in requests.into_iter().enumerate() {
            let rows = runtime.block_on(request).map_err(|error| (error, answered))?;
            let mut rows = std::pin::pin!(rows.ready_chunks(ROWS_AT_ONCE_MAX));
            while let Some(ready) = runtime.block_on(rows.next()) {
                for row in ready {
                    let row = row.map_err(|error| (error, answered))?;
                    if answered + 1 == statements.len()
                        && let Err(error) = each(&row)
                    {
                        return Ok(Err(error));
                    }
                }
            }
        }
        *last_answer = sent;
        Ok(Ok(()))
    }
}

impl Drop for Socket {
    /// Lets the driver say goodbye, or the server would log a broken connection.
    fn drop(&mut self) {
        drop(self.runtime.block_on(async { tokio::time::timeout(CLOSE_TIMEOUT, &mut self.task).await }));
    }
}
