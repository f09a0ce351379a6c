//! Facts as CSV that a spreadsheet opens safely and that can be imported again.

use std::io::{self, Write};

use chartgate_core::FactView;
use chartgate_terms::Number;
use serde_json::Value;

/// What makes a spreadsheet take a cell for a formula.
pub(super) const FORMULA_STARTS: [char; 10] = ['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'];

/// Where a spreadsheet may be told to split a line.
const SEPARATORS: [char; 5] = [',', ';', '\t', '|', '\n'];

/// Named as the fields of a fact.
const COLUMNS: &str = "fact patient kind analyte comparator value unit ref_low ref_high flag collected loinc specimen \
    drug dose route start end condition onset procedure performed substance reaction status episode \
    basis source document purposes conflicts origin exported_by collected_time ref_text abnormal interpretation \
    section as_printed frequency duration ingredients unchecked";

/// One row for each fact. `store` is the id of the store that they are from.
pub fn write_csv(out: impl Write, store: &str, patient: &str, facts: &[FactView]) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    table.write_record(COLUMNS.split(' '))?;
    for view in facts {
        let mut fields = serde_json::to_value(view)?;
        fields["patient"] = patient.into();
        fields["status"] = view.status().as_str().into();
        fields["conflicts"] = view.conflicts.iter().map(|conflict| conflict.code.as_str()).collect();
        fields["origin"] = view.fact.primary().by_model.then_some("model").into();
        fields["exported_by"] = store.into();
        table.write_record(COLUMNS.split(' ').map(|column| inert(text(&fields[column]))))?;
    }
    table.flush()
}

fn text(field: &Value) -> String {
    match field {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(list) => list.iter().map(text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn inert(text: String) -> String {
    let is_formula = text.trim_start_matches(' ').starts_with(FORMULA_STARTS) && Number::parse(&text).is_none();
    // The table may be printed to a terminal, which control characters would command.
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\t' | '\n'), " ");
    // Opened with another separator than the comma, a cell can start after any of those, whatever the quotes.
    let (mut safe, mut at_start) = (String::from(if is_formula { "'" } else { "" }), false);
    for (at, letter) in text.char_indices() {
        if at_start && needs_guard(text.get(at..).unwrap_or_default()) {
            safe.push('\'');
        }
        safe.push(letter);
        at_start = SEPARATORS.contains(&letter);
    }
    safe
}

/// Undoes the apostrophes that an export put after separators.
pub(super) fn unguarded(text: &str) -> String {
    let is_guard = |at: usize| {
        text.get(..at).is_some_and(|before| before.ends_with(SEPARATORS)) && text.get(at + 1..).is_some_and(needs_guard)
    };
    text.char_indices().filter(|(at, letter)| *letter != '\'' || !is_guard(*at)).map(|(_, letter)| letter).collect()
}

fn needs_guard(rest: &str) -> bool {
    rest.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS)
}
