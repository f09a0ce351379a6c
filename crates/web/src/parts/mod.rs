//! Pieces that several pages share.

pub mod chart;
pub mod editor;
pub mod result;
pub mod sheet;
pub mod shell;

use maud::{Markup, Render, html};

/// A colour with a meaning. It always comes with words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Caution,
    Bad,
    Plain,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Caution => "caution",
            Self::Bad => "bad",
            Self::Plain => "plain",
        }
    }
}

pub fn chip(tone: Tone, text: impl Render) -> Markup {
    html! { span class={ "chip " (tone.class()) } { (text) } }
}

pub fn notice(tone: Tone, content: Markup) -> Markup {
    html! { div class={ "notice " (tone.class()) } role="status" { (content) } }
}

/// What a list says when it has nothing: why, and what to do next.
pub fn empty(title: &str, next: Markup) -> Markup {
    html! { section.card.empty { h2 { (title) } (next) } }
}

/// The key that presses a control, which also needs `data-key`.
pub fn key(letter: &str) -> Markup {
    html! { kbd aria-hidden="true" { (letter) } }
}

/// A table that scrolls sideways on a narrow screen.
pub fn table(label: &str, headers: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" role="group" aria-label=(label) {
            table {
                thead { tr { @for header in headers { th scope="col" { (header) } } } }
                tbody { (rows) }
            }
        }
    }
}

/// Text with `commands` in it.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, piece) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}
