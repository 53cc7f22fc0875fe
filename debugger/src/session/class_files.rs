//! The class files that a path stands for: itself, those in a folder, or those that javac makes of a source file.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use fathom_classfile::{Checks, ClassFile};
use tokio::process::Command;
use walkdir::WalkDir;

use crate::{Error, Result, jdk_tool};

/// A class file that is well formed.
pub(super) struct NewClass {
    /// With slashes, as in the file.
    pub name: String,
    pub bytes: Bytes,
}

impl NewClass {
    pub fn new(bytes: Bytes) -> Result<Self> {
        let parsed = ClassFile::parse(&bytes, Checks::Full)
            .map_err(|error| Error::Redefinition(format!("not a class file: {error}")))?;
        Ok(Self { name: parsed.name().to_owned(), bytes })
    }

    fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
        Self::new(bytes.into())
            .map_err(|error| Error::Redefinition(format!("{}: {error}", path.display())))
    }

    pub fn file(&self) -> ClassFile<'_> {
        ClassFile::parse(&self.bytes, Checks::Trusted).expect("it has been parsed before")
    }

    pub fn java_name(&self) -> String {
        self.name.replace('/', ".")
    }

    /// Its path in a folder or a jar.
    pub fn resource(&self) -> String {
        format!("{}.class", self.name)
    }

    pub fn is_stored_in(&self, path: &Path) -> bool {
        std::fs::read(path).is_ok_and(|stored| stored == self.bytes)
    }
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::Redefinition(format!("cannot read {}: {error}", path.display()))
}

/// One class file, or all those in a folder and below it, in the order of their paths.
pub(super) fn read(path: &Path) -> Result<Vec<NewClass>> {
    if !path.is_dir() {
        return Ok(vec![NewClass::read(path)?]);
    }
    let mut classes = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(|error| unreadable(path, error))?;
        let is_class = entry.path().extension().is_some_and(|extension| extension == "class");
        if is_class && entry.file_name() != "module-info.class" {
            classes.push(NewClass::read(entry.path())?);
        }
    }
    Ok(classes)
}

/// Compiles one source file and no other, for `release` of Java or else for javac's own.
pub(super) async fn compile(
    source: &Path,
    class_path: &[PathBuf],
    release: Option<i32>,
) -> Result<Vec<NewClass>> {
    let source = source.canonicalize().map_err(|error| unreadable(source, error))?;
    let javac = jdk_tool("javac");
    let cannot_start = |source| Error::Spawn { program: javac.display().to_string(), source };
    let output = tempfile::tempdir().map_err(cannot_start)?;
    let class_path = std::env::join_paths(class_path)
        .map_err(|error| Error::Redefinition(format!("cannot use the class path: {error}")))?;
    let mut command = Command::new(&javac);
    command
        .args(["-g", "-parameters", "-proc:none", "-encoding", "UTF-8"])
        .arg("-cp")
        .arg(class_path);
    // With an empty source path, javac takes the other classes as the program has them.
    command.arg("-sourcepath").arg(output.path()).arg("-d").arg(output.path());
    command.args(release.map(|release| format!("--release={release}")));
    let run = command.arg(&source).kill_on_drop(true).output().await.map_err(cannot_start)?;
    if !run.status.success() {
        let messages = String::from_utf8_lossy(&run.stderr);
        return Err(Error::Redefinition(format!("javac failed:\n{}", messages.trim_end())));
    }
    read(output.path())
}
