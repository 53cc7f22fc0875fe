//! Finds source files: in folders, in source jars and in the JDK's `src.zip`.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Component, Path, PathBuf};

use fathom_protocol::commands::virtual_machine;
use zip::ZipArchive;

use crate::session::{in_package_of, is_jdk};
use crate::source_files::{read, read_file, relative_name};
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
