//! A log's file. A full one is renamed to `NAME.0`, `NAME.1` and so on, in a ring, as HotSpot does.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use chrono::Local;

use crate::config::Log;
use crate::error_line;
use crate::platform::output::expand_pid;

pub struct LogFile {
    path: PathBuf,
    file: File,
    written: u64,
    /// Zero if the file is not rotated.
    count: u32,
    size: u64,
    /// The number of the archive that the next rotation writes.
    next: u32,
    has_failed: bool,
}

fn archive(path: &std::path::Path, count: u32, number: u32) -> PathBuf {
    let digits = (count - 1).to_string().len();
    path.with_added_extension(format!("{number:0digits$}"))
}

impl LogFile {
    pub fn open(name: &str, log: &Log) -> io::Result<Self> {
        let start = Local::now().format("%Y-%m-%d_%H-%M-%S").to_string();
        let path = PathBuf::from(expand_pid(name).replace("%t", &start));
        let found = fs::metadata(&path).ok();
        // A pipe or a device, such as `/dev/stdout`, is not renamed.
        let is_special = found.as_ref().is_some_and(|found| !found.is_file());
        let count = if is_special || path.is_symlink() { 0 } else { log.file_count };
        // A missing archive sorts before the oldest.
        let age = |&number: &u32| {
            fs::metadata(archive(&path, count, number)).and_then(|found| found.modified()).ok()
        };
        let mut next = (0..count).min_by_key(age).unwrap_or(0);
        if found.is_some() && count > 0 {
            fs::rename(&path, archive(&path, count, next))?;
            next = (next + 1) % count;
        }
        let file = File::create(&path)?;
        Ok(Self { path, file, written: 0, count, size: log.file_size, next, has_failed: false })
    }

    /// Warns of the first failure, and keeps trying.
    pub fn write(&mut self, line: &str) {
        if let Err(error) = self.append(line)
            && !std::mem::replace(&mut self.has_failed, true)
        {
            error_line!("fathom: warning: cannot write the log {}: {error}", self.path.display());
        }
    }

    fn append(&mut self, line: &str) -> io::Result<()> {
        self.file.write_all(line.as_bytes())?;
        self.written += line.len() as u64;
        if self.count == 0 || self.size == 0 || self.written < self.size {
            return Ok(());
        }
        fs::rename(&self.path, archive(&self.path, self.count, self.next))?;
        self.next = (self.next + 1) % self.count;
        self.file = File::create(&self.path)?;
        self.written = 0;
        Ok(())
    }
}
