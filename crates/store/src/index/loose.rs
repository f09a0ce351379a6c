//! The system scope's pairs where each scope has a lane. Any lane's entries add them, under no common lock, so each is
//! a row of its own.

use foldhash::HashMap;

use crate::db::{Session, Value};
use crate::encoding::{PAIR_BYTES, decode_pair, encode_pair};
use crate::error::Result;
use crate::model::Pair;
use crate::{Scan, StoreError, Tag};

/// Tags whose pairs a transaction has fetched.
#[derive(Default)]
pub(crate) struct Fetched(HashMap<Tag, Vec<Pair>>);

impl Fetched {
    pub fn scan(&self, session: &mut dyn Session, scan: &Scan) -> Result<Vec<Pair>> {
        if let Some(pairs) = self.0.get(&scan.from.0).filter(|_| scan.from.0 == scan.to.0) {
            let pairs = pairs.iter().copied().filter(|pair| (scan.from..=scan.to).contains(pair));
            return Ok(match scan.reverse {
                true => pairs.rev().take(scan.limit).collect(),
                false => pairs.take(scan.limit).collect(),
            });
        }
        let order = if scan.reverse { "DESC" } else { "ASC" };
        let sql = format!("SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2 ORDER BY pair {order} LIMIT $3");
        let (from, to) = (encode_pair(&scan.from), encode_pair(&scan.to));
        let parameters = [Value::Bytes(&from), Value::Bytes(&to), Value::Number(scan.limit as u64)];
        session.rows(&sql, &parameters, |row| decode_pair(row.bytes(0)?))
    }

    pub fn fetch(&mut self, session: &mut dyn Session, tags: Vec<Tag>) -> Result<()> {
        let missing = tags.into_iter().filter(|tag| !self.0.contains_key(tag));
        let mut found: HashMap<Tag, Vec<Pair>> = missing.map(|tag| (tag, Vec::new())).collect();
        let scans = found.keys().map(|tag| Scan::tag(*tag));
        let bounds: Vec<_> = scans.map(|scan| [encode_pair(&scan.from), encode_pair(&scan.to)]).collect();
        let bounds: Vec<_> = bounds.iter().map(|[from, to]| [Value::Bytes(from), Value::Bytes(to)]).collect();
        session.query_for_each("SELECT pair FROM tags WHERE pair BETWEEN $1 AND $2", &bounds, &mut |row| {
            decode_pair(row.bytes(0)?).map(|pair| found.entry(pair.0).or_default().push(pair))
        })?;
        found.values_mut().for_each(|pairs| pairs.sort_unstable());
        self.0.extend(found);
        Ok(())
    }
}

pub(crate) fn add(session: &mut dyn Session, pairs: impl Iterator<Item = Pair>) -> Result<()> {
    let keys: Vec<_> = pairs.map(|pair| encode_pair(&pair)).collect();
    session.insert("tags", keys.iter().map(|key| [Value::Bytes(key)]))
}

/// Adds the pairs that come with `true`, then removes the others.
pub(crate) fn change(session: &mut dyn Session, changes: impl Iterator<Item = (Pair, bool)>) -> Result<()> {
    let (added, removed): (Vec<_>, Vec<_>) = changes.partition(|(_, is_added)| *is_added);
    add(session, added.into_iter().map(|(pair, _)| pair))?;
    let sql = "DELETE FROM tags WHERE pair = $1";
    removed.iter().try_for_each(|(pair, _)| session.execute(sql, &[Value::Bytes(&encode_pair(pair))]))
}

/// Finds rows that no scan would.
pub(crate) fn check(session: &mut dyn Session) -> Result<()> {
    let malformed = session.number(&format!("SELECT count(*) FROM tags WHERE length(pair) <> {PAIR_BYTES}"))?;
    (malformed == 0).then_some(()).ok_or_else(|| StoreError::Damaged("an index key is malformed".into()))
}
