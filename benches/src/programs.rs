//! The Java programs under `programs/`, compiled into a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::{Error, Result, process};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/programs");

pub struct Programs {
    pub sources: Vec<PathBuf>,
    classes: TempDir,
}

impl Programs {
    pub fn compile() -> Result<Self> {
        let mut sources = files_under(Path::new(SOURCES))?;
        sources.retain(|path| path.extension().is_some_and(|extension| extension == "java"));
        let classes = scratch_folder()?;
        process::run(Command::new("javac").args(["-g", "-d"]).arg(classes.path()).args(&sources))?;
        Ok(Self { sources, classes })
    }

    pub fn classes(&self) -> &Path {
        self.classes.path()
    }
}

pub fn scratch_folder() -> Result<TempDir> {
    tempfile::tempdir().map_err(Error::at(env::temp_dir()))
}

/// Every file at any depth, sorted.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(Error::at(folder))? {
        let path = entry.map_err(Error::at(folder))?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
