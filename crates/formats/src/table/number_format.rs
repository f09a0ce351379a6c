//! What a cell's number format adds to its number (ECMA-376 part 1, section 18.8.31).

use super::cell::{Cell, CellType, Mark};

/// The number with the sign, unit or leading zeros that its format shows. Its digits are never rounded.
pub(super) fn shown(cell: Cell, format: &str) -> Cell {
    if matches!(format, "" | "General" | "@") {
        return cell;
    }
    let value: f64 = cell.text.parse().unwrap_or_default();
    let sections = sections(format);
    let Some((at, section)) = section_for(value, &sections) else { return cell };
    let words = |text: &str| text.trim_matches([' ', '\u{a0}']).to_owned();
    let (before, after) = (words(&section.before), words(&section.after));
    // A section for negative numbers prints its own sign, or brackets.
    let is_sign = |text: &str| at > 0 && matches!(text, "-" | "(" | ")");
    let [before, after] = [before, after].map(|text| if is_sign(&text) { String::new() } else { text });
    let is_scaled = section.digits.ends_with(',');
    let is_template = section.digits.starts_with("00") && !section.digits.contains(['#', '.', 'E', 'e', '/', ',']);
    if section.digits.is_empty() {
        // Only words are shown, as in `[<0.5]"<0.5";0.0`, or nothing.
        return if before.is_empty() { Cell { mark: Some(Mark::Hidden), ..cell } } else { Cell::text(&before) };
    }
    if is_template && cell.text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Cell::text(&format!(
            "{}{}{after}",
            section.before.trim_start(),
            filled_in(&section.digits, &cell.text)
        ));
    }
    if is_scaled || section.is_split {
        return Cell { mark: Some(Mark::Masked), ..cell };
    }
    if before.is_empty() && after.is_empty() {
        return cell;
    }
    let percent = if cell.cell_type == CellType::Percentage { "%" } else { "" };
    Cell { cell_type: CellType::Formatted, ..Cell::text(&format!("{before}{}{percent} {after}", cell.text)) }
}

/// Text with what its format prints around it, as `"<"@` does.
pub(super) fn shown_text(text: &str, format: &str) -> Cell {
    let section = format.contains('@').then(|| sections(format).into_iter().find(|it| it.digits == "@")).flatten();
    match section.filter(|_| !text.trim().is_empty()) {
        Some(section) => Cell::text(&format!("{}{text}{}", section.before, section.after)),
        None => Cell::text(text),
    }
}

#[derive(Default)]
struct Section {
    condition: Option<String>,
    before: String,
    /// The placeholders, with whatever is printed between them.
    digits: String,
    after: String,
    /// Something is printed between the placeholders.
    is_split: bool,
}

fn sections(format: &str) -> Vec<Section> {
    let format = format.replace("General", "#");
    let (mut sections, mut section, mut signs) = (Vec::new(), Section::default(), format.chars());
    while let Some(sign) = signs.next() {
        let printed: String = match sign {
            ';' => {
                sections.push(std::mem::take(&mut section));
                continue;
            }
            '[' => {
                let inside: String = signs.by_ref().take_while(|sign| *sign != ']').collect();
                section.condition = Some(inside).filter(|it| it.starts_with(['<', '>', '='])).or(section.condition);
                continue;
            }
            // These two only add padding, and consume the next character.
            '_' | '*' => signs.next().map(|_| String::new()).unwrap_or_default(),
            '%' => continue,
            '"' => signs.by_ref().take_while(|sign| *sign != '"').collect(),
            '\\' => signs.next().into_iter().collect(),
            '0' | '#' | '?' | '@' | '.' => {
                section.is_split |= !section.after.trim().is_empty();
                section.digits += &std::mem::take(&mut section.after);
                section.digits.push(sign);
                continue;
            }
            ',' | '/' | 'E' | 'e' if !section.digits.is_empty() && section.after.is_empty() => {
                section.digits.push(sign);
                continue;
            }
            '+' | '-' if section.digits.ends_with(['E', 'e']) => continue,
            _ => sign.into(),
        };
        *if section.digits.is_empty() { &mut section.before } else { &mut section.after } += &printed;
    }
    sections.push(section);
    sections
}

/// The first whose condition holds, or else the one for positive numbers, negative numbers or zero.
fn section_for(value: f64, sections: &[Section]) -> Option<(usize, &Section)> {
    let holds = |condition: &str| {
        let limit = condition.trim_start_matches(['<', '>', '=']);
        let order = value.partial_cmp(&limit.trim().parse().ok()?)?;
        let sign = if order.is_lt() {
            '<'
        } else if order.is_gt() {
            '>'
        } else {
            '='
        };
        Some(condition[..condition.len() - limit.len()].contains(sign))
    };
    if sections.iter().any(|section| section.condition.is_some()) {
        return sections
            .iter()
            .enumerate()
            .find(|(_, it)| it.condition.as_deref().is_none_or(|it| holds(it) == Some(true)));
    }
    let at = if value < 0.0 { 1 } else { 2 * usize::from(value == 0.0) };
    // Accounting formats show a zero as a dash, and some hide it.
    let own = sections.get(at).filter(|it| at != 2 || it.before.contains(|sign: char| sign.is_alphanumeric()));
    own.map(|section| (at, section)).or(Some((0, sections.first()?)))
}

/// `123` in `000-000` is `000-123`.
fn filled_in(template: &str, digits: &str) -> String {
    let mut digits = digits.chars().rev();
    let mut shown: Vec<char> =
        template.chars().rev().map(|sign| if sign == '0' { digits.next().unwrap_or('0') } else { sign }).collect();
    shown.extend(digits);
    shown.into_iter().rev().collect()
}
