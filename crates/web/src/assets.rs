//! The stylesheets, scripts and icon, which are part of the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";
const FILES: [(&str, &str, &str); 8] = [
    ("style.css", STYLE, include_str!("../assets/style.css")),
    ("summary.css", STYLE, include_str!("../assets/summary.css")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
    ("main.js", SCRIPT, include_str!("../assets/main.js")),
    ("navigation.js", SCRIPT, include_str!("../assets/navigation.js")),
    ("keys.js", SCRIPT, include_str!("../assets/keys.js")),
    ("drawing.js", SCRIPT, include_str!("../assets/drawing.js")),
    ("upload.js", SCRIPT, include_str!("../assets/upload.js")),
];

/// It changes with any of the files, so browsers may keep them for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    chartgate_core::sha256_hex(FILES.map(|(_, _, content)| content).concat().as_bytes()).split_off(54)
});

pub fn address(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

/// Each stylesheet's name and rules.
pub fn styles() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.into_iter().filter(|(_, kind, _)| *kind == STYLE).map(|(name, _, rules)| (name, rules))
}

pub async fn serve(Path((_, name)): Path<(String, String)>) -> Response {
    match FILES.into_iter().find(|(known, ..)| *known == name) {
        Some((_, kind, content)) => {
            ([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")], content).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
