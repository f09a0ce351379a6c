//! What a heading or a column title means. It is understood only if every word is.

use chartgate_evidence::claim::Kind;

use crate::grammar::results::test_named;
use crate::grammar::{Column, Status, dates};
use crate::text::Text;
use crate::tokens::{Shape, Token, split, words};
use crate::vocabulary::{Sense, heading_words, vocabulary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    List(Kind),
    /// Prose about the patient: a history, an examination, a plan.
    Narrative,
    Family,
}

/// Which moment a list describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    Past,
    Admission,
    Current,
    Discharge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Heading {
    /// `None` for a subheading such as `Active`, and for a section that is not understood.
    pub topic: Option<Topic>,
    pub status: Option<Status>,
    pub moment: Option<Moment>,
    /// What stands under it may be only intended.
    pub is_plan: bool,
    /// It labels one line, such as the patient's name, and interrupts no list.
    pub is_aside: bool,
    pub dates_document: bool,
    pub is_vital_signs: bool,
}

impl Heading {
    pub fn read(tokens: &[Token]) -> Option<Self> {
        let is_date = |token: &Token| matches!(token.shape, Shape::Date(_));
        let is_ordinal = |token: &Token| token.is_number() && token.joined && token.text.len() <= 2;
        let is_plain =
            |token: &Token| token.is_word() || token.is_mark(":,/&()-#") || is_ordinal(token) || is_date(token);
        let words: Vec<&str> =
            tokens.iter().filter(|it| it.is_word() || it.is_mark("#")).flat_map(Token::words).collect();
        let words: Vec<&str> = words.into_iter().filter(|word| !matches!(*word, "/" | "(" | ")" | "s")).collect();
        let heading = Self::of_words(&words).filter(|_| tokens.iter().all(is_plain))?;
        // A dated list of drugs may be an old one, unless the heading says that it is not.
        let may_be_dated = heading.kind().is_none_or(|kind| kind == Kind::Lab) || heading.moment.is_some();
        (may_be_dated || !tokens.iter().any(is_date)).then_some(heading)
    }

    /// From folded words.
    pub fn of_words(words: &[&str]) -> Option<Self> {
        let senses = heading_words().explain(words)?;
        let (mut heading, mut topics) = (Self::default(), Vec::new());
        for (sense, value) in &senses {
            match (*sense, *value) {
                (Sense::Topic, "narrative") => topics.push(Topic::Narrative),
                (Sense::Topic, "family") => topics.push(Topic::Family),
                (Sense::Topic, "vital-signs") => {
                    heading.is_vital_signs = true;
                    topics.push(Topic::List(Kind::Lab));
                }
                (Sense::Topic, kind) => topics.push(Topic::List(Kind::parse(kind)?)),
                (_, "past") => heading.moment = heading.moment.or(Some(Moment::Past)),
                (_, "current") => {
                    heading.moment = heading.moment.filter(|it| *it != Moment::Past).or(Some(Moment::Current))
                }
                (_, "admission") if heading.moment == Some(Moment::Discharge) => return None,
                (_, "admission") => heading.moment = Some(Moment::Admission),
                (_, "discharge") if heading.moment == Some(Moment::Admission) => return None,
                (_, "discharge") => heading.moment = Some(Moment::Discharge),
                (_, "plan") => heading.is_plan = true,
                (_, "aside") => heading.is_aside = true,
                (_, "date") => (heading.is_aside, heading.dates_document) = (true, true),
                (_, value) => match (Status::parse(value), heading.status) {
                    (Some(one), Some(other)) if one != other => return None,
                    (status, other) => heading.status = status.or(other),
                },
            }
        }
        // `Discharge medications and instructions` are what the patient leaves with.
        if heading.moment == Some(Moment::Discharge)
            && topics.contains(&Topic::List(Kind::Medication))
            && topics.contains(&Topic::Narrative)
        {
            topics.retain(|topic| *topic != Topic::Narrative);
            heading.is_plan = false;
        }
        heading.topic = match topics.first() {
            _ if topics.contains(&Topic::Family) => Some(Topic::Family),
            Some(first) if topics.iter().any(|other| other != first) => {
                // `Examination: vital signs` is about its second part, and `Drugs and allergies` about neither.
                let is_of_results = topics.iter().all(|it| matches!(it, Topic::Narrative | Topic::List(Kind::Lab)));
                Some(if is_of_results && !heading.is_plan { Topic::List(Kind::Lab) } else { Topic::Narrative })
            }
            first => first.copied(),
        };
        heading.is_aside &= heading.topic.is_none();
        senses.iter().any(|(_, value)| !value.is_empty()).then_some(heading)
    }

    pub fn kind(&self) -> Option<Kind> {
        if let Some(Topic::List(kind)) = self.topic { Some(kind) } else { None }
    }
}

pub fn column_titled(title: &str) -> Column {
    let text = Text::of(&split_camel_case(title));
    let pieces = split(&split_camel_case(title));
    let words: Vec<&str> = words(&pieces).into_iter().filter(|word| word.parse::<u8>().is_err()).collect();
    let senses = vocabulary().titles.explain(&words).unwrap_or_default();
    let is_date = dates::date(&text, &text.tokens).is_some_and(|(length, _)| length == text.tokens.len());
    let has = |name: &str| senses.iter().any(|(_, value)| *value == name);
    match Column::first_of(has) {
        // `Dates (start - stop)` holds a period.
        Some(Column::End) if has("start") => Column::Start,
        _ if is_date => Column::Dated,
        Some(column) => column,
        None if test_named(&text, &text.tokens).is_some() => Column::Test,
        None => Column::Unknown,
    }
}

/// `StartDate` as `Start Date`, but not `mmHg` or `HbA1c`.
pub fn split_camel_case(title: &str) -> String {
    let (mut split, mut small_letters) = (String::new(), 0);
    for letter in title.chars() {
        split.extend((letter.is_uppercase() && small_letters >= 3 && !split.contains('[')).then_some(' '));
        small_letters = if letter.is_lowercase() { small_letters + 1 } else { 0 };
        split.push(letter);
    }
    split
}
