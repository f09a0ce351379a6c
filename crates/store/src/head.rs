//! The authenticated row that each commit rewrites, so that even the newest entry cannot vanish unnoticed.
//!
//! Commits within a lane are serial. SQLite has one lane, PostgreSQL one for each scope.

use aws_lc_rs::constant_time::verify_slices_are_equal;

use crate::crypto::{Domain, Key};
use crate::encoding::Fields;
use crate::error::Result;
use crate::{EntryId, FORMAT, Scope, StoreError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Head {
    /// Counts the lane's commits.
    pub revision: u64,
    pub entries: u64,
    pub last: EntryId,
    /// The highest scope. Used in the system lane only.
    pub scopes: u64,
    /// Drawn anew by whatever makes cached keys wrong: an erasure, a rotation or a restore. System lane only.
    pub epoch: u64,
    /// The last entry whose operations are in the lane's stored runs.
    pub indexed: EntryId,
    /// Drawn anew whenever those runs change.
    pub edition: u64,
    /// Drawn anew whenever a writer says that what callers have cached of the lane is outdated.
    pub stamp: u64,
}

pub(crate) struct Heads {
    pub system: Head,
    pub lanes: Vec<(Scope, Head)>,
}

impl Head {
    pub fn seal(&self, root: &Key, lane: Scope) -> Vec<u8> {
        self.seal_in(FORMAT, root, lane)
    }

    pub fn open(root: &Key, lane: Scope, sealed: Option<&[u8]>) -> Result<Self> {
        Self::open_in(FORMAT, root, lane, sealed)
    }

    /// Only the system lane's head depends on the format, so a migration need not touch the others.
    pub fn seal_in(&self, format: u64, root: &Key, lane: Scope) -> Vec<u8> {
        let Self { revision, entries, last, scopes, epoch, indexed, edition, stamp } = *self;
        let fields = [revision, entries, last, scopes, epoch, indexed, edition, stamp];
        let (fields, format) = (fields.map(u64::to_be_bytes), if lane == Scope::SYSTEM { format } else { 0 });
        let owner = [lane.0, format].map(u64::to_be_bytes);
        [fields.as_flattened(), &root.hash(Domain::Head, &[owner.as_flattened(), fields.as_flattened()])].concat()
    }

    pub fn open_in(format: u64, root: &Key, lane: Scope, sealed: Option<&[u8]>) -> Result<Self> {
        let head = sealed.and_then(|sealed| {
            let mut fields = Fields(sealed);
            let head = Self {
                revision: fields.number()?,
                entries: fields.number()?,
                last: fields.number()?,
                scopes: fields.number()?,
                epoch: fields.number()?,
                indexed: fields.number()?,
                edition: fields.number()?,
                stamp: fields.number()?,
            };
            verify_slices_are_equal(&head.seal_in(format, root, lane), sealed).ok().map(|()| head)
        });
        head.ok_or_else(|| StoreError::Damaged(format!("the head of scope {} is missing or was changed", lane.0)))
    }
}
