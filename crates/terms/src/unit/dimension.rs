//! What a unit measures.

/// What a unit measures: `mg/kg/d` is a mass, per a mass, per a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dimension(pub Base, pub Base, pub Base);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// A count or a ratio; in a denominator, nothing.
    One,
    Fraction,
    Mass,
    Moles,
    Equivalents,
    Osmoles,
    /// Enzyme and international units.
    Activity,
    Volume,
    Time,
    Length,
    Area,
    /// The standard body surface of 1.73 m².
    BodySurface,
    Pressure,
    /// Convertible to nothing but its own multiples.
    Other(&'static str),
}

impl Dimension {
    pub const NONE: Self = Self(Base::One, Base::One, Base::One);
    pub const FRACTION: Self = Self(Base::Fraction, Base::One, Base::One);
}
