//! The master key and its file, which holds one key a line: two only while a rotation is under way.

use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::crypto::{Key, Nonces, SEAL_OVERHEAD, Secret};
use crate::error::Result;
use crate::{Scope, StoreError};

pub(crate) const WRAPPED_BYTES: usize = 32 + SEAL_OVERHEAD;
/// Overwrites an erased scope's key. Being of the same length, it lands on the same bytes of the database page.
pub(crate) const ERASED: [u8; WRAPPED_BYTES] = [0; WRAPPED_BYTES];
/// Room for a thousand retired keys, and little enough that naming a huge file by mistake fails at once.
const FILE_BYTES_MAX: u64 = 1 << 16;

pub(crate) struct Master {
    pub secret: Secret,
    key: Key,
}

impl Master {
    pub fn new(secret: Secret) -> Result<Self> {
        Ok(Self { secret, key: Key::derive(&secret)? })
    }

    /// The key in the file; if there is no file, `secret`, once it is durable there. No key is ever replaced.
    pub fn adopt(path: &Path, secret: Secret) -> Result<Self> {
        match read_file(path) {
            Err(StoreError::KeyMissing(_)) => write_file(path, &[secret]).and_then(|()| Self::new(secret)),
            existing => Self::new(existing?[0]),
        }
    }

    /// The one of `keys`, from the file at `path`, that unwraps the store's root secret, and that secret.
    pub fn find(path: &Path, keys: Vec<Secret>, store_id: &[u8], wrapped_root: &[u8]) -> Result<(Self, Secret)> {
        for secret in keys {
            let master = Self::new(secret)?;
            if let Some(root) = master.unwrap(store_id, wrapped_root) {
                return Ok((master, root));
            }
        }
        Err(StoreError::WrongKey(path.to_owned()))
    }

    /// `owner` is the scope's number, or the store's id for the root secret.
    pub fn wrap(&self, owner: &[u8], secret: &Secret) -> Result<Vec<u8>> {
        self.key.seal(&mut Nonces::new()?, owner, secret)
    }

    /// A scope's stored key, wrapped by `new` instead.
    pub fn rewrap(&self, scope: Scope, wrapped: &[u8], new: &Self) -> Result<Vec<u8>> {
        if wrapped == ERASED {
            return Ok(ERASED.to_vec());
        }
        let owner = scope.0.to_be_bytes();
        new.wrap(&owner, &self.unwrap(&owner, wrapped).ok_or_else(|| changed_key(scope))?)
    }

    pub fn unwrap(&self, owner: &[u8], wrapped: &[u8]) -> Option<Secret> {
        self.key.open(owner, wrapped)?.try_into().ok()
    }
}

pub(crate) fn default_path(store_id: &[u8]) -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let under_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let folder = variable("XDG_CONFIG_HOME")
        .or_else(|| variable("APPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(under_home)))
        .ok_or_else(|| StoreError::Invalid("there is no home folder to keep the key in; name a key file".into()))?;
    Ok(folder.join("chartgate").join("keys").join(format!("{}.key", hex::encode(store_id))))
}

pub(crate) fn changed_key(scope: Scope) -> StoreError {
    StoreError::Damaged(format!("the key of scope {} was changed", scope.0))
}

pub(crate) fn retired_path(path: &Path) -> PathBuf {
    path.with_added_extension("retired")
}

/// The file's keys, then those it held before: a backup, or another store that shares the file, may need one.
pub(crate) fn read_all(path: &Path) -> Result<Vec<Secret>> {
    Ok([read_file(path)?, read_retired(path)?].concat())
}

fn read_retired(path: &Path) -> Result<Vec<Secret>> {
    match read_file(&retired_path(path)) {
        Err(StoreError::KeyMissing(_)) => Ok(Vec::new()),
        keys => keys,
    }
}

/// Keeps every key that is in the file, before it is replaced.
pub(crate) fn retire(path: &Path) -> Result<()> {
    let mut keys = read_all(path)?;
    keys.sort_unstable();
    keys.dedup();
    write_file(&retired_path(path), &keys)
}

fn read_file(path: &Path) -> Result<Vec<Secret>> {
    let file = std::fs::File::open(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => StoreError::KeyMissing(path.to_owned()),
        _ => StoreError::file(path)(error),
    })?;
    let mut bytes = Vec::new();
    file.take(FILE_BYTES_MAX).read_to_end(&mut bytes).map_err(StoreError::file(path))?;
    let text = String::from_utf8_lossy(&bytes);
    let keys = text.trim_start_matches('\u{feff}').split_whitespace().map(hex::FromHex::from_hex);
    let keys = keys.collect::<Result<Vec<Secret>, _>>().ok();
    keys.filter(|keys| !keys.is_empty()).ok_or_else(|| StoreError::NotAKey(path.to_owned()))
}

/// Replaces the file in one step, readable by its owner alone, and returns once that is durable.
pub(crate) fn write_file(path: &Path, keys: &[Secret]) -> Result<()> {
    let text: String = keys.iter().map(|key| hex::encode(key) + "\n").collect();
    let mut draft = crate::files::Draft::beside(path)?;
    draft.file.write_all(text.as_bytes()).map_err(StoreError::file(path))?;
    draft.replace(path)
}
