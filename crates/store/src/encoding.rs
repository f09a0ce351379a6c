//! The canonical bytes of index operations and index keys. All integers are big-endian.

use crate::error::Result;
use crate::model::Pair;
use crate::{Scope, StoreError, Tag};

pub(crate) const PAIR_BYTES: usize = 33;

/// One change that an entry makes outside the log.
#[derive(Clone, Copy)]
pub(crate) enum Op {
    Add(Tag),
    Remove(Pair),
    Blob([u8; 32]),
}

/// Takes fixed-size fields off the front of a slice.
pub(crate) struct Fields<'a>(pub &'a [u8]);

const ADD: u8 = 0;
const REMOVE: u8 = 2;
const BLOB: u8 = 4;
/// Set on `ADD` or `REMOVE` when the tag is in the system scope.
const IN_SYSTEM: u8 = 1;

impl Op {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let mut put = |kind: u8, tag: &Tag| {
            out.extend([if tag.scope == Scope::SYSTEM { kind | IN_SYSTEM } else { kind }, tag.space]);
            out.extend(tag.group.to_be_bytes());
            out.extend(tag.item.to_be_bytes());
        };
        match self {
            Self::Add(tag) => put(ADD, tag),
            Self::Remove((tag, id)) => {
                put(REMOVE, tag);
                out.extend(id.to_be_bytes());
            }
            Self::Blob(name) => {
                out.push(BLOB);
                out.extend(name);
            }
        }
    }

    /// The operations of an entry in `scope`.
    pub fn decode_all(scope: Scope, bytes: &[u8]) -> impl Iterator<Item = Result<Self>> {
        let mut fields = Fields(bytes);
        std::iter::from_fn(move || {
            let kind = fields.byte()?;
            let op = Self::decode(kind, scope, &mut fields);
            Some(op.ok_or_else(|| StoreError::Damaged("an entry's index operations are malformed".into())))
        })
    }

    fn decode(kind: u8, scope: Scope, fields: &mut Fields<'_>) -> Option<Self> {
        let scope = if kind & IN_SYSTEM == 0 { scope } else { Scope::SYSTEM };
        match kind & !IN_SYSTEM {
            ADD => Some(Self::Add(fields.tag(scope)?)),
            REMOVE => Some(Self::Remove((fields.tag(scope)?, fields.number()?))),
            BLOB => Some(Self::Blob(fields.array()?)),
            _ => None,
        }
    }
}

/// Bytes that sort as the pair does.
pub(crate) fn encode_pair((tag, id): &Pair) -> [u8; PAIR_BYTES] {
    let mut bytes = [tag.space; PAIR_BYTES];
    bytes[..8].copy_from_slice(&tag.scope.0.to_be_bytes());
    bytes[9..17].copy_from_slice(&tag.group.to_be_bytes());
    bytes[17..25].copy_from_slice(&tag.item.to_be_bytes());
    bytes[25..].copy_from_slice(&id.to_be_bytes());
    bytes
}

pub(crate) fn decode_pair(bytes: &[u8]) -> Result<Pair> {
    let mut fields = Fields(bytes);
    fields.pair().filter(|_| fields.0.is_empty()).ok_or_else(|| StoreError::Damaged("an index key is malformed".into()))
}

impl Fields<'_> {
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (field, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*field)
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn number(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    pub fn pair(&mut self) -> Option<Pair> {
        let scope = Scope(self.number()?);
        Some((self.tag(scope)?, self.number()?))
    }

    fn tag(&mut self, scope: Scope) -> Option<Tag> {
        Some(Tag { scope, space: self.byte()?, group: self.number()?, item: self.number()? })
    }
}
