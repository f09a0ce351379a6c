//! Finds the order that a "stopped" medication write ends, when the write does not name one.

use chartgate_drugs::{doses_differ, routes_differ};

use crate::{Content, ExposureKey, Fact, Interval, Medication, Status, Support, When};

/// How well a stop fits a recorded order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum StopMatch {
    /// It is about another drug or another course.
    No,
    /// It may be this order's, but its amount, route, form or start says otherwise.
    Doubtful,
    /// Nothing but the wording differs.
    Agrees,
    SameWords,
}

/// What a stop does to the running orders.
pub(crate) enum Stopped<'a> {
    One(&'a Fact),
    /// It may be about any of these orders. The list is empty if it matches none.
    Unclear(Vec<&'a Fact>),
}

impl Support {
    /// Whether it says that a drug was stopped, without naming the order.
    pub(crate) fn stops_an_order(&self) -> bool {
        let (write, Some(order)) = (&self.write, self.order()) else { return false };
        let has_ended = || order.end.is_some() && self.stop_time() < self.at.as_second();
        write.replaces.is_none()
            && match write.status() {
                _ if self.is_dated_stop() => true,
                Status::Stopped => true,
                Status::Completed => order.start.is_none() || order.end.is_some(),
                Status::Cancelled | Status::OnHold => order.start.is_none(),
                Status::Active => order.start.is_none() && has_ended(),
                _ => false,
            }
    }

    /// Whether it can only be a stop. Other writes may describe a separate course, so they never end an order
    /// automatically.
    fn is_plain_stop(&self) -> bool {
        let is_only_an_end = self.order().is_some_and(|order| order.start.is_none() && order.end.is_some());
        let status = self.write.status();
        self.write.record.is_none() && (status == Status::Stopped || (status == Status::Completed && is_only_an_end))
    }

    /// Whether it is a separate source record with a stopped status and only a start date. That date may really be the
    /// stop's.
    fn is_dated_stop(&self) -> bool {
        self.write.record.is_some()
            && matches!(self.write.status(), Status::Stopped | Status::Cancelled | Status::OnHold)
            && self.order().is_some_and(|order| order.start.is_some() && order.end.is_none())
    }

    /// Whether it is a running order whose stop may already be recorded, as happens when a file lists the newest first.
    pub fn may_follow_its_stop(&self) -> bool {
        self.write.record.is_some() && self.is_running() && self.order().is_some_and(|order| order.start.is_some())
    }

    /// Whether it is a stop that is dated after the start of `order`, and may be about it.
    pub fn may_stop_earlier(&self, order: &Self) -> bool {
        self.is_dated_stop() && order.may_follow_its_stop() && self.is_after(order) && self.fit(order) != StopMatch::No
    }

    fn is_after(&self, other: &Self) -> bool {
        let starts = self.write.content.when().zip(other.write.content.when());
        starts.is_some_and(|(ours, theirs)| ours.earliest() > theirs.latest())
    }

    /// The key to look up for orders that are still running when this stop takes effect.
    pub fn stop_key(&self) -> Option<ExposureKey> {
        let key = self.meaning.ingredients.first().unwrap_or(&self.meaning.series);
        self.stops_an_order().then(|| ExposureKey::Drug(key.clone(), Interval { from: self.stop_time(), to: i64::MAX }))
    }

    pub(crate) fn stopped<'a>(&self, facts: impl Iterator<Item = &'a Fact>) -> Stopped<'a> {
        let mut fits: Vec<_> = facts.map(|fact| (self.fit(fact.primary()), fact)).collect();
        let best = fits.iter().map(|(fit, _)| *fit).max();
        fits.retain(|(fit, _)| Some(*fit) == best && *fit != StopMatch::No);
        match fits[..] {
            [(StopMatch::Agrees | StopMatch::SameWords, only)] if self.is_plain_stop() => Stopped::One(only),
            _ => Stopped::Unclear(fits.into_iter().map(|(_, fact)| fact).collect()),
        }
    }

    /// Whether `other` is the result of applying this same stop earlier.
    pub(crate) fn was_applied_to(&self, other: &Self) -> bool {
        let mut again = self.clone();
        again.fill_from_order(other);
        self.is_plain_stop()
            && self.order().is_some_and(|order| order.end.is_some())
            && again.write.episode == other.write.episode
            && again.same_statement(other)
    }

    /// Whether it ends that running order, and is not a source's whole new version of it.
    pub(crate) fn ends(&self, order: &Self) -> bool {
        matches!(self.write.status(), Status::Stopped | Status::Completed)
            && self.write.record.is_none()
            && order.is_running()
            && self.meaning.series == order.meaning.series
    }

    /// Fills the fields that this stop omits from the order that it ends, so that the course keeps its start and dose.
    pub(crate) fn fill_from_order(&mut self, earlier: &Self) {
        let (Content::Medication(stop), Some(order)) = (&mut self.write.content, earlier.order()) else { return };
        // A differently worded dose may include its own frequency, so the old frequency is copied only with the same
        // dose.
        let is_same_dose = stop.dose.is_none() || stop.dose == order.dose;
        for (field, value) in [
            (&mut stop.start, order.start.as_ref()),
            (&mut stop.route, order.route.as_ref()),
            (&mut stop.frequency, order.frequency.as_ref().filter(|_| is_same_dose)),
            (&mut stop.dose, order.dose.as_ref()),
        ] {
            *field = field.take().or_else(|| value.cloned());
        }
    }

    pub(crate) fn order(&self) -> Option<&Medication> {
        if let Content::Medication(order) = &self.write.content { Some(order) } else { None }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.order().is_some() && matches!(self.write.status(), Status::Active | Status::OnHold)
    }

    fn stop_time(&self) -> i64 {
        let end = self.order().and_then(|stop| When::parse(stop.end.as_deref()?));
        end.map_or(self.at.as_second(), |end| end.earliest())
    }

    fn fit(&self, other: &Self) -> StopMatch {
        let (Some(stop), Some(order), Some(taken)) = (self.order(), other.order(), other.write.taken()) else {
            return StopMatch::No;
        };
        let (ours, theirs) = (&self.meaning, &other.meaning);
        let is_same_drug = ours.series == theirs.series;
        let end = stop.end.as_deref().and_then(When::parse);
        let has_same_ingredients =
            is_same_drug || (!ours.ingredients.is_empty() && ours.ingredients == theirs.ingredients);
        let is_outside_course = taken.to < self.stop_time() || end.is_some_and(|end| end.latest() < taken.from);
        let is_already_on_hold = self.write.status() == Status::OnHold && other.write.status() == Status::OnHold;
        if !other.is_running() || !has_same_ingredients || is_outside_course || is_already_on_hold {
            return StopMatch::No;
        }
        if self.is_dated_stop() {
            // Hospitals cancel an order and enter it again with the same start, so only a later date suggests a stop.
            let is_later = self.is_after(other) || order.start.is_none();
            if is_later || self.write.status() != Status::Stopped {
                return if is_later { StopMatch::Doubtful } else { StopMatch::No };
            }
        }
        // A write with its own start describes a whole course. It can only match an order with that start and no end.
        let is_course = stop.start.is_some() && !self.is_plain_stop();
        match (self.write.content.when(), other.write.content.when()) {
            (_, theirs) if is_course && (theirs.is_none() || taken.to != i64::MAX) => return StopMatch::No,
            (Some(ours), Some(theirs)) if ours.latest() < theirs.earliest() => return StopMatch::No,
            // A later start with an end is a separate course. Without an end, the "start" may be the day of the stop.
            (Some(ours), Some(theirs)) if ours.earliest() > theirs.latest() => {
                return if end.is_some() { StopMatch::No } else { StopMatch::Doubtful };
            }
            (Some(_), None) => return StopMatch::Doubtful,
            _ => {}
        }
        let amounts = |order: &Medication| format!("{} {}", order.drug, order.dose.as_deref().unwrap_or_default());
        let routes = stop.route.as_ref().zip(order.route.as_ref());
        if !is_same_drug
            || ours.local != theirs.local
            || doses_differ(&amounts(stop), &amounts(order))
            || routes.is_some_and(|(ours, theirs)| routes_differ(ours, theirs))
        {
            return if is_course { StopMatch::No } else { StopMatch::Doubtful };
        }
        let detail = |support: &Self| chartgate_terms::fold(&support.write.content.detail());
        if stop.dose.is_some() && detail(self) == detail(other) { StopMatch::SameWords } else { StopMatch::Agrees }
    }
}
