//! The authenticated row that each commit rewrites, so that even the newest entry cannot vanish unnoticed.
//!
//! Commits within a partition are serial. SQLite has one partition, PostgreSQL one for each scope.

use aws_lc_rs::constant_time::verify_slices_are_equal;

use crate::crypto::{Domain, Key};
use crate::encoding::{Fields, decode_pair, encode_pair};
use crate::error::Result;
use crate::model::Pair;
use crate::{EntryId, FORMAT, Scope, StoreError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Head {
    /// Counts the partition's commits.
    pub revision: u64,
    pub entries: u64,
    pub last: EntryId,
    /// The highest scope. Used in the system partition only.
    pub scopes: u64,
    /// Drawn anew by whatever makes cached keys wrong: an erasure, a rotation or a restore. System partition only.
    pub epoch: u64,
    /// On SQLite, the last entry up to which every change is in the `tags` table.
    pub indexed: EntryId,
    /// Drawn anew when the index changes other than by an appended entry: in an erasure or a restore.
    pub edition: u64,
    /// Drawn anew whenever a writer says that what callers have cached of the partition is outdated.
    pub stamp: u64,
    pub batch: Option<Batch>,
}

/// On SQLite, the entries after `indexed` whose changes are being written to the `tags` table, in key order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    pub last: EntryId,
    /// Changes to lower pairs have been written.
    pub next: Pair,
}

const HASH_BYTES: usize = 32;

pub(crate) struct Heads {
    pub system: Head,
    pub partitions: Vec<(Scope, Head)>,
}

impl Head {
    /// The last entry that is indexed or in the batch.
    pub fn last_batched(&self) -> EntryId {
        self.batch.map_or(self.indexed, |batch| batch.last)
    }

    /// On SQLite, whether the change that entry `by` makes to this pair is in the table.
    pub fn is_written(&self, pair: Pair, by: EntryId) -> bool {
        by <= self.indexed || self.batch.is_some_and(|batch| by <= batch.last && pair < batch.next)
    }

    pub fn seal(&self, root: &Key, partition: Scope) -> Vec<u8> {
        self.seal_in(FORMAT, root, partition)
    }

    pub fn open(root: &Key, partition: Scope, sealed: Option<&[u8]>) -> Result<Self> {
        Self::open_in(FORMAT, root, partition, sealed)
    }

    /// Only the system partition's head depends on the format, so a migration need not touch the others.
    pub fn seal_in(&self, format: u64, root: &Key, partition: Scope) -> Vec<u8> {
        let Self { revision, entries, last, scopes, epoch, indexed, edition, stamp, batch } = *self;
        let mut bytes =
            [revision, entries, last, scopes, epoch, indexed, edition, stamp].map(u64::to_be_bytes).concat();
        if let Some(Batch { last, next }) = batch {
            bytes.extend(last.to_be_bytes().into_iter().chain(encode_pair(&next)));
        }
        let owner = [partition.0, if partition == Scope::SYSTEM { format } else { 0 }].map(u64::to_be_bytes);
        bytes.extend(root.hash(Domain::Head, &[owner.as_flattened(), &bytes]));
        bytes
    }

    pub fn open_in(format: u64, root: &Key, partition: Scope, sealed: Option<&[u8]>) -> Result<Self> {
        let head = sealed.and_then(|sealed| {
            let mut fields = Fields(sealed.split_last_chunk::<HASH_BYTES>()?.0);
            let head = Self {
                revision: fields.number()?,
                entries: fields.number()?,
                last: fields.number()?,
                scopes: fields.number()?,
                epoch: fields.number()?,
                indexed: fields.number()?,
                edition: fields.number()?,
                stamp: fields.number()?,
                batch: fields.number().and_then(|last| Some(Batch { last, next: decode_pair(fields.0).ok()? })),
            };
            verify_slices_are_equal(&head.seal_in(format, root, partition), sealed).ok().map(|()| head)
        });
        head.ok_or_else(|| StoreError::Damaged(format!("the head of scope {} is missing or was changed", partition.0)))
    }
}
