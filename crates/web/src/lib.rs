//! The workspace in the browser. A page shows what the gateway gives its caller, and decides nothing.
//!
//! Pages are plain functions of a [`visit::Visit`]. Forms work without scripts, except for uploads; the scripts add
//! keys, and swap pages in without a reload.

mod assets;
pub mod demo;
mod guard;
mod link;
mod pages;
mod parts;
mod route;
mod session;
mod site;
mod visit;
mod words;

use axum::routing::get;
use axum::{Extension, Router, middleware};
use chartgate_server::App;
pub use chartgate_server::sign_in_link;

use pages::document::{misfiled, missed};
pub use pages::summary::summary_file;
use pages::{actions, audit, document, documents, export, fact, history, identity, notes, patients, questions};
use pages::{reminders, replies, results, review, summary, trend, upload};
use route::{Weight, action, page, route};
pub use site::{InvalidOrigin, Origin, Site};

pub fn router(site: Site) -> Router<App> {
    Router::new()
        .route("/", page(patients::show))
        .route("/patients", action(patients::add))
        .route("/results", page(results::show))
        .route("/trend", page(trend::show))
        .route("/trend/join", route(Weight::SlowAction, trend::names::join))
        .route("/trend/part", route(Weight::SlowAction, trend::names::part))
        .route("/history", page(history::show).merge(action(history::add)))
        .route("/reminders", page(reminders::show))
        .route("/notes", page(notes::show).merge(action(notes::forget)))
        .route("/identity", page(identity::show).merge(action(identity::change)))
        .route("/summary", route(Weight::SlowPage, summary::show))
        .route("/export", route(Weight::SlowPage, export::facts))
        .route("/documents", page(documents::show))
        .route("/upload", route(Weight::Upload, upload::file))
        .route("/upload/survey", route(Weight::Upload, upload::survey))
        .route("/document", page(document::show).merge(action(missed::add)))
        .route("/document/page", route(Weight::SlowPage, document::image))
        .route("/document/original", route(Weight::SlowPage, export::original))
        .route("/document/settle", route(Weight::SlowAction, questions::settle))
        .route("/document/reply", route(Weight::SlowAction, replies::reply))
        .route("/replies", route(Weight::SlowPage, replies::show).merge(route(Weight::SlowAction, replies::change)))
        .route("/document/misfiled", route(Weight::SlowPage, misfiled::show))
        .route("/document/recall", action(misfiled::recall))
        .route("/document/move", route(Weight::SlowAction, misfiled::move_it))
        .route("/document/erase", route(Weight::SlowAction, misfiled::erase))
        .route("/fact", page(fact::show).merge(action(fact::correct)))
        .route("/fact/confirm", action(fact::confirm))
        .route("/fact/undo", action(fact::undo))
        .route("/review", page(review::show).merge(action(review::decide)))
        .route("/review/undo", action(review::undo))
        .route("/actions", page(actions::show).merge(action(actions::decide)))
        .route("/audit", page(audit::decisions))
        .route("/audit/sources", page(audit::sources))
        .route("/audit/ledger", page(audit::ledger).merge(route(Weight::SlowAction, audit::verify)))
        .route("/sign-in", get(session::welcome).post(session::sign_in))
        .route("/sign-out", action(session::sign_out))
        .route("/assets/{version}/{name}", get(assets::serve))
        .layer(middleware::from_fn(guard::guard))
        .layer(Extension(site))
}
