use std::path::{Path, PathBuf};

use crate::Scope;

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why a store operation failed. Messages name the cause and the remedy, and carry no patient data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the store's key is not at {}; put the key file back there or name where it is. \
         A new key cannot read this store, so none was made",
        .0.display()
    )]
    KeyMissing(PathBuf),
    #[error("the key in {} does not open this store; name the key file that belongs to it", .0.display())]
    WrongKey(PathBuf),
    #[error("{} is not a key file, which holds 64 hexadecimal digits; name the store's key file", .0.display())]
    NotAKey(PathBuf),
    #[error("the store has format {found} and this program reads up to format {supported}; upgrade chartgate")]
    NewerFormat { found: u64, supported: u64 },
    #[error("there is no store in {0}; check --data or --database")]
    NoStore(String),
    /// Waiting does not help, unlike with [`Self::Unavailable`].
    #[error("the database refused the connection ({0}); check the URL's user, password, name and certificates")]
    Refused(String),
    #[error("this store was moved to PostgreSQL; name that database with --database")]
    Moved,
    /// Nothing was stored, and the same request may succeed later.
    #[error("the database is unavailable ({0}); try again shortly")]
    Unavailable(String),
    /// The commit may or may not have landed.
    #[error("the commit was not confirmed, so it may or may not be stored ({0}); send the same request again")]
    Unconfirmed(String),
    #[error("the disk is full, so nothing was stored; free some space and try again")]
    DiskFull,
    #[error("the store is damaged: {0}; run `chartgate verify`, and restore a backup")]
    Damaged(String),
    #[error("this patient's data has been erased")]
    Erased(Scope),
    #[error(
        "the change is stored, but a long read kept the old key from being wiped from the database's log; \
         when that read has ended, run `chartgate verify`, or any other command, which wipes it"
    )]
    NotScrubbed,
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the database failed: {0}")]
    Database(String),
    /// The request cannot be carried out as given.
    #[error("{0}")]
    Invalid(String),
}

impl StoreError {
    pub(crate) fn overtaken() -> Self {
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
