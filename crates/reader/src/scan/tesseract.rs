//! One reading of an image by Tesseract.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::Grey;
use crate::{ReadError, Rect, process};

/// How Tesseract is run. The defaults come from `CHARTGATE_TESSERACT` and `CHARTGATE_OCR_LANGUAGES`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ocr {
    /// The Tesseract executable.
    pub program: PathBuf,
    /// Tesseract's names, such as `eng` or `deu+fra`.
    pub languages: String,
}

impl Default for Ocr {
    fn default() -> Self {
        Self {
            program: std::env::var_os("CHARTGATE_TESSERACT").unwrap_or_else(|| "tesseract".into()).into(),
            languages: std::env::var("CHARTGATE_OCR_LANGUAGES").unwrap_or_else(|_| "eng".into()),
        }
    }
}

/// How Tesseract finds the text.
#[derive(Clone, Copy)]
pub(super) enum Segmentation {
    /// Line by line across the page.
    Block,
    /// Each phrase on its own.
    Scattered,
}

/// A word of one reading.
pub(super) struct OcrWord {
    pub text: String,
    pub bounds: Rect,
    /// From 0 to 100.
    pub confidence: f32,
}

impl Ocr {
    pub(super) fn read(&self, image: &Grey, style: Segmentation) -> Result<Vec<OcrWord>, ReadError> {
        let segmentation = match style {
            Segmentation::Block => "6",
            Segmentation::Scattered => "11",
        };
        let mut command = Command::new(&self.program);
        command.args(["stdin", "stdout", "--dpi", "300", "--psm", segmentation, "-l", &self.languages]);
        command.args(["-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0"]);
        // Its own threads cost more than they save.
        command.env("OMP_THREAD_LIMIT", "1");
        let header = format!("P5\n{} {}\n255\n", image.width, image.height);
        let output =
            process::run(&mut command, &[header.as_bytes(), &image.data]).map_err(|error| match error.kind() {
                ErrorKind::NotFound => ReadError::OcrMissing,
                _ => ReadError::OcrFailed(error.to_string()),
            })?;
        if !output.status.success() {
            return Err(ReadError::OcrFailed(output.status.to_string()));
        }
        let mut words: Vec<OcrWord> = String::from_utf8_lossy(&output.stdout).lines().filter_map(word).collect();
        words.dedup_by(|next, last| trim_or_join(last, next));
        Ok(words)
    }
}

/// Fixes Tesseract's boxes, which often run over the next word. The parts of a range are joined into one word. Returns
/// whether `next` was joined to `last`.
fn trim_or_join(last: &mut OcrWord, next: &OcrWord) -> bool {
    let (width, height) = last.bounds.overlap(&next.bounds);
    let is_digit = |character: char| character.is_ascii_digit();
    let in_range = match last.text.strip_suffix('-') {
        Some(low) => low.ends_with(is_digit) && next.text.starts_with(is_digit),
        None => last.text.ends_with(is_digit) && next.text == "-",
    };
    let joins = in_range && height > 0.0 && width > -last.bounds.height();
    if joins {
        last.text.push_str(&next.text);
        last.bounds = last.bounds.union(&next.bounds);
        last.confidence = last.confidence.min(next.confidence);
    } else if width > 0.0 && height > 0.0 && next.bounds.left > last.bounds.left {
        last.bounds.right = next.bounds.left;
    }
    joins
}

fn word(line: &str) -> Option<OcrWord> {
    let fields: Vec<&str> = line.split('\t').collect();
    let ["5", _, _, _, _, _, left, top, width, height, confidence, text] = fields[..] else { return None };
    let [left, top, width, height, confidence] = [left, top, width, height, confidence].map(|n| n.parse::<f32>().ok());
    let bounds = Rect { left: left?, top: top?, right: left? + width?, bottom: top? + height? };
    Some(OcrWord { text: text.trim().into(), bounds, confidence: confidence? }).filter(|word| !word.text.is_empty())
}
