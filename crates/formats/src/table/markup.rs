//! What a workbook shows and its cells' values do not: hidden rows and columns, merged cells, raised or struck text,
//! comments and page headers.

use std::collections::BTreeMap;
use std::io::{BufReader, Cursor};

use foldhash::{HashMap, HashSet};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::cell::{COLUMNS_MAX, Cell, Mark, Remarks};
use super::remarks::margin_parts;

/// If a workbook's XML has none of these strings, it has no such markup and need not be scanned.
pub(super) const SIGNS: [&str; 11] = [
    " ht=\"0\"",
    "hidden=\"1",
    "hidden=\"t",
    "mergeCell",
    "superscript",
    "strike",
    "commentList",
    "Header>",
    "oddFooter>",
    "evenFooter>",
    "firstFooter>",
];
const MARGINS: [&str; 6] = ["oddHeader", "evenHeader", "firstHeader", "oddFooter", "evenFooter", "firstFooter"];
/// Bounds the work for each row. No real table has more merged cells side by side.
const OPEN_MERGES_MAX: usize = 256;

type Archive<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;
/// A row and a column, from 0.
type Position = (u32, usize);

/// The markup of one sheet.
#[derive(Default)]
pub(super) struct Markup {
    hidden_rows: HashSet<u32>,
    hidden_columns: Vec<std::ops::RangeInclusive<usize>>,
    /// The last row of each merged cell that starts here.
    merges: HashMap<Position, u32>,
    texts: HashMap<Position, Cell>,
    /// The merged cells that reach the current row: column, last row and content.
    open: Vec<(usize, u32, Cell)>,
    comments: HashMap<u32, Vec<String>>,
    /// Those that belong to no row.
    of_sheet: Remarks,
}

impl Markup {
    /// Call it once for each row that is not empty.
    pub fn remarks(&mut self, row: u32) -> Remarks {
        Remarks { comments: self.comments.remove(&row).unwrap_or_default(), ..std::mem::take(&mut self.of_sheet) }
    }

    /// Call it for each row in order.
    pub fn apply(&mut self, row: u32, cells: &mut Vec<Cell>) {
        self.open.retain(|(_, last, _)| *last >= row);
        let is_hidden = self.hidden_rows.contains(&row);
        let inherited = if cells.is_empty() { 0 } else { self.open.len() };
        for (column, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| !cell.text.is_empty()) {
            if let Some(text) = self.texts.remove(&(row, column)) {
                *cell = text;
            }
            if let Some(last) = self.merges.get(&(row, column)).filter(|_| self.open.len() < OPEN_MERGES_MAX) {
                self.open.push((column, *last, Cell { mark: cell.mark.or(Some(Mark::Merged)), ..cell.clone() }));
            }
            if is_hidden || self.hidden_columns.iter().any(|hidden| hidden.contains(&column)) {
                cell.mark = Some(Mark::Hidden);
            }
        }
        for (column, _, cell) in &self.open[..inherited] {
            cells.resize(cells.len().max(column + 1), Cell::default());
            cells[*column] = cell.clone();
        }
    }
}

/// Each sheet's markup by name, or `None` if the workbook is damaged.
pub(super) fn read(bytes: &[u8]) -> Option<HashMap<String, Markup>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let (mut targets, mut sheets) = (HashMap::default(), Vec::new());
    scan(&mut archive, "xl/_rels/workbook.xml.rels", |event| {
        targets.extend(opening(event).and_then(|tag| attribute(tag, "Id").zip(attribute(tag, "Target"))));
    })?;
    scan(&mut archive, "xl/workbook.xml", |event| {
        let sheet = opening(event).filter(|tag| name(tag) == "sheet");
        sheets.extend(sheet.and_then(|tag| attribute(tag, "name").zip(attribute(tag, "id"))));
    })?;
    let (mut shared, mut text, mut count) = (HashMap::default(), RichText::default(), 0);
    // A workbook need not have shared strings.
    scan(&mut archive, "xl/sharedStrings.xml", |event| match event {
        Event::End(tag) if tag.local_name().into_inner() == "si" => {
            shared.extend(std::mem::take(&mut text).cell().map(|cell| (count, cell)));
            count += 1;
        }
        Event::Empty(tag) if name(tag) == "si" => count += 1,
        event => text.see(event),
    });
    let mut markups = HashMap::default();
    for (sheet, id) in sheets {
        let target = targets.get(&id)?;
        let path = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned);
        markups.insert(sheet, of_sheet(&mut archive, &path, &shared)?);
    }
    Some(markups)
}

fn of_sheet(archive: &mut Archive<'_>, path: &str, shared: &HashMap<usize, Cell>) -> Option<Markup> {
    let (mut markup, mut text) = (Markup::default(), RichText::default());
    let (mut comments, mut margin) = (comments(archive, path)?, None::<String>);
    // Rows and cells that state no place follow the one before.
    let (mut next, mut at, mut is_shared): (Position, Position, _) = Default::default();
    scan(archive, path, |event| {
        let number = |tag, key| attribute(tag, key)?.parse::<u32>().ok()?.checked_sub(1);
        let is_hidden = |tag| matches!(attribute(tag, "hidden").as_deref(), Some("1" | "true"));
        match (opening(event).map(|tag| (name(tag), tag)), event) {
            (Some(("row", tag)), _) => {
                at = (number(tag, "r").unwrap_or(next.0), 0);
                next = (at.0.saturating_add(1), 0);
                let is_flat = attribute(tag, "ht").is_some_and(|height| height.parse() == Ok(0.0));
                markup.hidden_rows.extend((is_hidden(tag) || is_flat).then_some(at.0));
            }
            (Some(("c", tag)), _) => {
                at = attribute(tag, "r").and_then(|place| position(&place)).unwrap_or((at.0, next.1));
                next.1 = at.1 + 1;
                is_shared = attribute(tag, "t").as_deref() == Some("s");
            }
            (Some(("col", tag)), _) if is_hidden(tag) && markup.hidden_columns.len() < COLUMNS_MAX => {
                let ends = number(tag, "min").zip(number(tag, "max"));
                markup.hidden_columns.extend(ends.map(|(first, last)| first as usize..=last as usize));
            }
            (Some(("v" | "is", _)), Event::Start(_)) => markup.comments.extend(comments.remove_entry(&at.0)),
            (Some((element, _)), Event::Start(_)) if MARGINS.contains(&element) => margin = Some(String::new()),
            (_, Event::End(_)) if margin.is_some() => {
                markup.of_sheet.margins.extend(margin_parts(&margin.take().unwrap_or_default()))
            }
            (None, event) if margin.is_some() => margin.get_or_insert_default().extend(characters(event)),
            (Some(("mergeCell", tag)), _) => {
                let range = attribute(tag, "ref").unwrap_or_default();
                let ends = range.split_once(':').and_then(|(first, last)| position(first).zip(position(last)));
                markup
                    .merges
                    .extend(ends.filter(|(first, last)| last.0 > first.0).map(|(first, last)| (first, last.0)));
            }
            (_, Event::Text(index)) if is_shared => {
                markup
                    .texts
                    .extend(index.trim().parse().ok().and_then(|index: usize| Some((at, shared.get(&index)?.clone()))));
            }
            (_, Event::End(tag)) if tag.local_name().into_inner() == "c" => {
                markup.texts.extend(std::mem::take(&mut text).cell().map(|cell| (at, cell)));
                is_shared = false;
            }
            (_, event) => text.see(event),
        }
    })?;
    markup.of_sheet.loose = comments.into_values().flatten().collect();
    Some(markup)
}

/// The comments on each row of the sheet at `path`.
fn comments(archive: &mut Archive<'_>, path: &str) -> Option<BTreeMap<u32, Vec<String>>> {
    let ((folder, file), mut target) = (path.rsplit_once('/').unwrap_or(("", path)), None);
    // A sheet need not have related parts.
    scan(archive, &format!("{folder}/_rels/{file}.rels"), |event| {
        let is_comments = |tag: &&BytesStart<'_>| attribute(tag, "Type").is_some_and(|it| it.ends_with("/comments"));
        target = target.take().or_else(|| attribute(opening(event).filter(is_comments)?, "Target"));
    });
    let Some(target) = target else { return Some(BTreeMap::new()) };
    let part = match (target.strip_prefix('/'), target.strip_prefix("../")) {
        (Some(absolute), _) => absolute.to_owned(),
        (_, Some(above)) => format!("{}/{above}", folder.rsplit_once('/').unwrap_or_default().0),
        _ => format!("{folder}/{target}"),
    };
    let (mut comments, mut row, mut text) = (BTreeMap::<_, Vec<_>>::new(), 0, RichText::default());
    scan(archive, &part, |event| match (opening(event).filter(|tag| name(tag) == "comment"), event) {
        (Some(tag), _) => row = attribute(tag, "ref").and_then(|place| position(&place)).unwrap_or_default().0,
        (_, Event::End(tag)) if tag.local_name().into_inner() == "comment" => {
            comments.entry(row).or_default().push(std::mem::take(&mut text).shown)
        }
        (_, event) => text.see(event),
    })?;
    Some(comments)
}

fn characters(event: &Event<'_>) -> Option<String> {
    match event {
        Event::Text(text) => Some(text.xml10_content().into_owned()),
        Event::GeneralRef(name) => quick_xml::escape::unescape(&format!("&{};", &**name)).ok().map(String::from),
        _ => None,
    }
}

/// A string whose runs may be raised or struck through.
#[derive(Default)]
struct RichText {
    shown: String,
    struck: String,
    is_rich: bool,
    in_text: bool,
    in_phonetics: bool,
    is_raised: bool,
    is_struck: bool,
}

impl RichText {
    fn see(&mut self, event: &Event<'_>) {
        let text = match (opening(event).map(|tag| (name(tag), tag)), event) {
            (Some((element, tag)), _) => {
                match element {
                    "r" => (self.is_raised, self.is_struck) = (false, false),
                    "vertAlign" => self.is_raised = attribute(tag, "val").as_deref() == Some("superscript"),
                    "strike" => self.is_struck = !matches!(attribute(tag, "val").as_deref(), Some("0" | "false")),
                    "rPh" => self.in_phonetics = true,
                    _ => {}
                }
                self.is_rich |= self.is_raised || self.is_struck;
                self.in_text = element == "t" && matches!(event, Event::Start(_)) && !self.in_phonetics;
                (self.in_text && self.is_raised).then(|| "^".to_owned())
            }
            (_, Event::Text(_) | Event::GeneralRef(_)) if self.in_text => characters(event),
            _ => {
                self.in_text = false;
                None
            }
        };
        *if self.is_struck { &mut self.struck } else { &mut self.shown } += text.as_deref().unwrap_or_default();
    }

    /// The cell as it is shown, or `None` if it has no raised or struck text.
    fn cell(self) -> Option<Cell> {
        self.is_rich.then(|| match self.shown.trim().is_empty() {
            true => Cell { mark: Some(Mark::Struck), ..Cell::text(&self.struck) },
            false => Cell::text(&self.shown),
        })
    }
}

fn scan(archive: &mut Archive<'_>, path: &str, mut see: impl FnMut(&Event<'_>)) -> Option<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(archive.by_name(path).ok()?));
    let mut buffer = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Eof => return Some(()),
            event => see(&event),
        }
        buffer.clear();
    }
}

fn opening<'a, 'i>(event: &'a Event<'i>) -> Option<&'a BytesStart<'i>> {
    if let Event::Start(tag) | Event::Empty(tag) = event { Some(tag) } else { None }
}

fn name<'a>(tag: &'a BytesStart<'_>) -> &'a str {
    tag.local_name().into_inner()
}

fn attribute(tag: &BytesStart<'_>, key: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|attribute| attribute.key.local_name().into_inner() == key)?;
    found.normalized_value(XmlVersion::Implicit1_0).ok().map(String::from)
}

/// Parses a cell reference such as `B7`.
fn position(place: &str) -> Option<Position> {
    let (letters, row) = place.split_at(place.find(|sign: char| !sign.is_ascii_uppercase()).filter(|at| *at <= 3)?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + usize::from(letter - b'A') + 1);
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
