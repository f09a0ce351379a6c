//! Copies SQLite's write-ahead log into the database file on another thread, so that commits seldom wait for that.

use std::thread::JoinHandle;

use rusqlite::Connection;

const DUE_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct WalCheckpointer {
    logged_bytes: usize,
    thread: Option<JoinHandle<()>>,
}

impl WalCheckpointer {
    /// Notes a commit that is about to be made, and says whether to start after it.
    pub fn expect(&mut self, bytes: usize) -> bool {
        self.logged_bytes += bytes;
        let is_due = self.logged_bytes >= DUE_BYTES;
        if is_due {
            // The log starts over only once a commit has copied all of it, which it cannot do beside this thread.
            self.wait();
            self.logged_bytes = 0;
        }
        is_due
    }

    pub fn start(&mut self, connection: Connection) {
        let checkpoint = move || drop(connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)"));
        self.wait();
        self.thread = std::thread::Builder::new().spawn(checkpoint).ok();
    }

    fn wait(&mut self) {
        drop(self.thread.take().map(JoinHandle::join));
    }
}

impl Drop for WalCheckpointer {
    fn drop(&mut self) {
        self.wait();
    }
}
