//! Where facts are indexed, so that a decision finds the few that matter without reading the rest.

use chartgate_core::{Content, ExposureKey, Fact, Interval, Kind, RecordName, State, Status, Support, When, when};
use chartgate_formats::fhir::{identifier_values, lasts, other_codes};
use chartgate_store::{EntryId, Tag};
use chartgate_terms::{Number, fold, word_result};

use super::index::{Index, Space, Span};
use super::record::{Record, RecordKind};
use crate::Result;

const MINUTE_SHIFT: u32 = 30;
const DAY_SHIFT: u32 = 42;

/// A fact's place in its series. Packed into a tag's item, it sorts by day and minute, each shifted by a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    /// 22 bits; 0 when undated.
    pub day: u64,
    /// 12 bits; 0 when it has no time.
    pub minute: u64,
    /// It is a result that is not final.
    pub versioned: bool,
    /// 12 bits of a hash.
    pub unit: u64,
    /// 17 bits of a hash.
    pub value: u64,
}

impl Record for Fact {
    const KIND: RecordKind = RecordKind::Fact;

    fn written_for(&self) -> Vec<&str> {
        let left = self.supports().iter().filter(|_| !self.is_current());
        left.map(|support| support.write.patient.as_str()).collect()
    }

    fn tags(&self, _: EntryId, index: &mut Index<'_>) -> Result<Vec<Tag>> {
        let mut tags = Vec::with_capacity(6);
        let rows =
            if matches!(self.state(), State::Withdrawn { undone: true, .. }) { Space::UndoneRows } else { Space::Rows };
        for support in self.supports() {
            if let Some(document) = support.document() {
                tags.push(rows.tag(index.scope, document.0, support.row().map_or(0, |row| row.key.0)));
            }
        }
        tags.extend(resource_tags(index, self)?);
        match self.state() {
            State::Current => {
                tags.push(index.slot(self.primary())?);
                if self.primary().is_zoned_result() {
                    tags.push(index.utc_slot(self.primary(), Space::ZonedLabs)?);
                }
                if self.primary().page.is_some() && self.primary().may_be_reissue() {
                    tags.push(Tag { space: Space::ReissuedLabs as u8, ..index.slot(self.primary())? });
                }
                for support in self.supports() {
                    tags.extend(index.source_record(support)?);
                    tags.extend(index.source_group(support)?);
                    tags.extend(
                        support.write.derived_from.iter().map(|premise| Space::Premises.tag(index.scope, *premise, 0)),
                    );
                }
                for exposure in self.primary().exposures() {
                    tags.push(index.exposure(&exposure)?);
                }
            }
            State::Superseded { .. } | State::Withdrawn { by: Some(_), .. } if self.write().kind() == Kind::Lab => {
                tags.push(Tag { space: Space::SupersededLabs as u8, ..index.slot(self.primary())? });
            }
            State::Superseded { .. } | State::Withdrawn { .. } => {}
        }
        Ok(tags)
    }
}

impl Space {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Lab => Self::Labs,
            Kind::Medication => Self::Medications,
            Kind::Diagnosis => Self::Diagnoses,
            Kind::Treatment => Self::Treatments,
            Kind::Allergy => Self::Allergies,
        }
    }
}

impl Index<'_> {
    pub fn series(&mut self, kind: Kind, series: &str) -> Result<Span> {
        Ok(Space::of(kind).group(self.scope, self.hash(series)?[0]))
    }

    pub fn slot(&mut self, support: &Support) -> Result<Tag> {
        self.slot_at(support, support.when())
    }

    /// Where a result with a time would be if that were written in UTC.
    pub fn utc_slot(&mut self, support: &Support, space: Space) -> Result<Tag> {
        Ok(Tag { space: space as u8, ..self.slot_at(support, support.when().and_then(|when| when.in_utc()))? })
    }

    pub fn slot_at(&mut self, support: &Support, when: Option<When>) -> Result<Tag> {
        let [group, secret] = self.hash(&support.meaning.series)?;
        let content = &support.write.content;
        let (unit, value) = match content {
            Content::Lab(claim) => {
                let unit = self.hash(claim.unit.as_deref().unwrap_or_default())?[1];
                let value = match Number::parse(&claim.value) {
                    Some(number) => {
                        self.view.digest(self.scope, &[&group.to_le_bytes(), &number.to_f64().to_le_bytes()])?
                    }
                    None => self.hash(&word_result(&claim.value).map_or_else(|| fold(&claim.value), str::to_owned))?,
                };
                (unit, value[1])
            }
            Content::Medication(_) => (0, self.hash(&fold(&content.to_string()))?[1]),
            _ => (0, 0),
        };
        let slot = Slot {
            // 100,000 days before 1970 is in 1696; the clamp keeps any date within its bits.
            day: when.map_or(0, |when| {
                (when::days(when.date) + 100_000).clamp(1, 1 << 20).unsigned_abs() + secret % (1 << 21)
            }),
            minute: when.and_then(|when| when.minute()).map_or(0, |minute| 1 + u64::from(minute) + (secret >> 53)),
            versioned: content.kind() == Kind::Lab && support.write.status() != Status::Final,
            unit: unit % (1 << 12),
            value: value % (1 << 17),
        };
        Ok(Space::of(content.kind()).tag(self.scope, group, slot.packed()))
    }

    /// The tag of a source's own name for a fact.
    pub fn record_key(&mut self, source: &str, record: &str) -> Result<Tag> {
        self.key(Space::SourceRecords, &[source.as_bytes(), record.as_bytes()])
    }

    pub fn source_record(&mut self, support: &Support) -> Result<Option<Tag>> {
        let source = support.proposed_by.as_ref().unwrap_or(&support.source);
        match RecordName::of(&support.write).filter(|_| support.write.result_id.is_some()) {
            Some(name) => self.order_result(source, name).map(Some),
            None => support.write.record.as_ref().map(|record| self.record_key(source, record)).transpose(),
        }
    }

    /// What else finds it: a component's resource, or the number by which its orderer may cancel a preliminary result.
    fn source_group(&mut self, support: &Support) -> Result<Option<Tag>> {
        let (write, source) = (&support.write, support.proposed_by.as_ref().unwrap_or(&support.source));
        let Some(id) = &write.result_id else {
            let resource = write.record.as_ref().and_then(|record| Some(record.rsplit_once('#')?.0));
            return resource.map(|resource| self.components(source, resource)).transpose();
        };
        let order = id.other_order.as_deref().filter(|_| write.status() == Status::Preliminary);
        let name = RecordName::of(write).zip(order).map(|(name, order)| RecordName { order, ..name });
        name.map(|name| self.order_result(source, name)).transpose()
    }

    /// The tag of the results that are components of a resource.
    pub fn components(&mut self, source: &str, resource: &str) -> Result<Tag> {
        self.key(Space::OrderResults, &[source.as_bytes(), b"components", resource.as_bytes()])
    }

    /// The tag of all an order's results of one test. Its group is the order's.
    pub fn order_result(&mut self, source: &str, name: RecordName<'_>) -> Result<Tag> {
        let order = self.key(Space::OrderResults, &[source.as_bytes(), name.order.as_bytes()])?;
        Ok(Tag { item: self.hash(name.test)?[1] ^ order.item, ..order })
    }

    /// A drug's item is its end, then its start, so that a scan skips the orders that ended too early.
    pub fn exposure(&mut self, exposure: &ExposureKey) -> Result<Tag> {
        Ok(match exposure {
            ExposureKey::Allergen(key) => self.key(Space::Allergens, &[key.as_bytes()])?,
            ExposureKey::Drug(key, Interval { from, to }) => {
                let [group, secret] = self.hash(key)?;
                let minutes =
                    |seconds: i64| (seconds / 60 + (1 << 27)).clamp(0, 1 << 30).unsigned_abs() + secret % (1 << 31);
                Space::Drugs.tag(self.scope, group, minutes(*to) << 32 | minutes(*from))
            }
        })
    }
}

impl Slot {
    pub fn of(tag: Tag) -> Self {
        let bits = |shift: u32, width: u32| (tag.item >> shift) % (1 << width);
        Self {
            day: bits(DAY_SHIFT, 22),
            minute: bits(MINUTE_SHIFT, 12),
            versioned: bits(29, 1) == 1,
            unit: bits(17, 12),
            value: bits(0, 17),
        }
    }

    /// The facts of the tag's series and day.
    pub fn day_of(tag: Tag) -> Span {
        Self::sharing(tag, DAY_SHIFT)
    }

    pub fn minute_of(tag: Tag) -> Span {
        Self::sharing(tag, MINUTE_SHIFT)
    }

    fn sharing(tag: Tag, free_bits: u32) -> Span {
        let free = (1 << free_bits) - 1;
        Span::between(Tag { item: tag.item & !free, ..tag }, Tag { item: tag.item | free, ..tag })
    }

    fn packed(self) -> u64 {
        self.day << DAY_SHIFT
            | self.minute << MINUTE_SHIFT
            | u64::from(self.versioned) << 29
            | self.unit << 17
            | self.value
    }
}

/// Where a fact is found by what its source's resource says: its fellow components, its identifiers, and the codes
/// and dates that its series and day do not show. A plain result has none of these.
fn resource_tags(index: &mut Index<'_>, fact: &Fact) -> Result<Vec<Tag>> {
    let mut tags = Vec::from_iter(components_tag(index, fact)?);
    if fact.is_current() {
        for value in source_resource(fact).map(identifier_values).unwrap_or_default() {
            tags.push(index.key(Space::ResourceIdentifiers, &[value.as_bytes()])?);
        }
        for code in other_codes(fact) {
            tags.push(index.key(Space::OtherCodes, &[code.as_bytes()])?);
        }
        tags.extend(lasts(fact).then(|| Space::LastingLabs.tag(index.scope, 0, 0)));
    }
    Ok(tags)
}

pub(crate) fn components_tag(index: &mut Index<'_>, fact: &Fact) -> Result<Option<Tag>> {
    let original = source_resource(fact).filter(|json| json.contains("\"component\""));
    original.map(|json| index.key(Space::Components, &[json.as_bytes()])).transpose()
}

pub(crate) fn source_resource(fact: &Fact) -> Option<&str> {
    fact.write().original.as_ref().map(|json| json.get())
}
