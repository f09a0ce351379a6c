//! Seeded synthetic laboratory reports with known rows.
