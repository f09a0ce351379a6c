//! A whole write as one statement, which fails unless the heads are still those that were assumed.

use super::pending::{Pending, Statement};
use crate::Scope;
use crate::db::{SealedHeads, signed};
use crate::head::Head;

/// With what is pending, unless that is more than inserts or `new` has other lanes than `old`.
pub(super) fn statement(old: &SealedHeads, new: &[(Scope, Vec<u8>)], pending: &mut Pending) -> Option<Statement> {
    if pending.has_statements() || !lanes(&old.lanes).eq(lanes(new)) {
        return None;
    }
    // One index scan locks the rows in order. A join with the arrays would leave that to the planner.
    let own = |heads| format!("substr({heads}::bytea, {0} * (width_bucket(lane, $1) - 1) + 1, {0})", Head::BYTES);
    let swap = format!(
        "swapped AS (UPDATE heads SET head = {} WHERE lane = ANY ($1::bigint[]) AND head = {} RETURNING 1)",
        own("$3"),
        own("$2")
    );
    let check = "SELECT overtaken() WHERE CASE WHEN (SELECT count(*) FROM swapped) = cardinality($1)
                 THEN system_head() IS DISTINCT FROM $4 ELSE true END";
    let joined = |heads: &[(Scope, Vec<u8>)]| Vec::from_iter(heads.iter().map(|(_, head)| head.as_slice())).concat();
    let mut statement = Statement::new(check, &[]);
    statement.parameters = vec![
        Box::new(Vec::from_iter(lanes(new))),
        Box::new(joined(&old.lanes)),
        Box::new(joined(new)),
        Box::new(old.system.clone()),
    ];
    Some(pending.take_inserts_into(statement, vec![swap]))
}

fn lanes(heads: &[(Scope, Vec<u8>)]) -> impl Iterator<Item = i64> {
    heads.iter().map(|(lane, _)| signed(lane.0))
}
