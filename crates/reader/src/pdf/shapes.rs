//! Filled and stroked paths, as the patches, rules and figures of a drawing.

use hayro::hayro_interpret::FillRule;
use hayro::kurbo::{self, BezPath, PathEl, PathSeg, Rect, Shape};

use super::drawing::{Area, Drawing, Figure, Form, Paint, Patch, RULE_THICKNESS_MAX, Rule, Source};

/// In points.
const RULE_LENGTH_MIN: f64 = 3.0;
/// In points: two ems of large print.
const FIGURE_SIZE_MAX: f64 = 40.0;
/// In points. A thinner curve cannot hide a character.
const COVERING_STROKE_MIN: f64 = 1.5;
/// A chart's line is cut into patches this long, so that text near it is compared with only a few segments.
const SEGMENTS_A_PATCH: usize = 32;

/// Adds shapes of one paint to a drawing.
pub(super) struct Brush<'d> {
    pub drawing: &'d mut Drawing,
    pub paint: Paint,
    pub clip: Option<usize>,
}

impl Brush<'_> {
    pub fn fill_rect(mut self, bounds: Rect) {
        self.add_rules(bounds);
        self.add_figure(bounds, Form::Solid, 1);
        self.add_patch(Area::of_rect(bounds));
    }

    pub fn fill(mut self, path: BezPath, rule: FillRule) {
        for piece in pieces(&path) {
            let bounds = control_box(piece);
            // Rounded corners take little of a cell's area.
            let is_box = piece.len() <= 12 && area(piece) >= 0.9 * bounds.area();
            if is_box {
                self.add_rules(bounds);
            }
            self.add_figure(bounds, if is_box { Form::Solid } else { Form::Free }, 1);
        }
        self.add_patch(Area::of_path(path, rule));
    }

    /// `capped` says that the line reaches past its ends, so that one of no length is a dot.
    pub fn stroke(mut self, path: &BezPath, width: f64, capped: bool) {
        let half = width.max(0.2) / 2.0;
        let mut curves = Vec::new();
        for piece in pieces(path) {
            let (first_patch, mut is_free) = (self.drawing.patches.len(), false);
            let mut last_bar = None;
            for segment in kurbo::segments(piece.iter().copied()) {
                if let Some(bar) = bar(&segment, half, capped) {
                    self.add_rules(bar);
                    self.add_patch(Area::of_rect(bar));
                    is_free |= last_bar.replace(bar).is_some_and(|last| last != bar);
                } else {
                    is_free = true;
                    curves.extend((width >= COVERING_STROKE_MIN).then_some(segment));
                }
            }
            let bounds = if is_free { Some(control_box(piece).inflate(half, half)) } else { last_bar };
            let form = if is_free && !is_frame(piece) { Form::Free } else { Form::Solid };
            if let Some(bounds) = bounds.filter(|bounds| self.is_figure(*bounds)) {
                let patches = first_patch..self.drawing.patches.len();
                self.drawing.figures.push(Figure { bounds, form, paint: self.paint.clone(), clip: self.clip, patches });
            }
        }
        for segments in curves.chunks(SEGMENTS_A_PATCH) {
            self.add_patch(Area::of_stroke(segments, half));
        }
    }

    pub fn place_image(mut self, area: Area) {
        self.add_figure(area.bounds, Form::Free, 1);
        self.add_patch(area);
    }

    /// `patch_count` patches that draw it are to follow.
    pub fn add_figure(&mut self, bounds: Rect, form: Form, patch_count: usize) {
        if self.is_figure(bounds) {
            let patches = self.drawing.patches.len()..self.drawing.patches.len() + patch_count;
            self.drawing.figures.push(Figure { bounds, form, paint: self.paint.clone(), clip: self.clip, patches });
        }
    }

    fn is_figure(&self, bounds: Rect) -> bool {
        self.paint.opacity > 0.0 && bounds.area() > 0.0 && bounds.size().max_side() <= FIGURE_SIZE_MAX
    }

    fn add_patch(&mut self, area: Area) {
        self.drawing.patches.push(Patch { area, paint: self.paint.clone(), clip: self.clip });
    }

    fn add_rules(&mut self, bounds: Rect) {
        let is_white = matches!(self.paint.source, Source::Colour(colour) if colour.iter().all(|part| *part > 0.99));
        if is_white || self.paint.opacity <= 0.0 {
            return;
        }
        let Rect { x0, y0, x1, y1 } = bounds;
        if bounds.width().min(bounds.height()) > RULE_THICKNESS_MAX {
            let edges = [(x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)];
            let edges = edges.map(|(x0, y0, x1, y1)| Rule { bounds: Rect { x0, y0, x1, y1 }, patch: None });
            self.drawing.rules.extend(edges);
        } else if bounds.width().max(bounds.height()) >= RULE_LENGTH_MIN {
            self.drawing.rules.push(Rule { bounds, patch: Some(self.drawing.patches.len()) });
        }
    }
}

fn pieces(path: &BezPath) -> impl Iterator<Item = &[PathEl]> {
    path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)))
}

/// Filling closes a piece that was left open.
fn area(piece: &[PathEl]) -> f64 {
    let closed = kurbo::segments(piece.iter().copied().chain([PathEl::ClosePath]));
    closed.map(|segment| kurbo::ParamCurveArea::signed_area(&segment)).sum::<f64>().abs()
}

fn is_frame(piece: &[PathEl]) -> bool {
    piece.len() <= 6 && piece.last() == Some(&PathEl::ClosePath) && area(piece) >= 0.99 * piece.bounding_box().area()
}

fn control_box(piece: &[PathEl]) -> Rect {
    let start = piece.first().and_then(PathEl::end_point).unwrap_or_default();
    piece.iter().fold(Rect::from_points(start, start), |bounds, element| match *element {
        PathEl::MoveTo(end) | PathEl::LineTo(end) => bounds.union_pt(end),
        PathEl::QuadTo(control, end) => bounds.union_pt(control).union_pt(end),
        PathEl::CurveTo(first, second, end) => bounds.union_pt(first).union_pt(second).union_pt(end),
        PathEl::ClosePath => bounds,
    })
}

/// The box that a level or upright line fills.
fn bar(segment: &PathSeg, half_width: f64, capped: bool) -> Option<Rect> {
    let PathSeg::Line(line) = segment else { return None };
    let bounds = Rect::from_points(line.p0, line.p1);
    let (length, drift) = (bounds.size().max_side(), bounds.size().min_side());
    let past_end = if capped { half_width } else { 0.0 };
    (drift < 0.5 && drift <= 0.2 * length).then(|| match bounds.width() > bounds.height() {
        true => bounds.inflate(past_end, half_width),
        false => bounds.inflate(half_width, past_end),
    })
}
