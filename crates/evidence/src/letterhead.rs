//! Reads the letterhead: the laboratory, the accession number and the report's status.

use chartgate_terms::heading;

use crate::ReportStatus;
use crate::lexicon::{self, Sense, Senses, leading, mentioned};
use crate::lines::Line;

/// The largest short line near the top or the foot of the first page that names a laboratory. Failing that, the
/// line at the top that is larger than all the others.
pub(crate) fn laboratory(lines: &[Line<'_>]) -> Option<String> {
    let cells = |at: usize| {
        let line: &Line<'_> = &lines[at];
        line.cells.iter().map(|cell| (line.words[cell.words.start].size, cell.text.as_str()))
    };
    let edges = (0..lines.len()).filter(|at| *at < TOP_LINES || at + 4 >= lines.len());
    let names = edges.flat_map(cells).filter_map(|(size, text)| Some((size, as_name(text)?)));
    let named = names.filter(|(_, name)| mentioned(name, &[Sense::Laboratory]).is_some());
    let largest = || {
        let (size, text) = (0..lines.len().min(3)).flat_map(cells).reduce(larger)?;
        let stands_out = (3..lines.len()).flat_map(cells).all(|(other, _)| other < 0.95 * size);
        Some((size, as_name(text).filter(|name| stands_out && heading(name).is_none())?))
    };
    named.reduce(larger).or_else(largest).map(|(_, name)| name.to_owned())
}

const TOP_LINES: usize = 10;

fn larger<'a>(best: (f32, &'a str), other: (f32, &'a str)) -> (f32, &'a str) {
    if other.0 > best.0 { other } else { best }
}

/// The start of a cell, if it looks like a proper name. Footnotes and copyright lines do not, since they start with a
/// symbol.
fn as_name(text: &str) -> Option<&str> {
    let name = text.split([',', '|', '·']).next()?.trim();
    let words = lexicon::words(name);
    let is_own = |word: &str| word.len() > 2 && !Senses::of(word).is_any(&[Sense::Laboratory, Sense::Link]);
    let small = words.clone().filter(|word| is_own(word) && word.starts_with(char::is_lowercase)).count();
    let is_proper_name = (2..=8).contains(&words.clone().count())
        && name.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
        && words.clone().any(is_own)
        && (small < 3 || leading(words, &[Sense::Laboratory]).is_some());
    let is_field_or_notice = || {
        name.contains([':', '@', '©', '='])
            || name.to_lowercase().starts_with("copyright")
            || mentioned(name, &[Sense::Accession, Sense::Prose, Sense::Title]).is_some()
    };
    (is_proper_name && !is_field_or_notice()).then_some(name)
}

/// The code after the first label such as `Accession no.`.
pub(crate) fn accession(lines: &[Line<'_>]) -> Option<String> {
    lines.iter().find_map(|line| {
        line.cells.iter().enumerate().find_map(|(at, cell)| {
            let words: Vec<&str> = line.cells[at..]
                .iter()
                .take(3)
                .flat_map(|cell| cell.text.split([' ', ':']))
                .filter(|word| !word.is_empty())
                .collect();
            let starts = (0..cell.text.split(' ').count().min(words.len()))
                .filter(|&from| from == 0 || matches!(words[from - 1], "|" | "-" | "·"));
            starts.into_iter().find_map(|from| {
                let (length, _) = leading(words[from..].iter().copied(), &[Sense::Accession])?;
                let code = words[from + length..]
                    .iter()
                    .find(|word| word.contains(char::is_alphanumeric))?
                    .trim_matches(['#', ',', ';']);
                let digits = code.bytes().filter(u8::is_ascii_digit).count();
                (digits >= 2 && code.len() >= 4 && crate::dates::find_dates(code).is_empty()).then(|| code.to_owned())
            })
        })
    })
}

/// The report's status. Amended outranks preliminary, which outranks final, because one final section does not make the
/// whole report final.
pub(crate) fn status(lines: &[Line<'_>]) -> Option<ReportStatus> {
    let ranks = [
        (Sense::Amended, ReportStatus::Amended),
        (Sense::Preliminary, ReportStatus::Preliminary),
        (Sense::Final, ReportStatus::Final),
    ];
    let senses = ranks.map(|(sense, _)| sense);
    let stated =
        lines.iter().flat_map(|line| (0..line.cells.len()).map(move |at| &line.cells[at..])).filter_map(|cells| {
            let own: Vec<&str> = lexicon::words(&cells[0].text).take(12).collect();
            let words =
                || own.iter().copied().chain(cells[1..].iter().take(2).flat_map(|cell| lexicon::words(&cell.text)));
            let found = (0..own.len()).find_map(|from| leading(words().skip(from), &senses))?.1;
            // `A corrected report will be issued if` states nothing.
            let sentence = own.len() > 4
                && own.iter().any(|word| Senses::of(word).is(Sense::Prose))
                && leading(words(), &senses).is_none();
            ranks.iter().position(|(sense, _)| found.is(*sense) && !sentence)
        });
    stated.min().map(|rank| ranks[rank].1)
}
