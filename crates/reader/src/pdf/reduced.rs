//! Decodes common kinds of image quickly, at about one pixel a point.
//!
//! The interpreter decodes every pixel and converts its colour, which for a page at 300 dpi takes ten times as long as
//! reading the page. Unusual or damaged images give `None` here, and are left to the interpreter.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::RandomState;
use hayro::hayro_interpret::color::ColorSpace;
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::{Array, Dict, FromBytes, Name, Object, Stream};

use super::cache::SharedCache;
use super::colour::{Rgb, from_cmyk};
use super::decoders::{Layout, deflated, jpeg, predicted};
use super::pixels::{Conversion, Picture, Plane};
use super::probe::Probe;

#[derive(Default)]
pub(super) struct Reducer {
    hasher: RandomState,
    /// By a hash of the data, since some writers store a letterhead again for each page.
    planes: SharedCache<(u64, Layout), Plane>,
}

impl Reducer {
    /// `size` is the fewest pixels wanted across and down.
    pub fn decode<'a>(&self, image: &Stream<'a>, size: (u32, u32), probe: Probe<'_, 'a>) -> Option<Picture> {
        let dictionary = image.dict();
        if dictionary.contains_key(b"Mask") || dictionary.contains_key(b"SMaskInData") {
            return None;
        }
        let mask = dictionary.get::<Stream>(b"SMask");
        let colours = Colours::of(dictionary, probe)?;
        let matte = match mask.as_ref().and_then(|mask| mask.dict().get::<Vec<f32>>(b"Matte")) {
            Some(matte) => Some(colours.to_rgb(&matte)?),
            None => None,
        };
        let alpha = match &mask {
            Some(mask) => Some(self.plane(mask, size, Colours::plain(1))?),
            None => None,
        };
        Some(Picture { colour: self.plane(image, size, colours)?, alpha, matte })
    }

    fn plane(&self, image: &Stream<'_>, size: (u32, u32), colours: Colours) -> Option<Plane> {
        let dictionary = image.dict();
        let number = |key: &[u8]| dictionary.get::<u16>(key).filter(|number| *number > 0).map(usize::from);
        let (width, height, bits) = (number(b"Width")?, number(b"Height")?, number(b"BitsPerComponent")?);
        let Colours { space, channels, is_palette } = colours;
        if !matches!((channels, bits), (1, 1 | 2 | 4) | (1 | 3 | 4, 8)) || dictionary.get(b"ImageMask") == Some(true) {
            return None;
        }
        let step = (width / size.0 as usize).min(height / size.1 as usize).max(1);
        let layout = Layout { width, height, channels, bits, step };
        let (filter, parameters, data) = last_filter(image)?;
        // Reducing a JPEG averages its samples, which is meaningless for palette indexes.
        if is_palette && filter == Filter::DctDecode {
            return None;
        }
        let hash = self.hasher.hash_one((std::mem::discriminant(&filter), parameters.data(), &data));
        let mut plane = self.planes.get_or_make((hash, layout), || {
            let plane = match (filter, parameters.get::<u8>(b"Predictor").unwrap_or(1)) {
                (Filter::DctDecode, _) if bits == 8 && !parameters.contains_key(b"ColorTransform") => {
                    jpeg(&data, layout)?
                }
                (Filter::FlateDecode, 1) => deflated(&data, layout)?,
                (Filter::FlateDecode, 10..=15) => predicted(&data, &parameters, layout)?,
                _ => return None,
            };
            let bytes = plane.data.len();
            Some((plane, bytes))
        })?;
        let usual = vec![(0.0, if is_palette { 255.0 } else { 1.0 }); channels];
        let ranges = match dictionary.get::<Array>(b"Decode") {
            Some(ranges) => ranges.iter::<(f32, f32)>().collect(),
            None if is_palette => vec![(0.0, f32::from(u8::MAX >> (8 - bits)))],
            None => usual.clone(),
        };
        if ranges.len() != channels {
            return None;
        }
        if space.is_some() || channels == 4 || ranges != usual {
            let is_smooth = !is_palette && ranges.iter().all(|(first, last)| (first - last).abs() <= 1.0);
            plane.conversion = Some(Arc::new(Conversion::new(space, ranges, is_smooth)));
        }
        Some(plane)
    }
}

struct Colours {
    /// Absent for the device's own spaces.
    space: Option<ColorSpace>,
    channels: usize,
    is_palette: bool,
}

impl Colours {
    fn plain(channels: usize) -> Self {
        Self { space: None, channels, is_palette: false }
    }

    fn of<'a>(image: &Dict<'a>, probe: Probe<'_, 'a>) -> Option<Self> {
        let family = image.get::<Name>(b"ColorSpace").or_else(|| image.get::<Array>(b"ColorSpace")?.iter().next())?;
        match family.as_str() {
            "DeviceGray" => Some(Self::plain(1)),
            "DeviceRGB" => Some(Self::plain(3)),
            "DeviceCMYK" => Some(Self::plain(4)),
            family @ ("ICCBased" | "CalGray" | "CalRGB" | "Indexed") => {
                let space = probe.colour_space(image)?;
                Some(Self {
                    channels: space.num_components().into(),
                    space: Some(space),
                    is_palette: family == "Indexed",
                })
            }
            _ => None,
        }
    }

    fn to_rgb(&self, components: &[f32]) -> Option<Rgb> {
        (components.len() == self.channels).then(|| match &self.space {
            Some(space) => [0, 1, 2].map(|channel| space.to_rgba(components, 1.0).components()[channel]),
            None => {
                components.try_into().map_or([0, 1, 2].map(|channel| components[channel % self.channels]), from_cmyk)
            }
        })
    }
}

/// An image's last filter, with its parameters and the data that it is given.
fn last_filter<'a>(image: &Stream<'a>) -> Option<(Filter, Dict<'a>, Cow<'a, [u8]>)> {
    let filters = image.filters();
    let (last, outer) = filters.split_last()?;
    let mut parameters: Vec<Option<Dict>> = match image.dict().get::<Object>(b"DecodeParms") {
        Some(Object::Array(list)) => list.iter::<Object>().map(Object::into_dict).collect(),
        Some(Object::Dict(parameters)) if outer.is_empty() => vec![Some(parameters)],
        None | Some(Object::Null(_)) => vec![None; filters.len()],
        Some(_) => return None,
    };
    let own = parameters.pop()?.unwrap_or_default();
    if parameters.len() != outer.len() || parameters.iter().any(Option::is_some) || image.dict().contains_key(b"DP") {
        return None;
    }
    let data = image.raw_data();
    let name = match outer {
        [] => return Some((*last, own, data)),
        [Filter::Ascii85Decode] => "ASCII85Decode",
        [Filter::FlateDecode] => "FlateDecode",
        _ => return None,
    };
    let wrapped =
        [format!("<</Filter/{name}/Length {}>>stream\n", data.len()).as_bytes(), &data, b"\nendstream"].concat();
    Some((*last, own, Stream::from_bytes(&wrapped)?.decoded_data().ok()?.into_owned().into()))
}
