//! Brings indexes up to their heads: any number of lanes in two queries.

use std::sync::Arc;

use foldhash::HashMap;

use super::Index;
use super::run::Run;
use crate::Scope;
use crate::db::{Session, Value};
use crate::encoding::Op;
use crate::error::Result;
use crate::head::Head;
use crate::model::Pair;

/// An index on its way to a head, with the pairs and the number of the entries read so far.
struct Behind {
    index: Index,
    head: Head,
    is_new: bool,
    pairs: Vec<Pair>,
    entries: u64,
}

impl Index {
    /// Whether reading further entries is all it takes to reach `head`.
    pub fn leads_to(&self, head: &Head) -> bool {
        self.head.edition == head.edition && self.head.last <= head.last
    }

    /// The index of each lane at its head, from an earlier one that leads there if there is one.
    pub fn load_all(session: &mut dyn Session, lanes: Vec<(Scope, Head, Option<Arc<Self>>)>) -> Result<Vec<Arc<Self>>> {
        let (mut loaded, mut behind) = (Vec::with_capacity(lanes.len()), HashMap::default());
        for (lane, head, earlier) in lanes {
            let is_new = earlier.is_none();
            let index = match earlier {
                Some(index) if (index.head.last, index.head.entries) == (head.last, head.entries) => {
                    loaded.push(index);
                    continue;
                }
                Some(index) => Arc::unwrap_or_clone(index),
                None => Self { head: Head { last: head.indexed, ..head }, ..Self::empty(lane) },
            };
            behind.insert(lane, Behind { index, head, is_new, pairs: Vec::new(), entries: 0 });
        }
        read_runs(session, &mut behind)?;
        read_tails(session, &mut behind)?;
        for (lane, Behind { mut index, head, is_new, pairs, entries }) in behind {
            if is_new {
                index.tail_entries = entries;
            } else if index.head.entries + entries != head.entries {
                // The database has lost commits that this process saw, as an asynchronous standby can.
                loaded.extend(Self::load_all(session, vec![(lane, head, None)])?);
                continue;
            }
            index.push(pairs, &head);
            loaded.push(Arc::new(index));
        }
        Ok(loaded)
    }
}

fn read_runs(session: &mut dyn Session, behind: &mut HashMap<Scope, Behind>) -> Result<()> {
    let new = behind.iter().filter(|(_, lane)| lane.is_new && lane.head.indexed > 0);
    let lanes: Vec<_> = new.map(|(lane, _)| [Value::Number(lane.0)]).collect();
    session.query_for_each("SELECT * FROM runs WHERE lane = $1", &lanes, &mut |row| {
        let run = Run::read(row)?;
        if let Some((lane, id)) = run.stored_as
            && let Some(Behind { index, .. }) = behind.get_mut(&lane)
        {
            index.last_run = index.last_run.max(id);
            index.stored.push(Arc::new(run));
        }
        Ok(())
    })
}

fn read_tails(session: &mut dyn Session, behind: &mut HashMap<Scope, Behind>) -> Result<()> {
    let is_serial = session.is_serial();
    let sql = match is_serial {
        true => "SELECT $1, id, scope, ops FROM entries WHERE id > $2 AND id <= $3",
        false => "SELECT $1, id, scope, ops FROM entries WHERE (scope, id) > ($1, $2) AND (scope, id) <= ($1, $3)",
    };
    let unread = behind.iter().filter(|(_, lane)| lane.index.head.last < lane.head.last);
    let ranges: Vec<_> = unread
        .map(|(lane, Behind { index, head, .. })| [lane.0, index.head.last, head.last].map(Value::Number))
        .collect();
    session.query_for_each(sql, &ranges, &mut |row| {
        let Some(Behind { pairs, entries, .. }) = behind.get_mut(&Scope(row.number(0)?)) else { return Ok(()) };
        *entries += 1;
        for op in Op::decode_all(Scope(row.number(2)?), row.bytes(3)?) {
            let pair = match op? {
                Op::Add(tag) => (tag, row.number(1)?),
                Op::Remove(pair) => pair,
                Op::Blob(_) => continue,
            };
            pairs.extend(Some(pair).filter(|(tag, _)| is_serial || tag.scope != Scope::SYSTEM));
        }
        Ok(())
    })
}
