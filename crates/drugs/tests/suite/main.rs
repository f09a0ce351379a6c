//! The formulary as the gate uses it.

mod allergies;
mod codings;
mod interactions;
mod names;
mod rxnorm;

use chartgate_drugs::{Coding, Formulary, Ingredient, Resolution};

fn resolved(formulary: &Formulary, text: &str) -> String {
    shown(&formulary.resolve(text))
}

/// A resolution as text: its ingredients, then `?` when it is not complete.
fn shown(found: &Resolution) -> String {
    let names: Vec<_> = found.ingredients.iter().map(Ingredient::name).collect();
    names.join(" + ") + if found.complete { "" } else { "?" }
}

fn rxnorm(code: &str) -> Coding {
    Coding {
        system: Some("http://www.nlm.nih.gov/research/umls/rxnorm".into()),
        code: Some(code.into()),
        display: None,
    }
}

fn snomed(code: &str) -> Coding {
    Coding { system: Some("http://snomed.info/sct".into()), ..rxnorm(code) }
}

fn words(display: &str) -> Coding {
    Coding { display: Some(display.into()), ..Coding::default() }
}
