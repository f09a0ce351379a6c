//! Whether a claimed name is the printed one.

use chartgate_evidence::claim::Kind;

use crate::grammar::Name;
use crate::grammar::drugs::ingredients;
use crate::grammar::names::{expanded, is_allergen};
use crate::text::Text;
use crate::tokens::{Shape, Token, words};
use crate::vocabulary::Sense;

const ROMAN: [&str; 5] = ["i", "ii", "iii", "iv", "v"];

/// Whether each of the claimed reactions is printed.
pub fn has_reaction(printed: &[Token], claimed: &[Token]) -> bool {
    let (printed, claimed) = (expanded(printed), expanded(claimed));
    let own = words(&printed);
    let mut each = claimed
        .split(|token| token.shape == Shape::Mark || token.is(Sense::And))
        .filter(|it| !it.is_empty())
        .peekable();
    each.peek().is_some()
        && each.all(|one| {
            one.iter().any(|it| !it.is_any(&[Sense::Detail, Sense::Site]))
                && own.windows(words(one).len()).any(|run| run == words(one))
        })
}

/// Whether the claimed name says what the printed one does, or leaves out only known details.
pub fn agrees(kind: Kind, text: &Text, printed: &Name, claimed: &Name) -> bool {
    match kind {
        Kind::Medication => return is_same_drug(printed, claimed),
        Kind::Allergy => {
            let bare = |name: &Name| Name {
                tokens: name.tokens.iter().filter(|it| it.value(Sense::DrugGroup) != Some("")).cloned().collect(),
                printed: String::new(),
            };
            return is_same_drug(&bare(printed), &bare(claimed));
        }
        _ => {}
    }
    let (own, theirs) = (expanded(&printed.tokens), expanded(&claimed.tokens));
    let (their_words, their_details) = words_and_details(kind, &theirs);
    let is_link = |token: &Token| token.is_link() || token.is(Sense::History);
    // A place with a side only says where. One without may make another condition: `hypertension, pulmonary`.
    let has_side = |rest: &[Token]| rest.iter().any(|it| it.value(Sense::Detail) == Some("side"));
    let may_go = |rest: &[Token]| match rest.first() {
        None => true,
        Some(first) if kind == Kind::Immunization => {
            first.is_mark("(") && rest.iter().all(|it| is_known(kind, text, it))
        }
        Some(first) if rest.iter().take(2).any(is_link) => {
            (is_link(first) || !first.is_word()) && rest.iter().all(|it| is_known(kind, text, it))
        }
        Some(first) => {
            first.is_mark("(,-:")
                && rest.iter().all(|it| {
                    it.shape == Shape::Mark
                        || it.is_number() && rest.iter().any(|it| it.is(Sense::Grade))
                        || it.is_any(&[Sense::Detail, Sense::Grade])
                        || ROMAN.contains(&&*it.text)
                        || it.is(Sense::Site) && has_side(rest)
                })
        }
    };
    let sides = own.iter().filter(|token| token.value(Sense::Detail) == Some("side")).count();
    (1..=own.len()).filter(|end| may_go(&own[*end..])).any(|end| {
        let (mut own_words, details) = words_and_details(kind, &own[..end]);
        let mut their_words = their_words.clone();
        if !own[..end].iter().any(is_link) {
            own_words.sort_unstable();
            their_words.sort_unstable();
        }
        let has_details = match sides {
            0 | 1 => their_details.iter().all(|detail| details.contains(detail)),
            _ => words(&own[..end]) == words(&theirs),
        };
        !their_words.is_empty() && own_words == their_words && has_details
    })
}

/// The words that make the name, and those that only narrow it, such as `left` and `stage 4`.
fn words_and_details(kind: Kind, name: &[Token]) -> (Vec<String>, Vec<String>) {
    let (mut own, mut details, mut grade) = (Vec::new(), Vec::<String>::new(), None);
    for (at, token) in name.iter().enumerate() {
        let roman = ROMAN.iter().position(|it| *it == token.text).filter(|it| grade.is_some() || (1..4).contains(it));
        let is_detail = match kind {
            Kind::Immunization => token.is_any(&[Sense::VaccineDetail, Sense::Route]),
            _ => token.is(Sense::Detail),
        };
        let is_idle = token.shape == Shape::Mark
            || token.value(Sense::With) == Some("")
            || token.value(Sense::VaccineDetail) == Some("idle") && kind == Kind::Immunization
            || token.is(Sense::And);
        if token.is(Sense::Grade) && at + 1 < name.len() {
            grade = token.value(Sense::Grade);
        } else if roman.is_some() || grade.is_some() && (token.is_number() || token.text.len() == 1) {
            let number = roman.map_or_else(|| token.text.clone(), |it| (it + 1).to_string());
            details.push(format!("{} {number}", grade.unwrap_or_default()));
        } else if is_detail && !is_idle {
            grade = None;
            details.push(token.text.clone());
        } else if !is_idle {
            grade = None;
            own.extend(
                token
                    .words()
                    .map(|word| word.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(word).to_owned()),
            );
        }
    }
    (own, details)
}

/// Whether the vocabulary has the word as part of such a name.
fn is_known(kind: Kind, text: &Text, token: &Token) -> bool {
    let is_common = !token.is_word()
        || token.text.len() == 1
        || token.is_drug()
        || token.is_any(&[Sense::And, Sense::With])
        || ROMAN.contains(&&*token.text);
    is_common
        || match kind {
            Kind::Medication => token.is(Sense::DrugDetail),
            Kind::Allergy => is_allergen(text, token) || token.is_any(&[Sense::DrugDetail, Sense::Allergy]),
            Kind::Immunization => {
                token.is_any(&[Sense::Vaccine, Sense::VaccineDetail, Sense::Route, Sense::Form, Sense::Unit])
            }
            Kind::Lab => true,
            Kind::Diagnosis | Kind::Treatment => {
                token.is_medical() && !token.is_strange()
                    || token.is_any(&[Sense::Allergen, Sense::Allergy, Sense::History])
            }
        }
}

/// A claim may leave out a salt or a release form, and may give a brand's ingredient. It may add nothing.
fn is_same_drug(printed: &Name, claimed: &Name) -> bool {
    let split = |name: &Name| -> (Vec<Token>, Vec<Token>) {
        let is_detail =
            |at: usize, token: &Token| token.value(Sense::DrugDetail) == Some("") && (at > 0 || !token.is_drug());
        let (details, rest): (Vec<_>, Vec<_>) = name
            .tokens
            .iter()
            .cloned()
            .enumerate()
            .filter(|(_, it)| !it.is_mark("/+-"))
            .partition(|(at, it)| is_detail(*at, it));
        (rest.into_iter().map(|it| it.1).collect(), details.into_iter().map(|it| it.1).collect())
    };
    let ((own, own_details), (theirs, their_details)) = (split(printed), split(claimed));
    let is_generic = |token: &Token| matches!(&token.drug[..], [only] if only.name() == token.text);
    let is_ingredient = own.iter().all(|it| !it.drug.is_empty())
        && theirs.iter().all(is_generic)
        && ingredients(&own) == ingredients(&theirs);
    !theirs.is_empty()
        && (words(&own).concat() == words(&theirs).concat() || is_ingredient)
        && their_details.iter().all(|theirs| own_details.iter().any(|own| own.text == theirs.text))
}
