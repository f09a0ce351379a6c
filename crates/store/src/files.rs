//! Private folders, and files that appear whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use crate::StoreError;
use crate::crash_points::crash_point;
use crate::error::Result;

pub(crate) const SQLITE_FILE: &str = "chartgate.db";

const DRAFT_PREFIX: &str = ".chartgate-draft-";

/// A file that only its owner can read, and that vanishes unless it is published. On Linux it has no name until then,
/// so not even a kill leaves it behind. Elsewhere [`remove_leftovers`] finds it.
pub(crate) struct Draft {
    pub file: File,
    name: Option<TempPath>,
}

impl Draft {
    pub fn beside(path: &Path) -> Result<Self> {
        let folder = folder_of(path);
        create_private_folder(folder)?;
        let (file, name) = match nameless::create(folder) {
            Ok(file) => (file, None),
            Err(_) => named_draft(folder).map(NamedTempFile::into_parts).map(|(file, name)| (file, Some(name)))?,
        };
        // The lock tells a draft in use from a leftover. A file system without locks has no leftovers removed.
        let _ = file.try_lock();
        crash_point();
        Ok(Self { file, name })
    }

    /// Says whether it was published, which it is not if `path` exists.
    pub fn publish_new(self, path: &Path) -> Result<bool> {
        let failed = StoreError::file(path);
        self.file.sync_all().map_err(&failed)?;
        crash_point();
        let outcome = match self.name {
            Some(name) => name.persist_noclobber(path).map_err(|error| error.error),
            None => nameless::link(&self.file, path),
        };
        match outcome {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            outcome => outcome.and_then(|()| sync_folder_of(path)).map(|()| true).map_err(failed),
        }
    }

    pub fn replace(self, path: &Path) -> Result<()> {
        let failed = StoreError::file(path);
        self.file.sync_all().map_err(&failed)?;
        let name = match self.name {
            Some(name) => name,
            // Only a rename replaces a file in one step, and that needs a name.
            None => (tempfile::Builder::new().prefix(DRAFT_PREFIX))
                .make_in(folder_of(path), |name| nameless::link(&self.file, name))
                .map_err(&failed)?
                .into_temp_path(),
        };
        crash_point();
        name.persist(path).map_err(|error| failed(error.error))?;
        sync_folder_of(path).map_err(failed)
    }
}

pub(crate) fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(StoreError::file(path))
}

pub(crate) fn named_draft(folder: &Path) -> Result<NamedTempFile> {
    // The library's error names the draft, which means nothing to the reader.
    let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder);
    draft.map_err(|error| StoreError::file(folder)(error.kind().into()))
}

/// Fails with the reason why nothing can be written beside `path`.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    Draft::beside(path)?.file.write_all(&[0; 64 << 10]).map_err(StoreError::file(folder_of(path)))
}

/// Removes the drafts of commands that were killed, and the working folders that release 0.1 left in that case.
pub(crate) fn remove_leftovers(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let name = name.to_string_lossy();
        // A draft is empty until its owner has locked it.
        let is_abandoned = |file: File| file.metadata().is_ok_and(|it| it.len() > 0) && file.try_lock().is_ok();
        if name.starts_with(DRAFT_PREFIX) && File::open(&path).is_ok_and(is_abandoned) {
            let _ = std::fs::remove_file(path);
        } else if name.strip_prefix(".chartgate-").is_some_and(|random| random.len() == 6) {
            for ending in ["", "-wal", "-shm"] {
                let _ = std::fs::remove_file(path.join(format!("{SQLITE_FILE}{ending}")));
            }
            let _ = std::fs::remove_dir(path);
        }
    }
}

/// What this user may still write to the folder's disk, where the system tells.
pub(crate) fn free_bytes(folder: &Path) -> Option<u64> {
    #[cfg(unix)]
    return (rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0))
        .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    #[cfg(not(unix))]
    Some(folder).and(None)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Only Unix can, and needs to, sync the folder for a new name to last.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    crash_point();
    if cfg!(unix) { File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR)?);
        // Without /proc it could never be given a name.
        std::fs::metadata(handle(&file)).map(|_| file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
