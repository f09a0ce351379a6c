//! JSON Schemas for the types of `jiff` 1, which `schemars` does not know. Name them in `#[schemars(with = "...")]`.

/// An ISO date.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "", extend("format" = "date"))]
pub struct Date(pub String);

/// An instant, as in RFC 3339.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "", extend("format" = "date-time"))]
pub struct DateTime(pub String);
