//! A PDF's pages: record what is drawn, judge what can be seen, and build words from it.

mod drawing;
mod fonts;
mod neighbours;
mod recorder;
mod sheet;
mod visibility;
mod words;

use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use self::sheet::{Resources, Sheet};
use crate::{Options, PAGES_MAX, Page, ReadError};

pub(crate) fn read(bytes: &[u8], options: &Options) -> Result<Vec<Page>, ReadError> {
    let pdf = open(bytes, options)?;
    let mut resources = Resources::default();
    Ok(pdf.pages().iter().zip(1..).map(|(page, number)| Sheet::new(page).read(number, &mut resources)).collect())
}

fn open(bytes: &[u8], options: &Options) -> Result<Pdf, ReadError> {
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
