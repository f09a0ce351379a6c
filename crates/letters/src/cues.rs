//! Which words of a sentence deny, doubt or end the thing that it names.

use std::ops::Range;

use crate::grammar::Status;
use crate::tokens::Token;
use crate::vocabulary::Sense;

/// How many tokens after the name a word such as `absent` still applies.
const AFTER_MAX: usize = 7;

/// The words that apply to one name.
#[derive(Default)]
pub struct Cues<'a> {
    pub negated: Option<&'a Token>,
    pub uncertain: Option<&'a Token>,
    pub other_person: Option<&'a Token>,
    pub past: Option<&'a Token>,
    /// The nearest word that says what became of it.
    pub status: Option<&'a Token>,
}

impl<'a> Cues<'a> {
    /// `name` is the name's place in `sentence`.
    pub fn of(sentence: &'a [Token], name: Range<usize>) -> Self {
        let ends_reach = |token: &Token| token.is_any(&[Sense::But, Sense::Turn]);
        let before = &sentence[..name.start];
        let before = &before[before.iter().rposition(ends_reach).map_or(0, |at| at + 1)..];
        let after = &sentence[name.end..];
        let mut same_subject = after.iter().take_while(|it| !it.is_condition() && !it.is_drug() && !it.is_mark(";"));
        let resolved_later = same_subject.find(|it| Status::of(it) == Some(Status::Resolved));
        let is_clause_end = |(at, token): &(usize, &Token)| *at == AFTER_MAX || ends_reach(token) || token.is_mark(";");
        let after = &after[..after.iter().enumerate().take_while(|it| !is_clause_end(it)).count()];
        // After a comma, a denial is of something else, unless it stands alone: `pneumonia, ruled out`.
        let is_bridge = |token: &&Token| token.is_function_word() || token.is_mark(",:-()") || token.is(Sense::Pronoun);
        let next = after.iter().find(|token| !is_bridge(token));
        let clause = &after[..after.iter().take_while(|token| !token.is_mark(",")).count()];
        let denies_next = |token: &Token| {
            after.iter().skip_while(|it| !std::ptr::eq(*it, token)).skip(1).any(|it| it.is_medical() || it.is_drug())
        };

        let find = |tokens: &'a [Token], sense| tokens.iter().rev().find(|token| token.is(sense));
        let own = sentence[name.clone()].first().filter(|first| first.is(Sense::Negated));
        let negated_after = find(clause, Sense::NegatedAfter)
            .or(next
                .filter(|it| it.is(Sense::NegatedAfter) || it.is(Sense::Negated) && !it.is_link() && !denies_next(it)));
        let says_status = |token: &&Token| token.is_any(&[Sense::Status, Sense::Affirm, Sense::Change]);
        let own_clause = &before[before.iter().rposition(Token::is_separator).map_or(0, |at| at + 1)..];
        let ended_after = next
            .filter(|it| Status::ends(it))
            .or(clause.iter().take_while(|it| !it.is(Sense::And)).find(|it| Status::ends(it)));
        let is_doubt = |token: &&Token| token.is(Sense::Uncertain) && token.text != "or";
        Self {
            negated: own.or(find(before, Sense::Negated)).or(negated_after),
            uncertain: before.iter().rev().find(is_doubt).or(next.filter(|it| it.is(Sense::Uncertain))),
            other_person: find(&sentence[..name.start], Sense::OtherPerson).or(find(after, Sense::OtherPerson)),
            past: find(before, Sense::Past),
            status: ended_after
                .or(resolved_later)
                .or(own_clause.iter().rev().take_while(|it| !it.is_drug()).find(|it| Status::ends(it)))
                .or(own_clause.iter().rev().find(says_status))
                .or(clause.iter().find(says_status))
                .or(before.iter().rev().find(says_status)),
        }
    }
}
