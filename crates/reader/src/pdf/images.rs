//! The pixels of images that meet text or may hold some, decoded once for a document.

use std::sync::Arc;

use foldhash::HashSet;
use hayro::hayro_interpret::{CacheKey, Image, ImageData, LumaData, Paint};

use super::cache::SharedCache;
use super::colour;
use super::pixels::{Picture, Plane};
use super::probe::Probe;
use super::reduced::Reducer;

/// The width and height, in pixels, that an image is wanted at.
pub(super) type Size = (u32, u32);

/// One thread's handle on a document's decoded images.
#[derive(Clone, Default)]
pub(super) struct Images {
    /// Have the interpreter decode each image at full size, bypassing the cache.
    pub is_exact: bool,
    /// The file changes images' colours with a transfer function, which only the interpreter can apply.
    pub has_transfer: bool,
    /// Those that this thread has decoded.
    decoded: HashSet<u128>,
    /// Clones share these.
    pictures: Arc<SharedCache<(u128, Size), Arc<Picture>>>,
    reducer: Arc<Reducer>,
}

impl Images {
    pub fn was_decoded(&self, image: &Image<'_, '_>) -> bool {
        self.decoded.contains(&image.cache_key())
    }

    pub fn decode(&mut self, image: &Image<'_, '_>, size: Size, probe: Probe<'_, '_>) -> Option<Arc<Picture>> {
        let whole = || decode_whole(image, size);
        // A stencil takes its colour from the page.
        let (Image::Raster(raster), false) = (image, self.is_exact || self.has_transfer) else {
            return whole().map(Arc::new);
        };
        self.decoded.insert(image.cache_key());
        let reduced = || self.reducer.decode(&probe.xref.get(raster.stream().dict().obj_id()?)?, size, probe);
        let mut is_first = false;
        let picture = self.pictures.get_or_make((image.cache_key(), size), || {
            is_first = true;
            let picture = reduced().or_else(whole)?;
            let bytes = picture.size_bytes();
            Some((Arc::new(picture), bytes))
        });
        // Retry a failed image, so that every page that uses it gets the damage warning.
        picture.or_else(|| if is_first { None } else { whole().map(Arc::new) })
    }
}

fn decode_whole(image: &Image<'_, '_>, size: Size) -> Option<Picture> {
    let grey = |luma: LumaData| Plane::new(luma.data, luma.width, luma.height, 1);
    let mut picture = None;
    match image {
        Image::Raster(raster) => raster.with_rgba(
            |colour, alpha| {
                let colour = match colour {
                    ImageData::Rgb(rgb) => Plane::new(rgb.data, rgb.width, rgb.height, 3),
                    ImageData::Luma(luma) => grey(luma),
                };
                picture = Some(Picture { colour, alpha: alpha.map(grey), matte: None });
            },
            Some(size),
        ),
        Image::Stencil(stencil) => stencil.with_stencil(
            |mask, paint| {
                if let Paint::Color(colour) = paint {
                    let colour =
                        Plane::new(colour::of(colour).0.map(|level| (level * 255.0).round() as u8).to_vec(), 1, 1, 3);
                    picture = Some(Picture { colour, alpha: Some(grey(mask)), matte: None });
                }
            },
            Some(size),
        ),
    }
    picture
}
