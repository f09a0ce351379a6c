//! Which order a stop ends, when it does not name one.

use chartgate_drugs::{doses_differ, routes_differ};

use crate::{Content, Exposure, Fact, Interval, Medication, Status, Support, When};

/// How well a stop fits a recorded order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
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
    /// It may be about any of these. There are none if it is about no recorded order.
    Unclear(Vec<&'a Fact>),
}

impl Support {
    /// Whether it says that a drug was stopped, without naming the order.
    pub fn stops_an_order(&self) -> bool {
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

    /// Whether it can only be about an order. Anything else may be a course of its own, so it ends none by itself.
    fn is_plain_stop(&self) -> bool {
        let is_only_an_end = self.order().is_some_and(|order| order.start.is_none() && order.end.is_some());
        let status = self.write.status();
        self.write.record.is_none() && (status == Status::Stopped || (status == Status::Completed && is_only_an_end))
    }

    /// Whether it is a record of its own that has a date and no end, so that the date may be that of the stop.
    fn is_dated_stop(&self) -> bool {
        self.write.record.is_some()
            && matches!(self.write.status(), Status::Stopped | Status::Cancelled | Status::OnHold)
            && self.order().is_some_and(|order| order.start.is_some() && order.end.is_none())
    }

    /// Whether it is a running order that a stop may have come ahead of, as in a file that lists the newest first.
    pub fn may_follow_its_stop(&self) -> bool {
        self.write.record.is_some() && self.is_running() && self.order().is_some_and(|order| order.start.is_some())
    }

    /// Whether it is a stop that is dated after the start of `order`, and may be about it.
    pub fn may_stop_earlier(&self, order: &Self) -> bool {
        self.is_dated_stop() && order.may_follow_its_stop() && self.is_after(order) && self.fit(order) != Fit::No
    }

    fn is_after(&self, other: &Self) -> bool {
        let starts = self.write.content.when().zip(other.write.content.when());
        starts.is_some_and(|(ours, theirs)| ours.earliest() > theirs.latest())
    }

    /// The key of the orders that still run when this stop takes effect.
    pub fn stop_probe(&self) -> Option<Exposure> {
        let key = self.meaning.ingredients.first().unwrap_or(&self.meaning.series);
        self.stops_an_order().then(|| Exposure::Drug(key.clone(), Interval { from: self.stop_time(), to: i64::MAX }))
    }

    pub(crate) fn stopped<'a>(&self, facts: impl Iterator<Item = &'a Fact>) -> Stopped<'a> {
        let mut fits: Vec<_> = facts.map(|fact| (self.fit(fact.primary()), fact)).collect();
        let best = fits.iter().map(|(fit, _)| *fit).max();
        fits.retain(|(fit, _)| Some(*fit) == best && *fit != Fit::No);
        match fits[..] {
            [(Fit::Agrees | Fit::SameWords, only)] if self.is_plain_stop() => Stopped::One(only),
            _ => Stopped::Unclear(fits.into_iter().map(|(_, fact)| fact).collect()),
        }
    }

    /// Whether `other` is what this stop made of an order when it was sent before.
    pub(crate) fn has_stopped(&self, other: &Self) -> bool {
        let mut again = self.clone();
        again.continue_from(other);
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

    /// Takes from the order that it stops whatever it leaves out, so that the course keeps its start and its dose.
    pub(crate) fn continue_from(&mut self, earlier: &Self) {
        let (Content::Medication(stop), Some(order)) = (&mut self.write.content, earlier.order()) else { return };
        // A dose in other words may hold a frequency of its own.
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

    fn fit(&self, other: &Self) -> Fit {
        let (Some(stop), Some(order), Some(taken)) = (self.order(), other.order(), other.write.taken()) else {
            return Fit::No;
        };
        let (ours, theirs) = (&self.meaning, &other.meaning);
        let is_same_drug = ours.series == theirs.series;
        let end = stop.end.as_deref().and_then(When::parse);
        if !other.is_running()
            || !(is_same_drug || (!ours.ingredients.is_empty() && ours.ingredients == theirs.ingredients))
            || taken.to < self.stop_time()
            || end.is_some_and(|end| end.latest() < taken.from)
            || (self.write.status() == Status::OnHold && other.write.status() == Status::OnHold)
        {
            return Fit::No;
        }
        if self.is_dated_stop() {
            // With one start, hospitals cancel an order and enter it again.
            let is_later = self.is_after(other) || order.start.is_none();
            if is_later || self.write.status() != Status::Stopped {
                return if is_later { Fit::Doubtful } else { Fit::No };
            }
        }
        // A whole course is about an order only if that began with it, and has no end.
        let is_course = stop.start.is_some() && !self.is_plain_stop();
        match (self.write.content.when(), other.write.content.when()) {
            (_, theirs) if is_course && (theirs.is_none() || taken.to != i64::MAX) => return Fit::No,
            (Some(ours), Some(theirs)) if ours.latest() < theirs.earliest() => return Fit::No,
            // With an end it is a shorter course of its own. Without, its start may be the day of the stop.
            (Some(ours), Some(theirs)) if ours.earliest() > theirs.latest() => {
                return if end.is_some() { Fit::No } else { Fit::Doubtful };
            }
            (Some(_), None) => return Fit::Doubtful,
            _ => {}
        }
        let amounts = |order: &Medication| format!("{} {}", order.drug, order.dose.as_deref().unwrap_or_default());
        let routes = stop.route.as_ref().zip(order.route.as_ref());
        if !is_same_drug
            || ours.local != theirs.local
            || doses_differ(&amounts(stop), &amounts(order))
            || routes.is_some_and(|(ours, theirs)| routes_differ(ours, theirs))
        {
            return if is_course { Fit::No } else { Fit::Doubtful };
        }
        let detail = |support: &Self| chartgate_terms::fold(&support.write.content.detail());
        if stop.dose.is_some() && detail(self) == detail(other) { Fit::SameWords } else { Fit::Agrees }
    }
}
