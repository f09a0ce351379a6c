//! The driver's rows and errors, in the store's terms.

use crate::StoreError;
use crate::db::session::Row;
use crate::error::Result;

impl Row for tokio_postgres::Row {
    fn number(&self, column: usize) -> Result<u64> {
        self.try_get(column).map(i64::cast_unsigned).map_err(|error| StoreError::Damaged(cause(&error)))
    }

    fn bytes(&self, column: usize) -> Result<&[u8]> {
        self.try_get(column).map_err(|error| StoreError::Damaged(cause(&error)))
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        // Lost connections, lost races and locks, shortages, shutdowns, and a server that has become a standby.
        const TEMPORARY: [&str; 7] = ["08", "40", "55P03", "53", "57", "25006", "25P03"];
        match error.code().map(|code| code.code()) {
            Some("53100") => Self::DiskFull,
            Some(code) if !TEMPORARY.iter().any(|class| code.starts_with(class)) => Self::Database(cause(&error)),
            _ => Self::Unavailable(cause(&error)),
        }
    }
}

/// Tells a password, name or certificate that is wrong from a server that is away.
pub(super) fn not_connected(error: tokio_postgres::Error) -> StoreError {
    let io = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<std::io::Error>());
    let is_refusal = match error.code() {
        Some(code) => ["28", "3D", "42"].iter().any(|class| code.code().starts_with(class)),
        // The driver has no other way to tell its kinds of error apart.
        None => {
            ["invalid configuration", "authentication error"].iter().any(|kind| error.to_string().starts_with(kind))
                || io.and_then(|io| io.get_ref()).is_some_and(|inner| inner.is::<rustls::Error>())
        }
    };
    if is_refusal { StoreError::Refused(cause(&error)) } else { error.into() }
}

/// Leaves out the server's details, which can quote a row.
pub(super) fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(error), _) => error.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
