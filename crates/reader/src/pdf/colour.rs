//! Converts PDF colours to RGB.
//!
//! For the first `DeviceCMYK` colour, the interpreter builds a table from a profile, which takes longer than reading a
//! report. PDF viewers differ on that conversion anyway, so a simple mix of inks is used here.

use std::io::Write;

use hayro::hayro_interpret::color::Color;

pub(super) type Rgb = [f32; 3];

/// The colour of each combination of solid inks on coated paper. In the index, cyan is 8, magenta 4, yellow 2 and black
/// 1.
const OVERPRINTS: [[u8; 3]; 16] = [
    [255, 255, 255],
    [35, 31, 32],
    [255, 242, 0],
    [28, 26, 0],
    [236, 0, 140],
    [36, 0, 0],
    [237, 28, 36],
    [34, 0, 0],
    [0, 173, 239],
    [0, 15, 36],
    [0, 166, 80],
    [0, 19, 0],
    [46, 49, 146],
    [0, 0, 2],
    [54, 54, 57],
    [0, 0, 0],
];

/// The colour and its opacity.
pub(super) fn of(colour: &Color) -> (Rgb, f32) {
    if let Ok(inks) = colour.components().try_into()
        && let Some(opacity) = opacity_if_cmyk(colour)
    {
        return (from_cmyk(inks), opacity);
    }
    let [red, green, blue, opacity] = colour.to_rgba().components();
    ([red, green, blue], opacity)
}

pub(super) fn from_cmyk(inks: [f32; 4]) -> Rgb {
    let inks = inks.map(|ink| ink.clamp(0.0, 1.0));
    let share =
        |set: usize| (0..4).map(|ink| if set & 8 >> ink == 0 { 1.0 - inks[ink] } else { inks[ink] }).product::<f32>();
    OVERPRINTS.iter().enumerate().fold([0.0; 3], |sum, (set, overprint)| {
        let share = share(set) / 255.0;
        [0, 1, 2].map(|channel| sum[channel] + share * f32::from(overprint[channel]))
    })
}

/// Reads a CMYK colour's opacity from its `Debug` output, the only way to get it without the slow conversion. If that
/// format changes, this returns `None` and the interpreter converts the colour.
fn opacity_if_cmyk(colour: &Color) -> Option<f32> {
    let mut description = std::io::Cursor::new([0; 192]);
    write!(description, "{colour:?}").ok()?;
    let description = str::from_utf8(&description.get_ref()[..description.position() as usize]).ok()?;
    let rest = description.strip_prefix("Color { color_space: ColorSpace(DeviceCmyk(")?;
    Some(rest.strip_suffix(" }")?.rsplit_once("opacity: ")?.1.parse::<f32>().ok()?.clamp(0.0, 1.0))
}
