//! Compares two supports: whether they are about the same specimen, test, value or order.

use chartgate_terms::{Conversion, Number, Specimen, Unit, fold, word_result};
use jiff::civil::Date;

use crate::{Content, Medication, Status, Support, When};

/// The most that converted values may differ, as a fraction. Rounding alone would let `1 mg/dL` equal anything from 0.5
/// to 1.5.
const CONVERTED_DIFFERENCE_MAX: f64 = 0.05;

/// Whether two results come from one specimen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SameDraw {
    No,
    /// They share a day, and nothing tells them apart.
    Possibly,
    Surely,
}

impl Support {
    pub(crate) fn same_draw(&self, other: &Self) -> SameDraw {
        let (mut ours, mut theirs) = (self.when(), other.when());
        if let Some(moment) =
            ours.and_then(|when| when.in_utc()).filter(|moment| Some(*moment) == theirs.and_then(|when| when.in_utc()))
        {
            (ours, theirs) = (Some(moment), Some(moment));
        }
        let minute = |when: Option<When>, support: &Self| {
            when.map_or_else(|| support.row()?.time, |when| when.time).map(|time| (time.hour(), time.minute()))
        };
        let minutes = minute(ours, self).zip(minute(theirs, other));
        let accessions = self.write.accession.as_ref().zip(other.write.accession.as_ref());
        let may_share_day = match (ours, theirs) {
            (Some(ours), Some(theirs)) => ours.date == theirs.date,
            (None, Some(dated)) => self.could_be_dated(dated.date, other),
            (Some(dated), None) => other.could_be_dated(dated.date, self),
            (None, None) if self.page.is_none() && other.page.is_none() => true,
            (None, None) => match (self.possible_dates(), other.possible_dates()) {
                // Two undated reports may be years apart.
                ([], _) | (_, []) => self.same_report(other),
                (ours, theirs) => ours == theirs,
            },
        };
        let times_differ = minutes.is_some_and(|(a, b)| a != b);
        let accessions_differ = self.same_issuer(other) && accessions.is_some_and(|(a, b)| a != b);
        if !may_share_day || !self.same_test(other) || times_differ || accessions_differ {
            SameDraw::No
        } else if minutes.is_some() || self.same_accession(other) {
            SameDraw::Surely
        } else {
            SameDraw::Possibly
        }
    }

    /// Whether they measure the same thing in the same kind of specimen.
    pub(crate) fn same_test(&self, other: &Self) -> bool {
        let specimen = |support: &Self| Specimen::parse(support.write.content.lab()?.specimen.as_deref()?);
        self.meaning.series == other.meaning.series
            && specimen(self).zip(specimen(other)).is_none_or(|(a, b)| a.agrees_with(b))
    }

    pub(crate) fn same_accession(&self, other: &Self) -> bool {
        self.write.accession.is_some() && self.write.accession == other.write.accession
    }

    /// Whether both are from reports, and no letterhead tells their laboratories apart.
    pub(crate) fn same_laboratory(&self, other: &Self) -> bool {
        self.page.as_ref().zip(other.page.as_ref()).is_some_and(|(ours, theirs)| {
            ours.laboratory.as_ref().zip(theirs.laboratory.as_ref()).is_none_or(|(a, b)| fold(a) == fold(b))
        })
    }

    pub(crate) fn same_report(&self, other: &Self) -> bool {
        let pages = self.page.as_ref().zip(other.page.as_ref());
        self.same_accession(other) || pages.is_some_and(|(a, b)| a.fingerprint == b.fingerprint)
    }

    /// Whether this undated row could be a copy of `dated`, which was collected on `day`.
    fn could_be_dated(&self, day: Date, dated: &Self) -> bool {
        match self.possible_dates() {
            // Within one report, an undated row is not a copy of a dated one.
            _ if !self.is_undated_row() || self.document() == dated.document() => false,
            [] => self.same_report(dated) && self.is_earlier() == dated.is_earlier(),
            days => days.contains(&day) && (self.same_accession(dated) || self.same_laboratory(dated)),
        }
    }

    /// Whether two results are equal, in any units, to the precision that they were given.
    pub(crate) fn same_value(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (self.write.content.lab(), other.write.content.lab()) else { return false };
        if ours.comparator != theirs.comparator {
            return false;
        }
        let (Some(a), Some(b)) = (Number::parse(&ours.value), Number::parse(&theirs.value)) else {
            let word = |value: &str| word_result(value).map_or_else(|| fold(value), str::to_owned);
            return word(&ours.value) == word(&theirs.value);
        };
        let ((test, our_unit), (_, their_unit)) = (self.meaning.measure(ours), other.meaning.measure(theirs));
        if our_unit == their_unit || our_unit.is_none() || their_unit.is_none() {
            return a == b;
        }
        let read = |unit: Option<&str>| test.map_or_else(|| Unit::parse(unit?), |test| test.read_unit(unit?));
        let Some(conversion) =
            read(our_unit).zip(read(their_unit)).and_then(|(from, to)| Conversion::between(&from, &to, test.as_ref()))
        else {
            return false;
        };
        if let Some(power) = conversion.shift() {
            return a.shifted(power) == Some(b);
        }
        // Each was rounded from the same measurement, so they may differ by half a last digit apiece.
        let half_digit = |number: Number| 0.5 * 0.1_f64.powi(number.decimals() as i32);
        let slack = (conversion.apply(a.to_f64() + half_digit(a)) - conversion.apply(a.to_f64())).abs() + half_digit(b);
        (conversion.apply(a.to_f64()) - b.to_f64()).abs() <= slack.min(b.to_f64().abs() * CONVERTED_DIFFERENCE_MAX)
    }

    /// Whether both values are numbers or both are known words. A number cannot contradict a comment.
    pub(crate) fn comparable(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (self.write.content.lab(), other.write.content.lab()) else { return false };
        let both = |is: fn(&str) -> bool| is(&ours.value) && is(&theirs.value);
        both(|value| Number::parse(value).is_some()) || both(|value| word_result(value).is_some())
    }

    /// Whether they are about one order, diagnosis, procedure or allergy, whatever its status and end.
    pub(crate) fn same_subject(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.write.content, &other.write.content);
        let detailed = matches!(ours, Content::Medication(_));
        ours.kind() == theirs.kind()
            && fold(ours.name()) == fold(theirs.name())
            && ours.when() == theirs.when()
            && (!detailed || fold(&ours.detail()) == fold(&theirs.detail()))
            && (ours.when().is_some()
                || self.write.episode == other.write.episode
                || matches!(ours, Content::Allergy(_)))
    }

    /// Whether both come from documents, or both from the same source. If so, a difference between them is a real
    /// change and not just another notation.
    pub(crate) fn same_issuer(&self, other: &Self) -> bool {
        if self.page.is_some() { other.page.is_some() } else { other.page.is_none() && self.source == other.source }
    }

    /// Compares the dates on which the two reports were printed, if both are known.
    pub(crate) fn issue_order(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.page.as_ref()?.issued?.cmp(&other.page.as_ref()?.issued?))
    }

    /// Whether they say the same in every respect that the record keeps.
    pub(crate) fn same_statement(&self, other: &Self) -> bool {
        match (&self.write.content, &other.write.content) {
            (Content::Lab(_), _) => self.same_draw(other) != SameDraw::No && self.same_value(other),
            (Content::Medication(ours), Content::Medication(theirs)) if ours.end != theirs.end => false,
            (ours, theirs) => {
                self.same_subject(other)
                    && (self.write.status() == other.write.status() || self.ends_alike(other))
                    && fold(&ours.detail()) == fold(&theirs.detail())
            }
        }
    }

    /// An order with an end and no status is exported as completed once that end has passed.
    fn ends_alike(&self, other: &Self) -> bool {
        let statuses = [self.write.status, other.write.status];
        matches!(&self.write.content, Content::Medication(Medication { end: Some(_), .. }))
            && self.write.exported_by.is_some()
            && statuses == [Some(Status::Completed), None]
    }

    /// Whether the source itself lists them separately: as two of its records, or as two rows of one document.
    pub(crate) fn listed_apart(&self, other: &Self) -> bool {
        let records = self.write.record.as_ref().zip(other.write.record.as_ref());
        let rows = self.row().zip(other.row()).filter(|_| self.document() == other.document());
        (self.source == other.source && records.is_some_and(|(a, b)| a != b))
            || self.is_other_result(other)
            || rows.is_some_and(|(a, b)| {
                // `IgG Negative` under two headings is two results; one number printed twice is one.
                let in_words = self.write.content.lab().is_some_and(|claim| Number::parse(&claim.value).is_none());
                let renamed = self.write.content.name() != other.write.content.name();
                a.key != b.key && (renamed || !self.same_value(other) || (in_words && a.section != b.section))
            })
    }
}
