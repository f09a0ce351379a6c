//! A PDF's pages: record what is drawn, judge what can be seen, and build words from it.

mod annotations;
mod cache;
mod colour;
mod corrections;
mod damage;
mod decoders;
mod drawing;
mod fonts;
mod gradient;
mod grid;
mod images;
mod inventory;
mod layers;
mod mapping;
mod marks;
mod minus;
mod neighbours;
mod nested;
mod page_reader;
mod pictures;
mod pixels;
mod probe;
mod recorder;
mod reduced;
mod shapes;
mod symbol;
mod visibility;
mod words;

use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use self::images::Images;
use self::page_reader::{PageReader, Resources};
use self::pictures::STAMP_WORDS_MAX;
use crate::worker::{self, OnScan};
use crate::{Ocr, Options, PAGES_MAX, Page, ReadError};

/// Each thread loads the fonts again. The split does not depend on the machine, so neither does the result.
const THREADS_MAX: usize = 2;

pub(crate) fn read(bytes: &[u8], options: &Options, ocr: &Ocr, on_scan: OnScan) -> Result<Vec<Page>, ReadError> {
    let pdf = open(bytes, options)?;
    let threads = pdf.pages().len().min(THREADS_MAX);
    let images = Images::default();
    let share = |first: usize| {
        let mut resources = Resources::new(images.clone());
        let pages = pdf.pages().iter().zip(1..).skip(first).step_by(threads);
        pages.map(|(page, number)| PageReader::new(page).read(number, &mut resources)).collect::<Vec<_>>()
    };
    let mut pages = std::thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).map(|first| worker::builder().spawn_scoped(scope, move || share(first))).collect();
        let mut pages = share(0);
        for other in others {
            let other = other.map_err(|error| ReadError::Process(error.to_string()))?;
            pages.extend(other.join().map_err(|_| worker::crashed())?);
        }
        Ok(pages)
    })?;
    pages.sort_by_key(|(_, page)| page.number);
    let has_text = pages.iter().any(|(_, page)| page.words.len() > if page.scanned { STAMP_WORDS_MAX } else { 0 });
    let with_scans = pages.into_iter().map(|(sheet, page)| {
        if !page.scanned {
            return Ok(page);
        }
        on_scan();
        match sheet.scan().read(page.number, ocr) {
            Ok(scanned) => Ok(Page { damage: page.damage, ..scanned }),
            Err(ReadError::OcrMissing) if has_text => {
                Ok(Page { damage: Some("it has a scan, and Tesseract is not installed".into()), ..page })
            }
            Err(error) => Err(error),
        }
    });
    with_scans.collect()
}

/// A PNG of the page at `index`, if there is one.
pub(crate) fn render(bytes: &[u8], index: usize, scale: f64, options: &Options) -> Result<Option<Vec<u8>>, ReadError> {
    let pdf = open(bytes, options)?;
    let Some(page) = pdf.pages().get(index) else { return Ok(None) };
    let (sheet, page) = PageReader::new(page).read(1, &mut Resources::default());
    if page.scanned { sheet.scan().png(scale) } else { sheet.png(scale) }.map(Some)
}

fn open(bytes: &[u8], options: &Options) -> Result<Pdf, ReadError> {
    if damage::is_cut_short(bytes) {
        return Err(ReadError::Damaged("it is cut short".into()));
    }
    let password = options.password.as_deref().unwrap_or_default();
    let pdf = match Pdf::new_with_password(bytes.to_vec(), password) {
        Ok(pdf) => pdf,
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) if password.is_empty() => {
            return Err(ReadError::PasswordNeeded);
        }
        // One password may be given for a folder in which some files need none.
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) => {
            Pdf::new(bytes.to_vec()).map_err(|_| ReadError::WrongPassword)?
        }
        Err(LoadPdfError::Decryption(_)) => return Err(ReadError::UnsupportedEncryption),
        Err(LoadPdfError::Invalid) => return Err(ReadError::Damaged("its pages cannot be found".into())),
    };
    match pdf.pages().len() {
        0 => Err(ReadError::Damaged("it has no pages".into())),
        1..=PAGES_MAX => Ok(pdf),
        _ => Err(ReadError::TooManyPages),
    }
}
