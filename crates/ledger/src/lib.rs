//! Merkle proofs, signed checkpoints and receipts: all that an auditor needs, with no database and no secret.

mod leaf;
pub mod merkle;
mod note;
mod receipt;

pub use leaf::{Leaf, commitment};
pub use merkle::{Hash, leaf_hash, sha256};
pub use note::{Checkpoint, Signer, VerifierKey};
pub use receipt::{Consistency, Opening, Receipt};

/// Why a key, a checkpoint or a proof was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProofError {
    #[error("this is not a verifier key, which has the form name+id+key; copy the whole line")]
    MalformedKey,
    #[error("this is not a checkpoint, which has three lines, an empty line and a signature; copy all of it")]
    MalformedNote,
    #[error("the checkpoint is not signed by this key; check that both are from the same store")]
    OtherKey,
    #[error("the checkpoint was changed after it was signed")]
    BadSignature,
    #[error("the proof does not show that this entry is in the ledger")]
    NotIncluded,
    #[error("the content is not what the ledger recorded for this entry")]
    WrongContent,
    #[error("the proof starts at {proof} entries and the checkpoint has {checkpoint}; ask for a proof from there")]
    OtherSize { proof: u64, checkpoint: u64 },
    #[error("the proof does not show that the ledger has only grown; it may have been rewritten")]
    Inconsistent,
}
