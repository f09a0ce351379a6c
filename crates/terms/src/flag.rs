//! The flags that laboratories put beside results, such as `H` or `↓`.

use crate::tables::FLAGS;
use crate::{fold, is_forgotten, phrase};

const UP: [char; 10] = ['↑', '▲', '△', '▴', '⬆', '⇑', '⇧', '↗', '⇈', '⏫'];
const DOWN: [char; 10] = ['↓', '▼', '▽', '▾', '⬇', '⇓', '⇩', '↘', '⇊', '⏬'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    High,
    Low,
    CriticalHigh,
    CriticalLow,
    /// Outside the range, with no direction.
    Abnormal,
    /// Far outside it, with no direction.
    Critical,
    Normal,
}

impl Flag {
    /// Reads a whole cell, such as `H`, `(hoch)`, `--` or `L**`. A lone `-` reads as low, so the caller must first rule
    /// out a dash that means "empty".
    pub fn parse(text: &str) -> Option<Self> {
        let folded = fold(text).replace(['\u{fe0e}', '\u{fe0f}'], "");
        // What follows a comma may be a trend, as in `high, rising`.
        Self::read(&folded).or_else(|| Self::read(folded.split_once(", ")?.0))
    }

    fn read(folded: &str) -> Option<Self> {
        let bare = folded.trim_matches(['(', ')', '[', ']', ' ']);
        let marked = bare.trim_matches(['*', '!', ' ']);
        if bare.is_empty() || is_forgotten(marked) {
            return None;
        }
        let flag = match marked {
            "" => Self::Abnormal,
            "+" => Self::High,
            "-" => Self::Low,
            "++" | "+++" | "+ +" => Self::CriticalHigh,
            "--" => Self::CriticalLow,
            _ if marked.contains(['/', '+', '?']) => return None,
            _ => Self::worded(marked)?,
        };
        Some(if bare.contains("**") || bare.contains('!') { flag.critical() } else { flag })
    }

    /// A word, arrows, or both if they agree: `H`, `↓↓`, `high ↑`.
    fn worded(text: &str) -> Option<Self> {
        let arrow_flag = match (text.matches(UP).count(), text.matches(DOWN).count()) {
            (0, 0) => None,
            (1, 0) => Some(Self::High),
            (0, 1) => Some(Self::Low),
            (_, 0) => Some(Self::CriticalHigh),
            (0, _) => Some(Self::CriticalLow),
            _ => return None,
        };
        let arrow_flag =
            arrow_flag.map(|flag| if text.contains(['⇈', '⇊', '⏫', '⏬']) { flag.critical() } else { flag });
        if text.chars().all(|sign| sign == ' ' || UP.contains(&sign) || DOWN.contains(&sign)) {
            return arrow_flag;
        }
        let named = Self::named(FLAGS.get(&phrase::entry(text))?)?;
        match arrow_flag {
            None if named.is_low() && text.contains("--") => Some(Self::CriticalLow),
            None => Some(named),
            Some(arrow_flag) if named == Self::Abnormal || named == arrow_flag => Some(arrow_flag),
            Some(arrow_flag) => (named.critical() == arrow_flag.critical()).then_some(named.critical()),
        }
    }

    fn critical(self) -> Self {
        match self {
            Self::High => Self::CriticalHigh,
            Self::Low => Self::CriticalLow,
            other => other,
        }
    }

    /// The code in HL7's ObservationInterpretation.
    pub fn code(self) -> &'static str {
        match self {
            Self::High => "H",
            Self::Low => "L",
            Self::CriticalHigh => "HH",
            Self::CriticalLow => "LL",
            Self::Abnormal => "A",
            Self::Critical => "AA",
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
        all.into_iter().chain([Self::Critical]).find(|flag| flag.code() == code)
    }
}
