//! Proofs that verify with nothing but the log's verifier key. In JSON, bytes are base64.

use serde::{Deserialize, Serialize};

use crate::{Checkpoint, Hash, Leaf, ProofError, VerifierKey, commitment, leaf_hash, merkle};

/// Proof that an entry is in the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Receipt {
    pub entry: u64,
    /// The leaf's index in the tree.
    pub place: u64,
    #[serde(with = "bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub leaf: Vec<u8>,
    #[serde(with = "hashes")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub proof: Vec<Hash>,
    pub checkpoint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<Opening>,
}

/// What a leaf commits to. It holds the entry's content in the clear.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Opening {
    #[serde(with = "bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub salt: Hash,
    #[serde(with = "bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub ops: Vec<u8>,
    #[serde(with = "bytes")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub body: Vec<u8>,
}

/// Proof that the log has only grown since it had `old_size` entries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Consistency {
    pub old_size: u64,
    #[serde(with = "hashes")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub proof: Vec<Hash>,
    pub checkpoint: String,
}

impl Receipt {
    /// Checks the signature, the path and any opening, and returns what they prove.
    pub fn verify(&self, key: &VerifierKey) -> Result<(Leaf, Checkpoint), ProofError> {
        let checkpoint = key.checkpoint(&self.checkpoint)?;
        merkle::verify_inclusion(&leaf_hash(&self.leaf), self.place, checkpoint.size, &self.proof, &checkpoint.root)?;
        let leaf = Leaf::decode(&self.leaf).filter(|leaf| leaf.id == self.entry).ok_or(ProofError::NotIncluded)?;
        match &self.opening {
            Some(Opening { salt, ops, body }) if commitment(salt, ops, body) != leaf.commitment => {
                Err(ProofError::WrongContent)
            }
            _ => Ok((leaf, checkpoint)),
        }
    }
}

impl Consistency {
    /// Checks that the log has only grown since `earlier`, a signed checkpoint that the caller kept. Returns the newer
    /// checkpoint.
    pub fn verify(&self, key: &VerifierKey, earlier: &str) -> Result<Checkpoint, ProofError> {
        let (old, new) = (key.checkpoint(earlier)?, key.checkpoint(&self.checkpoint)?);
        if old.size != self.old_size {
            return Err(ProofError::OtherSize { proof: self.old_size, checkpoint: old.size });
        }
        if old.size > 0 {
            merkle::verify_consistency((old.size, &old.root), (new.size, &new.root), &self.proof)?;
        }
        Ok(new)
    }
}

mod bytes {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD as BASE64;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &impl AsRef<[u8]>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: TryFrom<Vec<u8>>>(deserializer: D) -> Result<T, D::Error> {
        let bytes = BASE64.decode(String::deserialize(deserializer)?).map_err(Error::custom)?;
        bytes.try_into().map_err(|_| Error::custom("a hash must have 32 bytes"))
    }
}

mod hashes {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::Hash;

    #[derive(Serialize, Deserialize)]
    struct Encoded(#[serde(with = "super::bytes")] Hash);

    pub fn serialize<S: Serializer>(hashes: &[Hash], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(hashes.iter().copied().map(Encoded))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Hash>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|Encoded(hash)| hash).collect())
    }
}
