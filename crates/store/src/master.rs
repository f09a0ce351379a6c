//! The master key and its file, which holds one key a line: two only while a rotation is under way.

use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crate::StoreError;
use crate::crypto::{Key, Nonces, SEAL_OVERHEAD, Secret};
use crate::error::Result;

pub(crate) const WRAPPED_BYTES: usize = 32 + SEAL_OVERHEAD;
/// Overwrites an erased scope's key. Being of the same length, it lands on the same bytes of the database page.
pub(crate) const ERASED: [u8; WRAPPED_BYTES] = [0; WRAPPED_BYTES];
/// Far more than two keys take, so that naming a huge file by mistake fails at once.
const FILE_BYTES_MAX: u64 = 4096;

pub(crate) struct Master {
    key: Key,
}

impl Master {
    pub fn new(secret: Secret) -> Result<Self> {
        Ok(Self { key: Key::derive(&secret)? })
    }

    /// The key in the file that unwraps the store's root secret, and that secret.
    pub fn find(path: &Path, store_id: &[u8], wrapped_root: &[u8]) -> Result<(Self, Secret)> {
        for secret in read_file(path)? {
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

pub(crate) fn read_file(path: &Path) -> Result<Vec<Secret>> {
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
    let mut file = crate::files::draft(path)?;
    file.write_all(text.as_bytes()).map_err(StoreError::file(path))?;
    crate::files::publish(file, path)
}
