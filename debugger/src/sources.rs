//! Finds source files: in folders, in source jars and in the JDK's `src.zip`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

use fathom_protocol::commands::virtual_machine;
use zip::ZipArchive;

use crate::session::{in_package_of, is_jdk};
use crate::{Place, Result, Session};

const USUAL_FOLDERS: [&str; 8] = [
    ".",
    "src",
    "src/main/java",
    "src/test/java",
    "src/main/kotlin",
    "src/main/scala",
    "src/main/groovy",
    "src/main/webapp",
];
/// No more of a file is read.
const MOST_BYTES: u64 = 16 << 20;

/// The source file of a place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    /// Relative to a source folder.
    pub file: String,
    pub home: Home,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    /// Absolute.
    File(PathBuf),
    Archive {
        path: PathBuf,
        index: usize,
    },
    Unknown,
}

type Archive = ZipArchive<BufReader<File>>;

#[derive(Default)]
pub(crate) struct Sources {
    /// Folders and archives, which are searched before the program's class path.
    given: Vec<PathBuf>,
    homes: HashMap<String, Home>,
    archives: HashMap<PathBuf, Option<Archive>>,
}

impl Sources {
    pub fn new(given: Vec<PathBuf>) -> Self {
        Self { given, ..Self::default() }
    }

    /// Says where a file is, whatever a search would find.
    pub fn remember(&mut self, file: &str, path: &Path) {
        self.homes.insert(file.to_owned(), Home::File(path.into()));
    }

    pub async fn of(&mut self, session: &mut Session, place: &Place) -> Result<Option<Source>> {
        let own = session.origin(place.location.class).await?.file.clone();
        let file = place.mapped_file.clone().or(own.map(|own| in_package_of(&place.class, &own)));
        // The name comes from a class file, and must not lead out of the folders.
        let is_plain = |file: &String| {
            Path::new(file).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let Some(file) = file.filter(is_plain) else { return Ok(None) };
        if !self.homes.contains_key(&file) {
            let roots = self.roots(session, is_jdk(&place.class)).await?;
            let home = roots.iter().find_map(|root| self.find_in(root, &file));
            self.homes.insert(file.clone(), home.unwrap_or(Home::Unknown));
        }
        Ok(Some(Source { home: self.homes[&file].clone(), file }))
    }

    /// Empty if it cannot be read.
    pub fn text(&mut self, home: &Home) -> String {
        match home {
            Home::File(path) => read_file(path),
            Home::Archive { path, index } => {
                let entry = self.archive(path).and_then(|archive| archive.by_index(*index).ok());
                entry.map(read).unwrap_or_default()
            }
            Home::Unknown => String::new(),
        }
    }

    async fn roots(&self, session: &Session, is_of_jdk: bool) -> Result<Vec<PathBuf>> {
        let paths = session.connection().send(virtual_machine::ClassPaths {}).await?;
        let base = Path::new(&paths.base_dir);
        let mut roots = self.given.clone();
        for entry in &paths.class_path {
            let sources = entry.strip_suffix(".jar").map(|stem| format!("{stem}-sources.jar"));
            roots.extend(sources.iter().chain([entry]).map(|entry| base.join(entry)));
        }
        for start in [Path::new("."), base] {
            roots.extend(USUAL_FOLDERS.map(|folder| start.join(folder)));
        }
        if is_of_jdk {
            roots.extend(session.java_home().await?.map(|home| home.join("lib/src.zip")));
        }
        Ok(roots)
    }

    fn find_in(&mut self, root: &Path, file: &str) -> Option<Home> {
        if root.is_file() {
            let archive = self.archive(root)?;
            // The JDK's archive has a folder for each module.
            let in_module = |name: &str| name.split_once('/').is_some_and(|(_, rest)| rest == file);
            let index = archive.index_for_name(file).or_else(|| {
                root.ends_with("src.zip").then(|| {
                    archive.file_names().position(|name| name.is_ok_and(|name| in_module(&name)))
                })?
            })?;
            return Some(Home::Archive { path: root.into(), index });
        }
        // A file outside its package's folder may be that of another class of the same name.
        let beside = root.join(Path::new(file).file_name()?);
        let path = Some(root.join(file))
            .filter(|path| path.is_file())
            .or_else(|| (relative_name(&beside)? == file).then_some(beside))?;
        std::path::absolute(path).ok().map(Home::File)
    }

    fn archive(&mut self, path: &Path) -> Option<&mut Archive> {
        let open = || ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok();
        self.archives.entry(path.into()).or_insert_with(open).as_mut()
    }
}

/// A file's name after the folders of the package that it declares, if it declares one. Java, Kotlin, Groovy and Scala do that alike.
pub(crate) fn relative_name(path: &Path) -> Option<String> {
    let nests_comments = path.extension().is_some_and(|it| it == "kt" || it == "scala");
    let text = without_comments(&read_file(path), nests_comments);
    let lines = text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    // No declaration comes after the start of a body.
    let head = lines.take_while(|line| line.starts_with("package") || !line.contains('{'));
    let declared = head.filter_map(|line| line.strip_prefix("package")?.strip_prefix([' ', '\t']));
    let names =
        declared.filter_map(|rest| rest.trim_start().split([';', ' ', '\t', '{', ':']).next());
    let mut parts: Vec<_> = names
        .take_while(|name| *name != "object")
        .map(|name| name.replace('.', "/").replace('`', ""))
        .collect();
    // Only Scala has more than one declaration. In the others, a second is text in a string.
    if path.extension().is_none_or(|extension| extension != "scala") {
        parts.truncate(1);
    }
    parts.first()?;
    Some(format!("{}/{}", parts.join("/"), path.file_name()?.to_str()?))
}

/// It is meant for the head of a file, so it knows nothing of strings.
fn without_comments(mut rest: &str, nests: bool) -> String {
    let mut text = String::new();
    let mut depth = 0;
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("/*") && (depth == 0 || nests) {
            depth += 1;
            2
        } else if depth > 0 && rest.starts_with("*/") {
            depth -= 1;
            text.push(' ');
            2
        } else if depth == 0 && rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            text.extend((depth == 0).then_some(first));
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    text
}

fn read_file(path: &Path) -> String {
    let is_regular = fs::metadata(path).is_ok_and(|found| found.is_file());
    is_regular.then(|| File::open(path).ok()).flatten().map(read).unwrap_or_default()
}

fn read(source: impl Read) -> String {
    let mut bytes = Vec::new();
    // What has been read before an error is still worth showing.
    let _ = source.take(MOST_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_declaration_names_the_package() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text, expected) in [
            ("A.java", "/* This\n package holds /* */ package\tp.q; // x", Some("p/q/A.java")),
            ("B.java", "class B { String s = \"\"\"\n package p;\n\"\"\"; }", None),
            ("C.kt", "/* /* */\npackage no\n*/\n@file:JvmName(\"D\")\npackage p", Some("p/C.kt")),
            ("E.scala", "package p\npackage q {\n", Some("p/q/E.scala")),
        ] {
            let path = folder.path().join(name);
            fs::write(&path, text).unwrap();
            assert_eq!(relative_name(&path).as_deref(), expected);
        }
    }
}
