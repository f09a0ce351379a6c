//! Merkle proofs, signed checkpoints and offline receipts.
