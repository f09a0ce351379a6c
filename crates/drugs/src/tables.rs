//! Reads the tables in `data/` into a formulary. Each file explains its own columns.

use crate::{Formulary, Ingredient, Interaction, formulary::Membership, lexicon::Meaning};
use std::sync::LazyLock;

const INGREDIENTS: &str = include_str!("../data/ingredients.txt");
const COMBINATIONS: &str = include_str!("../data/combinations.txt");
const SAME_SUBSTANCE: &str = include_str!("../data/same-substance.txt");
const WORDS: &str = include_str!("../data/words.txt");
const CLASSES: &str = include_str!("../data/allergy-classes.txt");
const INTERACTIONS: &str = include_str!("../data/interactions.txt");

#[derive(Default)]
pub(crate) struct Loader {
    pub formulary: Formulary,
    /// Mistakes found in the tables. The tables are compiled in, so a test checks that there are none.
    mistakes: Vec<String>,
}

impl Formulary {
    /// The table of common drugs that ships with the program.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Formulary> = LazyLock::new(|| load().formulary);
        &BUILT_IN
    }
}

pub(crate) fn load() -> Loader {
    let mut loader = Loader::default();
    rows(INGREDIENTS).for_each(|row| loader.add_ingredient(row));
    rows(COMBINATIONS).for_each(|row| loader.add_combination(row));
    for [names] in rows(SAME_SUBSTANCE) {
        let group = loader.known(list(names));
        loader.formulary.relate(&group);
    }
    loader.formulary.relate_by_prefix(&loader.formulary.ingredients.keys().copied().collect());
    rows(WORDS).for_each(|row| loader.add_words(row));
    rows(INGREDIENTS).for_each(|[name]| loader.formulary.lexicon.forbid_cut_spellings(name));
    rows(CLASSES).for_each(|row| loader.add_class(row));
    let (groups, rules): (Vec<_>, Vec<_>) = rows(INTERACTIONS).partition(|[id, ..]: &[&str; 4]| id.starts_with('@'));
    rules.into_iter().for_each(|rule| loader.add_rule(rule, &groups));
    loader
}

impl Loader {
    fn add_ingredient(&mut self, [name, rxcui, other_names]: [&'static str; 3]) {
        let ingredient = Ingredient::new(name, rxcui.parse().ok());
        self.formulary.rxcuis.extend(ingredient.rxcui().map(|rxcui| (rxcui, name)));
        if self.formulary.ingredients.insert(name, ingredient.clone()).is_some() {
            self.mistakes.push(format!("{name} is listed twice"));
        }
        self.define([name].into_iter().chain(list(other_names)), &Meaning::of(Box::new([ingredient])));
    }

    fn add_combination(&mut self, [ingredients, names]: [&'static str; 2]) {
        let ingredients = ingredients.split(" + ").filter_map(|name| self.ingredient(name)).collect();
        let meaning = Meaning::of(ingredients);
        for name in list(names) {
            match name.strip_suffix(" #") {
                Some(plain) => drop(self.formulary.lexicon.numbered.insert(plain, meaning.clone())),
                None => self.define([name].into_iter(), &meaning),
            }
        }
    }

    fn add_words(&mut self, [role, words]: [&'static str; 2]) {
        match role {
            "filler" => self.define(list(words), &Meaning::Filler),
            "local" => self.define(list(words), &Meaning::Local),
            "systemic" => self.define(list(words), &Meaning::Systemic),
            "flush" => self.define(list(words), &Meaning::Flush),
            "without" => self.define(list(words), &Meaning::Without),
            "salt" => list(words).for_each(|salt| self.formulary.lexicon.define_salt(salt)),
            "measure" => self.formulary.lexicon.suffixes.measures = list(words).collect(),
            "counted" => self.formulary.lexicon.suffixes.counted = list(words).collect(),
            "variant" => self.formulary.lexicon.suffixes.variants = list(words).collect(),
            "absorbed" => self.formulary.absorbed = self.known(list(words)),
            "flushed with" => self.formulary.flushes = self.known(list(words)),
            "general" => self.formulary.general = self.known(list(words)),
            _ => self.mistakes.push(format!("{role} is no role")),
        }
    }

    fn add_class(&mut self, [class, reach, names, members]: [&'static str; 4]) {
        let (reach, is_single) = reach.strip_suffix(", single").map_or((reach, false), |reach| (reach, true));
        if !matches!(reach, "cross" | "named") {
            self.mistakes.push(format!("{class} must be cross or named"));
        }
        self.formulary.one_at_a_time.extend(is_single.then_some(class));
        self.define([class].into_iter().chain(list(names)), &Meaning::Class(class));
        let expand = |member: &'static str| {
            let included =
                member.strip_prefix('@').and_then(|name| rows::<4>(CLASSES).find(|[class, ..]| *class == name));
            list(included.map_or(member, |[_, _, _, members]| members))
        };
        for member in self.known(list(members).flat_map(expand)) {
            let membership = Membership { class, cross_reacts: reach == "cross" };
            self.formulary.classes.entry(member).or_default().push(membership);
        }
    }

    fn add_rule(&mut self, [rule, left, right, description]: [&'static str; 4], groups: &[[&'static str; 4]]) {
        let expand = |name| list(groups.iter().find(|[group, ..]| *group == name).map_or(name, |[_, names, ..]| names));
        let [left, right] = [left, right].map(|side| self.with_relatives(list(side).flat_map(expand)));
        if self.formulary.rules.last() != Some(&rule) {
            self.formulary.rules.push(rule);
        }
        for &one in &left {
            for &other in right.iter().filter(|&&other| other != one) {
                for (ingredient, partner) in [(one, other), (other, one)] {
                    let interaction = Interaction { partner, rule, description };
                    let listed = self.formulary.interactions.entry(ingredient).or_default();
                    if !listed.contains(&interaction) {
                        listed.push(interaction);
                    }
                }
            }
        }
    }

    fn define(&mut self, phrases: impl Iterator<Item = &'static str>, meaning: &Meaning) {
        for phrase in phrases {
            if self.formulary.lexicon.define(phrase, meaning.clone()).is_some() {
                self.mistakes.push(format!("{phrase} is defined twice"));
            }
        }
    }

    fn with_relatives(&mut self, names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
        let (named, formulary) = (self.known(names), &self.formulary);
        let relatives = named.iter().flat_map(|name| formulary.same_substance(name));
        let relatives = relatives.filter_map(|name| Some(*formulary.ingredients.get_key_value(name)?.0));
        named.iter().copied().chain(relatives.filter(|name| !named.contains(name))).collect()
    }

    fn known(&mut self, names: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
        names.filter(|name| self.ingredient(name).is_some()).collect()
    }

    fn ingredient(&mut self, name: &str) -> Option<Ingredient> {
        let found = self.formulary.ingredients.get(name).cloned();
        if found.is_none() {
            self.mistakes.push(format!("{name} is no ingredient"));
        }
        found
    }
}

/// Lines of cells between `|`. An indented line continues the one before; `#` starts a comment line.
pub(crate) fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    let mut rest = table;
    std::iter::from_fn(move || {
        let mut line_ends = rest.match_indices('\n').map(|(at, _)| at + 1);
        let end = line_ends.find(|&end| rest.as_bytes().get(end) != Some(&b' '))?;
        let row;
        (row, rest) = rest.split_at(end);
        Some(row)
    })
    .filter(|row| !row.starts_with('#') && !row.trim().is_empty())
    .map(|row| {
        let mut cells = row.split('|').map(str::trim);
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

pub(crate) fn list(cell: &'static str) -> impl Iterator<Item = &'static str> {
    cell.split(',').map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn tables_agree_with_each_other() {
        assert_eq!(super::load().mistakes, Vec::<String>::new());
    }
}
