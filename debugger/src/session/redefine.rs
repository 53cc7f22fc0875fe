//! Redefining loaded classes, from class files or from source.

use std::fmt;
use std::path::{Path, PathBuf};

use fathom_protocol::commands::virtual_machine::RedefineClasses;
use fathom_protocol::commands::{Command, fathom, reference_type, virtual_machine};
use fathom_protocol::{ClassDefinition, ErrorCode, ObjectId, ReferenceTypeId};
use percent_encoding::percent_decode_str;
use serde::Serialize;

use super::class_files::{self, NewClass};
use crate::{Error, Result, Session};

/// A class file's major version is its Java release plus this.
const MAJOR_VERSION_OFFSET: i32 = 44;
/// The oldest release that every supported javac compiles for.
const OLDEST_RELEASE: i32 = 8;

/// What [`Session::redefine_path`] has done. As text, it has a line for each class and each change.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Redefinition {
    /// The loaded classes whose code or members have changed.
    pub classes: Vec<ClassChange>,
    /// The classes that were not loaded, and have been given to the loader of the others.
    pub defined: Vec<String>,
    /// Those for which that has failed. The program will look for them in its usual places.
    pub skipped: Vec<String>,
}

/// How one class has changed. Its parts are named as in `field long peak` and `interface java.io.Closeable`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassChange {
    /// Its dotted name.
    pub class: String,
    /// The interfaces, fields and methods that it has gained.
    pub added: Vec<String>,
    /// Those that it has lost.
    pub removed: Vec<String>,
    /// Those that have other modifiers.
    pub modified: Vec<String>,
}

impl fmt::Display for Redefinition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = Vec::new();
        for ClassChange { class, added, removed, modified } in &self.classes {
            lines.push(format!("Redefined {class}"));
            for (verb, parts) in [("added", added), ("removed", removed), ("modified", modified)] {
                lines.extend(parts.iter().map(|part| format!("  {verb} {part}")));
            }
        }
        lines.extend(self.defined.iter().map(|class| format!("Defined {class}")));
        lines.extend(
            self.skipped.iter().map(|class| {
                format!("Skipped {class}: it is not loaded, and could not be defined")
            }),
        );
        if lines.is_empty() {
            return formatter.write_str("No code or member has changed");
        }
        formatter.write_str(&lines.join("\n"))
    }
}

impl Session {
    /// Replaces a loaded class's code, and returns the class's name.
    pub async fn redefine(&mut self, class_file: &[u8]) -> Result<String> {
        let new = NewClass::new(class_file.to_vec().into())?;
        let loaded = self.loaded_as(&new).await?;
        if loaded.is_empty() {
            return Err(Error::NotFound(format!("loaded class {}", new.java_name())));
        }
        self.replace(&loaded.into_iter().map(|class| (class, &new)).collect::<Vec<_>>()).await?;
        Ok(new.java_name())
    }

    /// Redefines the loaded classes of a class file, a folder of them or a `.java` file: all, or on an error none.
    ///
    /// Source is compiled against the program's class path. A class that is not loaded, and that the program would
    /// not find as it is here, is defined first. That takes a stop at which a method can be called.
    ///
    /// [`Error::NotFound`] means that none of the classes is loaded.
    pub async fn redefine_path(&mut self, path: &Path) -> Result<Redefinition> {
        let paths = self.connection.send(virtual_machine::ClassPaths {}).await?;
        let base = Path::new(&paths.base_dir);
        let class_path: Vec<_> = paths.class_path.iter().map(|entry| base.join(entry)).collect();
        let is_source = path.extension().is_some_and(|extension| extension == "java");
        let files = match is_source {
            true => self.compile(path, &class_path).await?,
            false => class_files::read(path)?,
        };
        let mut targets = Vec::new();
        let mut absent = Vec::new();
        for new in &files {
            let loaded = self.loaded_as(new).await?;
            let is_in = |folder: &PathBuf| new.is_stored_in(&folder.join(new.resource()));
            if loaded.is_empty() && !class_path.iter().any(is_in) {
                absent.push(new);
            }
            targets.extend(loaded.into_iter().map(|class| (class, new)));
        }
        let Some(&(neighbour, _)) = targets.first() else {
            return Err(Error::NotFound(match &files[..] {
                [only] => format!("loaded class {}", only.java_name()),
                _ => format!("loaded class in {}", path.display()),
            }));
        };
        let (mut defined, failed) = self.define_beside(neighbour, absent).await?;
        let cannot_call = |(_, error): &&(_, Error)| is_source && matches!(error, Error::NotInJava);
        if let Some((new, _)) = failed.iter().find(cannot_call) {
            return Err(Error::Redefinition(format!(
                "cannot define the new class {}; that takes a thread that is stopped in Java code",
                new.java_name()
            )));
        }
        let classes = match self.replace_and_compare(&targets).await {
            Ok(classes) => classes,
            Err(error) => return Err(self.with_reason(error).await),
        };
        // A sealed type permits a new subtype only from now on.
        let again = failed.into_iter().map(|(new, _)| new).collect();
        let (late, failed) = self.define_beside(neighbour, again).await?;
        defined.extend(late);
        let skipped = failed.into_iter().map(|(new, _)| new.java_name()).collect();
        Ok(Redefinition { classes, defined, skipped })
    }

    async fn with_reason(&self, error: Error) -> Error {
        let is_refusal =
            matches!(&error, Error::Refused { command, .. } if *command == RedefineClasses::INFO);
        if !is_refusal {
            return error;
        }
        match self.connection.send(fathom::RedefinitionRefusal {}).await {
            Ok(reason) if !reason.is_empty() => Error::Redefinition(format!("{error} ({reason})")),
            _ => error,
        }
    }

    /// The loaded classes with the name of `new`, prepared or not.
    async fn loaded_as(&self, new: &NewClass) -> Result<Vec<ReferenceTypeId>> {
        let signature = format!("L{};", new.name);
        let found = self.connection.send(virtual_machine::ClassesBySignature { signature }).await?;
        Ok(found.iter().map(|found| found.class.id).collect())
    }

    /// Compiles for the release that the loaded classes were compiled for, since nesting differs between releases.
    async fn compile(&self, source: &Path, class_path: &[PathBuf]) -> Result<Vec<NewClass>> {
        let class_path = &[class_path, &self.code_sources().await?].concat();
        let files = class_files::compile(source, class_path, None).await?;
        for new in &files {
            let Some(&class) = self.loaded_as(new).await?.first() else { continue };
            let loaded = self.connection.send(reference_type::ClassFileVersion { class }).await?;
            if loaded.major < new.file().major_version.into() {
                let release = (loaded.major - MAJOR_VERSION_OFFSET).max(OLDEST_RELEASE);
                // The source may have come to use something newer.
                if let Ok(older) = class_files::compile(source, class_path, Some(release)).await {
                    return Ok(older);
                }
            }
            break;
        }
        Ok(files)
    }

    /// The folders and jars that classes have been loaded from. A web application's are not on the class path.
    async fn code_sources(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for class in self.classes_named("java.security.CodeSource").await? {
            let all = reference_type::Instances { class: class.id, max: 0 };
            for source in self.connection.send(all).await? {
                match self.path_of(source.id).await {
                    Err(error) if error.code() == Some(ErrorCode::INVALID_OBJECT) => {}
                    path => paths.extend(path?.filter(|path| path.is_absolute() && path.exists())),
                }
            }
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    async fn path_of(&self, code_source: ObjectId) -> Result<Option<PathBuf>> {
        let Some(url) = self.instance_field(code_source, "location").await?.object() else {
            return Ok(None);
        };
        let path = self.instance_field(url, "path").await?;
        if path.object().is_none() {
            return Ok(None);
        }
        Ok(Some(percent_decode_str(&self.string(path).await?).decode_utf8_lossy().as_ref().into()))
    }

    async fn replace_and_compare(
        &mut self,
        targets: &[(ReferenceTypeId, &NewClass)],
    ) -> Result<Vec<ClassChange>> {
        let mut earlier = Vec::new();
        for &(class, new) in targets {
            let outline = self.outline(class).await?;
            let has_same_code = self.has_code_of(class, &outline, &new.file()).await?;
            earlier.push((outline, has_same_code));
        }
        // The classes that look the same are sent too: JDWP shows neither handlers nor annotations.
        self.replace(targets).await?;
        let mut changes = Vec::new();
        for (&(class, new), (before, has_same_code)) in targets.iter().zip(earlier) {
            let after = self.outline(class).await?;
            let added = after.without(&before);
            let removed = before.without(&after);
            let modified = before.modified_in(&after);
            if !has_same_code || added.len() + removed.len() + modified.len() > 0 {
                changes.push(ClassChange { class: new.java_name(), added, removed, modified });
            }
        }
        Ok(changes)
    }

    async fn replace(&mut self, targets: &[(ReferenceTypeId, &NewClass)]) -> Result<()> {
        let define = |&(class, new): &(_, &NewClass)| ClassDefinition {
            class,
            class_file: new.bytes.clone(),
        };
        let classes = targets.iter().map(define).collect();
        self.connection.send(RedefineClasses { classes }).await?;
        self.symbols = Default::default();
        for &(class, _) in targets {
            self.place_again(class).await?;
        }
        Ok(())
    }
}
