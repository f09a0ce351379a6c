//! A master key and a database in one file, under a passphrase.
//!
//! The file is the magic, a salt, the sealed key, and the database in sealed blocks. Each is bound to its position,
//! and only the last block is short, so none can be moved or cut off.

use std::io::{Read, Write};
use std::num::NonZeroU32;
use std::path::Path;

use aws_lc_rs::pbkdf2;
use unicode_normalization::UnicodeNormalization;

use crate::StoreError;
use crate::crypto::{Key, Nonces, SEAL_OVERHEAD, Secret, random};
use crate::error::Result;
use crate::master::WRAPPED_BYTES;

pub(crate) const MAGIC: &[u8; 16] = b"chartgate sealed";
const SALT_BYTES: usize = 16;
const BLOCK_BYTES: usize = 1 << 20;
const ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(600_000 - 1);
const PASSPHRASE_CHARACTERS_MIN: usize = 12;

pub(crate) fn check_passphrase(passphrase: &str) -> Result<()> {
    if passphrase.chars().count() < PASSPHRASE_CHARACTERS_MIN {
        return Err(StoreError::WeakPassphrase { characters_min: PASSPHRASE_CHARACTERS_MIN });
    }
    Ok(())
}

pub(crate) fn seal(
    passphrase: &str,
    master: &Secret,
    from: &mut impl Read,
    to: &mut impl Write,
    path: &Path,
) -> Result<()> {
    let (salt, mut nonces, failed) = (random::<SALT_BYTES>()?, Nonces::new()?, StoreError::file(path));
    let key = derive(passphrase, &salt)?;
    to.write_all(&[&MAGIC[..], &salt, &key.seal(&mut nonces, MAGIC, master)?].concat()).map_err(&failed)?;
    for position in 0u64.. {
        let block = take(from, BLOCK_BYTES).map_err(&failed)?;
        to.write_all(&key.seal(&mut nonces, &position.to_be_bytes(), &block)?).map_err(&failed)?;
        if block.len() < BLOCK_BYTES {
            break;
        }
    }
    Ok(())
}

/// Writes the database out and returns the master key.
pub(crate) fn open(passphrase: &str, from: &mut impl Read, to: &mut impl Write, path: &Path) -> Result<Secret> {
    let failed = StoreError::file(path);
    let damaged = || StoreError::DamagedBackup(path.to_owned());
    let header = take(from, MAGIC.len() + SALT_BYTES + WRAPPED_BYTES).map_err(&failed)?;
    let (salt, wrapped) = header.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk()).ok_or_else(damaged)?;
    let key = derive(passphrase, salt)?;
    let master = key.open(MAGIC, wrapped).and_then(|master| master.try_into().ok());
    let master = master.ok_or_else(|| StoreError::WrongPassphrase(path.to_owned()))?;
    for position in 0u64.. {
        let sealed = take(from, BLOCK_BYTES + SEAL_OVERHEAD).map_err(&failed)?;
        let block = key.open(&position.to_be_bytes(), &sealed).ok_or_else(damaged)?;
        to.write_all(&block).map_err(&failed)?;
        if block.len() < BLOCK_BYTES {
            break;
        }
    }
    Ok(master)
}

fn derive(passphrase: &str, salt: &[u8; SALT_BYTES]) -> Result<Key> {
    // Systems differ in how they encode a typed accent.
    let (passphrase, mut secret): (String, _) = (passphrase.nfc().collect(), [0; 32]);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, salt, passphrase.as_bytes(), &mut secret);
    Key::derive(&secret)
}

/// `count` bytes, or all that are left.
fn take(from: &mut impl Read, count: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    from.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
