//! A heap dump as a file. It holds the program's secrets, so only its owner may read it, and it replaces no other.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::hprof;
use crate::heap::Reach;
use crate::threads::Thread;

/// How a heap dump is written.
#[derive(Clone, Copy, Default)]
pub struct DumpOptions {
    /// Whether to include the objects that only weak references lead to.
    pub has_weakly_reachable: bool,
    /// From 1 to 9, for a file that is compressed with gzip.
    pub gzip_level: Option<u32>,
}

impl DumpOptions {
    fn reach(self) -> Reach {
        if self.has_weakly_reachable { Reach::Anyone } else { Reach::Surviving }
    }
}

/// Why there is no heap dump.
#[derive(Debug, thiserror::Error)]
pub enum DumpError {
    /// The file exists, or cannot be made.
    #[error("Unable to create {}: {}", .0.display(), .1)]
    Create(PathBuf, #[source] io::Error),
    /// A write has failed, most likely on a full disk.
    #[error("Unable to write {}: {}. The incomplete file was removed.", .0.display(), .1)]
    Write(PathBuf, #[source] io::Error),
}

/// Gives the line that HotSpot prints for a finished dump.
pub fn write(thread: &mut Thread, path: &Path, options: DumpOptions) -> Result<String, DumpError> {
    let started = Instant::now();
    let created = File::options().write(true).create_new(true).mode(0o600).open(path);
    let file = created.map_err(|error| DumpError::Create(path.into(), error))?;
    let size = fill(thread, file, options).map_err(|error| {
        let _ = fs::remove_file(path);
        DumpError::Write(path.into(), error)
    })?;
    let seconds = started.elapsed().as_secs_f64();
    Ok(format!("Heap dump file created [{size} bytes in {seconds:.3} secs]"))
}

fn fill(thread: &mut Thread, mut file: File, options: DumpOptions) -> io::Result<u64> {
    match options.gzip_level {
        None => hprof::write(thread, options.reach(), &mut file)?,
        Some(level) => {
            let mut encoder = GzEncoder::new(&mut file, Compression::new(level));
            hprof::write(thread, options.reach(), &mut encoder)?;
            encoder.finish()?;
        }
    }
    Ok(file.metadata()?.len())
}
