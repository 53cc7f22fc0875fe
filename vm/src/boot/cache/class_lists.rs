//! The lists of boot classes by which another thread reads ahead.
//!
//! A program that has run before has a list of its own. Any other uses that of start-up, which ends at `main`. A list is
//! only a hint, so a stale one only costs time and memory.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::file::{CacheFile, Folder};
use crate::loading::read_ahead;

/// Programs share this many files, so that files do not pile up.
const PROGRAM_FILES: u64 = 64;
/// This bounds the memory that is wasted if a run needs none of the classes.
const MOST_CLASSES: usize = 1000;
/// Together these tell one program from another.
const COMMAND: &str = "sun.java.command";
const CLASS_PATH: &str = "java.class.path";

#[derive(Serialize, Deserialize)]
struct List<'a> {
    length: usize,
    /// The encoded classes, which the other thread decodes.
    #[serde(with = "serde_bytes")]
    classes: &'a [u8],
}

struct ListFile {
    file: CacheFile,
    /// How many classes it listed when the VM started.
    length: usize,
}

pub struct ClassLists {
    /// `None` if the program's own list is used.
    start_up: Option<ListFile>,
    program: ListFile,
}

/// It is set once the JDK has started, if this run may write the lists.
static KEPT: OnceLock<ClassLists> = OnceLock::new();

impl ClassLists {
    /// Starts to read ahead, if there is a list.
    pub fn open(folder: &Folder, properties: &[(String, String)]) -> Self {
        let program = program_hash(properties);
        let name = format!("program-classes-{}", program % PROGRAM_FILES);
        let program = ListFile::follow(folder.file(&name).only_for(program));
        let start_up = (program.length == 0).then(|| ListFile::follow(folder.file("boot-classes")));
        Self { start_up, program }
    }

    /// Lets this run update the lists, once the main class is loaded and as the VM ends.
    pub fn keep(self) {
        KEPT.get_or_init(|| self);
    }
}

/// Called once the main class is loaded.
pub fn list_start_up_classes() {
    if let Some(list) = KEPT.get().and_then(|lists| lists.start_up.as_ref()) {
        list.update();
    }
}

/// Called as the VM ends.
pub fn list_program_classes() {
    if let Some(lists) = KEPT.get() {
        lists.program.update();
    }
}

impl ListFile {
    fn follow(file: CacheFile) -> Self {
        let bytes = file.read().unwrap_or_default();
        let Ok(List { length, classes }) = postcard::from_bytes(&bytes) else {
            return Self { file, length: 0 };
        };
        let classes = classes.to_vec();
        read_ahead::start(move || postcard::from_bytes(&classes).unwrap_or_default());
        Self { file, length }
    }

    /// Runs differ a little, so a list is replaced only if it is much too short or too long.
    fn update(&self) {
        let loaded = read_ahead::loaded_classes();
        let loaded = &loaded[..loaded.len().min(MOST_CLASSES)];
        if loaded.len().abs_diff(self.length) > self.length / 8 {
            self.file.replace(|| {
                let expected = read_ahead::expect(loaded);
                let classes = &postcard::to_stdvec(&expected).ok()?;
                postcard::to_stdvec(&List { length: expected.len(), classes }).ok()
            });
        }
    }
}

/// Of the main class, jar or module, and of the class path. The program's arguments do not count.
fn program_hash(properties: &[(String, String)]) -> u64 {
    let value =
        |wanted| properties.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value);
    let main = value(COMMAND).and_then(|command| command.split(' ').next());
    FxBuildHasher.hash_one((main, value(CLASS_PATH)))
}
