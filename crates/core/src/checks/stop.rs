//! Opens a conflict on each order that an ambiguous stop may refer to, so that none of them looks certainly active.

use super::CheckOutput;
use crate::chart::CheckInput;
use crate::placement::Placement;
use crate::stop::Stopped;
use crate::{Conflict, Party, codes};

pub(super) fn check(case: &CheckInput<'_>, placement: Placement<'_>, found: &mut CheckOutput) {
    let support = case.support();
    if !matches!(placement, Placement::New) {
        return;
    }
    let neighbours = || case.chart.neighbours.iter().filter(|fact| fact.is_current());
    for stop in neighbours().filter(|fact| fact.primary().may_stop_earlier(support)) {
        let (order, id) = (&support.write.content, stop.id());
        let message = format!("{order} still runs, and the later fact {id}, {}, may have stopped it", stop.content());
        let parties = [Party::Fact(support.entry), Party::Fact(id)];
        found.conflicts.push(Conflict::new(codes::STOP_UNCLEAR.says(message).on("drug"), parties, Some(id)));
    }
    if !support.stops_an_order() {
        return;
    }
    let orders = match support.stopped(neighbours()) {
        Stopped::One(order) => vec![order],
        Stopped::Unclear(orders) => orders,
    };
    for order in orders {
        let (stop, id) = (&support.write.content, order.id());
        let message =
            format!("{stop} is not taken now, and that may mean fact {id}, {}, which still runs", order.content());
        let parties = [Party::Fact(id), Party::Fact(support.entry)];
        found.conflicts.push(Conflict::new(codes::STOP_UNCLEAR.says(message).on("drug"), parties, Some(id)));
    }
}
