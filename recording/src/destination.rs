//! Claims a name for a new recording.
//!
//! The file is always a new one, so nobody else has it open, and a replay of the recording that it replaces
//! goes on undisturbed. Its writer holds a `flock` on it, and a name is unlinked only under that lock.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crate::CreateError;
use crate::chunk::{self, MAGIC};

const OWNER_ONLY: u32 = 0o600;

/// A private, locked file that has only its header.
#[derive(Debug)]
pub struct Destination(pub(crate) File);

impl Destination {
    /// Creates the file, in place of an empty one or a recording that nobody is writing.
    pub fn replacing(path: &Path) -> Result<Self, CreateError> {
        loop {
            match Self::new(path)? {
                Some(destination) => return Ok(destination),
                None => remove_recording(path)?,
            }
        }
    }

    /// Creates the file, unless the name is taken.
    pub fn new(path: &Path) -> Result<Option<Self>, CreateError> {
        let created = OpenOptions::new().write(true).create_new(true).mode(OWNER_ONLY).open(path);
        let mut file = match created {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            created => created?,
        };
        // Until it is locked, another process may take it for an abandoned empty file.
        lock(&file)?;
        if !is_named(&file, path)? {
            return Ok(None);
        }
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.write_all(&chunk::file_header())?;
        Ok(Some(Self(file)))
    }
}

/// Does nothing if another process has changed what the name stands for meanwhile.
fn remove_recording(path: &Path) -> Result<(), CreateError> {
    let opened = fs::symlink_metadata(path).and_then(|found| {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        Ok(match found.file_type() {
            kind if kind.is_symlink() => Err(CreateError::Link),
            kind if !kind.is_file() => Err(CreateError::Occupied),
            // NFS locks only a file that is open for writing.
            _ => Ok(OpenOptions::new().read(true).write(true).custom_flags(flags).open(path)?),
        })
    });
    let file = match opened {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        opened => opened??,
    };
    lock(&file)?;
    let mut start = Vec::new();
    (&file).take(MAGIC.len() as u64).read_to_end(&mut start)?;
    if !start.is_empty() && start != MAGIC {
        return Err(CreateError::Occupied);
    }
    if is_named(&file, path)? {
        fs::remove_file(path)?;
    }
    Ok(())
}

fn lock(file: &File) -> Result<(), CreateError> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => CreateError::InUse,
        TryLockError::Error(error) => error.into(),
    })
}

fn is_named(file: &File, path: &Path) -> Result<bool, CreateError> {
    let own = file.metadata()?;
    let named = fs::symlink_metadata(path);
    Ok(named.is_ok_and(|named| named.dev() == own.dev() && named.ino() == own.ino()))
}
