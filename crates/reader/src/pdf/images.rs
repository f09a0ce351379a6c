//! The pixels of images that meet text, or may hold some.

use std::collections::VecDeque;
use std::rc::Rc;

use hayro::hayro_interpret::{CacheKey, Image, ImageData, LumaData, Paint};
use hayro::kurbo::Rect;

use super::drawing::{Picture, Plane};

/// Enough for a letterhead, a watermark and a footer, which come again on every page.
const KEPT_MAX: usize = 4;
/// A page in colour at 300 dpi. Keeping several finer scans would pass the limit on memory.
const KEPT_BYTES_MAX: usize = 32 << 20;

/// The images that were decoded last.
#[derive(Default)]
pub(super) struct Images(VecDeque<(u128, Rc<Picture>)>);

impl Images {
    pub fn known(&self, image: &Image<'_, '_>) -> Option<Rc<Picture>> {
        self.0.iter().find(|(key, _)| *key == image.cache_key()).map(|(_, picture)| Rc::clone(picture))
    }

    pub fn decode(&mut self, image: &Image<'_, '_>, bounds: Rect) -> Option<Rc<Picture>> {
        let picture = Rc::new(decode(image, (bounds.width() as u32 + 1, bounds.height() as u32 + 1))?);
        // A stencil takes its colour from the page.
        if matches!(image, Image::Raster(_)) && picture.colour.data.len() <= KEPT_BYTES_MAX {
            self.0.push_front((image.cache_key(), Rc::clone(&picture)));
            self.0.truncate(KEPT_MAX);
        }
        Some(picture)
    }
}

fn decode(image: &Image<'_, '_>, size: (u32, u32)) -> Option<Picture> {
    let grey = |luma: LumaData| Plane { data: luma.data, width: luma.width, height: luma.height, channels: 1 };
    let mut picture = None;
    match image {
        Image::Raster(raster) => raster.with_rgba(
            |colour, alpha| {
                let colour = match colour {
                    ImageData::Rgb(rgb) => Plane { data: rgb.data, width: rgb.width, height: rgb.height, channels: 3 },
                    ImageData::Luma(luma) => grey(luma),
                };
                picture = Some(Picture { colour, alpha: alpha.map(grey) });
            },
            Some(size),
        ),
        Image::Stencil(stencil) => stencil.with_stencil(
            |mask, paint| {
                if let Paint::Color(colour) = paint {
                    let data = colour.to_rgba().to_rgba8()[..3].to_vec();
                    picture = Some(Picture {
                        colour: Plane { data, width: 1, height: 1, channels: 3 },
                        alpha: Some(grey(mask)),
                    });
                }
            },
            Some(size),
        ),
    }
    picture
}
