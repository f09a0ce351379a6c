//! Signed notes and checkpoints, as C2SP's `signed-note` and `tlog-checkpoint` define them, with Ed25519.

use std::fmt;
use std::str::FromStr;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::{Hash, ProofError, sha256};

const ED25519_TYPE: u8 = 1;
/// The format asks for at least 16.
const SIGNATURES_MAX: usize = 100;

/// A log's name and public key, written `name+id+key`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifierKey {
    name: String,
    public: Vec<u8>,
}

pub struct Signer {
    verifier: VerifierKey,
    pair: Ed25519KeyPair,
}

/// What a log has signed: that its first `size` leaves have this root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    pub size: u64,
    pub root: Hash,
}

impl Signer {
    pub fn new(name: &str, seed: &[u8; 32]) -> Result<Self, ProofError> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| ProofError::MalformedKey)?;
        Ok(Self { verifier: VerifierKey::new(name, pair.public_key().as_ref())?, pair })
    }

    pub fn verifier(&self) -> &VerifierKey {
        &self.verifier
    }

    /// The checkpoint as a note, with the key's name as its origin.
    pub fn sign(&self, checkpoint: &Checkpoint) -> String {
        let name = &self.verifier.name;
        let text = format!("{name}\n{}\n{}\n", checkpoint.size, BASE64.encode(checkpoint.root));
        let signature = [&self.verifier.id(), self.pair.sign(text.as_bytes()).as_ref()].concat();
        format!("{text}\n— {name} {}\n", BASE64.encode(signature))
    }
}

impl VerifierKey {
    /// The text of a note that this key has signed. Signatures by other keys, such as witnesses', are skipped.
    pub fn open<'a>(&self, note: &'a str) -> Result<&'a str, ProofError> {
        let malformed = ProofError::MalformedNote;
        let (text, signatures) = note.split_at(note.rfind("\n\n").ok_or(malformed)? + 1);
        let signatures = signatures.strip_prefix('\n').and_then(|lines| lines.strip_suffix('\n')).ok_or(malformed)?;
        if note.contains(|c| c < ' ' && c != '\n') || signatures.lines().count() > SIGNATURES_MAX {
            return Err(malformed);
        }
        let mut signed = false;
        for line in signatures.lines() {
            let (name, signature) = line.strip_prefix("— ").and_then(|rest| rest.split_once(' ')).ok_or(malformed)?;
            let signature = BASE64.decode(signature).map_err(|_| malformed)?;
            if let Some(signature) = signature.strip_prefix(&self.id()).filter(|_| name == self.name) {
                let key = UnparsedPublicKey::new(&ED25519, &self.public);
                key.verify(text.as_bytes(), signature).map_err(|_| ProofError::BadSignature)?;
                signed = true;
            }
        }
        signed.then_some(text).ok_or(ProofError::OtherKey)
    }

    /// Opens a checkpoint of this key's log, also as an editor or a shell may have saved it: with a byte order
    /// mark, CRLF, or more or less white space at the end.
    pub fn checkpoint(&self, note: &str) -> Result<Checkpoint, ProofError> {
        let note = trim(note).replace("\r\n", "\n") + "\n";
        let mut lines = self.open(&note)?.lines();
        if lines.next() != Some(&self.name) {
            return Err(ProofError::OtherKey);
        }
        let size = lines.next().and_then(|line| line.parse().ok().filter(|size: &u64| size.to_string() == line));
        let root = lines.next().and_then(|line| BASE64.decode(line).ok()?.try_into().ok());
        size.zip(root).map(|(size, root)| Checkpoint { size, root }).ok_or(ProofError::MalformedNote)
    }

    fn new(name: &str, public: &[u8]) -> Result<Self, ProofError> {
        let valid = !name.is_empty() && !name.contains(|c: char| c == '+' || c.is_whitespace()) && public.len() == 32;
        valid.then(|| Self { name: name.to_owned(), public: public.to_vec() }).ok_or(ProofError::MalformedKey)
    }

    fn id(&self) -> [u8; 4] {
        let [a, b, c, d, ..] = sha256(&[self.name.as_bytes(), &[b'\n', ED25519_TYPE], &self.public]);
        [a, b, c, d]
    }
}

impl FromStr for VerifierKey {
    type Err = ProofError;

    fn from_str(text: &str) -> Result<Self, ProofError> {
        let parse = || {
            let (name, rest) = trim(text).split_once('+')?;
            let (id, key) = rest.split_once('+')?;
            let key = Self::new(name, BASE64.decode(key).ok()?.strip_prefix(&[ED25519_TYPE])?).ok()?;
            (hex::decode(id).ok()? == key.id()).then_some(key)
        };
        parse().ok_or(ProofError::MalformedKey)
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = BASE64.encode([&[ED25519_TYPE], self.public.as_slice()].concat());
        write!(f, "{}+{}+{key}", self.name, hex::encode(self.id()))
    }
}

fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHECKPOINT: Checkpoint = Checkpoint { size: 41, root: [3; 32] };

    #[test]
    fn a_checkpoint_opens_however_it_was_saved() {
        let signer = Signer::new("example.org/log", &[1; 32]).unwrap();
        let key: VerifierKey = format!("{}\r\n", signer.verifier()).parse().unwrap();
        let note = signer.sign(&CHECKPOINT);
        let witnessed = format!("{note}— witness {}\n", BASE64.encode([9; 68]));
        for saved in [&note, note.trim(), &format!("\u{feff}{note}\n"), &note.replace('\n', "\r\n"), &witnessed] {
            assert_eq!(key.checkpoint(saved), Ok(CHECKPOINT), "{saved:?}");
        }
    }

    #[test]
    fn a_changed_or_foreign_checkpoint_is_refused() {
        let signer = Signer::new("example.org/log", &[1; 32]).unwrap();
        let (key, note) = (signer.verifier(), signer.sign(&CHECKPOINT));
        let foreign = Signer::new("example.org/log", &[2; 32]).unwrap().sign(&CHECKPOINT);
        assert_eq!(key.checkpoint(&note.replace("\n41\n", "\n42\n")), Err(ProofError::BadSignature));
        assert_eq!(key.checkpoint(&foreign), Err(ProofError::OtherKey));
        for (end, _) in note.trim().char_indices() {
            assert!(key.checkpoint(&note[..end]).is_err());
        }
        assert_eq!(key.to_string().replace("log", "gol").parse::<VerifierKey>(), Err(ProofError::MalformedKey));
    }
}
