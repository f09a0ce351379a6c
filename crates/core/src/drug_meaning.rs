//! Resolves medication orders and allergies to ingredients, and to the keys by which they are matched with each other.

use chartgate_drugs::{Category, Formulary};
use chartgate_terms::fold;

use crate::{Allergy, Content, Context, Finding, Meaning, Medication, Support, When, codes};

/// The key of an allergy that may name a drug which was not recognised.
pub(crate) const UNCHECKED_ALLERGY: &str = "*unchecked";
/// The prefix of a key that denies an allergy, as in `*not:penicillin`.
const DENIED: &str = "*not:";
/// The key of an allergy in each category, and that of its denial.
const CATEGORIES: [(Category, &str, &str); 4] = [
    (Category::All, "*any", "*none"),
    (Category::Drugs, "*drug", "*no-drug"),
    (Category::Foods, "*food", "*no-food"),
    (Category::Environment, "*environment", "*no-environment"),
];

impl Meaning {
    pub(crate) fn of_order(order: &Medication, formulary: &Formulary) -> Self {
        let named = formulary.resolve_coded(&order.drug, &order.codings, &order.parts);
        let resolution = formulary.with_additives(named, order.dose.as_deref().unwrap_or_default());
        let ingredients: Vec<String> = resolution.ingredients.iter().map(|found| found.name().to_owned()).collect();
        let mut allergens: Vec<String> = ingredients.iter().flat_map(|name| formulary.allergen_keys(name)).collect();
        for part in order.parts.iter().filter(|part| part.inactive) {
            allergens.extend(formulary.read_allergy("", &part.codings, &[]).keys);
        }
        let series = if resolution.complete { ingredients.join(" + ") } else { fold(&order.drug) };
        allergens.extend(ingredients.is_empty().then(|| series.clone()));
        allergens.sort_unstable();
        allergens.dedup();
        let moment = |text: &Option<String>| text.as_deref().and_then(When::parse);
        Self {
            series,
            ingredients,
            allergens,
            local: !resolution.systemic,
            recognised: resolution.complete,
            bad_dates: moment(&order.start)
                .zip(moment(&order.end))
                .is_some_and(|(start, end)| end.latest() < start.earliest()),
            ..Self::default()
        }
    }

    pub(crate) fn of_allergy(allergy: &Allergy, formulary: &Formulary) -> Self {
        let series = fold(&allergy.substance);
        let reading = formulary.read_allergy(&allergy.substance, &allergy.codings, &allergy.parts);
        let (mut allergens, is_denial) = (reading.keys.clone(), reading.is_denial());
        // Keep the name itself as a key, so that an unrecognised substance still matches an order with the same name.
        if !is_denial && !reading.categories.contains(&Category::Drugs) && !allergens.contains(&series) {
            allergens.push(series.clone());
        }
        for (category, affirmed, denied) in CATEGORIES {
            let is_affirmed = reading.categories.contains(&category) || (category == Category::All && !is_denial);
            allergens.extend(is_affirmed.then(|| affirmed.to_owned()));
            allergens.extend(reading.denied_categories.contains(&category).then(|| denied.to_owned()));
        }
        allergens.extend(reading.denied_keys.iter().map(|key| format!("{DENIED}{key}")));
        allergens.extend((!reading.complete).then(|| UNCHECKED_ALLERGY.to_owned()));
        let ingredients = reading.ingredients.iter().map(|found| found.name().to_owned()).collect();
        Self { series, ingredients, allergens, recognised: reading.complete, ..Self::default() }
    }

    /// The allergy keys that contradict this allergy or denial.
    pub(crate) fn contradicting_keys(&self) -> impl Iterator<Item = String> {
        self.allergens.iter().filter_map(|key| {
            let mut pairs = CATEGORIES.iter().flat_map(|&(_, allergy, denial)| [(allergy, denial), (denial, allergy)]);
            match key.strip_prefix(DENIED) {
                Some(denied) => Some(denied.to_owned()),
                None if key.starts_with('*') => pairs.find(|(ours, _)| ours == key).map(|(_, theirs)| theirs.into()),
                None => Some(format!("{DENIED}{key}")),
            }
        })
    }

    /// The keys that name a substance or class, as opposed to a category or a denial.
    pub(crate) fn substance_keys(&self) -> impl Iterator<Item = &String> {
        self.allergens.iter().filter(|key| !key.starts_with('*') || **key == self.series)
    }
}

impl Context<'_> {
    /// The meaning of anything but a result.
    pub(crate) fn interpret_words_and_codes(self, support: &Support) -> Meaning {
        let content = &support.write.content;
        let meaning = Meaning::of(content, self, &[]);
        // Reviewers see a model's words but not its codes. So the codes may reveal conflicts, but cannot make an
        // unknown name count as recognised.
        if support.by_model && meaning.recognised && !Meaning::of(&content.uncoded(), self, &[]).recognised {
            let flag = matches!(content, Content::Allergy(_)).then(|| UNCHECKED_ALLERGY.to_owned());
            let allergens = meaning.allergens.iter().cloned().chain(flag).collect();
            return Meaning { series: fold(content.name()), allergens, recognised: false, local: false, ..meaning };
        }
        meaning
    }
}

impl Support {
    /// Why an order or an allergy was not compared in full with the others, if it was not.
    pub fn unchecked(&self) -> Option<Finding> {
        let meaning = &self.meaning;
        let has = |key: &str| meaning.allergens.iter().any(|own| own == key);
        let (code, thing, others) = match self.write.content {
            _ if meaning.recognised => return None,
            Content::Medication(_) => (&codes::DRUG_UNCHECKED, "drug", "other drugs and allergies"),
            // Format 1 marked no allergy as recognised, but gave these keys to those that were.
            Content::Allergy(_) if has(UNCHECKED_ALLERGY) || !["*drug", "*none", "*no-drug"].into_iter().any(has) => {
                (&codes::ALLERGY_UNCHECKED, "substance", "drugs")
            }
            _ => return None,
        };
        let known = if meaning.ingredients.is_empty() && has("*drug") {
            meaning.substance_keys().cloned().collect()
        } else {
            meaning.ingredients.clone()
        };
        let message = match known.is_empty() {
            true => format!("the {thing} was not recognised, so it was not checked against {others}"),
            false => format!("only {} was checked; the rest was not recognised, or disagrees", known.join(", ")),
        };
        Some(code.says(message).on(thing))
    }
}
