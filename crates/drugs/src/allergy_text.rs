//! Reads the text of an allergy entry, clause by clause.
//!
//! A substance counts as an allergen unless its clause exactly matches a form of denial. So an unknown word can cause a
//! needless allergy, but can never hide a real one.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::{Category, Formulary, allergen::Substance, lexicon::Meaning, tables, words::Words};

const ALLERGY_WORDS: &str = include_str!("../data/allergy-words.txt");
const PHRASE_WORDS_MAX: usize = 4;

static ROLES: LazyLock<HashMap<&'static str, Role>> = LazyLock::new(|| {
    let rows = tables::rows(ALLERGY_WORDS).filter_map(|[role, words]| Some((Role::named(role)?, words)));
    rows.flat_map(|(role, words)| tables::list(words).map(move |word| (word, role))).collect()
});

#[derive(Default)]
pub(crate) struct AllergyText {
    pub allergens: Vec<Substance>,
    /// Named without a substance, as in `food allergy`.
    pub categories: Vec<Category>,
    pub denied: Vec<Substance>,
    pub denied_categories: Vec<Category>,
    pub unknown: bool,
}

/// A word's role in an allergy entry. `data/allergy-words.txt` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    No,
    Denied,
    Denial(Category),
    Allergy,
    Reaction,
    To,
    Tolerates,
    Tolerated,
    But,
    And,
    Neutral,
    Kind,
    Sign,
    Category(Category),
    NoDrug(Category),
    /// The roles below are those of words that are not in that file.
    Substance,
    Detail,
    Unknown,
}

#[derive(Default)]
struct Clause {
    roles: Vec<Role>,
    substances: Vec<Substance>,
    follows_comma: bool,
}

impl Formulary {
    pub(crate) fn read_allergy_text(&self, text: &str) -> AllergyText {
        let clauses = self.clauses(text);
        let roles: Vec<_> = clauses.iter().flat_map(Clause::significant_roles).collect();
        let is_question = text.contains('?');
        let mut said = AllergyText { unknown: roles.contains(&Role::Unknown), ..AllergyText::default() };
        // In `Drug allergy, no reaction` the allergy stands.
        let is_split = roles.contains(&Role::Reaction) && clauses.len() > 1 && roles.first() != Some(&Role::No);
        if let Some(categories) = denied_categories(&roles).filter(|_| !is_question && !is_split) {
            return AllergyText { denied_categories: categories, ..said };
        }
        // Only this form may span clauses: `Penicillin allergy: none`.
        let is_answer = matches!(roles[..], [Role::Substance, Role::Allergy, Role::Denied | Role::No]);
        let mut denials: Vec<_> = clauses.iter().map(|clause| is_answer || clause.denies()).collect();
        for at in (0..clauses.len()).filter(|at| clauses[*at].denies()) {
            let listed = clauses[at + 1..].iter().take_while(|next| next.follows_comma && next.is_list());
            // A denial extends past a comma only in a list that ends with `or` or `and`: `no allergy to A, B or C`.
            let last = listed.clone().position(|next| next.roles.contains(&Role::And)).map_or(at, |end| at + 1 + end);
            // A remark after the denial may cancel it: `tolerated codeine, then hives`.
            let is_qualified = clauses.get(last + 1).is_some_and(Clause::is_remark);
            denials[at..=last].fill(!is_qualified);
        }
        for (clause, denies) in clauses.into_iter().zip(denials) {
            let list = if denies && !is_question { &mut said.denied } else { &mut said.allergens };
            list.extend(clause.substances.iter().cloned());
            match denied_categories(&clause.significant_roles()) {
                Some(categories) if !is_question && !said.unknown => said.denied_categories.extend(categories),
                Some(_) => {}
                None if clause.substances.is_empty() && !roles.contains(&Role::No) => {
                    said.categories.extend(clause.categories())
                }
                None => {}
            }
        }
        // `NKDA, rash with antibiotics` and `No, unknown` deny nothing for certain.
        if said.allergens.is_empty() && said.denied.is_empty() {
            said.denied_categories.clear();
        }
        said
    }

    fn clauses(&self, text: &str) -> Vec<Clause> {
        let mut words = Words::new(text);
        // `N.K.D.A.` is `NKDA`.
        if words.len() > 2 && words.as_str().split(' ').all(|word| word.len() == 1) {
            words = Words::new(&words.as_str().replace(' ', ""));
        }
        let (mut clauses, mut clause, mut at) = (Vec::new(), Clause::default(), 0);
        while let Some(word) = words.get(at) {
            let (role, substances, next) = self.token(&words, at, &clause);
            let is_cut = word.mark.is_some_and(|mark| !"/&+".contains(mark));
            // `Penicillin tolerates cefazolin` is two clauses, and `poorly tolerates codeine` one.
            let turns = role == Role::Tolerates && matches!(clause.roles.last(), Some(Role::Substance | Role::Allergy));
            if (is_cut || turns || role == Role::But) && !clause.roles.is_empty() {
                clauses.push(std::mem::take(&mut clause));
                clause.follows_comma = word.mark == Some(',') && role != Role::But;
            }
            clause.roles.push(role);
            clause.substances.extend(substances);
            at = next;
        }
        clauses.push(clause);
        clauses
    }

    /// Reads the longest phrase at `at`, as a drug or as an allergy word. Also returns where the next phrase starts.
    fn token(&self, words: &Words, at: usize, clause: &Clause) -> (Role, Vec<Substance>, usize) {
        let drug = self.lexicon.read(words, at);
        let own = (at..at + PHRASE_WORDS_MAX).rev().find_map(|last| {
            ROLES.get_key_value(words.phrase(at, last)?).map(|(phrase, role)| (*phrase, *role, last + 1))
        });
        let substances = match drug.meaning {
            Meaning::Drug(found) | Meaning::Diluent(found) => {
                found.iter().cloned().map(Substance::Ingredient).collect()
            }
            Meaning::Class(class) => vec![Substance::Class(class)],
            _ => Vec::new(),
        };
        match own.filter(|(.., next)| *next > drug.next || (*next == drug.next && substances.is_empty())) {
            Some((phrase, Role::NoDrug(category), next)) => {
                (Role::Substance, vec![Substance::Other(phrase.trim_end_matches('s'), category)], next)
            }
            Some((_, Role::Kind, next)) if clause.roles.last() != Some(&Role::Substance) => {
                (Role::Unknown, vec![], next)
            }
            Some((_, role, next)) => (role, Vec::new(), next),
            None if drug.is_doubtful || *drug.meaning == Meaning::Unknown => (Role::Unknown, substances, drug.next),
            None if substances.is_empty() => (Role::Detail, substances, drug.next),
            None => (Role::Substance, substances, drug.next),
        }
    }
}

impl AllergyText {
    /// Whether every word was understood, and it says what the allergen is or is not.
    pub fn is_complete(&self) -> bool {
        let is_vague = self.allergens.is_empty() && self.denied.is_empty() && self.denied_categories.is_empty();
        let is_no_drug = !self.categories.is_empty() && !self.categories.contains(&Category::Drugs);
        !self.unknown && (!is_vague || is_no_drug)
    }

    /// Adds everything from `other` except its `unknown` flag.
    pub fn merge(&mut self, other: Self) {
        self.allergens.extend(other.allergens);
        self.categories.extend(other.categories);
        self.denied.extend(other.denied);
        self.denied_categories.extend(other.denied_categories);
    }
}

impl Clause {
    /// Its roles without filler, and with a run of substances collapsed into one.
    fn significant_roles(&self) -> Vec<Role> {
        let mut roles = self.roles.clone();
        roles.retain(|role| !matches!(role, Role::Neutral | Role::And | Role::Kind));
        // `Sulfa drugs` is one substance.
        roles.dedup_by(|next, kept| {
            *kept == Role::Substance && matches!(next, Role::Substance | Role::Category(Category::Drugs))
        });
        roles
    }

    /// Whether the clause denies an allergy. `No penicillin` does not: on an allergy list it is a warning.
    fn denies(&self) -> bool {
        use Role::{Allergy, But, Denied, No, Reaction, Substance, To, Tolerated, Tolerates};
        let roles = self.significant_roles();
        matches!(
            roles.strip_prefix(&[But]).unwrap_or(&roles),
            [No | Denied, Substance, Allergy]
                | [No | Denied, Allergy | Reaction, To, Substance]
                | [No | Denied, Allergy, Reaction, To, Substance]
                | [Substance, Allergy, Denied]
                | [Allergy, To, Substance, Denied]
                | [Tolerates | Tolerated, Substance]
                | [Substance, Tolerated]
        )
    }

    fn is_list(&self) -> bool {
        self.significant_roles() == [Role::Substance]
    }

    /// It names no substance and denies none, so it is about the clause before it.
    fn is_remark(&self) -> bool {
        let roles = self.significant_roles();
        let is_denial = roles.len() > 1 || matches!(roles[..], [Role::Denial(_)]);
        self.substances.is_empty() && !roles.is_empty() && !(is_denial && denied_categories(&roles).is_some())
    }

    fn categories(&self) -> impl Iterator<Item = Category> {
        self.roles.iter().filter_map(|role| if let Role::Category(category) = role { Some(*category) } else { None })
    }
}

/// What words such as `no known drug or food allergies` deny, if they say nothing else.
fn denied_categories(roles: &[Role]) -> Option<Vec<Category>> {
    let mut categories = Vec::new();
    for role in roles {
        match role {
            Role::Denial(category) | Role::Category(category) => categories.push(*category),
            Role::No | Role::Denied | Role::Allergy | Role::Reaction | Role::To => {}
            _ => return None,
        }
    }
    let is_negated = roles.iter().any(|role| matches!(role, Role::No | Role::Denied | Role::Denial(_)));
    // In `NKDA, food allergies` the second half is an allergy.
    let own_negations = roles.iter().any(|role| matches!(role, Role::No | Role::Denied));
    let names_category = roles.iter().any(|role| matches!(role, Role::Category(_)));
    let is_all = categories.is_empty()
        || (categories.contains(&Category::Drugs) && categories.iter().any(|other| *other != Category::Drugs));
    (is_negated && (own_negations || !names_category)).then(|| if is_all { vec![Category::All] } else { categories })
}

impl Role {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "no" => Self::No,
            "denied" => Self::Denied,
            "denies all" => Self::Denial(Category::All),
            "denies drugs" => Self::Denial(Category::Drugs),
            "denies foods" => Self::Denial(Category::Foods),
            "allergy" => Self::Allergy,
            "reaction" => Self::Reaction,
            "to" => Self::To,
            "tolerates" => Self::Tolerates,
            "tolerated" => Self::Tolerated,
            "but" => Self::But,
            "and" => Self::And,
            "neutral" => Self::Neutral,
            "kind" => Self::Kind,
            "sign" => Self::Sign,
            "drugs" => Self::Category(Category::Drugs),
            "foods" => Self::Category(Category::Foods),
            "environment" => Self::Category(Category::Environment),
            "food" => Self::NoDrug(Category::Foods),
            "environmental" => Self::NoDrug(Category::Environment),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_has_one_role_and_is_spelt_as_it_is_looked_up() {
        let words: Vec<_> = tables::rows(ALLERGY_WORDS).flat_map(|[_, words]| tables::list(words)).collect();
        assert_eq!(words.len(), ROLES.len());
        for word in words {
            let folded = Words::new(word);
            assert!(folded.as_str() == word && folded.len() <= PHRASE_WORDS_MAX, "{word}");
        }
    }
}
