//! The environment variables and files that a command line can draw on.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs, io};

use super::bytes::{bytes_of, escape};

/// The environment and the file system, which tests replace.
pub trait Host {
    /// The value of an environment variable.
    fn variable(&self, name: &str) -> Option<String>;
    /// The contents of a file of options.
    fn read(&self, path: &str) -> io::Result<String>;
    /// Whether there is a file or a folder at the path.
    fn exists(&self, path: &str) -> bool;
    /// The names in a folder; none if it cannot be read.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// This process's own environment and files.
pub struct Process;

impl Host for Process {
    fn variable(&self, name: &str) -> Option<String> {
        env::var_os(name).map(|value| escape(&value))
    }

    fn read(&self, path: &str) -> io::Result<String> {
        let text = escape(OsStr::from_bytes(&fs::read(bytes_of(path))?));
        // Some editors begin a file with a byte order mark.
        Ok(text.trim_start_matches('\u{FEFF}').to_owned())
    }

    fn exists(&self, path: &str) -> bool {
        Path::new(&bytes_of(path)).exists()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(bytes_of(folder)).into_iter().flatten().flatten();
        entries.map(|entry| escape(&entry.file_name())).collect()
    }
}
