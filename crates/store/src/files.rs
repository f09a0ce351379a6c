//! Private folders, and files that appear whole or not at all.

use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

use crate::StoreError;
use crate::error::Result;

pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(StoreError::file(path))
}

/// A file beside `path` that only its owner can read, and that vanishes unless it is published.
pub(crate) fn draft(path: &Path) -> Result<NamedTempFile> {
    create_private_folder(folder_of(path))?;
    NamedTempFile::new_in(folder_of(path)).map_err(StoreError::file(path))
}

/// A private folder inside `parent` that is removed on drop.
pub(crate) fn workspace(parent: &Path) -> Result<TempDir> {
    create_private_folder(parent)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(".chartgate-").tempdir_in(parent).map_err(StoreError::file(parent))
}

pub(crate) fn publish(draft: NamedTempFile, path: &Path) -> Result<()> {
    let failed = StoreError::file(path);
    draft.as_file().sync_all().map_err(&failed)?;
    draft.persist(path).map_err(|error| failed(error.error))?;
    // Only Unix can, and needs to, sync the folder for the new name to last.
    #[cfg(unix)]
    std::fs::File::open(folder_of(path)).and_then(|folder| folder.sync_all()).map_err(&failed)?;
    Ok(())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
