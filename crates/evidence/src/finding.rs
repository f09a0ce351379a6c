//! What a check found: a stable code, and a message that says what is there instead.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// What a finding does to the verdict. The gravest one decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Effect {
    Note,
    Hold,
    Reject,
}

/// An entry in the catalogue of findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    pub effect: Effect,
    pub meaning: &'static str,
    /// What to do next.
    pub remedy: &'static str,
}

impl Code {
    pub fn says(&self, message: impl Into<String>) -> Finding {
        Finding { code: self.name.into(), effect: self.effect, message: message.into(), field: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    pub code: Cow<'static, str>,
    pub effect: Effect,
    pub message: String,
    /// The field of the claim or write that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Cow<'static, str>>,
}

impl Finding {
    pub fn on(self, field: &'static str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn is(&self, code: &Code) -> bool {
        self.code == code.name
    }

    pub fn blocks(&self) -> bool {
        self.effect != Effect::Note
    }
}

/// Declares finding codes as constants, and `ALL` to list them for the reference.
#[macro_export]
macro_rules! codes {
    ($($constant:ident = $name:literal, $effect:ident, $meaning:literal, $remedy:literal;)*) => {
        $(
            #[doc = $meaning]
            pub const $constant: $crate::Code =
                $crate::Code { name: $name, effect: $crate::Effect::$effect, meaning: $meaning, remedy: $remedy };
        )*
        pub const ALL: &[$crate::Code] = &[$($constant),*];
    };
}
