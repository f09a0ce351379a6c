//! Drug names and codes to ingredients, classes and interactions.
//!
//! Names match exactly, word by word, after case, accents and punctuation are folded. What is not recognised is
//! reported as such and never guessed.

mod allergy;
mod allergy_text;
mod coding;
mod dose;
mod formulary;
mod lexicon;
mod order;
mod rxnorm;
mod suffix;
mod tables;
mod words;

pub use allergy::{AllergyReading, Category};
pub use coding::{Coding, Part, code_words};
pub use dose::{doses_differ, routes_differ};
pub use formulary::{Formulary, Ingredient, Interaction};
pub use order::Resolution;
pub use rxnorm::RxNormError;
