//! Finds the people that one page names as its patient.

use super::Person;
use super::compare::{abbreviates, parts};
use super::fields::{Field, Fields, NEIGHBOURS_MAX};
use super::values::{self, DateContext, Name};
use super::words::Sense;

/// The most lines between a header's name and its other fields.
const HEADER_LINES: usize = 10;
/// The most lines that an address between a name and its birth date takes.
const ADDRESS_LINES: usize = 5;

const PARTS: [Sense; 4] = [Sense::Surname, Sense::Given, Sense::FurtherName, Sense::OtherName];

/// One place where a page names the patient.
pub(super) struct Mention {
    pub person: Person,
    /// The words of every name printed for this person here.
    pub all_parts: Vec<String>,
    pub evidence: NameEvidence,
    pub line: usize,
    /// The labels that its name was put together from.
    pub labels: Vec<Sense>,
}

/// Why a name is taken for the patient's, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameEvidence {
    /// A title, as in the address of a letter.
    Title,
    /// A birth date, age or sex is next to it, or it has a label such as `Client` that could also name a company.
    Details,
    NameLabel,
    PatientLabel,
}

pub(super) fn mentions(fields: &Fields, context: DateContext) -> Vec<Mention> {
    let mut found = Vec::new();
    for at in 0..fields.all.len() {
        add_labelled(fields, at, context, &mut found);
    }
    let labelled = found.len();
    for at in 0..fields.all.len() {
        add_details(fields, at, context, labelled, &mut found);
    }
    if found.iter().all(|mention| mention.person.name.is_none()) {
        add_addressee(fields, context, &mut found);
    }
    // Beside a better name, a weaker one is another patient only if it has a birth date of its own.
    let best = found.iter().map(|mention| mention.evidence).max();
    found.retain(|mention| Some(mention.evidence) == best || !mention.person.born.is_empty());
    found.sort_by_key(|mention| mention.line);
    found
}

/// The sexes and ages in the header of a page that names no one. Colons are required, to skip tables of ranges by age.
pub(super) fn sexes_and_ages(fields: &Fields, context: DateContext) -> impl Iterator<Item = Person> {
    let head = fields.all.iter().enumerate().take_while(|(_, field)| field.line < 3 * HEADER_LINES);
    let labelled =
        head.filter(|(at, field)| field.colon && is_detail(field) && section(fields, *at) != Some(Sense::Party));
    labelled.filter_map(move |(at, field)| {
        let details = values::details(&fields.all[fields.values(at).next()?].text, field.label, context);
        (details.sex.is_some() || details.age_years.is_some()).then_some(details)
    })
}

impl Mention {
    fn new(name: Option<&Name>, evidence: NameEvidence, line: usize, context: DateContext) -> Self {
        let person =
            name.map(|name| Person { name: Some(name.text.into()), ..values::details(name.rest, None, context) });
        let all_parts = name.map(|name| parts(name.text)).unwrap_or_default();
        Self { person: person.unwrap_or_default(), all_parts, evidence, line, labels: Vec::new() }
    }

    /// Adds a part of the name from a separate field, such as `Surname:`, if it is still missing. Returns whether it
    /// did.
    fn complete(&mut self, label: Sense, name: &Name, line: usize) -> bool {
        let is_part = |label: &Sense| PARTS.contains(label);
        let lacking = label == Sense::OtherName || !self.labels.contains(&label);
        if line - self.line > ADDRESS_LINES || !lacking || !(is_part(&label) || self.labels.iter().all(is_part)) {
            return false;
        }
        let new = parts(name.text);
        let own = self.person.name.get_or_insert_default();
        if self.labels == [Sense::OtherName] && label != Sense::Given || abbreviates(&parts(own), &new) {
            *own = name.text.into();
        } else if label != Sense::OtherName && !abbreviates(&new, &parts(own)) {
            *own = format!("{own} {}", name.text);
        }
        self.all_parts.extend(new);
        self.labels.push(label);
        true
    }
}

fn add_labelled(fields: &Fields, at: usize, context: DateContext, found: &mut Vec<Mention>) {
    let field = &fields.all[at];
    let (label, evidence) = match field.label {
        Some(label @ Sense::Patient) => (label, NameEvidence::PatientLabel),
        Some(label @ Sense::Client) => (label, NameEvidence::Details),
        Some(label) if label == Sense::Name || PARTS.contains(&label) => match section(fields, at) {
            Some(Sense::Party) => return,
            Some(_) => (label, NameEvidence::PatientLabel),
            None => (label, NameEvidence::NameLabel),
        },
        _ => return,
    };
    let Some(name) = fields.values(at).find_map(|value| labelled_name(fields, at, value)) else { return };
    let is_test = || chartgate_terms::Test::all().any(|test| test.name().eq_ignore_ascii_case(name.text));
    if label == Sense::Name && evidence == NameEvidence::NameLabel && (name.doctor && !found.is_empty() || is_test()) {
        return;
    }
    if !found.last_mut().is_some_and(|last| last.complete(label, &name, field.line)) {
        found.push(Mention { labels: vec![label], ..Mention::new(Some(&name), evidence, field.line, context) });
    }
}

/// The name in field `value`, for the label at `at`. Without a colon the label may just be a word in a sentence, so the
/// checks are stricter.
fn labelled_name<'a>(fields: &'a Fields, at: usize, value: usize) -> Option<Name<'a>> {
    let (field, holder) = (&fields.all[at], &fields.all[value]);
    let name = values::name(&holder.text)?;
    let whole = name.words >= 2 || field.label.is_some_and(|label| PARTS.contains(&label));
    let followed_by_details = || fields.all.get(at + 1).is_some_and(|next| next.line == field.line && is_detail(next));
    let next_to_part = || {
        let mut near = fields.all[at.saturating_sub(6)..].iter().take(13);
        near.any(|other| matches!(other.label, Some(Sense::Surname | Sense::Given)))
    };
    let fits = match (field.colon, value == at) {
        (true, _) if holder.line == field.line && field.label != Some(Sense::Client) => {
            name.likely || name.words <= 4 && !name.text.ends_with('.')
        }
        (false, false) if field.label == Some(Sense::Patient) && holder.line == field.line => name.plain && whole,
        (false, true) => name.likely && whole && (name.titled || followed_by_details() || !name.rest.is_empty()),
        _ => {
            name.likely
                && (whole || next_to_part())
                && !(name.doctor && holder.line == field.line && field.label == Some(Sense::Name))
        }
    };
    fits.then_some(name)
}

/// Whether a field is under a heading for the patient or for someone else.
fn section(fields: &Fields, at: usize) -> Option<Sense> {
    std::iter::successors(fields.above(at), |index| fields.above(*index)).take(ADDRESS_LINES).find_map(|index| {
        let field = &fields.all[index];
        let heads = fields.values(index).all(|value| {
            fields.all[value].line != field.line || value == index && !field.colon && !field.text.contains(' ')
        });
        field.label.filter(|label| heads && matches!(label, Sense::Patient | Sense::Party))
    })
}

fn is_detail(field: &Field) -> bool {
    matches!(field.label, Some(Sense::Born | Sense::Age | Sense::Sex))
}

/// Attaches a birth date, age or sex to the nearest name. The first `labelled` mentions in `found` came from labels.
fn add_details(fields: &Fields, at: usize, context: DateContext, labelled: usize, found: &mut Vec<Mention>) {
    let field = &fields.all[at];
    let details = if is_detail(field) {
        let mut values = fields.values(at).map(|value| values::details(&fields.all[value].text, field.label, context));
        values.find(|details| match field.label {
            Some(Sense::Born) => !details.born.is_empty(),
            Some(Sense::Age) => details.age_years.is_some(),
            _ => details.sex.is_some(),
        })
    } else {
        let mark = field.text.find(['*', '°']).filter(|_| field.label.is_none());
        let undated = DateContext { on: None, ..context };
        mark.filter(|mark| !values::details(&field.text[*mark..], None, undated).born.is_empty())
            .map(|mark| values::details(&field.text[mark..], None, context))
    };
    let Some(details) = details else { return };
    if details.born.is_empty()
        && !field.colon
        && !field.text.is_empty()
        && (field.text.len() > 30 || !values::opens_with_detail(&field.text))
    {
        return;
    }
    let distance =
        |mention: &Mention| 2 * mention.line.abs_diff(field.line) + 3 * usize::from(mention.line > field.line);
    let from = found[..labelled].partition_point(|mention| mention.line <= field.line).saturating_sub(2);
    let candidates = (from..labelled.min(from + 4)).chain((labelled..found.len()).last());
    let reach = if details.born.is_empty() { HEADER_LINES } else { 2 * HEADER_LINES };
    let nearest =
        candidates.min_by_key(|index| distance(&found[*index])).filter(|index| distance(&found[*index]) <= 2 * reach);
    match nearest.map(|index| &mut found[index].person) {
        Some(person) if person.born_agrees(&details) => person.fill(details),
        _ if section(fields, at) == Some(Sense::Party) => {}
        _ => {
            // A table of ranges by age and sex is no header.
            let name = name_near(fields, at)
                .filter(|_| !details.born.is_empty() || found.is_empty() && field.line < 3 * HEADER_LINES);
            if name.is_some() || !details.born.is_empty() {
                let mut mention = Mention::new(name.as_ref(), NameEvidence::Details, field.line, context);
                mention.person.fill(details);
                found.push(mention);
            }
        }
    }
}

/// An unlabelled name before a detail on its line, or at the head of the block above it.
fn name_near<'a>(fields: &'a Fields, at: usize) -> Option<Name<'a>> {
    let line = fields.all[at].line;
    let before = (0..=at).rev().take(NEIGHBOURS_MAX).take_while(|index| fields.all[*index].line == line);
    let block = |start: usize| {
        let above = std::iter::successors(fields.above(start), |index| fields.above(*index)).take(ADDRESS_LINES);
        let mut names: Vec<Name> = above.filter_map(|index| unlabelled_name(fields, index)).collect();
        let marked = names.iter().position(|name| name.titled || name.text.contains(','));
        (!names.is_empty()).then(|| names.swap_remove(marked.unwrap_or(0)))
    };
    before.clone().find_map(|index| unlabelled_name(fields, index)).or_else(|| before.clone().find_map(block))
}

fn unlabelled_name<'a>(fields: &'a Fields, at: usize) -> Option<Name<'a>> {
    let field = &fields.all[at];
    let name = values::name(&field.text).filter(|name| name.likely && !name.doctor && name.words >= 2)?;
    let labels_it = |index: usize| fields.all[index].label.is_some() && fields.values(index).next() == Some(at);
    let is_value = at.checked_sub(1).is_some_and(labels_it) || fields.above(at).is_some_and(labels_it);
    // A number beside it makes it a street or a town.
    let is_address = !field.text.starts_with(name.text)
        || name.rest.starts_with(|first: char| first.is_ascii_digit())
            && !name.titled
            && !name.text.contains(',')
            && name.rest.len() < 8;
    (field.label.is_none() && !is_value && !is_address).then_some(name)
}

/// A letter with no other name is about the person that it is addressed to.
fn add_addressee(fields: &Fields, context: DateContext, found: &mut Vec<Mention>) {
    let head = (0..fields.all.len()).take_while(|at| fields.all[*at].line < 2 * HEADER_LINES);
    let mut titled = head.filter_map(|at| Some((unlabelled_name(fields, at).filter(|name| name.titled)?, at)));
    if let Some((name, at)) = titled.next() {
        let mut mention = Mention::new(Some(&name), NameEvidence::Title, fields.all[at].line, context);
        if let [nameless] = found.as_slice() {
            mention.person.fill(nameless.person.clone());
            found.clear();
        }
        found.push(mention);
    }
}
