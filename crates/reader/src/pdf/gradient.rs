//! The colours of a gradient, worked out for the parts of the page where text meets it.

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;
use hayro::hayro_interpret::encode::{EncodedShadingPattern, ShadingTexture};
use hayro::hayro_interpret::pattern::ShadingPattern;
use hayro::hayro_interpret::shading::ShadingType;
use hayro::kurbo::{Point, Rect, Shape};

use super::colour::Rgb;

/// The gradient is rendered in tiles of this many points, at one pixel a point.
const TILE_WIDTH: f64 = 64.0;
const TILE_HEIGHT: f64 = 32.0;

pub(super) struct Gradient {
    pattern: ShadingPattern,
    encoded: OnceCell<EncodedShadingPattern>,
    tiles: RefCell<HashMap<(i32, i32), ShadingTexture>>,
}

impl Gradient {
    /// A mesh is left to rendering, since all of it would be drawn again for each tile.
    pub fn new(pattern: &ShadingPattern) -> Option<Self> {
        let is_simple = matches!(*pattern.shading.shading_type, ShadingType::RadialAxial { .. });
        is_simple.then(|| Self { pattern: pattern.clone(), encoded: OnceCell::new(), tiles: RefCell::default() })
    }

    /// The colour and opacity at a point of the page.
    pub fn at(&self, point: Point) -> Option<(Rgb, f32)> {
        if self.pattern.shading.clip_path.as_ref().is_some_and(|bounds| !bounds.contains(point)) {
            return Some(([0.0; 3], 0.0));
        }
        let (column, row) = ((point.x / TILE_WIDTH).floor(), (point.y / TILE_HEIGHT).floor());
        let bounds = Rect::from_origin_size((column * TILE_WIDTH, row * TILE_HEIGHT), (TILE_WIDTH, TILE_HEIGHT));
        let mut tiles = self.tiles.borrow_mut();
        let draw = || self.encoded.get_or_init(|| self.pattern.encode()).render_texture(bounds, 1.0);
        let tile = tiles.entry((column as i32, row as i32)).or_insert_with(draw);
        let index = (point.y - bounds.y0) as usize * tile.width as usize + (point.x - bounds.x0) as usize;
        let [red, green, blue, alpha] = tile.data.as_chunks().0.get(index)?.map(|level| f32::from(level) / 255.0);
        Some(([red, green, blue], alpha))
    }
}
