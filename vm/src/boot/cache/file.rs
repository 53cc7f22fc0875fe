//! A file of the cache: a key, a checksum and the contents.
//!
//! Its contents become objects unchecked, so only a file that no other user can have written is read.
//! It is replaced whole, and any failure leaves things as they were.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::image::jdk;
use crate::platform::library;

const OWNER_ONLY: u32 = 0o700;
const WRITABLE_BY_OTHERS: u32 = 0o022;
/// Many times what any JDK needs.
const MOST_BYTES: u64 = 16 << 20;

/// The cache's folder, as this build sees it with this JDK.
pub struct Folder {
    path: &'static Path,
    /// Names the JDK's image and the VM's build.
    key: String,
}

impl Folder {
    pub fn at(path: &'static Path) -> Option<Self> {
        let image = identity(&jdk().lib_dir().join("modules")).ok()?;
        let build = identity(&library::own_path()?).ok()?;
        Some(Self { path, key: format!("Fathom {build}, image {image}\n") })
    }

    /// The file for this JDK's version, so that files do not pile up as Fathom is rebuilt.
    pub fn file(&self, name: &str) -> CacheFile {
        let version = jdk().version().replace('/', "-");
        CacheFile { path: self.path.join(format!("{name}-{version}")), key: self.key.clone() }
    }
}

pub struct CacheFile {
    path: PathBuf,
    key: String,
}

impl CacheFile {
    /// Adds to the key, for a file that several programs share.
    pub fn only_for(self, program: u64) -> Self {
        Self { key: format!("{}program {program:x}\n", self.key), ..self }
    }

    /// The contents, if they are whole and have this key.
    pub fn read(&self) -> Option<Vec<u8>> {
        // A pipe in the file's place must not hold the VM up.
        let file =
            File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&self.path).ok()?;
        let found = file.metadata().ok()?;
        if !is_own(&found) || found.mode() & WRITABLE_BY_OTHERS != 0 || found.len() > MOST_BYTES {
            return None;
        }
        let mut bytes = Vec::with_capacity(found.len() as usize);
        file.take(found.len()).read_to_end(&mut bytes).ok()?;
        let (&checksum, contents) = bytes.strip_prefix(self.key.as_bytes())?.split_first_chunk()?;
        if u32::from_le_bytes(checksum) != crc32fast::hash(contents) {
            return None;
        }
        bytes.drain(..self.key.len() + checksum.len());
        Some(bytes)
    }

    /// `make` gives the contents, and is called only if there is somewhere to put them.
    pub fn replace(&self, make: impl FnOnce() -> Option<Vec<u8>>) -> Option<()> {
        let folder = self.path.parent()?;
        make_own_folder(folder).ok()?;
        let mut file = NamedTempFile::new_in(folder).ok()?;
        let contents = make()?;
        let checksum = crc32fast::hash(&contents).to_le_bytes();
        file.write_all(&[self.key.as_bytes(), &checksum, &contents].concat()).ok()?;
        file.persist(&self.path).ok().map(drop)
    }
}

/// Changes whenever the file is replaced or written.
fn identity(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    Ok(format!("{}-{}-{}.{}", file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

fn is_own(found: &Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw()
}

/// Makes the folder, and its parent such as `~/.cache`. Under `sudo` the home is another user's, and is left alone.
fn make_own_folder(folder: &Path) -> io::Result<()> {
    let nearest = folder.ancestors().take(3).find_map(|path| fs::metadata(path).ok());
    if !nearest.is_some_and(|nearest| is_own(&nearest)) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(folder)
}
