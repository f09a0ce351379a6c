//! A table: a row of known column titles, and the rows under it.

use super::lines::TextLine;
use crate::grammar::Column;
use crate::headings::{Heading, column_titled};
use crate::text::Placed;
use crate::tokens::tokens;

/// In ems from baseline to baseline: the lines of one cell are no further apart, and rows no further than the other.
const CELL_PITCH_MAX: f32 = 1.33;
const ROW_PITCH_MAX: f32 = 6.0;
const TITLE_LINES_MAX: usize = 6;

pub struct Table<Cell> {
    pub titles: Vec<Cell>,
    pub rows: Vec<Vec<Cell>>,
}

type Cells<'a> = Vec<Vec<Placed<'a>>>;

struct Title<'a> {
    left: f32,
    right: f32,
    words: Vec<Placed<'a>>,
}

/// The table whose titles start on the first line, and how many lines it has.
pub fn starting<'a>(lines: &[TextLine<'a>]) -> Option<(Table<Vec<Placed<'a>>>, usize)> {
    let (titles, height) = header(lines)?;
    let edges = edges(&titles, &lines[0]);
    let mut body = Vec::new();
    for at in height..lines.len() {
        let Some(cells) = cells(&lines[at], &titles, &edges).filter(|_| !ends_table(lines, at)) else { break };
        body.push((at, cells));
    }
    let length = height + body.len();
    let is_drawn_by_cell = body.windows(2).any(|pair| {
        lines[pair[1].0].drawn.start < lines[pair[0].0].drawn.end && lines[pair[1].0].page == lines[pair[0].0].page
    });
    let rows =
        if is_drawn_by_cell { rows_by_drawing(lines, body, titles.len()) } else { rows_by_lines(lines, body, &titles) };
    let titles = titles.into_iter().map(|title| title.words).collect();
    (!rows.is_empty() || lines.get(length).is_none_or(|next| next.page != lines[0].page))
        .then_some((Table { titles, rows }, length))
}

/// Each cell was drawn whole before the next, so a row ends where the drawing goes back to the left.
fn rows_by_drawing<'a>(lines: &[TextLine<'a>], body: Vec<(usize, Cells<'a>)>, width: usize) -> Vec<Cells<'a>> {
    let mut words: Vec<(usize, usize, Placed<'a>)> = Vec::new();
    for (at, cells) in body {
        words.extend(
            cells
                .into_iter()
                .enumerate()
                .flat_map(|(column, cell)| cell.into_iter().map(move |word| (at, column, word))),
        );
    }
    words.sort_by_key(|(_, _, it)| (it.page.number, it.page.words.element_offset(it.word)));
    let is_same_row = |(above, before, last): &(usize, usize, Placed<'a>),
                       (at, column, next): &(usize, usize, Placed<'a>)| {
        let (above, line) = (&lines[*above], &lines[*at]);
        let is_ruled_off = line.is_ruled_from(above, next.word.bounds.left + 1.0);
        // A row with one cell is followed by another in the same type. A cell's own paragraphs are indented or differ.
        let is_far =
            line.pitch_from(above).is_some_and(|pitch| pitch > CELL_PITCH_MAX) && last.word.bold == next.word.bold;
        let is_flush = above.words.iter().any(|it| (it.word.bounds.left - next.word.bounds.left).abs() < 0.5);
        let is_next_row = is_ruled_off || is_far && is_flush && *column < width - 1;
        last.page.number == next.page.number && (column > before || column == before && !is_next_row)
    };
    let row = |words: &[(usize, usize, Placed<'a>)]| {
        let mut cells = vec![Vec::new(); width];
        words.iter().for_each(|(_, column, word)| cells[*column].push(*word));
        cells
    };
    words.chunk_by(is_same_row).map(row).collect()
}

/// A row ends at a rule or, in a table without rules, where the first column has words again.
fn rows_by_lines<'a>(lines: &[TextLine<'a>], body: Vec<(usize, Cells<'a>)>, titles: &[Title<'_>]) -> Vec<Cells<'a>> {
    let is_ruled_off = |at: usize| titles.iter().any(|title| lines[at].is_ruled_from(&lines[at - 1], title.left + 1.0));
    let is_ruled = body.iter().skip(1).any(|(at, _)| is_ruled_off(*at));
    let mut rows: Vec<Cells<'a>> = Vec::new();
    for (at, cells) in body {
        let continues = lines[at].pitch_from(&lines[at - 1]).is_some_and(|pitch| {
            let is_full_row = cells.iter().filter(|cell| !cell.is_empty()).count() > 1 && pitch > CELL_PITCH_MAX;
            let is_unnamed = pitch < 0.9 || cells[0].is_empty() || pitch <= CELL_PITCH_MAX && runs_on(&cells);
            !is_ruled_off(at) && !is_full_row && (is_ruled || is_unnamed)
        });
        match rows.last_mut().filter(|_| continues) {
            Some(row) => row.iter_mut().zip(cells).for_each(|(cell, more)| cell.extend(more)),
            None => rows.push(cells),
        }
    }
    rows
}

/// The line has only the rest of a first cell.
fn runs_on(cells: &[Vec<Placed<'_>>]) -> bool {
    cells[1..].iter().all(Vec::is_empty) && cells[0].first().is_some_and(|first| first.word.text.starts_with('('))
}

fn header<'a>(lines: &[TextLine<'a>]) -> Option<(Vec<Title<'a>>, usize)> {
    let first = lines.first()?;
    let is_stacked = |pair: &&[TextLine<'_>]| {
        let (above, line) = (&pair[0], &pair[1]);
        let is_near = line.pitch_from(above).is_some_and(|pitch| pitch <= CELL_PITCH_MAX);
        let is_in_turn = line.drawn.start < above.drawn.end;
        is_near
            && (first.bold && line.bold || is_in_turn)
            && (line.size - first.size).abs() < 0.5
            && !line.is_ruled_from(above, line.left() + 1.0)
    };
    let height = 1 + lines.windows(2).take(TITLE_LINES_MAX - 1).take_while(is_stacked).count();
    // A heading in the titles' own type stands directly over them.
    if height > 1
        && first.cells().count() == 1
        && first.drawn.end < lines[1].drawn.start
        && is_heading(&first.words)
        && header(&lines[1..]).is_some()
    {
        return None;
    }
    let mut titles: Vec<Title<'a>> = Vec::new();
    for cell in lines[..height].iter().flat_map(TextLine::cells) {
        let (left, right) = extent(cell);
        match titles.iter_mut().find(|title| title.left < right && left < title.right) {
            Some(title) => {
                (title.left, title.right) = (title.left.min(left), title.right.max(right));
                title.words.extend(cell.iter().enumerate().map(|(at, it)| Placed { starts_line: at == 0, ..*it }));
            }
            None => titles.push(Title { left, right, words: cell.to_vec() }),
        }
    }
    if titles.len() < 2 {
        return None;
    }
    titles.sort_by(|a, b| a.left.total_cmp(&b.left));
    let columns: Vec<Column> = titles.iter().map(|title| column_titled(&text(&title.words))).collect();
    let named =
        columns.iter().filter(|column| !matches!(column, Column::Unknown | Column::Dated | Column::Test)).count();
    let known = columns.iter().filter(|column| **column != Column::Unknown).count();
    let is_labelled = titles
        .iter()
        .zip(&columns)
        .any(|(title, column)| *column == Column::Unknown && text(&title.words).contains(':'));
    let starts_with_label = text(&titles[0].words).ends_with(':') && !first.bold;
    let has_values = titles.iter().zip(&columns).any(|(title, column)| {
        *column == Column::Test && text(&title.words).split(' ').any(|word| word.parse::<f64>().is_ok())
    });
    let is_header = (named >= 2 || named == 1 && (known >= 3 || first.bold)) && !has_values;
    (is_header && 2 * known >= columns.len() && !is_labelled && !starts_with_label).then_some((titles, height))
}

/// The upright rule between each pair of titles, where there is one.
fn edges(titles: &[Title<'_>], line: &TextLine<'_>) -> Vec<Option<f32>> {
    let edge =
        |pair: &[Title<'_>]| line.rules.upright_between(pair[0].right, pair[1].left, line.baseline - 0.3 * line.size);
    titles.windows(2).map(edge).collect()
}

/// The line's words by column. `None` if a run of words lies under two titles, as a sentence does.
fn cells<'a>(line: &TextLine<'a>, titles: &[Title<'_>], edges: &[Option<f32>]) -> Option<Vec<Vec<Placed<'a>>>> {
    let mut cells = vec![Vec::new(); titles.len()];
    let starts_column = |word: &Placed<'_>| titles.iter().any(|title| (title.left - word.word.bounds.left).abs() < 0.5);
    let is_row = line.cells().count() > 1;
    let mut before = None;
    for run in line.words.chunk_by(|_, next| !(next.starts_cell || is_row && starts_column(next))) {
        let (left, right) = extent(run);
        let distance = |title: &Title<'_>| (title.left - right).max(left - title.right);
        if titles.iter().filter(|title| distance(title) < 0.0).count() > 1 {
            return None;
        }
        let nearest = (0..titles.len()).min_by(|a, b| distance(&titles[*a]).total_cmp(&distance(&titles[*b])))?;
        let is_past = |column: usize| edges.get(column).copied().flatten().map(|edge| left >= edge - 0.5);
        let column = match (nearest.checked_sub(1).and_then(is_past), is_past(nearest)) {
            (Some(false), _) => nearest - 1,
            (_, Some(true)) => nearest + 1,
            // Text that is set flush left belongs to the title before it.
            (None, _) if nearest > 0 && right < titles[nearest].left && before == Some(nearest - 1) => nearest - 1,
            _ => nearest,
        };
        let starts_line = cells[column].is_empty();
        cells[column].extend(run.iter().enumerate().map(|(at, it)| Placed {
            starts_line: starts_line && at == 0,
            starts_cell: false,
            ..*it
        }));
        before = Some(column);
    }
    Some(cells)
}

fn ends_table(lines: &[TextLine<'_>], at: usize) -> bool {
    let (above, line) = (&lines[at - 1], &lines[at]);
    let pitch = line.pitch_from(above);
    let is_in_row = pitch.is_some() && line.drawn.start < above.drawn.end
        || lines.get(at + 1).is_some_and(|below| below.page == line.page && below.drawn.start < line.drawn.end);
    let is_in_cell = pitch.is_some_and(|pitch| pitch <= CELL_PITCH_MAX)
        && line.bold == above.bold
        && !line.is_ruled_from(above, line.left() + 1.0);
    let is_in_frame = line
        .rules
        .upright_between(line.left() - 2.0 * line.size, line.left(), line.baseline - 0.3 * line.size)
        .is_some();
    if header(&lines[at..]).is_some() && (line.bold || !is_in_row && !is_in_cell)
        || pitch.is_some_and(|pitch| pitch > ROW_PITCH_MAX)
    {
        return true;
    }
    if is_in_row || line.cells().count() > 1 && !line.words[0].word.text.ends_with(':') {
        return false;
    }
    let text = text(&line.words);
    let is_label = text.split_once(':').is_some_and(|(label, _)| {
        Heading::read(&tokens(label, 0)).is_some() && column_titled(label) == Column::Unknown
    });
    let stands_out = line.size > above.size + 0.5
        || text.ends_with(':') && !is_in_cell
        || is_heading(&line.words) && (line.bold || !is_in_cell || line.size == 10.0 && !is_in_frame);
    let is_before_titles = !is_in_cell && !is_in_frame && line.bold && header(&lines[at + 1..]).is_some();
    is_label
        || stands_out
        || is_before_titles
        || line.bold
            && !above.bold
            && !is_in_frame
            && !tokens(&text, 0).iter().any(|token| token.is_drug() || token.is_condition())
}

fn is_heading(words: &[Placed<'_>]) -> bool {
    Heading::read(&tokens(&text(words), 0)).is_some_and(|heading| heading.topic.is_some())
}

fn extent(words: &[Placed<'_>]) -> (f32, f32) {
    let edges = words.iter().map(|it| (it.word.bounds.left, it.word.bounds.right));
    edges.fold((f32::MAX, f32::MIN), |(left, right), word| (left.min(word.0), right.max(word.1)))
}

fn text(words: &[Placed<'_>]) -> String {
    words
        .iter()
        .flat_map(|it| [if it.word.joined { "" } else { " " }, &it.word.text])
        .collect::<String>()
        .trim()
        .to_owned()
}
