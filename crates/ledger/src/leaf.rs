//! The canonical encoding of a ledger entry as a leaf of the Merkle tree.

use crate::{Hash, sha256};

const VERSION: u8 = 1;

/// Says that an entry exists and commits to its content, without revealing any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub id: u64,
    pub scope: u64,
    pub at_micros: i64,
    pub action: u8,
    pub commitment: Hash,
}

impl Leaf {
    pub const BYTES: usize = 58;

    pub fn encode(&self) -> [u8; Self::BYTES] {
        let mut bytes = [VERSION; Self::BYTES];
        bytes[1..9].copy_from_slice(&self.id.to_be_bytes());
        bytes[9..17].copy_from_slice(&self.scope.to_be_bytes());
        bytes[17..25].copy_from_slice(&self.at_micros.to_be_bytes());
        bytes[25] = self.action;
        bytes[26..].copy_from_slice(&self.commitment);
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (id, rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
        let (scope, rest) = rest.split_first_chunk()?;
        let (at_micros, rest) = rest.split_first_chunk()?;
        let (action, commitment) = rest.split_first()?;
        Some(Self {
            id: u64::from_be_bytes(*id),
            scope: u64::from_be_bytes(*scope),
            at_micros: i64::from_be_bytes(*at_micros),
            action: *action,
            commitment: commitment.try_into().ok()?,
        })
    }
}

/// The hash that commits to an entry's content. The secret salt stops anyone from checking a guess at the content
/// against the leaf.
pub fn commitment(salt: &Hash, ops: &[u8], body: &[u8]) -> Hash {
    sha256(&[salt, &(ops.len() as u64).to_be_bytes(), ops, body])
}
