//! Findings: what a check found, as a stable code and a message for people.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// What a finding does to the verdict. The gravest one decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Effect {
    /// It only informs, and the write can still be admitted.
    Note,
    /// The write waits for a reviewer.
    Hold,
    /// The write is refused.
    Reject,
}

/// An entry in the catalogue of findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    /// The stable name that programs match on, such as `value-differs`.
    pub name: &'static str,
    /// What a finding with this code usually does to the verdict.
    pub effect: Effect,
    /// What the code means.
    pub meaning: &'static str,
    /// What to do next.
    pub remedy: &'static str,
}

impl Code {
    /// Makes a finding with this code and a message about the case at hand.
    pub fn says(&self, message: impl Into<String>) -> Finding {
        Finding { code: self.name.into(), effect: self.effect, message: message.into(), field: None }
    }
}

/// One thing that a check found. Match on `code`, and show `message` to people.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    /// The [name](Code::name) of its code, such as `value-differs`.
    pub code: Cow<'static, str>,
    /// What it does to the verdict.
    pub effect: Effect,
    /// What was found. It may quote the report or the record, so keep it out of logs.
    pub message: String,
    /// The field of the claim or write that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Cow<'static, str>>,
}

impl Finding {
    /// Sets the field that it is about.
    pub fn on(self, field: &'static str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Whether it has this code.
    pub fn is(&self, code: &Code) -> bool {
        self.code == code.name
    }

    /// Whether it holds or rejects the write, and is not just a note.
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
        /// Every code of this module.
        pub const ALL: &[$crate::Code] = &[$($constant),*];
    };
}
