//! What a workbook says beside its cells: comments, and the headers and footers of its printed pages.

use chartgate_core::Write;
use chartgate_evidence::spreadsheet::Heading;
use chartgate_terms::{Specimen, heading};

use super::cell::Cell;
use super::column::Role;
use super::header::role_of_label;
use super::labels::parts;
use super::people::{NameKind, People, mentions_relative};

const COMMENTS_MAX: usize = 16;

/// The comments on some rows that may name another person or a specimen.
#[derive(Default)]
pub(super) struct Comments {
    people: Vec<String>,
    specimens: Vec<String>,
}

impl Comments {
    pub fn add(&mut self, comment: &str, people: &mut People<'_>) {
        let text = without_author(comment);
        let parts = parts(&[Cell::text(text)]);
        let is_stranger = |(role, text): &(Option<Role>, String)| match (role, people.kind(text)) {
            (Some(Role::Patient | Role::PatientName | Role::Name | Role::Person), kind) => kind != NameKind::Patient,
            (None, NameKind::Unknown) => !text.contains(' ') && !text.starts_with(char::is_lowercase),
            (None, kind) => kind == NameKind::FullName || mentions_relative(text),
            _ => false,
        };
        if self.people.is_empty() && parts.iter().any(is_stranger) {
            self.people.push(text.to_owned());
        }
        let names_specimen = |(role, text): &(Option<Role>, String)| {
            let named = Specimen::parse(text).or_else(|| heading(text)?.specimen);
            named.map_or(*role == Some(Role::Report(Heading::Specimen)), |specimen| !specimen.is_blood())
        };
        if self.specimens.len() < COMMENTS_MAX && parts.iter().any(names_specimen) {
            self.specimens.push(text.to_owned());
        }
    }

    /// Holds the write for a comment that may name another person or specimen. With `is_own`, the comments are about
    /// this result alone, so a stated specimen is applied.
    pub fn apply(&self, write: &mut Write, is_own: bool) {
        let mut doubts = Vec::from_iter(self.people.iter().map(|text| (text, "another person")));
        for text in &self.specimens {
            let specimen = |write: &Write| write.content.lab().and_then(|claim| claim.specimen.clone());
            if is_own {
                write.apply_comment(text);
            }
            let stated = specimen(write).and_then(|stated| Specimen::parse(&stated));
            if stated.is_none() || stated != Specimen::parse(text) {
                doubts.push((text, "its specimen"));
            }
        }
        let reason = |(text, what): &(&String, &str)| format!("the comment \"{text:.60}\" may name {what}");
        write.unclear.extend(doubts.first().map(reason));
    }
}

/// Excel starts a comment with its author's name, and the copy of a thread with a notice.
fn without_author(comment: &str) -> &str {
    let thread = comment.strip_prefix("[Threaded comment]").and_then(|rest| rest.split_once("Comment:"));
    let signed = || {
        let (first, rest) = comment.split_once('\n')?;
        first.trim().strip_suffix(':').filter(|author| role_of_label(author).is_none()).map(|_| rest)
    };
    thread.map(|(_, text)| text).or_else(signed).unwrap_or(comment).trim()
}

/// The left, middle and right of a header, without its codes for fonts, colours, dates and page numbers.
pub(super) fn margin_parts(coded: &str) -> Vec<Cell> {
    let (mut parts, mut text, mut signs) = (Vec::new(), String::new(), coded.chars().peekable());
    while let Some(sign) = signs.next() {
        match (sign, signs.next_if(|_| sign == '&')) {
            (_, Some('L' | 'C' | 'R')) => parts.push(std::mem::take(&mut text)),
            (_, Some('"')) => signs.by_ref().take_while(|sign| *sign != '"').for_each(drop),
            (_, Some('K')) => signs.by_ref().take(6).for_each(drop),
            (_, Some('0'..='9')) => while signs.next_if(char::is_ascii_digit).is_some() {},
            (sign, None | Some('&')) => text.push(sign),
            _ => {}
        }
    }
    parts.into_iter().chain([text]).map(|text| Cell::text(&text)).filter(|cell| !cell.text.is_empty()).collect()
}
