//! AES-256-GCM and HMAC-SHA-256, as the store uses them.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::error::Result;
use crate::{EntryId, StoreError};

pub(crate) type Secret = [u8; 32];
/// What sealing adds: a nonce and an authentication tag.
pub(crate) const SEAL_OVERHEAD: usize = NONCE_LEN + 16;

/// The encryption key and the hashing key derived from one secret.
pub(crate) struct Key {
    cipher: LessSafeKey,
    /// A tenth of the size of AWS-LC's, which matters when each entry has another key.
    hasher: Hmac<Sha256>,
}

/// Consecutive nonces from a random start. Entry ids cannot serve: a rollback or a restore uses them again.
pub(crate) struct Nonces(u128);

/// Keeps the uses of one hashing key apart.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    Digest = 0,
    Salt = 1,
    BlobName = 2,
    Secret = 3,
    Head = 4,
    SigningKey = 5,
    ErasedLeaf = 6,
}

impl Key {
    pub fn derive(secret: &Secret) -> Result<Self> {
        let parent = Hmac::<Sha256>::new_from_slice(secret).map_err(failed)?;
        let child = |label: &[u8]| parent.clone().chain_update(label).finalize().into_bytes();
        let cipher = UnboundKey::new(&AES_256_GCM, &child(b"cipher")).map_err(failed)?;
        let hasher = Hmac::new_from_slice(&child(b"hasher")).map_err(failed)?;
        Ok(Self { cipher: LessSafeKey::new(cipher), hasher })
    }

    /// Nonce, ciphertext and tag.
    pub fn seal(&self, nonces: &mut Nonces, associated: &[u8], plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = nonces.take();
        let mut sealed = Vec::with_capacity(plain.len() + SEAL_OVERHEAD);
        sealed.extend(nonce);
        sealed.extend_from_slice(plain);
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag = self.cipher.seal_in_place_separate_tag(nonce, Aad::from(associated), &mut sealed[NONCE_LEN..]);
        sealed.extend_from_slice(tag.map_err(failed)?.as_ref());
        Ok(sealed)
    }

    pub fn open(&self, associated: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = sealed.split_first_chunk()?;
        let mut plain = rest.to_vec();
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let length = self.cipher.open_in_place(nonce, Aad::from(associated), &mut plain).ok()?.len();
        plain.truncate(length);
        Some(plain)
    }

    /// HMAC of the domain byte and each part after its length.
    pub fn hash(&self, domain: Domain, parts: &[&[u8]]) -> [u8; 32] {
        let mut context = self.hasher.clone();
        context.update(&[domain as u8]);
        for part in parts {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part);
        }
        context.finalize().into_bytes().into()
    }

    pub fn salt(&self, id: EntryId) -> [u8; 32] {
        self.hash(Domain::Salt, &[&id.to_be_bytes()])
    }
}

impl Nonces {
    pub fn new() -> Result<Self> {
        random().map(u128::from_be_bytes).map(Self)
    }

    pub fn take(&mut self) -> [u8; NONCE_LEN] {
        self.0 = self.0.wrapping_add(1);
        to_array(&self.0.to_le_bytes())
    }
}

/// From the operating system: seeding AWS-LC's generator would slow the start of every command.
pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// The first `N` bytes of a hash.
pub(crate) fn to_array<const N: usize>(hash: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| hash[at])
}

fn failed(error: impl std::fmt::Display) -> StoreError {
    StoreError::Database(format!("a cryptographic operation failed: {error}"))
}
