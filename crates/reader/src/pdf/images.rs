//! The pixels of images that meet text or may hold some, decoded once for a document.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use hayro::hayro_interpret::{CacheKey, Image, ImageData, LumaData, Paint};

use super::pixels::{Picture, Plane};
use super::probe::Probe;
use super::reduced;

/// Enough for a letterhead, a watermark, a footer and the icons that come again on every page.
const KEPT_MAX: usize = 32;
/// Two pages in colour at 300 dpi. Keeping several finer scans would pass the limit on memory.
const KEPT_BYTES_MAX: usize = 64 << 20;

/// The width and height, in pixels, that an image is wanted at.
pub(super) type Size = (u32, u32);

/// One thread's way to a document's images.
#[derive(Clone, Default)]
pub(super) struct Images {
    /// The interpreter is to decode each image, whole and afresh.
    pub is_exact: bool,
    /// The file changes images' colours with a transfer function, which only the interpreter can apply.
    pub has_transfer: bool,
    /// For each image that this thread has decoded, a hash of its content. Some writers repeat it for each page.
    contents: HashMap<u128, u64>,
    hasher: RandomState,
    /// The last decoded come first. Clones share it.
    kept: Arc<Mutex<VecDeque<((u64, Size), Slot)>>>,
}

/// Another thread that wants the image waits for it.
type Slot = Arc<OnceLock<Option<Arc<Picture>>>>;

impl Images {
    pub fn was_decoded(&self, image: &Image<'_, '_>) -> bool {
        self.contents.contains_key(&image.cache_key())
    }

    pub fn decode(&mut self, image: &Image<'_, '_>, size: Size, probe: Probe<'_, '_>) -> Option<Arc<Picture>> {
        let whole = || decode_whole(image, size).map(Arc::new);
        // A stencil takes its colour from the page.
        let (Image::Raster(raster), false) = (image, self.is_exact || self.has_transfer) else { return whole() };
        let stream = raster.stream();
        let hash = || self.hasher.hash_one((stream.dict().data(), stream.raw_data()));
        let content = *self.contents.entry(image.cache_key()).or_insert_with(hash);
        let quickly = || reduced::decode(&probe.xref.get(stream.dict().obj_id()?)?, size, probe).map(Arc::new);
        let mut is_first = false;
        let slot = self.slot((content, size))?;
        let picture = slot.get_or_init(|| {
            is_first = true;
            quickly().or_else(whole)
        });
        // A failure is repeated, so that each page with the image hears of it.
        picture.clone().or_else(|| if is_first { None } else { whole() })
    }

    fn slot(&self, key: (u64, Size)) -> Option<Slot> {
        let mut kept = self.kept.lock().ok()?;
        let known = kept.iter().position(|(other, _)| *other == key).and_then(|index| kept.remove(index));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        let mut bytes = 0;
        kept.truncate(KEPT_MAX);
        kept.retain(|(_, slot)| {
            bytes += slot.get().and_then(Option::as_ref).map_or(0, |picture| picture.size_bytes());
            bytes <= KEPT_BYTES_MAX
        });
        kept.push_front((key, Arc::clone(&slot)));
        Some(slot)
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
                    let colour = Plane::new(colour.to_rgba().to_rgba8()[..3].to_vec(), 1, 1, 3);
                    picture = Some(Picture { colour, alpha: Some(grey(mask)), matte: None });
                }
            },
            Some(size),
        ),
    }
    picture
}
