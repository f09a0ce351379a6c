//! Replacing the master key.

use std::path::PathBuf;

use crate::crypto::random;
use crate::db::Value;
use crate::error::Result;
use crate::master::{self, Master};
use crate::{Scope, Store, StoreError};

impl Store {
    /// Wraps every key with a new master key. Returns the file that the old one was added to: earlier backups
    /// without a passphrase need it, and deleting it makes them unreadable.
    pub fn rotate_key(&self) -> Result<PathBuf> {
        let (path, new) = (self.key_path(), Master::new(random()?)?);
        let rotated = self.write(|txn| {
            txn.change(Scope::SYSTEM)?.epoch = u64::from_be_bytes(random()?);
            let (old, root) = self.0.master(&mut *txn.session)?;
            master::retire(path)?;
            // From here on a crash leaves both keys in the file, and opening the store finds the one that fits.
            master::write_file(path, &[old.secret, new.secret])?;
            let scopes = txn.session.rows("SELECT * FROM scopes", &[], |row| {
                let scope = Scope(row.number(0)?);
                Ok((scope, old.rewrap(scope, row.bytes(1)?, &new)?))
            })?;
            for (scope, wrapped) in scopes {
                let values = [Value::Bytes(&wrapped), Value::Number(scope.0)];
                txn.session.execute("UPDATE scopes SET wrapped = $1 WHERE scope = $2", &values)?;
            }
            txn.needs_wipe = true;
            txn.session.set_meta("root", &new.wrap(&self.0.id, &root)?)
        });
        if matches!(rotated, Ok(()) | Err(StoreError::NotScrubbed)) {
            // Under the lock, or this could drop the key of another rotation.
            self.write(|txn| {
                txn.lock(&[Scope::SYSTEM])?;
                master::write_file(path, &[self.0.master(&mut *txn.session)?.0.secret])
            })?;
        }
        rotated.map(|()| master::retired_path(path))
    }
}
