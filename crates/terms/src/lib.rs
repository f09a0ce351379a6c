//! Exact numbers, units and the laboratory test vocabulary.
