//! The grammar of an item. Claims and sentences are read with it too, so all three agree by meaning.

mod column;
pub mod dates;
pub mod drugs;
mod fields;
pub mod measurement;
pub mod names;
pub mod numbers;
mod reading;
pub mod regimen;
pub mod results;

use chartgate_evidence::claim::Kind;

pub use self::column::Column;
pub use self::reading::{Name, Reading, Status, When};
use crate::text::Text;
use crate::tokens::Token;
use crate::vocabulary::Sense;

impl Reading {
    /// Reads an item that starts with its name.
    pub fn of(kind: Kind, text: &Text, tokens: &[Token]) -> Self {
        let mut reading = Self::default();
        reading.add(kind, Column::Name(None), text, tokens);
        reading
    }

    /// Adds what a cell of that column says.
    pub fn add(&mut self, kind: Kind, column: Column, text: &Text, tokens: &[Token]) {
        if tokens.iter().all(|token| token.is(Sense::Blank) || token.is_mark("-")) {
            return;
        }
        let rest = match (column, kind) {
            (Column::Unknown | Column::Test | Column::Dated, _) => return self.unexplained.push(text.show(tokens)),
            (Column::Aside | Column::Reason | Column::Range, _) => return self.skip(column, text, tokens),
            (Column::Reaction, Kind::Allergy) => return names::add_reaction(self, text, tokens),
            (Column::OtherName, _) => return drugs::add_other_name(self, kind, Self::of(kind, text, tokens)),
            (Column::Cvx, _) => return self.cvx = text.show(tokens).parse().ok(),
            (Column::Slot(_), _) => return self.unexplained.push(text.show(tokens)),
            (Column::Name(_), Kind::Medication) => drugs::add_name(self, text, tokens),
            (Column::Name(_), Kind::Allergy) => names::add_allergen(self, text, tokens),
            (Column::Name(_) | Column::Value | Column::Unit, Kind::Lab) => results::add(self, column, text, tokens),
            (Column::Name(_), _) => return names::add_name(self, kind, text, tokens),
            _ => tokens,
        };
        self.add_details(kind, column, text, rest);
    }

    fn add_details(&mut self, kind: Kind, column: Column, text: &Text, mut rest: &[Token]) {
        while let [first, ..] = rest {
            let own = |reading: &mut Self| match kind {
                Kind::Medication => drugs::step(reading, text, rest),
                Kind::Allergy => names::reaction_step(reading, text, rest),
                Kind::Immunization => names::vaccine_step(text, rest),
                Kind::Lab => results::step(reading, text, rest),
                _ => first.is(Sense::Detail).then_some(1),
            };
            let length = fields::step(self, kind, column, text, rest).or_else(|| own(self));
            if length.is_none() && !first.is_mark("(),;:[]-") && !first.is(Sense::Blank) {
                self.unexplained.push(text.show(&rest[..1]));
            }
            rest = &rest[length.unwrap_or(1)..];
        }
    }

    /// What such a column holds is not used, but a cue in it still counts.
    fn skip(&mut self, column: Column, text: &Text, tokens: &[Token]) {
        let is_cue = |token: &&Token| match column {
            Column::Reason => token.is_any(&[Sense::OtherPerson, Sense::NegatedAfter]) || Status::ends(token),
            Column::Range => false,
            _ => token.is_any(&[Sense::NegatedAfter, Sense::OtherPerson]) || Status::ends(token),
        };
        for cue in tokens.iter().filter(is_cue) {
            // `Stopped` is no surprise among the reasons for stopping.
            match Status::of(cue) {
                Some(Status::Stopped) if column == Column::Reason => {
                    self.set_status(Kind::Medication, Status::Stopped, &cue.text)
                }
                _ => self.unexplained.push(text.show_one(cue)),
            }
        }
        self.regimen.frequency.as_needed |= tokens.iter().any(|token| token.is(Sense::AsNeeded));
    }
}

/// Whether the words start with, or for open names have, a known thing of this kind.
pub fn starts_with_name(kind: Kind, text: &Text, tokens: &[Token]) -> bool {
    let mut own = tokens.iter().take_while(|token| !token.is_mark(",;:") && !token.is(Sense::And)).take(8);
    match kind {
        Kind::Medication => drugs::starts_with_drug(tokens),
        Kind::Allergy => tokens.first().is_some_and(|first| names::is_allergen(text, first)),
        Kind::Diagnosis => own.any(Token::is_condition),
        Kind::Treatment => own.any(|token| token.is(Sense::Procedure)),
        Kind::Immunization => own.any(|token| token.is(Sense::Vaccine)),
        Kind::Lab => results::starts_with_test(text, tokens),
    }
}
