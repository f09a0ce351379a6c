//! Drug names to ingredients, classes and interactions.
//!
//! Names match exactly, word by word, after case, accents and punctuation are folded. What is not recognised is
//! reported as such and never guessed.

mod denial;
mod formulary;
mod lexicon;
mod rxnorm;
mod tables;
mod words;

pub use denial::{Denial, denies_allergies};
pub use formulary::{Formulary, Ingredient, Interaction, Resolution};
pub use rxnorm::RxNormError;
