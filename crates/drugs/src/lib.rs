//! Drug names to ingredients, classes and interactions.
