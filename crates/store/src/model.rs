//! What callers put in and get out.

use std::path::PathBuf;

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
    pub scope: Scope,
    pub space: u8,
    pub group: u64,
    pub item: u64,
}

/// An inclusive range of the index, within one scope and space. `from` is the lower end, also in reverse.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    pub from: (Tag, EntryId),
    pub to: (Tag, EntryId),
    pub reverse: bool,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: EntryId,
    pub scope: Scope,
    pub at_micros: i64,
    pub action: u8,
    /// `None` once erased or redacted.
    pub body: Option<Vec<u8>>,
}

/// An entry to add to the log.
#[derive(Clone, Copy)]
pub struct Append<'a> {
    pub scope: Scope,
    pub at_micros: i64,
    /// Below [`action::RESERVED`].
    pub action: u8,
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
    pub const ERASE: u8 = 240;
    pub const REDACT: u8 = 241;
    /// Binds blobs that no later entry of their transaction did.
    pub const BLOBS: u8 = 242;
    pub const REWRITE: u8 = 243;
}

pub(crate) type Pair = (Tag, EntryId);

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

    /// Every pair with this tag, ascending.
    pub(crate) fn tag(tag: Tag) -> Self {
        Self { from: (tag, 0), to: (tag, EntryId::MAX), reverse: false, limit: usize::MAX }
    }
}
