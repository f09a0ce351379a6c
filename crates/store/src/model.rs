//! What callers put in and get out.

use std::ops::Range;
use std::path::PathBuf;

/// The version of the tables and encodings that this program writes.
pub const FORMAT: u64 = 2;

/// Where a store and its key are.
#[derive(Clone, Default)]
pub struct Config {
    /// The folder of the SQLite database. Unused with `database`.
    pub data_dir: PathBuf,
    /// A `postgres://` URL.
    pub database: Option<String>,
    /// By default, a file named after the store's id in the user's configuration folder.
    pub key_file: Option<PathBuf>,
}

/// The entries under one key: a patient's, or the store's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Scope(pub u64);

/// Starts at 1 and increases within a scope. It is not the entry's place in the Merkle tree.
pub type EntryId = u64;

/// A key of the index, which holds (tag, entry) pairs in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    /// Whose index it is in.
    pub scope: Scope,
    /// What kind of key it is. The caller gives the numbers their meaning.
    pub space: u8,
    /// The first part of the key.
    pub group: u64,
    /// The second part of the key.
    pub item: u64,
}

/// An inclusive range of the index, within one scope and space.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    /// The lower end.
    pub from: (Tag, EntryId),
    /// The upper end.
    pub to: (Tag, EntryId),
    /// Whether to start at the upper end.
    pub reverse: bool,
    /// The most pairs to return.
    pub limit: usize,
}

/// An entry of the log, decrypted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its id.
    pub id: EntryId,
    /// Whose it is.
    pub scope: Scope,
    /// Microseconds since 1970.
    pub at_micros: i64,
    /// What kind of entry it is.
    pub action: u8,
    /// `None` once erased or redacted.
    pub body: Option<Vec<u8>>,
}

/// An entry to add to the log.
#[derive(Clone, Copy)]
pub struct Append<'a> {
    /// Whose it is.
    pub scope: Scope,
    /// Microseconds since 1970.
    pub at_micros: i64,
    /// Below [`action::RESERVED`].
    pub action: u8,
    /// It is stored encrypted.
    pub body: &'a [u8],
    /// Tags for the new entry, in its own scope or in [`Scope::SYSTEM`].
    pub add: &'a [Tag],
    /// Pairs that the same scope added earlier. Those already gone are ignored.
    pub remove: &'a [(Tag, EntryId)],
}

/// The actions of entries that the store writes itself.
pub mod action {
    /// This and every higher action belong to the store.
    pub const RESERVED: u8 = 240;
    /// Records that a scope was erased.
    pub const ERASE: u8 = 240;
    /// Lists entries whose content was dropped.
    pub const REDACT: u8 = 241;
    /// Binds blobs that no later entry of their transaction did.
    pub const BLOBS: u8 = 242;
    /// Says what rewritten entries now hold.
    pub const REWRITE: u8 = 243;
}

pub(crate) type Pair = (Tag, EntryId);
/// A pair that is added (`true`) or removed.
pub(crate) type Change = (Pair, bool);

impl Config {
    /// A SQLite store in `data_dir`, with its key in the default place.
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self { data_dir: data_dir.into(), ..Self::default() }
    }

    /// Where the store is, for messages. The URL may hold a password, so it is left out.
    pub fn place(&self) -> String {
        if self.database.is_some() { "the database".into() } else { self.data_dir.display().to_string() }
    }
}

impl std::fmt::Debug for Config {
    // The URL may hold a password.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Config").field("data_dir", &self.data_dir).field("key_file", &self.key_file).finish()
    }
}

impl Scope {
    /// The store's own scope, which belongs to no patient.
    pub const SYSTEM: Self = Self(0);
}

impl Scan {
    pub(crate) const ALL: Self = Self {
        from: (Tag { scope: Scope(0), space: 0, group: 0, item: 0 }, 0),
        to: (Tag { scope: Scope(u64::MAX), space: u8::MAX, group: u64::MAX, item: u64::MAX }, EntryId::MAX),
        reverse: false,
        limit: usize::MAX,
    };

    pub(crate) fn pair(pair: Pair) -> Self {
        Self { from: pair, to: pair, reverse: false, limit: 1 }
    }

    pub(crate) fn scope(scope: Scope) -> Self {
        let within = |(tag, id): Pair| (Tag { scope, ..tag }, id);
        Self { from: within(Self::ALL.from), to: within(Self::ALL.to), ..Self::ALL }
    }

    /// The answer, given every pair of the range in ascending order.
    pub(crate) fn take_from(&self, pairs: impl DoubleEndedIterator<Item = Pair>) -> Vec<Pair> {
        if self.reverse { pairs.rev().take(self.limit).collect() } else { pairs.take(self.limit).collect() }
    }

    /// Every pair with this tag, ascending.
    pub(crate) fn tag(tag: Tag) -> Self {
        Self { from: (tag, 0), to: (tag, EntryId::MAX), reverse: false, limit: usize::MAX }
    }
}

/// Appends ids, lengthening the last range if they follow it.
pub(crate) fn join(ranges: &mut Vec<Range<EntryId>>, ids: Range<EntryId>) {
    match ranges.last_mut() {
        _ if ids.is_empty() => {}
        Some(last) if last.end == ids.start => last.end = ids.end,
        _ => ranges.push(ids),
    }
}
