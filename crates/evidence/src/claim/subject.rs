//! Compares the person that a claim names with the person on the report.

use jiff::civil::Date;

use super::codes::SUBJECT_DIFFERS;
use crate::identity::{IdentityMatch, compare, years};
use crate::{Finding, Person, Report, ReportDates};

/// Returns a finding unless the report is about `stated`. Otherwise returns the stated details that it does not print.
pub fn check(stated: &Person, report: &Report) -> Result<Vec<&'static str>, Finding> {
    let ReportDates { collected, received, printed } = report.dates;
    let on = collected.or(received).or(printed);
    let differs = |message: &str| SUBJECT_DIFFERS.says(message).on("subject");
    let names_someone = stated.name.is_some() || !stated.born.is_empty();
    let person = match report.identity.people.as_slice() {
        [] if names_someone => return Err(differs("No patient could be read from the report.")),
        [] => &Person::default(),
        [person] => person,
        _ => return Err(differs("The report names several people.")),
    };
    let name = stated.name.as_ref().map(|name| {
        let born = stated.born.iter().copied().find(|born| person.born.contains(born));
        Some(compare(person, std::slice::from_ref(name), born, on) == IdentityMatch::Agrees)
    });
    let born = (!stated.born.is_empty()).then(|| match person.born.is_empty() {
        // An age can contradict a birth date, but not prove it.
        true => person.age_years.and_then(|age| has_age(&stated.born, age, on)).filter(|fits| !fits),
        false => Some(stated.born.iter().any(|born| person.born.contains(born))),
    });
    let age = stated.age_years.map(|age| person.age_years.map(|own| own == age).or(has_age(&person.born, age, on)));
    let sex = stated.sex.map(|sex| person.sex.map(|own| own == sex));

    let parts = [("subject.name", name), ("subject.born", born), ("subject.age", age), ("subject.sex", sex)];
    if parts.iter().any(|(_, part)| *part == Some(Some(false)))
        || (names_someone && ![name, born].contains(&Some(Some(true))))
    {
        return Err(differs(&format!("The report is for {}.", describe(person))));
    }
    Ok(parts.into_iter().filter(|(_, part)| *part == Some(None)).map(|(name, _)| name).collect())
}

fn has_age(born: &[Date], age: u8, on: Option<Date>) -> Option<bool> {
    on.filter(|_| !born.is_empty()).map(|on| born.iter().any(|born| years(*born, on).abs_diff(age.into()) <= 1))
}

fn describe(person: &Person) -> String {
    let born: Vec<String> = person.born.iter().map(Date::to_string).collect();
    let parts = [
        Some(person.name.clone().unwrap_or_else(|| "someone with no printed name".into())),
        (!born.is_empty()).then(|| format!("born {}", born.join(" or "))),
        person.age_years.map(|age| format!("aged {age}")),
        person.sex.map(|sex| sex.as_str().to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
