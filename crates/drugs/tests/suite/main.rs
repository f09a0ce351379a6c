//! The formulary as the gate uses it.

mod allergies;
mod interactions;
mod names;
mod rxnorm;

use chartgate_drugs::{Formulary, Ingredient};

/// A resolution as text: its ingredients, then `?` when it is not complete.
fn resolved(formulary: &Formulary, text: &str) -> String {
    let found = formulary.resolve(text);
    let names: Vec<_> = found.ingredients.iter().map(Ingredient::name).collect();
    names.join(" + ") + if found.complete { "" } else { "?" }
}
