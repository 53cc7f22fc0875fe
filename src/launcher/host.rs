//! The environment variables and files that a command line can draw on.

use std::path::Path;
use std::{env, fs, io};

pub trait Host {
    fn variable(&self, name: &str) -> Option<String>;
    fn read(&self, path: &str) -> io::Result<String>;
    fn exists(&self, path: &str) -> bool;
    /// The names in a folder; none if it cannot be read.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// This process's own environment and files.
pub struct Process;

impl Host for Process {
    fn variable(&self, name: &str) -> Option<String> {
        env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn read(&self, path: &str) -> io::Result<String> {
        fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn exists(&self, path: &str) -> bool {
        Path::new(path).exists()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }
}
