//! The digest of a write as it was sent, which the ledger records.

use std::ops::Deref;

use super::Write;

/// How many hex digits of the digest make a generated `id`.
const ID_DIGITS: usize = 32;

/// A write with its digest, so that an import can do the hashing outside its transaction.
#[derive(Clone, Debug)]
pub struct DigestedWrite {
    write: Write,
    digest: String,
}

impl Write {
    /// SHA-256 of its canonical JSON without its `id`, in hex.
    pub fn digest(&self) -> String {
        DigestedWrite::new(self.clone()).digest
    }
}

impl DigestedWrite {
    /// Computes the write's [digest](Write::digest).
    pub fn new(mut write: Write) -> Self {
        let (id, mut json) = (write.id.take(), Vec::with_capacity(1024));
        // Text and numbers always encode.
        let _ = serde_json::to_writer(&mut json, &write);
        Self { write: Write { id, ..write }, digest: crate::sha256_hex(&json) }
    }

    /// Gives a write without an `id` one made from its digest, so that sending it again counts as a retry.
    pub fn named(mut self) -> Self {
        self.write.id.get_or_insert_with(|| self.digest[..ID_DIGITS].to_owned());
        self
    }

    /// Whether its `id` is the one that [`Self::named`] would generate.
    pub fn is_named_by_content(&self) -> bool {
        self.id.as_deref() == Some(&self.digest[..ID_DIGITS])
    }

    /// The same write under another patient identifier. A generated `id` is generated again.
    pub fn readdressed(&self, patient: &str) -> Self {
        let id = self.id.clone().filter(|_| !self.is_named_by_content());
        Self::new(Write { patient: patient.to_owned(), id, ..self.write.clone() }).named()
    }

    /// The write and its digest.
    pub fn into_parts(self) -> (Write, String) {
        (self.write, self.digest)
    }
}

impl Deref for DigestedWrite {
    type Target = Write;

    fn deref(&self) -> &Write {
        &self.write
    }
}
