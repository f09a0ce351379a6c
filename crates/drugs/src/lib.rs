//! Drug names and codes to ingredients, classes and interactions.
//!
//! Names match exactly, word by word, after case, accents and punctuation are folded. What is not recognised is
//! reported as such and never guessed.

mod allergen;
mod allergy;
mod allergy_text;
mod coding;
mod dose;
mod formulary;
mod ingredient;
mod lexicon;
mod order;
mod release;
mod rxnorm;
mod suffix;
mod tables;
mod words;

pub use allergen::Category;
pub use allergy::AllergyReading;
pub use coding::{Coding, Part, code_words};
pub use dose::{doses_differ, routes_differ};
pub use formulary::{Formulary, Interaction};
pub use ingredient::Ingredient;
pub use order::Resolution;
pub use release::RxNormError;
