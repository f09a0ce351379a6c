//! Geometry helpers: how boxes overlap, and which line up in columns.

use chartgate_reader::Rect;

/// The width that two boxes share. If it is negative, it is the gap between them.
pub(crate) fn overlap(a: &Rect, b: &Rect) -> f32 {
    a.right.min(b.right) - a.left.max(b.left)
}

pub(crate) fn middle(bounds: &Rect) -> f32 {
    (bounds.left + bounds.right) / 2.0
}

/// Groups of boxes that overlap horizontally, like the cells of a column.
#[derive(Default)]
pub(crate) struct Stacks(Vec<Stack>);

pub(crate) struct Stack {
    pub bounds: Rect,
    pub count: usize,
}

impl Stacks {
    /// Boxes that overlap make one stack.
    pub fn of(boxes: impl Iterator<Item = Rect>) -> Self {
        let mut boxes: Vec<Rect> = boxes.collect();
        boxes.sort_by(|a, b| a.left.total_cmp(&b.left));
        let mut stacks: Vec<Stack> = Vec::new();
        for bounds in boxes {
            match stacks.last_mut() {
                Some(stack) if bounds.left < stack.bounds.right => {
                    *stack = Stack { bounds: stack.bounds.union(&bounds), count: stack.count + 1 };
                }
                _ => stacks.push(Stack { bounds, count: 1 }),
            }
        }
        Self(stacks)
    }

    /// From left to right.
    pub fn all(&self) -> &[Stack] {
        &self.0
    }

    pub fn position(&self, bounds: &Rect) -> Option<usize> {
        let at = self.0.partition_point(|stack| stack.bounds.right <= bounds.left);
        self.0.get(at).filter(|stack| stack.bounds.left < bounds.right).map(|_| at)
    }

    /// How many boxes are in the stack that `bounds` touches.
    pub fn count_at(&self, bounds: &Rect) -> usize {
        self.position(bounds).map_or(0, |at| self.0[at].count)
    }
}

/// A box around the left edge of `bounds`, so that lines which start together stack.
pub(crate) fn left_edge(bounds: &Rect, reach: f32) -> Rect {
    Rect { left: bounds.left - reach, right: bounds.left + reach, ..*bounds }
}
