//! The formulary: looks up an ingredient's interactions, classes and related substances.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::{
    Ingredient,
    lexicon::{DILUENTS, Lexicon},
    release::Release,
};

/// Before another ingredient's name, these make an isomer, a prodrug or a metabolite of it.
const SAME_SUBSTANCE_PREFIXES: [&str; 10] = ["ar", "cis", "des", "dex", "dextro", "es", "fos", "lev", "levo", "val"];

/// Drug names, allergy classes and interaction rules.
#[derive(Clone, Debug, Default)]
pub struct Formulary {
    pub(crate) lexicon: Lexicon,
    pub(crate) ingredients: HashMap<&'static str, Ingredient>,
    pub(crate) rxcuis: HashMap<u32, &'static str>,
    relatives: HashMap<Arc<str>, Vec<Arc<str>>>,
    pub(crate) interactions: HashMap<&'static str, Vec<Interaction>>,
    pub(crate) rules: Vec<&'static str>,
    pub(crate) classes: HashMap<&'static str, Vec<Membership>>,
    /// Classes of which two members at once are duplicate therapy.
    pub(crate) one_at_a_time: Vec<&'static str>,
    /// Ingredients that are put on the skin in order to reach the whole body.
    pub(crate) absorbed: Vec<&'static str>,
    /// Ingredients that lines are flushed or locked with.
    pub(crate) flushes: Vec<&'static str>,
    /// General names, such as `penicillin`, that cover all their salts and kinds.
    pub(crate) general: Vec<&'static str>,
    pub(crate) release: Release,
}

/// One side of a pair of ingredients that should not be taken together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interaction {
    /// The name of the other ingredient.
    pub partner: &'static str,
    /// A stable id, such as `onc-4`.
    pub rule: &'static str,
    pub description: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Membership {
    pub class: &'static str,
    /// Whether an allergy to one member counts against the others.
    pub cross_reacts: bool,
}

impl Formulary {
    /// The ingredients that conflict with this one. Each of them lists this one too.
    pub fn interactions(&self, ingredient: &str) -> &[Interaction] {
        self.interactions.get(ingredient).map_or(&[], Vec::as_slice)
    }

    /// The ids of all interaction rules.
    pub fn rules(&self) -> &[&'static str] {
        &self.rules
    }

    /// An ingredient's own name, then those of the same active substance, then its classes.
    pub fn allergen_keys(&self, ingredient: &str) -> Vec<String> {
        let classes = self.memberships(ingredient).map(|membership| membership.class);
        [ingredient].into_iter().chain(self.same_substance(ingredient)).chain(classes).map(String::from).collect()
    }

    /// The other ingredients with the same active substance: its prodrugs, isomers and active metabolites.
    pub fn same_substance(&self, ingredient: &str) -> impl Iterator<Item = &str> {
        self.relatives.get(ingredient).into_iter().flatten().map(|name| &**name)
    }

    /// Those of its [`Self::allergen_keys`] that make another order a duplicate of it. A fluid has none.
    pub fn therapy_keys<'a>(&'a self, ingredient: &'a str) -> impl Iterator<Item = &'a str> {
        let classes = self.memberships(ingredient).map(|membership| membership.class);
        let own = [ingredient].into_iter().chain(self.same_substance(ingredient));
        own.filter(|name| !DILUENTS.contains(name)).chain(classes.filter(|class| self.one_at_a_time.contains(class)))
    }

    /// The ingredients of the built-in table, in no particular order.
    pub fn ingredients(&self) -> impl Iterator<Item = &Ingredient> {
        self.ingredients.values()
    }

    /// Relates each name to the one that remains without its prefix, such as `escitalopram` to `citalopram`.
    pub(crate) fn relate_by_prefix(&mut self, names: &HashSet<&str>) {
        let mut pairs = Vec::new();
        for name in names {
            let stems = SAME_SUBSTANCE_PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix));
            pairs.extend(stems.filter(|stem| names.contains(stem)).map(|stem| [*name, stem]));
        }
        pairs.iter().for_each(|pair| self.relate(pair));
    }

    /// Makes one group of these ingredients and of the relatives that they have.
    pub(crate) fn relate(&mut self, names: &[&str]) {
        let known = names.iter().flat_map(|name| self.same_substance(name));
        let group: BTreeSet<Arc<str>> = names.iter().copied().chain(known).map(Arc::from).collect();
        for name in &group {
            self.relatives.insert(name.clone(), group.iter().filter(|other| *other != name).cloned().collect());
        }
    }

    pub(crate) fn memberships(&self, ingredient: &str) -> impl Iterator<Item = &Membership> {
        self.classes.get(ingredient).into_iter().flatten()
    }
}
