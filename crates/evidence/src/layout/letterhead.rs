//! Who issued a report, under which number, and whether it is final.

use crate::ReportStatus;
use crate::lexicon::{self, Meaning, Sense, leading, mentioned};
use crate::lines::Line;

/// The largest short line near the top or the foot of the first page that names a laboratory.
pub(super) fn laboratory(lines: &[Line<'_>]) -> Option<String> {
    let edges = lines.iter().enumerate().filter(|(at, _)| *at < 10 || at + 4 >= lines.len());
    let cells = edges
        .flat_map(|(_, line)| line.cells.iter().map(|cell| (line.words[cell.words.start].size, cell.text.as_str())));
    let named = cells.map(|(size, text)| (size, text.split([',', '|', '·']).next().unwrap_or(text).trim())).filter(
        |(_, text)| {
            let words = lexicon::words(text);
            let own_words = words
                .clone()
                .any(|word| !Meaning::of(word).is_any(&[Sense::Laboratory, Sense::Link]) && word.len() > 2);
            (2..=8).contains(&words.count())
                && own_words
                && !text.contains([':', '@'])
                && mentioned(text, &[Sense::Laboratory]).is_some()
                && mentioned(text, &[Sense::Accession, Sense::Prose, Sense::Title]).is_none()
        },
    );
    named.reduce(|best, other| if other.0 > best.0 { other } else { best }).map(|(_, text)| text.to_owned())
}

/// The code after the first label such as `Accession no.`.
pub(super) fn accession(lines: &[Line<'_>]) -> Option<String> {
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

/// Amended outranks preliminary, and that outranks final, so that one finished part does not finish the report.
pub(super) fn status(lines: &[Line<'_>]) -> Option<ReportStatus> {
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
                && own.iter().any(|word| Meaning::of(word).is(Sense::Prose))
                && leading(words(), &senses).is_none();
            ranks.iter().position(|(sense, _)| found.is(*sense) && !sentence)
        });
    stated.min().map(|rank| ranks[rank].1)
}
