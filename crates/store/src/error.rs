//! The store's errors.

use std::path::{Path, PathBuf};

use crate::Scope;

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why a store operation failed. Messages name the cause and the remedy, and carry no patient data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The key file is not there.
    #[error(
        "the store's key is not at {}; put the key file back there or name where it is. \
         A new key cannot read this store, so none was made",
        .0.display()
    )]
    KeyMissing(PathBuf),
    /// The key file belongs to another store.
    #[error("the key in {} does not open this store; name the key file that belongs to it", .0.display())]
    WrongKey(PathBuf),
    /// The file holds no key.
    #[error("{} is not a key file, which holds 64 hexadecimal digits; name the store's key file", .0.display())]
    NotAKey(PathBuf),
    /// A later release has migrated the store.
    #[error("the store has format {found} and this program reads up to format {supported}; upgrade chartgate")]
    NewerFormat {
        /// The store's format.
        found: u64,
        /// The newest that this program reads.
        supported: u64,
    },
    /// The folder or database holds no store.
    #[error("there is no store in {0}; check --data or --database")]
    NoStore(String),
    /// Waiting does not help, unlike with [`Self::Unavailable`].
    #[error("the database refused the connection ({0}); check the URL's user, password, name and certificates")]
    Refused(String),
    /// The store was moved away from here.
    #[error("this store was moved to PostgreSQL; name that database with --database")]
    Moved,
    /// Nothing was stored, and the same request may succeed later.
    #[error("the database is unavailable ({0}); try again shortly")]
    Unavailable(String),
    /// The commit may or may not have landed.
    #[error("the commit was not confirmed, so it may or may not be stored ({0}); send the same request again")]
    Unconfirmed(String),
    /// Nothing was stored.
    #[error("the disk is full, so nothing was stored; free some space and try again")]
    DiskFull,
    /// Something was changed behind the store's back.
    #[error("the store is damaged: {0}; run `chartgate verify`, and restore a backup")]
    Damaged(String),
    /// The scope's key has been destroyed.
    #[error("this patient's data has been erased")]
    Erased(Scope),
    /// An erasure or a rotation is stored, and its wipe is still to come.
    #[error(
        "the change is stored, but a long read kept the old key from being wiped from the database's log; \
         when that read has ended, run `chartgate verify`, or any other command, which wipes it"
    )]
    NotScrubbed,
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// Any other error of the database.
    #[error("the database failed: {0}")]
    Database(String),
    /// The PostgreSQL URL is malformed, or names a certificate that cannot be read.
    #[error("the database URL cannot be used: {0}")]
    BadUrl(String),
    /// The SQLite file was cut to nothing.
    #[error("{} is empty, so the store in it is lost; restore a backup, or delete the file to start anew", .0.display())]
    EmptyFile(PathBuf),
    /// A backup would overwrite this file.
    #[error("{} already exists; name a new file", .0.display())]
    FileExists(PathBuf),
    /// The file to restore is something else.
    #[error("{} is not a chartgate backup; name a file that `chartgate backup` wrote", .0.display())]
    NotABackup(PathBuf),
    /// The file to restore was cut off or changed.
    #[error("the backup {} is damaged or incomplete; use another copy", .0.display())]
    DamagedBackup(PathBuf),
    /// A restore would replace a store that the backup is not of.
    #[error("the backup is of another store; restore it to an empty place")]
    OtherStore,
    /// The passphrase for a new backup is too short.
    #[error("the passphrase is all that protects the backup; choose one of at least {characters_min} characters")]
    WeakPassphrase {
        /// The shortest that is accepted.
        characters_min: usize,
    },
    /// The backup is sealed, and no passphrase was given.
    #[error("{} needs its passphrase", .0.display())]
    PassphraseNeeded(PathBuf),
    /// The backup was sealed with another passphrase.
    #[error("the passphrase does not open {}", .0.display())]
    WrongPassphrase(PathBuf),
    /// A move would replace a store.
    #[error("that database already holds a store; name an empty one")]
    DestinationInUse,
    /// The request cannot be carried out as given.
    #[error("{0}")]
    Invalid(String),
}

impl StoreError {
    pub(crate) fn lost_race() -> Self {
        Self::Unavailable("another writer came first".into())
    }

    /// Whether the same request may succeed later, so that a server answers 503.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Unconfirmed(_) | Self::DiskFull)
    }

    pub(crate) fn file(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| match error.kind() {
            std::io::ErrorKind::StorageFull => Self::DiskFull,
            std::io::ErrorKind::PermissionDenied | std::io::ErrorKind::ReadOnlyFilesystem => {
                Self::File { path: path.to_owned(), cause: format!("{error}; check its owner and permissions") }
            }
            _ => Self::File { path: path.to_owned(), cause: error.to_string() },
        }
    }
}
