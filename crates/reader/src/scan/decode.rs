//! PNG and JPEG files to grey pixels.

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Grey;
use crate::ReadError;

pub(crate) const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
pub(crate) const JPEG: &[u8] = b"\xff\xd8\xff";
/// A4 at 1,200 dpi has 139 million.
const IMAGE_PIXELS_MAX: usize = 150_000_000;

pub(crate) fn decode(bytes: &[u8]) -> Result<Grey, ReadError> {
    if bytes.starts_with(PNG) { png(bytes) } else { jpeg(bytes) }
}

fn png(bytes: &[u8]) -> Result<Grey, ReadError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = within_limit(reader.info().width as usize, reader.info().height as usize)?;
    let mut data = vec![0; reader.output_buffer_size().ok_or(ReadError::ImageTooLarge)?];
    reader.next_frame(&mut data).map_err(damaged)?;
    Ok(Grey::from_channels(width, height, &data))
}

fn jpeg(bytes: &[u8]) -> Result<Grey, ReadError> {
    let side = usize::from(u16::MAX);
    let options = DecoderOptions::default().set_max_width(side).set_max_height(side);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    within_limit(width, height)?;
    Ok(Grey::from_channels(width, height, &decoder.decode().map_err(damaged)?))
}

fn within_limit(width: usize, height: usize) -> Result<(usize, usize), ReadError> {
    match width.saturating_mul(height) {
        0 => Err(ReadError::Empty),
        1..=IMAGE_PIXELS_MAX => Ok((width, height)),
        _ => Err(ReadError::ImageTooLarge),
    }
}

fn damaged(_: impl std::error::Error) -> ReadError {
    ReadError::Damaged("its image cannot be decoded".into())
}
