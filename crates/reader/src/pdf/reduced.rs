//! Common kinds of image, decoded to about one pixel a point.
//!
//! The interpreter decodes all of an image and converts each pixel's colour, which for a page at 300 dpi takes ten
//! times as long as reading the page. Whatever is unusual or damaged gives `None` here, and is left to it.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use hayro::hayro_interpret::color::ColorSpace;
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::{Array, Dict, FromBytes, Name, Object, Stream};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace as JpegColours;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::pixels::{Conversion, Picture, Plane};
use super::probe::Probe;

/// `size` is the fewest pixels wanted across and down.
pub(super) fn decode<'a>(image: &Stream<'a>, size: (u32, u32), probe: Probe<'_, 'a>) -> Option<Picture> {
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
        Some(mask) => Some(plane(mask, size, Colours::plain(1))?),
        None => None,
    };
    Some(Picture { colour: plane(image, size, colours)?, alpha, matte })
}

struct Colours {
    /// Absent for the device's grey, and its red, green and blue.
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
            family @ ("DeviceCMYK" | "ICCBased" | "CalGray" | "CalRGB" | "Indexed") => {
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

    fn to_rgb(&self, components: &[f32]) -> Option<[f32; 3]> {
        (components.len() == self.channels).then(|| match &self.space {
            Some(space) => [0, 1, 2].map(|channel| space.to_rgba(components, 1.0).components()[channel]),
            None => [0, 1, 2].map(|channel| components[channel % self.channels]),
        })
    }
}

/// How an image's samples are laid out, and which of them are kept.
#[derive(Clone, Copy)]
struct Layout {
    width: usize,
    height: usize,
    channels: usize,
    bits: usize,
    /// One pixel in this many is kept, across and down.
    step: usize,
}

fn plane(image: &Stream<'_>, size: (u32, u32), colours: Colours) -> Option<Plane> {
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
    let mut plane = match (filter, parameters.get::<u8>(b"Predictor").unwrap_or(1)) {
        (Filter::DctDecode, _) if bits == 8 && !is_palette && !parameters.contains_key(b"ColorTransform") => {
            jpeg(&data, layout)?
        }
        (Filter::FlateDecode, 1) => deflated(&data, layout)?,
        (Filter::FlateDecode, 10..=15) => predicted(&data, &parameters, layout)?,
        _ => return None,
    };
    let usual = vec![(0.0, if is_palette { 255.0 } else { 1.0 }); channels];
    let ranges = match dictionary.get::<Array>(b"Decode") {
        Some(ranges) => ranges.iter::<(f32, f32)>().collect(),
        None if is_palette => vec![(0.0, f32::from(u8::MAX >> (8 - bits)))],
        None => usual.clone(),
    };
    if ranges.len() != channels {
        return None;
    }
    if space.is_some() || ranges != usual {
        let is_smooth = !is_palette && ranges.iter().all(|(first, last)| (first - last).abs() <= 1.0);
        plane.conversion = Some(Conversion::new(space, ranges, is_smooth));
    }
    Some(plane)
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

fn jpeg(data: &[u8], layout: Layout) -> Option<Plane> {
    let scale = match layout.step {
        1 => None,
        2..4 => Some(JpegScale::Half),
        4..8 => Some(JpegScale::Quarter),
        _ => Some(JpegScale::Eighth),
    };
    let options = DecoderOptions::default().set_max_width(layout.width).set_max_height(layout.height);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(data), options);
    decoder.decode_headers().ok()?;
    let colours = match (decoder.input_colorspace()?, decoder.info()?.components, layout.channels) {
        (JpegColours::Luma, 1, 1) => JpegColours::Luma,
        (JpegColours::YCbCr | JpegColours::RGB, 3, 3) => JpegColours::RGB,
        (colours @ (JpegColours::CMYK | JpegColours::YCCK), 4, 4) => colours,
        _ => return None,
    };
    decoder.dimensions().filter(|size| *size == (layout.width, layout.height))?;
    decoder.set_options(options.jpeg_set_out_colorspace(colours).jpeg_set_scale(scale));
    let mut samples = decoder.decode().ok()?;
    if colours == JpegColours::YCCK {
        // JFIF's conversion to red, green and blue, of which cyan, magenta and yellow are the complements.
        for pixel in samples.as_chunks_mut::<4>().0 {
            let [y, cb, cr] = [f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0];
            let rgb = [y + 1.402 * cr, y - 0.344 * cb - 0.714 * cr, y + 1.772 * cb];
            pixel[..3].copy_from_slice(&rgb.map(|level| (255.0 - level) as u8));
        }
    }
    let (width, height) = decoder.output_dimensions()?;
    Some(Plane { is_reduced: scale.is_some(), ..Plane::new(samples, width as u32, height as u32, layout.channels) })
}

fn deflated(data: &[u8], layout: Layout) -> Option<Plane> {
    /// Rows are inflated several at a time, which is quicker, but few enough to stay in the processor's cache.
    const BATCH_BYTES: usize = 256 << 10;
    let row_bytes = (layout.width * layout.channels * layout.bits).div_ceil(8);
    let batch_rows = BATCH_BYTES.div_ceil(row_bytes).min(layout.height);
    let (mut plane, mut batch) = (layout.blank(), vec![0; batch_rows * row_bytes]);
    // The checksum is passed over, as the interpreter and viewers pass over it.
    let body = data.strip_prefix(&[0x78]).or(data.strip_prefix(&[0x48])).or(data.strip_prefix(&[0x68]))?.get(1..)?;
    let mut inflater = flate2::bufread::DeflateDecoder::new(body);
    for first in (0..layout.height).step_by(batch_rows) {
        let rows = &mut batch[..batch_rows.min(layout.height - first) * row_bytes];
        inflater.read_exact(rows).ok()?;
        rows.chunks(row_bytes).zip(first..).for_each(|(row, y)| layout.keep(row, y, &mut plane));
    }
    Some(plane)
}

/// Data with PNG's predictors is a PNG file's, but for the header.
fn predicted(data: &[u8], parameters: &Dict<'_>, layout: Layout) -> Option<Plane> {
    let stated = |key: &[u8], usual| parameters.get::<usize>(key).unwrap_or(usual);
    if [stated(b"Columns", 1), stated(b"Colors", 1), stated(b"BitsPerComponent", 8)]
        != [layout.width, layout.channels, layout.bits]
    {
        return None;
    }
    let mut file = Vec::with_capacity(data.len() + 64);
    let mut encoder = png::Encoder::new(&mut file, layout.width as u32, layout.height as u32);
    encoder.set_depth(png::BitDepth::from_u8(layout.bits as u8)?);
    encoder.set_color(match layout.channels {
        1 => png::ColorType::Grayscale,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    });
    encoder.write_header().ok()?.write_chunk(png::chunk::IDAT, data).ok()?;
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.ignore_checksums(true);
    let (mut rows, mut plane) = (decoder.read_info().ok()?, layout.blank());
    for y in 0..layout.height {
        layout.keep(rows.next_row().ok()??.data(), y, &mut plane);
    }
    Some(plane)
}

impl Layout {
    fn blank(self) -> Plane {
        let [width, height] = [self.width, self.height].map(|side| (side / self.step) as u32);
        Plane { is_reduced: self.step > 1, ..Plane::new(Vec::new(), width, height, self.channels) }
    }

    /// Adds to `plane` the pixels of row `y` that are nearest to the middles of its own.
    fn keep(self, row: &[u8], y: usize, plane: &mut Plane) {
        let nearest = |index: usize, kept: u32, all: usize| (2 * index + 1) * all / (2 * kept as usize);
        let (width, data) = (plane.width as usize, &mut plane.data);
        if y != nearest(data.len() / (width * self.channels), plane.height, self.height) {
            return;
        }
        // In 65,536ths of a pixel.
        let stride = (self.width << 16) / width;
        let columns = (0..width).map(|x| (x * stride + stride / 2) >> 16);
        match (self.channels, self.bits) {
            (_, 8) if self.step == 1 => data.extend_from_slice(row),
            (1, 8) => data.extend(columns.map(|x| row[x])),
            (3, 8) => data.extend(columns.flat_map(|x| row.as_chunks::<3>().0[x])),
            (4, 8) => data.extend(columns.flat_map(|x| row.as_chunks::<4>().0[x])),
            (_, bits) => {
                let most = u8::MAX >> (8 - bits);
                data.extend(
                    columns.map(|x| (row[x * bits / 8] >> (8 - bits - x * bits % 8) & most) * (u8::MAX / most)),
                );
            }
        }
    }
}
