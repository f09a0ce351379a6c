//! Lays a sheet out as fixed-width text or as Markdown.

use crate::Row;
use crate::sheet::{Cell, Sheet, depth, page_label};
use crate::style::{Align, Rules, Style};

/// Pages are separated by form feeds.
pub(crate) fn fixed_width(sheet: &Sheet, style: &Style) -> (Vec<u8>, Vec<Row>) {
    // Three spare characters leave room for a footnote mark.
    let spare = if sheet.footnote.is_some() { 3 } else { 0 };
    let widths = sheet.widths(|text| text.chars().count() + spare);
    let gap = if style.look.rules == Rules::Grid { " | " } else { "   " };
    let rule = "-".repeat(widths.iter().map(|width| width + gap.len()).sum());
    let grid = |cells: &[Cell]| -> Vec<String> {
        let line = |index| {
            let padded = cells.iter().zip(&widths).zip(&sheet.columns).map(|((cell, &width), column)| {
                let text = marked_lines(cell).nth(index).unwrap_or_default();
                match column.align {
                    Align::Left => format!("{text:<width$}"),
                    Align::Centre => format!("{text:^width$}"),
                    Align::Right => format!("{text:>width$}"),
                }
            });
            padded.collect::<Vec<_>>().join(gap).trim_end().to_owned()
        };
        (0..depth(cells)).map(line).collect()
    };
    let header = if style.table.header { [grid(&sheet.titles()), vec![rule.clone()]].concat() } else { Vec::new() };

    let mut out = vec![sheet.laboratory.to_uppercase(), sheet.address.into(), rule.replace('-', "=")];
    out.extend([sheet.title.into(), String::new()]);
    for fields in sheet.fields.chunks(style.look.field_columns.min(2)) {
        let line: String =
            fields.iter().map(|(label, value)| format!("{:<46}  ", format!("{label}: {value}"))).collect();
        out.push(line.trim_end().into());
    }
    let (mut rows, mut page) = (Vec::new(), 1);
    for (index, section) in sheet.sections.iter().enumerate() {
        let turned = index > 0 && sheet.section_per_page;
        if turned {
            out.extend([String::new(), page_label(style.wording.phrase("page"), page, sheet.sections.len())]);
            page += 1;
        }
        out.push(if turned { "\u{c}".into() } else { String::new() });
        if !style.look.header_each_section && (index == 0 || turned) {
            out.extend_from_slice(&header);
        }
        out.push(section.title.to_uppercase());
        if style.look.header_each_section {
            out.extend_from_slice(&header);
        }
        for line in &section.lines {
            out.extend(grid(&line.cells));
            out.extend(line.remarks.iter().map(|remark| format!("    {remark}")));
            rows.extend(line.rows_on(page));
        }
    }
    (close(out, sheet, style), rows)
}

pub(crate) fn markdown(sheet: &Sheet, style: &Style) -> (Vec<u8>, Vec<Row>) {
    let table_line = |cells: &[Cell]| {
        let text = |at| {
            let Some(cell) = cells.get(at) else { return String::new() };
            let text = marked_lines(cell).collect::<Vec<_>>().join("<br>");
            if cell.bold && !text.is_empty() && !text.contains('*') { format!("**{text}**") } else { text }
        };
        format!("| {} |", (0..sheet.columns.len()).map(text).collect::<Vec<_>>().join(" | "))
    };
    let dashes = sheet.columns.iter().map(|column| match column.align {
        Align::Left => "---|",
        Align::Centre => ":-:|",
        Align::Right => "--:|",
    });
    let dashes = format!("|{}", dashes.collect::<String>());

    let mut out = vec![format!("# {}\n\n{}\n\n## {}\n", sheet.laboratory, sheet.address, sheet.title)];
    out.extend(sheet.fields.iter().map(|(label, value)| format!("- **{label}:** {value}")));
    let mut rows = Vec::new();
    for section in &sheet.sections {
        out.extend([format!("\n### {}\n", section.title), table_line(&sheet.titles()), dashes.clone()]);
        out.extend(section.lines.iter().map(|line| table_line(&line.cells)));
        out.extend(section.lines.iter().flat_map(|line| &line.remarks).map(|remark| format!("\n> {remark}")));
        rows.extend(section.lines.iter().flat_map(|line| line.rows_on(1)));
    }
    (close(out, sheet, style), rows)
}

fn marked_lines(cell: &Cell) -> impl Iterator<Item = String> {
    let marks = [if cell.marked { "[1]" } else { "" }].into_iter().chain(std::iter::repeat(""));
    cell.lines.iter().zip(marks).map(|(text, mark)| format!("{text}{mark}"))
}

fn close(mut lines: Vec<String>, sheet: &Sheet, style: &Style) -> Vec<u8> {
    lines.extend(sheet.footnote.map(|footnote| format!("\n[1] {footnote}")));
    lines.push(format!("\n{}\n", style.wording.phrase("synthetic")));
    lines.join("\n").into_bytes()
}
