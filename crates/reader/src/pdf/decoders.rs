//! Decodes compressed images at a reduced size, without holding the whole image in memory.

use std::io::{Cursor, Read};

use hayro::hayro_syntax::object::Dict;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace as JpegColours;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::pixels::Plane;

/// How an image's samples are laid out, and which of them are kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub bits: usize,
    /// One pixel in this many is kept, across and down.
    pub step: usize,
}

pub(super) fn jpeg(data: &[u8], layout: Layout) -> Option<Plane> {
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

pub(super) fn deflated(data: &[u8], layout: Layout) -> Option<Plane> {
    /// Rows are inflated several at a time, which is quicker, but few enough to stay in the processor's cache.
    const BATCH_BYTES: usize = 256 << 10;
    let row_bytes = (layout.width * layout.channels * layout.bits).div_ceil(8);
    let batch_rows = BATCH_BYTES.div_ceil(row_bytes).min(layout.height);
    let (mut kept, mut batch) = (Vec::new(), vec![0; batch_rows * row_bytes]);
    // Skip the zlib header and ignore the checksum, as the interpreter and viewers do.
    let body = data.strip_prefix(&[0x78]).or(data.strip_prefix(&[0x48])).or(data.strip_prefix(&[0x68]))?.get(1..)?;
    let mut inflater = flate2::bufread::DeflateDecoder::new(body);
    for first in (0..layout.height).step_by(batch_rows) {
        let rows = &mut batch[..batch_rows.min(layout.height - first) * row_bytes];
        inflater.read_exact(rows).ok()?;
        rows.chunks(row_bytes).zip(first..).for_each(|(row, y)| layout.keep(row, y, &mut kept));
    }
    Some(layout.plane(kept))
}

/// Decodes data that uses PNG predictors, by wrapping it in a PNG header.
pub(super) fn predicted(data: &[u8], parameters: &Dict<'_>, layout: Layout) -> Option<Plane> {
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
    let (mut rows, mut kept) = (decoder.read_info().ok()?, Vec::new());
    for y in 0..layout.height {
        layout.keep(rows.next_row().ok()??.data(), y, &mut kept);
    }
    Some(layout.plane(kept))
}

impl Layout {
    fn plane(self, kept: Vec<u8>) -> Plane {
        let [width, height] = [self.width, self.height].map(|side| (side / self.step) as u32);
        Plane { is_reduced: self.step > 1, ..Plane::new(kept, width, height, self.channels) }
    }

    /// Adds to `data` the pixels of row `y` that are nearest to the middles of the reduced image's.
    fn keep(self, row: &[u8], y: usize, data: &mut Vec<u8>) {
        let (width, height) = (self.width / self.step, self.height / self.step);
        let kept_rows = data.len() / (width * self.channels);
        if y != (2 * kept_rows + 1) * self.height / (2 * height) {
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
