//! Encodes a rendered page as a PNG.

use crate::ReadError;

pub(crate) fn encode(width: usize, height: usize, colour: png::ColorType, data: &[u8]) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(data));
    written.map_err(|_| ReadError::Damaged("a page has no size".into()))?;
    Ok(bytes)
}
