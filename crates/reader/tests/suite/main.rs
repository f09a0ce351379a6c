//! The reader, tested from outside on files that the tests make.

mod errors;
mod files;
mod fonts;
mod fuzz;
mod hidden;
mod isolation;
mod pictures;
mod scans;
mod signs;
mod text;
mod words;
