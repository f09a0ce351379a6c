//! Reading and writing the `tags` table.

use crate::db::{EntryRow, Session, Value};
use crate::encoding::{changes_of, decode_pair, encode_pair};
use crate::error::{Result, StoreError};
use crate::model::{Change, Pair, Scan};

/// Keeps one statement to a few hundred kilobytes.
const STATEMENT_PAIRS_MAX: usize = 16_384;
/// 48 bytes each.
const REBUILD_CHANGES_MAX: usize = 1 << 19;

pub(crate) fn scan(session: &mut dyn Session, scan: &Scan) -> Result<Vec<Pair>> {
    // Given a bare parameter as its limit, SQLite would plan the query again each time.
    let sql = match scan.reverse {
        false => "SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2 ORDER BY pair LIMIT CAST($3 AS bigint)",
        true => "SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2 ORDER BY pair DESC LIMIT CAST($3 AS bigint)",
    };
    let (from, to) = (encode_pair(&scan.from), encode_pair(&scan.to));
    let parameters = [Value::Bytes(&from), Value::Bytes(&to), Value::Number(scan.limit as u64)];
    session.rows(sql, &parameters, |row| decode_pair(row.bytes(0)?))
}

/// Every pair in these ranges, ascending, in one round trip. Limits are ignored.
pub(crate) fn scan_many(session: &mut dyn Session, scans: impl Iterator<Item = Scan>) -> Result<Vec<Pair>> {
    let keys = Vec::from_iter(scans.map(|scan| [encode_pair(&scan.from), encode_pair(&scan.to)]));
    let bounds = Vec::from_iter(keys.iter().map(|[from, to]| [Value::Bytes(from), Value::Bytes(to)]));
    let mut pairs = Vec::new();
    session.query_for_each("SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2", &bounds, &mut |row| {
        decode_pair(row.bytes(0)?).map(|pair| pairs.push(pair))
    })?;
    pairs.sort_unstable();
    Ok(pairs)
}

/// Goes through the whole table, and checks that it is in order.
pub(crate) fn each_pair(session: &mut dyn Session, mut each: impl FnMut(Pair)) -> Result<()> {
    let mut last = None;
    session.query("SELECT pair FROM tags ORDER BY pair", &[], &mut |row| {
        let pair = decode_pair(row.bytes(0)?)?;
        if last.replace(pair) >= Some(pair) {
            return Err(StoreError::Damaged("the index is out of order".into()));
        }
        each(pair);
        Ok(())
    })
}

/// Makes the additions, then the removals. It is fastest if they are sorted.
pub(crate) fn write(session: &mut dyn Session, changes: impl Iterator<Item = Change>) -> Result<()> {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (pair, is_added) in changes {
        if is_added { &mut added } else { &mut removed }.push(encode_pair(&pair));
    }
    added.chunks(STATEMENT_PAIRS_MAX).try_for_each(|keys| session.insert_tags(keys))?;
    removed.chunks(STATEMENT_PAIRS_MAX).try_for_each(|keys| session.delete_tags(keys))
}

/// Fills an empty table from the log.
#[derive(Default)]
pub(crate) struct Rebuild(Vec<Change>);

impl Rebuild {
    /// Entries must come in order of their ids.
    pub fn add(&mut self, session: &mut dyn Session, rows: &[EntryRow]) -> Result<()> {
        for change in rows.iter().flat_map(|row| changes_of(row.scope, row.id, &row.ops)) {
            self.0.push(change?);
        }
        if self.0.len() >= REBUILD_CHANGES_MAX { self.flush(session) } else { Ok(()) }
    }

    pub fn flush(&mut self, session: &mut dyn Session) -> Result<()> {
        self.0.sort_unstable();
        write(session, self.0.drain(..))
    }
}
