//! What a ledger entry records of a write as it was sent.

use std::ops::Deref;

use super::Write;

/// Of a digest that stands for an `id`.
const ID_DIGITS: usize = 32;

/// A write with its digest, so that an import can work that out outside its transaction.
#[derive(Clone, Debug)]
pub struct Digested {
    write: Write,
    digest: String,
}

impl Write {
    /// SHA-256 of its canonical JSON without its `id`, in hex.
    pub fn digest(&self) -> String {
        Digested::new(self.clone()).digest
    }
}

impl Digested {
    pub fn new(mut write: Write) -> Self {
        let (id, mut json) = (write.id.take(), Vec::with_capacity(1024));
        // Text and numbers always encode.
        let _ = serde_json::to_writer(&mut json, &write);
        Self { write: Write { id, ..write }, digest: crate::sha256_hex(&json) }
    }

    /// Names a write that has no `id` after its content, so that sending it again is a retry.
    pub fn named(mut self) -> Self {
        self.write.id.get_or_insert_with(|| self.digest[..ID_DIGITS].to_owned());
        self
    }

    pub fn is_named_by_content(&self) -> bool {
        self.id.as_deref() == Some(&self.digest[..ID_DIGITS])
    }

    /// The same write for a patient who is named otherwise. An `id` that was made from its content is made again.
    pub fn readdressed(&self, patient: &str) -> Self {
        let id = self.id.clone().filter(|_| !self.is_named_by_content());
        Self::new(Write { patient: patient.to_owned(), id, ..self.write.clone() }).named()
    }

    pub fn into_parts(self) -> (Write, String) {
        (self.write, self.digest)
    }
}

impl Deref for Digested {
    type Target = Write;

    fn deref(&self) -> &Write {
        &self.write
    }
}
