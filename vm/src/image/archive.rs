//! One entry of a class path: a folder or a jar.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use parking_lot::Mutex;
use zip::ZipArchive;
use zip::result::ZipError;

use super::Manifest;

/// The most that one entry of a jar may expand to.
const MAX_ENTRY_MIB: u64 = 256;

/// A folder or a jar on a class path could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}")]
pub struct ArchiveError {
    /// What could not be read.
    pub path: PathBuf,
    /// Why not. A malformed jar counts as an I/O error too.
    pub cause: io::Error,
}

/// A folder or an open jar, from which class files are read.
pub struct Archive {
    path: PathBuf,
    /// `None` for a folder.
    jar: Option<Mutex<ZipArchive<BufReader<File>>>>,
}

impl Archive {
    /// Opens a folder, or any other path as a jar.
    pub fn open(path: impl AsRef<Path>) -> Result<Archive, ArchiveError> {
        let path = path.as_ref().to_owned();
        if path.is_dir() {
            return Ok(Archive { path, jar: None });
        }
        match File::open(&path).and_then(|file| Ok(ZipArchive::new(BufReader::new(file))?)) {
            Ok(jar) => Ok(Archive { path, jar: Some(Mutex::new(jar)) }),
            Err(cause) => Err(ArchiveError { path, cause }),
        }
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The class file of the class named like `com/example/Main`, if it is here.
    pub fn class(&self, name: &str) -> Result<Option<Vec<u8>>, ArchiveError> {
        self.read(&format!("{name}.class"))
    }

    /// Reads `META-INF/MANIFEST.MF`, if there is one.
    pub fn manifest(&self) -> Result<Option<Manifest>, ArchiveError> {
        Ok(self.read("META-INF/MANIFEST.MF")?.map(|bytes| Manifest::parse(&bytes)))
    }

    fn read(&self, entry: &str) -> Result<Option<Vec<u8>>, ArchiveError> {
        let content = match &self.jar {
            Some(jar) => read_from_jar(&mut jar.lock(), entry),
            None => read_from_folder(&self.path, entry),
        };
        content.map_err(|cause| ArchiveError { path: self.path.join(entry), cause })
    }
}

fn read_from_jar(
    jar: &mut ZipArchive<BufReader<File>>,
    entry: &str,
) -> io::Result<Option<Vec<u8>>> {
    let file = match jar.by_name(entry) {
        Err(ZipError::FileNotFound) => return Ok(None),
        file => file?,
    };
    let limit = MAX_ENTRY_MIB << 20;
    let mut bytes = Vec::new();
    if file.size() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {MAX_ENTRY_MIB} MiB")));
    }
    Ok(Some(bytes))
}

fn read_from_folder(folder: &Path, entry: &str) -> io::Result<Option<Vec<u8>>> {
    // A class's name comes from the program, and must not lead out of the folder.
    if !Path::new(entry).components().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(None);
    }
    match fs::read(folder.join(entry)) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Ok(None),
            _ => Err(error),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::image::Jdk;

    #[test]
    fn reads_a_folder_and_the_jar_made_from_it() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        let content = b"class bytes".repeat(50);
        let main_class = format!("a.{}", "Long".repeat(40));
        fs::create_dir_all(root.join("classes/a")).unwrap();
        fs::write(root.join("classes/a/B.class"), &content).unwrap();
        fs::write(root.join("Outside.class"), "").unwrap();
        let mut jar = Command::new(Jdk::locate().unwrap().home().join("bin/jar"));
        jar.current_dir(root).args(["cfe", "app.jar", &main_class, "-C", "classes", "."]);
        assert!(jar.status().unwrap().success());

        let [folder, jar] =
            ["classes", "app.jar"].map(|name| Archive::open(root.join(name)).unwrap());
        for archive in [&folder, &jar] {
            assert_eq!(archive.class("a/B").unwrap().unwrap(), content);
            assert_eq!(archive.class("a/C").unwrap(), None);
            assert_eq!(archive.class("../Outside").unwrap(), None);
        }
        assert!(folder.manifest().unwrap().is_none());
        assert_eq!(jar.manifest().unwrap().unwrap().get("main-class"), Some(&*main_class));
    }

    #[test]
    fn a_missing_or_damaged_jar_is_named() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("damaged.jar"), "PK\x03\x04 and no more").unwrap();
        for name in ["missing.jar", "damaged.jar"] {
            let error = Archive::open(root.path().join(name)).err().unwrap().to_string();
            assert!(error.contains(name), "{error}");
        }
    }
}
