//! One file for each page, with the forms that it sends.

pub mod actions;
pub mod audit;
pub mod document;
pub mod documents;
pub mod export;
pub mod fact;
pub mod history;
pub mod identity;
pub mod notes;
pub mod patients;
pub mod questions;
pub mod reminders;
pub mod replies;
pub mod results;
pub mod review;
pub mod summary;
pub mod trend;
pub mod upload;
