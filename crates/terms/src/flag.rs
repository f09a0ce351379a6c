//! A laboratory's mark on a result.

use crate::tables::FLAGS;
use crate::{fold, phrase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    High,
    Low,
    CriticalHigh,
    CriticalLow,
    /// Outside the range, with no direction.
    Abnormal,
    Normal,
}

impl Flag {
    /// Reads a whole cell, such as `H`, `(hoch)`, `--` or `L**`. A lone `-` is low: the caller rules out a dash.
    pub fn parse(text: &str) -> Option<Self> {
        let folded = fold(text);
        // What follows a comma is a trend, as in `high, rising`.
        let bare = folded.split(", ").next()?.trim_matches(['(', ')', '[', ']', ' ']);
        let word = bare.trim_matches(['*', '!', ' ']);
        let flag = match word {
            "" if bare.is_empty() => return None,
            "" => Self::Abnormal,
            "+" | "↑" | "▲" | "⬆" | "⇑" | "↗" => Self::High,
            "-" | "↓" | "▼" | "⬇" | "⇓" | "↘" => Self::Low,
            "++" | "+++" | "↑↑" | "▲▲" => Self::CriticalHigh,
            "--" | "↓↓" | "▼▼" => Self::CriticalLow,
            _ if word.contains(['/', '+']) => return None,
            _ => Self::named(FLAGS.get(&phrase::entry(word))?)?,
        };
        let urgent = bare.contains("**") || bare.contains('!');
        Some(match flag {
            Self::High if urgent => Self::CriticalHigh,
            Self::Low if urgent => Self::CriticalLow,
            _ => flag,
        })
    }

    /// The code in HL7's ObservationInterpretation.
    pub fn code(self) -> &'static str {
        match self {
            Self::High => "H",
            Self::Low => "L",
            Self::CriticalHigh => "HH",
            Self::CriticalLow => "LL",
            Self::Abnormal => "A",
            Self::Normal => "N",
        }
    }

    pub fn is_high(self) -> bool {
        matches!(self, Self::High | Self::CriticalHigh)
    }

    pub fn is_low(self) -> bool {
        matches!(self, Self::Low | Self::CriticalLow)
    }

    fn named(code: &str) -> Option<Self> {
        let all = [Self::High, Self::Low, Self::CriticalHigh, Self::CriticalLow, Self::Abnormal, Self::Normal];
        all.into_iter().find(|flag| flag.code() == code)
    }
}
