//! A spatial index, to find the boxes that touch a part of the page quickly.

use hayro::kurbo::Rect;

/// In points.
const CELL_MIN: f64 = 32.0;
const CELLS_A_SIDE_MAX: f64 = 32.0;
/// Up to this many boxes, a linear scan is quicker than a grid.
const UNSORTED_MAX: usize = 32;

pub(super) struct Grid {
    boxes: Vec<Rect>,
    cell: f64,
    columns: usize,
    rows: usize,
    /// Where each cell's members start, and where the last cell's end.
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl Grid {
    pub fn new(page: Rect, boxes: impl Iterator<Item = Rect>) -> Self {
        let boxes: Vec<Rect> = boxes.collect();
        let longest = page.width().max(page.height());
        let cell = CELL_MIN.max(if boxes.len() > UNSORTED_MAX { longest / CELLS_A_SIDE_MAX } else { 2.0 * longest });
        let [columns, rows] = [page.width(), page.height()].map(|side| (side / cell) as usize + 1);
        let mut grid = Self { boxes, cell, columns, rows, starts: Vec::new(), members: Vec::new() };
        let mut starts = vec![0; columns * rows + 1];
        grid.boxes.iter().for_each(|bounds| grid.for_cells(*bounds, |cell| starts[cell] += 1));
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut members = vec![0; total];
        for (index, bounds) in grid.boxes.iter().enumerate().rev() {
            grid.for_cells(*bounds, |cell| {
                starts[cell] -= 1;
                members[starts[cell]] = index as u32;
            });
        }
        (grid.starts, grid.members) = (starts, members);
        grid
    }

    /// Fills `found` with the indexes, in order, of the boxes that touch `place`.
    pub fn touching(&self, place: Rect, found: &mut Vec<usize>) {
        found.clear();
        self.for_cells(place, |cell| {
            let members = self.members[self.starts[cell]..self.starts[cell + 1]].iter().map(|index| *index as usize);
            found.extend(members.filter(|index| self.boxes[*index].overlaps(place)));
        });
        found.sort_unstable();
        found.dedup();
    }

    pub fn at(&self, place: Rect) -> Vec<usize> {
        let mut found = Vec::new();
        self.touching(place, &mut found);
        found
    }

    fn for_cells(&self, bounds: Rect, mut visit: impl FnMut(usize)) {
        let step = |place: f64, count: usize| ((place / self.cell) as usize).min(count - 1);
        let (first, last) = (step(bounds.x0, self.columns), step(bounds.x1, self.columns));
        for row in step(bounds.y0, self.rows)..=step(bounds.y1, self.rows) {
            (first..=last).for_each(|column| visit(row * self.columns + column));
        }
    }
}
