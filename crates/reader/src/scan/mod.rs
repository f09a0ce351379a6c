//! Reads scans and photos. Tesseract reads each page three times, and a word is trusted only as far as the readings
//! agree with each other and with the ink.

mod agreement;
mod clean;
mod decode;
mod grey;
mod ink;
mod ink_check;
mod orientation;
mod scale;
mod spelling;
mod tesseract;
mod word_ink;

pub(crate) use self::decode::{JPEG, PNG, decode};
pub(crate) use self::grey::Grey;
use self::ink::Ink;
use self::scale::{CAPITAL, CAPITAL_POINTS};
pub use self::tesseract::Ocr;
use self::tesseract::{OcrWord, Segmentation};
use crate::{Page, ReadError, Rect, Word, png_file, worker};

const PIXELS_MAX: f32 = 36e6;
/// On whitened paper, anything darker is ink: a thin stroke must not fall apart.
const FAINT: u8 = 205;
/// The horizontal and vertical scale of each OCR pass. Different scales make different mistakes.
const READINGS: [(f32, f32, Segmentation); 3] =
    [(1.0, 1.0, Segmentation::Block), (1.5, 1.25, Segmentation::Block), (0.95, 0.8, Segmentation::Scattered)];

/// A page's image, upright and level.
pub(crate) struct Scan {
    image: Grey,
    /// The height of a capital, in the image's pixels.
    capital: f32,
}

impl Scan {
    pub fn straighten(image: Grey) -> Self {
        let (image, capital) = orientation::straighten(image);
        let least = CAPITAL * (image.data.len() as f32 * 2.0 / PIXELS_MAX).sqrt();
        Self { image, capital: capital.max(least) }
    }

    pub fn png(&self, pixels_per_point: f64) -> Result<Vec<u8>, ReadError> {
        let scale = (pixels_per_point as f32 * CAPITAL_POINTS).min(CAPITAL) / self.capital;
        let image = self.image.scaled(scale, scale);
        png_file::encode(image.width, image.height, png::ColorType::Grayscale, &image.data)
    }

    pub fn read(self, number: u32, ocr: &Ocr) -> Result<Page, ReadError> {
        let scale = CAPITAL / self.capital;
        let mut image = self.image.scaled(scale, scale);
        let rules = clean::leave_only_text(&mut image);
        let readings = std::thread::scope(|scope| {
            let image = &image;
            let running =
                READINGS.map(|(across, down, style)| scope.spawn(move || read(image, across, down, style, ocr)));
            running
                .into_iter()
                .map(|reading| reading.join().map_err(|_| worker::crashed())?)
                .collect::<Result<Vec<_>, _>>()
        })?;
        let ink = Ink::below(&image, FAINT);
        let mut words: Vec<Word> = agreement::combine(&readings, image.height as f32);
        ink_check::place_and_check(&mut words, &ink);
        let to_points = CAPITAL_POINTS / CAPITAL;
        for word in &mut words {
            word.bounds = scaled(word.bounds, to_points, to_points);
            word.baseline *= to_points;
            word.size *= to_points;
        }
        Ok(Page {
            number,
            width: image.width as f32 * to_points,
            height: image.height as f32 * to_points,
            words,
            rules: rules.into_iter().map(|rule| scaled(rule, to_points, to_points)).collect(),
            scanned: true,
            ..Page::default()
        })
    }
}

fn read(image: &Grey, across: f32, down: f32, style: Segmentation, ocr: &Ocr) -> Result<Vec<OcrWord>, ReadError> {
    let mut words = ocr.read(&image.scaled(across, down), style)?;
    words.iter_mut().for_each(|word| word.bounds = scaled(word.bounds, across.recip(), down.recip()));
    Ok(words)
}

fn scaled(Rect { left, top, right, bottom }: Rect, across: f32, down: f32) -> Rect {
    Rect { left: left * across, top: top * down, right: right * across, bottom: bottom * down }
}
