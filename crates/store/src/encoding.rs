//! The canonical bytes of index operations and index keys. All integers are big-endian.

use crate::error::Result;
use crate::model::{Change, EntryId, Pair};
use crate::{Scope, StoreError, Tag};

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

/// What an entry's operations do to the index.
pub(crate) fn changes_of(scope: Scope, id: EntryId, ops: &[u8]) -> impl Iterator<Item = Result<Change>> {
    Op::decode_all(scope, ops).filter_map(move |op| match op {
        Ok(Op::Add(tag)) => Some(Ok(((tag, id), true))),
        Ok(Op::Remove(pair)) => Some(Ok((pair, false))),
        Ok(Op::Blob(_)) => None,
        Err(error) => Some(Err(error)),
    })
}

/// Bytes that sort as the pair does. Each number is its length and then its bytes, without leading zeros.
pub(crate) fn encode_pair((tag, id): &Pair) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(40);
    for number in [tag.scope.0, tag.space.into(), tag.group, tag.item, *id] {
        let zeros = number.leading_zeros() as usize / 8;
        bytes.push(8 - zeros as u8);
        bytes.extend_from_slice(&number.to_be_bytes()[zeros..]);
    }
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

    fn pair(&mut self) -> Option<Pair> {
        let (scope, space) = (Scope(self.short_number()?), self.short_number()?.try_into().ok()?);
        Some((Tag { scope, space, group: self.short_number()?, item: self.short_number()? }, self.short_number()?))
    }

    /// Refuses a leading zero, with which a key would sort where no lookup finds it.
    fn short_number(&mut self) -> Option<u64> {
        let length = self.byte().filter(|length| *length <= 8)?;
        let digits = self.0.split_off(..usize::from(length)).filter(|digits| digits.first() != Some(&0))?;
        Some(digits.iter().fold(0, |number, digit| number << 8 | u64::from(*digit)))
    }

    fn tag(&mut self, scope: Scope) -> Option<Tag> {
        Some(Tag { scope, space: self.byte()?, group: self.number()?, item: self.number()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_their_pairs_do_and_each_pair_has_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut number = || [0, 1, 255, 256, u64::MAX, rng.u64(..) >> rng.u32(..64)][rng.usize(..6)];
        let mut pair =
            || (Tag { scope: Scope(number()), space: number() as u8, group: number(), item: number() }, number());
        let mut pairs = Vec::from_iter((0..5000).map(|_| pair()));
        pairs.sort_unstable();
        assert!(pairs.iter().map(encode_pair).is_sorted());
        assert!(pairs.iter().all(|pair| decode_pair(&encode_pair(pair)) == Ok(*pair)));
        assert!(decode_pair(&[0, 0, 0, 0, 1, 7]).is_ok() && decode_pair(&[0, 0, 0, 0, 2, 0, 7]).is_err());
    }
}
